//! Tells manifests from the other YAML and JSON in a directory.

use std::path::Path;

use super::kustomization::is_for_kustomize;
use crate::manifest::{Document, Source, split};

pub const CHART_FILE: &str = "Chart.yaml";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// Argo CD passes over a file with this anywhere in it.
const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

pub fn has_manifest_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// A file that does not parse may be a manifest, so it counts as one.
pub fn holds_no_object(source: &Source) -> bool {
    let is_values = source.name.rsplit('/').next().is_some_and(|name| name.contains("values"));
    let is_other = |document: Document| {
        let has = |key: &str| !document.value[key].is_null();
        let marks = ["apiVersion", "kind", "metadata"].into_iter().filter(|key| has(key)).count();
        // Two marks make an object with a mistake in it, unless a chart has given its values those names.
        marks < 2 || is_for_kustomize(&document.value) || is_values && !(has("apiVersion") && has("kind"))
    };
    // The pipeline parses each manifest anyway; these lines spare most of them a second parse.
    let has_line = |start: &str| source.text.lines().any(|line| line.starts_with(start));
    let may_be_other =
        is_values || source.text.contains("kustomize.config.k8s.io/") || has_line("apiVersion: builtin");
    if has_line("metadata:") && has_line("kind:") && !may_be_other {
        return false;
    }
    split(source).is_ok_and(|pieces| pieces.iter().all(|piece| Document::parse(piece).is_ok_and(is_other)))
}

/// As `holds_no_object`, and also what a repository holds that is not meant to parse.
pub fn is_no_manifest(source: &Source) -> bool {
    let text = &source.text;
    // Much JSON has comments, or is large.
    let is_other_json = source.name.ends_with(".json") && !text.contains("\"apiVersion\"");
    is_other_json || text.contains(SKIP_MARKER) || is_template(source) || holds_no_object(source)
}

/// A manifest may quote a template, as an alert does; only a template fails to parse at a tag of its own.
fn is_template(source: &Source) -> bool {
    let is_tag = |line: &str| {
        ["{{", "{%"].iter().any(|opening| line.trim_start().starts_with(opening))
            || line.contains("{{")
                && [".Values", ".Release", "include \""].iter().any(|word| line.contains(word))
    };
    if !source.text.lines().any(is_tag) {
        return false;
    }
    let problem = match split(source) {
        Ok(pieces) => pieces.iter().find_map(|piece| Document::parse(piece).err()),
        Err(problem) => Some(problem),
    };
    // The parser may only stumble on the line after the tag.
    problem
        .is_some_and(|problem| source.text.lines().skip(problem.line.saturating_sub(2)).take(2).any(is_tag))
}

/// Whether the file is under the given directory, such as `templates`, of a Helm chart.
pub fn is_in_chart(real: &Path, directory: &str) -> bool {
    real.ancestors()
        .skip(1)
        .any(|parent| parent.ends_with(directory) && parent.with_file_name(CHART_FILE).is_file())
}
