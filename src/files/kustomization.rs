//! What the kustomizations in a tree say about the other files in it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::read::read_source;
use super::walk::real_path;
use crate::documents::read_yaml;

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// The fields that name resources and other kustomizations. `*` is each item of a list.
const RESOURCE_FIELDS: [&str; 3] = ["resources.*", "bases.*", "components.*"];

/// The fields that name files which are never applied as they stand.
const HELPER_FIELDS: [&str; 13] = [
    "patches.*",
    "patches.*.path",
    "patchesStrategicMerge.*",
    "patchesJson6902.*.path",
    "replacements.*.path",
    "configMapGenerator.*.files.*",
    "secretGenerator.*.files.*",
    "generators.*",
    "transformers.*",
    "validators.*",
    "configurations.*",
    "helmCharts.*.valuesFile",
    "helmCharts.*.additionalValuesFiles.*",
];

/// Every path in here is a real one, with no symlink or `..` in it.
#[derive(Default)]
pub struct Kustomizations {
    resources: HashSet<PathBuf>,
    helpers: HashSet<PathBuf>,
    /// The directories of those that can be built, which a component cannot.
    buildable: HashSet<PathBuf>,
}

impl Kustomizations {
    /// Reads those of the files that are kustomizations. One that does not parse names nothing.
    pub fn among<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let mut found = Self::default();
        for file in files.into_iter().filter(|file| FILE_NAMES.iter().any(|name| file.ends_with(name))) {
            if let (Some(value), Some(directory)) = (first_document(file), file.parent()) {
                found.add(&value, &real_path(directory));
            }
        }
        found
    }

    fn add(&mut self, kustomization: &Value, directory: &Path) {
        // Flux has a kind of the same name, often in a file of the same name.
        if !kustomization["apiVersion"].is_null() && !is_for_kustomize(kustomization) {
            return;
        }
        let named = |fields: &[&str]| -> Vec<PathBuf> {
            let texts = fields.iter().flat_map(|field| texts_at(kustomization, field));
            // A generator's file may be given as `key=path`.
            let spellings =
                texts.flat_map(|text| [text, text.split_once('=').map_or(text, |(_, path)| path)]);
            spellings.filter_map(|text| directory.join(text).canonicalize().ok()).collect()
        };
        self.resources.extend(named(&RESOURCE_FIELDS));
        self.helpers.extend(named(&HELPER_FIELDS));
        if kustomization["kind"] != "Component" {
            self.buildable.insert(directory.to_owned());
        }
    }

    /// A patch looks like an object, but its nulls and gaps mean something else.
    pub fn is_helper(&self, real: &Path) -> bool {
        self.helpers.contains(real) && !self.resources.contains(real)
    }

    pub fn is_resource(&self, real: &Path) -> bool {
        self.resources.contains(real)
    }

    /// Whether the directory is built on its own, and not as the base of another.
    pub fn is_overlay(&self, real: &Path) -> bool {
        self.buildable.contains(real) && !self.resources.contains(real) && !self.helpers.contains(real)
    }
}

pub fn is_for_kustomize(document: &Value) -> bool {
    match &document["apiVersion"] {
        Value::String(version) => version == "builtin" || version.starts_with("kustomize.config.k8s.io/"),
        _ => document["kind"] == "Kustomization",
    }
}

fn first_document(file: &Path) -> Option<Value> {
    let source = read_source(file).ok()?;
    read_yaml(&source.name, &source.text).ok().filter(Value::is_object)
}

fn texts_at<'a>(root: &'a Value, field: &str) -> Vec<&'a str> {
    let values = field.split('.').fold(vec![root], |values, step| match step {
        "*" => values.into_iter().filter_map(Value::as_array).flatten().collect(),
        key => values.into_iter().filter_map(|value| value.get(key)).collect(),
    });
    values.into_iter().filter_map(Value::as_str).collect()
}
