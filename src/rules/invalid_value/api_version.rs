//! A known kind under an API version that the cluster does not serve.

use super::refused;
use crate::manifest::FieldPath;
use crate::rules::{Fault, Subject};
use crate::schema::{Origin, Schemas};

pub fn check(subject: &Subject, faults: &mut Vec<Fault>) {
    let (object, kubernetes) = (subject.object, subject.kubernetes());
    if subject
        .schema
        .is_some_and(|schema| schema.origin != Origin::BuiltIn || schema.kind.exists_in(kubernetes))
    {
        return;
    }
    let defined = subject.schemas.defined_versions_of(object.group(), object.kind);
    let (who, served) = if !defined.is_empty() {
        ("its CRD".to_owned(), defined)
    } else if !subject.knows_kubernetes() {
        return;
    } else if subject.is_built_in() || Schemas::is_built_in_group(object.group()) {
        (format!("Kubernetes {kubernetes}"), Schemas::built_in_versions_of(object.kind, kubernetes))
    } else {
        return;
    };
    // Many a tool's own file says `apiVersion: v1`, so a kind that nobody knows proves nothing.
    if served.is_empty() && !subject.is_built_in() {
        return;
    }
    let message = format!("{who} does not serve {} as `{}`", object.kind, object.api_version);
    let is_stable = |api_version: &&str| !api_version.contains("alpha") && !api_version.contains("beta");
    let remedy = match served.iter().copied().rfind(is_stable).or(served.last().copied()) {
        Some(api_version) => format!("convert the object to `{api_version}`"),
        None => "remove the object, or pass the cluster's version with --kube-version".to_owned(),
    };
    faults.push(refused(FieldPath::of(&["apiVersion"]), message, remedy));
}
