//! What an Application's `ignoreDifferences` takes out of a fault.

use serde_json::{Value, json};

use super::{Fault, Impact, Subject};
use crate::manifest::{Edit, FieldPath, Step};

impl Subject<'_> {
    /// What is left of the fault's impact once the Application's ignore rules are applied.
    pub fn unignored(&self, fault: &Fault) -> Impact {
        let stored = match fault.fix.as_ref().and_then(|fix| fix.edit.as_ref()) {
            Some(Edit::Set(path, value)) if *path == fault.path => Some(value),
            _ => None,
        };
        if self.is_ignored(&fault.path, stored) { fault.impact.out_of_the_diff() } else { fault.impact }
    }

    /// Whether the diff leaves the field out. `stored` is what the live object has there, if that is known.
    pub fn is_ignored(&self, field: &FieldPath, stored: Option<&Value>) -> bool {
        let (object, rules) = (self.object.value, &self.settings.application.ignore_rules);
        let namespace = match self.object.namespace() {
            _ if self.schema.is_some_and(|schema| !schema.kind.namespaced) => "",
            "" => self.settings.destination.namespace.as_deref().unwrap_or_default(),
            own => own,
        };
        rules.iter().filter(|rule| rule.selects(object, namespace)).any(|rule| {
            let is_absent = || object.pointer(field.pointer().as_str()).is_none();
            rule.covers(object, namespace, field)
                || is_absent() && rule.covers(&with_field(object, field, stored), namespace, field)
        })
    }
}

/// A stand-in for the live object, as a jq expression may select by a field that only that has.
fn with_field(object: &Value, field: &FieldPath, stored: Option<&Value>) -> Value {
    let mut live = object.clone();
    let place = field.steps().iter().try_fold(&mut live, |value, step| match step {
        Step::Key(key) => (value.is_null() || value.is_object()).then(|| &mut value[key]),
        Step::Index(index) => {
            if value.is_null() {
                *value = json!([null]);
            }
            value.get_mut(index)
        }
    });
    if let Some(place) = place {
        *place = stored.cloned().unwrap_or_default();
    }
    live
}
