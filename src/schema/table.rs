//! A set of kinds and the named types that they share. An entry is decoded when first needed.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::node::{Node, is_default};
use super::stored::{Entries, Stored};
use crate::version::Minor;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kind {
    pub namespaced: bool,
    /// Whether the cluster stores `preserveUnknownFields: true`; absent if not read from a cluster.
    #[serde(default, skip_serializing_if = "is_default")]
    pub legacy: Option<bool>,
    /// The releases that a catalogue entry was drawn from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub origin: Option<String>,
    /// The first and last Kubernetes that have a built-in kind.
    #[serde(default, skip_serializing_if = "is_default")]
    pub since: Option<Minor>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub until: Option<Minor>,
    pub schema: Node,
}

impl Kind {
    pub fn exists_in(&self, kubernetes: Minor) -> bool {
        self.since.is_none_or(|since| since <= kubernetes)
            && self.until.is_none_or(|until| kubernetes <= until)
    }
}

#[derive(Debug, Default)]
pub struct Table {
    /// The newest Kubernetes in the built-in table, or that of the cluster behind a bundle.
    pub kube_version: Option<Minor>,
    /// By `apiVersion/kind`.
    kinds: BTreeMap<Cow<'static, str>, Lazy<Kind>>,
    types: BTreeMap<Cow<'static, str>, Lazy<Node>>,
}

#[derive(Debug)]
struct Lazy<T> {
    json: Cow<'static, str>,
    decoded: OnceLock<Result<Box<T>, String>>,
}

impl<T: DeserializeOwned> Lazy<T> {
    fn get(&self) -> Result<&T, &str> {
        let decoded =
            self.decoded.get_or_init(|| serde_json::from_str(&self.json).map_err(|error| error.to_string()));
        decoded.as_deref().map_err(String::as_str)
    }
}

impl Table {
    /// Reads the index of a stored table. `keep` says how its text outlives this call.
    pub fn parse<'a>(text: &'a str, keep: fn(Cow<'a, str>) -> Cow<'static, str>) -> Result<Self, String> {
        fn index<'a, T>(
            entries: Entries<'a>,
            keep: fn(Cow<'a, str>) -> Cow<'static, str>,
        ) -> BTreeMap<Cow<'static, str>, Lazy<T>> {
            let lazy = |json: &'a str| Lazy { json: keep(json.into()), decoded: OnceLock::new() };
            entries.into_iter().map(|(name, json)| (keep(name), lazy(json))).collect()
        }
        let stored = Stored::read(text)?;
        Ok(Self {
            kube_version: stored.kube_version,
            kinds: index(stored.kinds, keep),
            types: index(stored.types, keep),
        })
    }

    pub fn of_kinds(kinds: BTreeMap<String, Kind>, kube_version: Option<Minor>) -> Self {
        let ready = |kind| Lazy { json: "".into(), decoded: OnceLock::from(Ok(Box::new(kind))) };
        let kinds = kinds.into_iter().map(|(key, kind)| (key.into(), ready(kind))).collect();
        Self { kube_version, kinds, types: BTreeMap::new() }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.kinds.keys().map(AsRef::as_ref)
    }

    /// The keys of all versions of a kind in a named group.
    pub fn versions_of<'a>(&'a self, group: &str, kind: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let (prefix, suffix) = (format!("{group}/"), format!("/{kind}"));
        let from = self.kinds.range(Cow::Owned(prefix.clone())..).map(|(key, _)| key.as_ref());
        from.take_while(move |key| key.starts_with(&prefix)).filter(move |key| key.ends_with(&suffix))
    }

    pub fn kind(&self, key: &str) -> Result<Option<&Kind>, String> {
        self.kinds.get(key).map(Lazy::get).transpose().map_err(|error| format!("entry {key}: {error}"))
    }

    pub fn named_type(&self, name: &str) -> Option<&Node> {
        self.types.get(name)?.get().ok()
    }

    /// Decodes all that `root` refers to, so that a damaged entry is an error and not a gap.
    pub fn verify(&self, root: &Node) -> Result<(), String> {
        let (mut pending, mut seen) = (vec![root], HashSet::new());
        while let Some(node) = pending.pop() {
            pending.extend(node.children());
            if let Some(name) = node.reference.as_deref().filter(|name| seen.insert(*name)) {
                let entry = self.types.get(name).ok_or_else(|| format!("type {name} is missing"))?;
                pending.push(entry.get().map_err(|error| format!("type {name}: {error}"))?);
            }
        }
        Ok(())
    }
}
