//! A StatefulSet's claim templates, for which no one filling suits every version.
//!
//! The table behind this is on the rule's page.

use serde_json::{Map, Value, json};

use super::{STRUCTURED, filled};
use crate::manifest::Edit;
use crate::rules::{Fault, Safety, Subject};
use crate::schema::Visit;
use crate::version::Minor;

type Field = (&'static [&'static str], &'static str);

/// Added by the server's conversion, which Argo CD does not run.
const TYPE_FIELDS: [Field; 2] = [(&["apiVersion"], "v1"), (&["kind"], "PersistentVolumeClaim")];
/// Added by defaulting. Argo CD runs that too, and then writes `creationTimestamp: null` into the list.
const DEFAULTED_FIELDS: [Field; 2] =
    [(&["spec", "volumeMode"], "Filesystem"), (&["status", "phase"], "Pending")];

/// The first Kubernetes that returns no such null, and the first Argo CD that does not mind it.
const KUBERNETES_WITHOUT_NULL: Minor = Minor(1, 34);
const ARGOCD_IGNORING_NULL: Minor = Minor(3, 2);

pub fn check(subject: &Subject, visit: &Visit, faults: &mut Vec<Fault>) {
    let is_template = visit.parent.is_some_and(|list| list.key() == Some("volumeClaimTemplates"));
    if !is_template || !subject.object.is("apps", "StatefulSet") {
        return;
    }
    let is_missing = |(path, _): &&Field| path.iter().fold(visit.value, |value, key| &value[key]).is_null();
    let mut missing: Vec<&Field> = TYPE_FIELDS.iter().filter(is_missing).collect();
    let known_to_mind_null = subject.stated_kubernetes().is_some()
        && subject.settings.argocd().is_some_and(|argocd| argocd < ARGOCD_IGNORING_NULL);
    if subject.kubernetes() >= KUBERNETES_WITHOUT_NULL && (known_to_mind_null || !missing.is_empty()) {
        missing.extend(DEFAULTED_FIELDS.iter().filter(is_missing));
    }
    faults.extend(missing.into_iter().filter_map(|field| fill(visit, field)));
}

fn fill(template: &Visit, (keys, value): &Field) -> Option<Fault> {
    let path = keys.iter().fold(template.path(), |path, key| path.key(key));
    let fault = filled(path, json!(value), STRUCTURED);
    match keys {
        [parent, key] if template.value[parent].is_null() => {
            let map = Map::from_iter([((*key).to_owned(), json!(value))]);
            Some(fault.fixed_by(Safety::Safe, Edit::Set(template.path().key(parent), Value::Object(map))))
        }
        [parent, _] if !template.value[parent].is_object() => None,
        _ => Some(fault),
    }
}
