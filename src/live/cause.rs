//! What a live rule says, before it is tied to an object and a place in a file.

use serde_json::Value;

use super::text;
use crate::api_version::group_of;
use crate::finding::{Finding, Fixability, Severity};
use crate::manifest::{FieldPath, Identity, Object};
use crate::rules::live::NOT_CHECKED;

/// How many characters of a value a message quotes.
const QUOTED: usize = 60;

#[derive(Debug, Clone)]
pub struct Cause {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: FieldPath,
    pub message: String,
    pub remedy: String,
    pub bytes: Option<usize>,
}

impl Cause {
    pub fn new(
        rule: &'static str,
        severity: Severity,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let path = FieldPath::default();
        Self { rule, severity, path, message: message.into(), remedy: remedy.into(), bytes: None }
    }

    pub fn not_checked(severity: Severity, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(NOT_CHECKED.id, severity, message, remedy)
    }

    pub fn at(self, path: FieldPath) -> Self {
        Self { path, ..self }
    }

    /// A finding about an object in the cluster or, with an empty identity, about the cluster.
    pub fn about(self, object: Identity) -> Finding {
        Finding {
            rule: self.rule,
            severity: self.severity,
            when: Vec::new(),
            file: String::new(),
            line: 0,
            column: 0,
            template: None,
            object,
            path: self.path.to_string(),
            pointer: self.path.pointer().to_string(),
            message: self.message,
            remedy: self.remedy,
            fix: Fixability::None,
            bytes: self.bytes,
            bites: true,
            fixed: false,
            excerpt: None,
        }
    }

    /// A finding about a manifest. It has no excerpt, as the unified diff shows the text.
    pub fn in_manifest(self, object: &Object, identity: Identity) -> Finding {
        let location = object.document.locate(&object.prefix.join(&self.path));
        Finding {
            file: object.document.file().to_owned(),
            line: location.line,
            column: location.column,
            template: object.document.template().map(str::to_owned),
            ..self.about(identity)
        }
    }
}

pub fn identity(object: &Value) -> Identity {
    Identity {
        api_version: text(&object["apiVersion"]).to_owned(),
        kind: text(&object["kind"]).to_owned(),
        namespace: text(&object["metadata"]["namespace"]).to_owned(),
        name: text(&object["metadata"]["name"]).to_owned(),
    }
}

pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A value as JSON between backticks, cut short.
pub fn quoted(value: &Value) -> String {
    format!("`{}`", shortened(&value.to_string(), QUOTED).replace('`', "'"))
}

/// The first `most` names, and how many are left.
pub fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(most).map(|name| name.as_ref().to_owned()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// One word for a shell, whatever a manifest put in it.
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "-._/:".contains(c)) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The arguments that name the object to kubectl.
pub fn kubectl_target(object: &Identity) -> String {
    let kind = format!("{}.{}", object.kind.to_lowercase(), group_of(&object.api_version));
    let target = format!("{} {}", shell_word(kind.trim_end_matches('.')), shell_word(&object.name));
    match object.namespace.as_str() {
        "" => target,
        namespace => format!("{target} -n {}", shell_word(namespace)),
    }
}

/// The identity in an entry of an Application's `status.resources`.
pub fn tracked_identity(resource: &Value) -> Identity {
    let api_version = format!("{}/{}", text(&resource["group"]), text(&resource["version"]));
    Identity {
        api_version: api_version.trim_start_matches('/').to_owned(),
        kind: text(&resource["kind"]).to_owned(),
        namespace: text(&resource["namespace"]).to_owned(),
        name: text(&resource["name"]).to_owned(),
    }
}
