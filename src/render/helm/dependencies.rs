//! Fetches the charts that a chart depends on, once Helm has said that some are missing.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;

use anyhow::{Context, Error, Result, bail, ensure};
use serde_json::Value;

use crate::documents::read_yaml;
use crate::render::Checkout;
use crate::render::process::Failure;

const MISSING: [&str; 2] = [
    "found in Chart.yaml, but missing in charts/ directory",
    "found in requirements.yaml, but missing in charts",
];
const LISTS: [&str; 4] = ["Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"];

pub fn are_missing(error: &Error) -> bool {
    error
        .downcast_ref::<Failure>()
        .is_some_and(|failure| MISSING.iter().any(|sign| failure.stderr.contains(sign)))
}

pub fn build(
    checkout: &Checkout,
    pass_credentials: bool,
    helm: impl Fn(&[String]) -> Result<Vec<u8>>,
) -> Result<()> {
    let repositories = repositories(checkout)?;
    for repository in &repositories {
        if let Some(path) = repository.strip_prefix("file://") {
            let inside = checkout.confine(&checkout.app().join(path));
            ensure!(inside.is_some(), "the dependency `{repository}` is outside the checkout");
        } else if repository.starts_with('@') || repository.starts_with("alias:") {
            bail!(
                "a plugin is not told Argo CD's repositories, such as `{repository}`; write its URL, or use the shim"
            );
        }
    }
    let remote = repositories.iter().filter(|url| url.starts_with("https://") || url.starts_with("http://"));
    for (index, url) in remote.enumerate() {
        // Named by number, as a URL may hold credentials.
        let mut arguments =
            vec!["repo".to_owned(), "add".to_owned(), format!("repository-{index}"), url.clone()];
        arguments.extend(pass_credentials.then(|| "--pass-credentials".to_owned()));
        helm(&arguments)?;
    }
    helm(&["dependency".to_owned(), "build".to_owned()]).map(drop)
}

fn repositories(checkout: &Checkout) -> Result<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    for name in LISTS {
        let text = match fs::read_to_string(checkout.resolve(name)?) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            read => read.with_context(|| format!("cannot read {name}"))?,
        };
        let list = read_yaml(name, &text)?;
        let dependencies = fields(&list, "dependencies").filter_map(Value::as_array).flatten();
        let urls = dependencies.flat_map(|dependency| fields(dependency, "repository"));
        found.extend(urls.filter_map(Value::as_str).map(str::to_owned));
    }
    Ok(found)
}

/// Helm reads keys in any case, by Unicode's rules.
fn fields<'a>(map: &'a Value, name: &str) -> impl Iterator<Item = &'a Value> {
    let name = name.to_uppercase();
    map.as_object()
        .into_iter()
        .flatten()
        .filter(move |(key, _)| key.to_uppercase() == name)
        .map(|(_, value)| value)
}
