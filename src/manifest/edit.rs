//! A change to one field of a value.

use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::Value;

use super::path::{FieldPath, Step};

/// Keeping the order makes many removals from one map quadratic. The text keeps its order anyway.
const MAX_ORDERED_KEYS: usize = 256;

/// No edit changes the length of a list, so one never shifts the path of another.
#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    Set(FieldPath, Value),
    Remove(FieldPath),
}

impl Edit {
    pub fn path(&self) -> &FieldPath {
        let (Self::Set(path, _) | Self::Remove(path)) = self;
        path
    }

    /// Makes the edit, or returns `None` if the value has no such place.
    pub fn apply(&self, root: &mut Value) -> Option<()> {
        let (last, parents) = self.path().steps().split_last()?;
        let parent = parents.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        })?;
        match (self, last) {
            (Self::Set(_, value), Step::Key(key)) => {
                drop(parent.as_object_mut()?.insert(key.clone(), value.clone()))
            }
            (Self::Set(_, value), Step::Index(index)) => parent.get_mut(index)?.clone_from(value),
            (Self::Remove(_), Step::Key(key)) => match parent.as_object_mut()? {
                map if map.len() <= MAX_ORDERED_KEYS => drop(map.shift_remove(key)?),
                map => drop(map.swap_remove(key)?),
            },
            (Self::Remove(_), Step::Index(_)) => return None,
        }
        Some(())
    }

    pub fn beneath(self, prefix: &FieldPath) -> Self {
        match self {
            Self::Set(path, value) => Self::Set(prefix.join(&path), value),
            Self::Remove(path) => Self::Remove(prefix.join(&path)),
        }
    }

    /// The edit in RFC 6902, where `add` replaces in a map but inserts in a list.
    pub fn to_operation(&self) -> PatchOperation {
        match self {
            Self::Set(path, value) if matches!(path.steps().last(), Some(Step::Index(_))) => {
                PatchOperation::Replace(ReplaceOperation { path: path.pointer(), value: value.clone() })
            }
            Self::Set(path, value) => {
                PatchOperation::Add(AddOperation { path: path.pointer(), value: value.clone() })
            }
            Self::Remove(path) => PatchOperation::Remove(RemoveOperation { path: path.pointer() }),
        }
    }
}
