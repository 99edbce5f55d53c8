//! `.syncproof.yaml`.

use std::path::Path;

use serde_json::Value;

use super::definitions::{Arity, DEFINITIONS, Definition};
use super::layer::Layer;
use crate::manifest::{Document, FieldPath, InputError, Source, split};
use crate::suggest::did_you_mean;

pub const CONFIG_FILE: &str = ".syncproof.yaml";
const FORMAT_VERSION: u64 = 1;

/// Reads a configuration file. Its relative paths start from `directory`.
pub fn read_config(source: &Source, directory: &Path) -> Result<Layer, InputError> {
    let mut layer = Layer::default();
    for piece in split(source)? {
        let document = Document::parse(&piece)?;
        if !document.value.is_object() && !document.value.is_null() {
            return Err(document.error_at(&FieldPath::default(), "expected a map of settings"));
        }
        for (key, value) in document.value.as_object().into_iter().flatten() {
            let path = FieldPath::of(&[key]);
            let fail = |cause: String| document.error_at(&path, cause);
            if key == "version" {
                if value != FORMAT_VERSION {
                    return Err(fail(format!(
                        "this release reads only version {FORMAT_VERSION}; upgrade syncproof"
                    )));
                }
                continue;
            }
            let names = DEFINITIONS.iter().map(|definition| definition.name);
            let definition = Definition::named(key)
                .ok_or_else(|| fail(format!("unknown setting `{key}`{}", did_you_mean(key, names))))?;
            let mut values = texts(&document, &path, value, definition.arity)
                .ok_or_else(|| fail(format!("`{key}` takes {}", definition.value)))?;
            if definition.is_path() {
                values = values.iter().map(|value| directory.join(value).display().to_string()).collect();
            }
            layer.set(
                definition,
                format!("`{key}` at {}:{}", source.name, document.locate(&path).line),
                values,
            );
        }
    }
    Ok(layer)
}

fn texts(document: &Document, path: &FieldPath, value: &Value, arity: Arity) -> Option<Vec<String>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::String(text) => Some(vec![text.clone()]),
        // As written, or `kube-version: 1.30` would be 1.3.
        Value::Number(_) | Value::Bool(_) => Some(vec![document.spelling(path)?.to_owned()]),
        Value::Array(items) if arity == Arity::Many => {
            items.iter().map(|item| item.as_str().map(str::to_owned)).collect()
        }
        _ => None,
    }
}
