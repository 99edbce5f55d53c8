//! What a rule says about one field, before the settings decide what comes of it.

use super::Rule;
use super::impact::Impact;
use crate::manifest::{Edit, FieldPath};

#[derive(Debug, Clone)]
pub struct Fault {
    pub rule: &'static str,
    pub impact: Impact,
    pub path: FieldPath,
    pub message: String,
    pub remedy: String,
    pub fix: Option<Fix>,
    pub bytes: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Fix {
    pub safety: Safety,
    /// `None` if the fixes of other faults cure this one too.
    pub edit: Option<Edit>,
}

/// Whether the cluster ends up with the same object: on creation, on adoption and after removal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Safety {
    Safe,
    /// Client-side apply patches a key that leaves the manifest to null, which wipes a whole map.
    SafeWithoutClientApply,
    Unsafe,
}

impl Fault {
    pub fn new(
        rule: &Rule,
        impact: Impact,
        path: FieldPath,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self {
            rule: rule.id,
            impact,
            path,
            message: message.into(),
            remedy: remedy.into(),
            fix: None,
            bytes: None,
        }
    }

    pub fn fixed_by(self, safety: Safety, edit: Edit) -> Self {
        Self { fix: Some(Fix { safety, edit: Some(edit) }), ..self }
    }

    pub fn fixed_by_setting(self, safety: Safety, value: serde_json::Value) -> Self {
        let edit = Edit::Set(self.path.clone(), value);
        self.fixed_by(safety, edit)
    }

    pub fn fixed_by_removal(self, safety: Safety) -> Self {
        let edit = Edit::Remove(self.path.clone());
        self.fixed_by(safety, edit)
    }

    /// Leaves the fix, if there is one, to `--unsafe-fixes`.
    pub fn made_unsafe(self, remedy: &str) -> Self {
        let fix = self.fix.map(|fix| Fix { safety: Safety::Unsafe, ..fix });
        Self { fix, remedy: remedy.to_owned(), ..self }
    }

    pub fn with_bytes(self, bytes: usize) -> Self {
        Self { bytes: Some(bytes), ..self }
    }
}
