//! Defaults that the server adds where Argo CD's structured diff cannot see past them.

mod built_in;
mod claim_template;

use serde_json::{Map, Value};

use super::{Check, Fault, Faults, Impact, Rule, Safety, Subject, rule};
use crate::argocd::Diff;
use crate::finding::Severity;
use crate::manifest::FieldPath;
use crate::schema::{ListType, Nulls, Origin, Shape, Visit, stored_default};

pub const RULE: Rule = rule!("missing-default", Check::Field(check));

const STRUCTURED: Impact = Impact::NONE.on_diff(Diff::Structured, Severity::Warning);
const IN_EMPTY_MAP: &str = "write the default into the manifest, and keep it there: \
    server-side apply turns a map that goes back to `{}` into null";

fn check(subject: &Subject, visit: &Visit, faults: &mut Faults) {
    let (Value::Object(map), Some(shape), false) = (visit.value, visit.shape, visit.within_status) else {
        return;
    };
    if visit.origin == Origin::BuiltIn {
        built_in::check(subject, visit, shape, map, faults);
        claim_template::check(subject, visit, faults);
    } else {
        custom_resource(subject, visit, shape, map, faults);
    }
}

fn custom_resource(
    subject: &Subject,
    visit: &Visit,
    shape: Shape,
    map: &Map<String, Value>,
    faults: &mut Faults,
) {
    let list = visit.parent.and_then(|parent| parent.shape).filter(|list| list.node.list == ListType::Map);
    for (name, field) in shape.fields() {
        if (field.default().is_none() && !field.site.unsure) || map.contains_key(name) {
            continue;
        }
        let is_list_key = list.is_some_and(|list| list.node.keys.iter().any(|key| key == name));
        let impact = match (visit.is_replaced_whole() || is_list_key, visit.nulls_in_list()) {
            (true, Nulls::None) => STRUCTURED,
            (true, _) => STRUCTURED.out_of_sync(&[Diff::Legacy]),
            (false, Nulls::Kept) => Impact::NONE.out_of_sync(&[Diff::Legacy]),
            (false, _) => continue,
        };
        let path = visit.path().key(name);
        faults.push(match stored_default(field) {
            None => unsure(path, name),
            Some(value)
                if subject.installed.is_some_and(|installed| !installed.shape().declares(&path, &value)) =>
            {
                not_yet_installed(path, name, impact)
            }
            Some(value) => {
                let is_metadata = shape.node.embedded && name == "metadata";
                let fault = filled(path, value.clone(), impact).minding_hazards(&value, field, is_metadata);
                if map.is_empty() && visit.is_merged_by_server() && fault.fix.is_some() {
                    fault.made_unsafe(IN_EMPTY_MAP)
                } else {
                    fault
                }
            }
        });
    }
}

fn filled(path: FieldPath, value: Value, impact: Impact) -> Fault {
    let name = path.last_key().unwrap_or_default();
    let message = format!(
        "the API server adds `{name}: {value}` where Argo CD does not expect it, so the object stays OutOfSync"
    );
    let remedy = "write the default into the manifest, as `syncproof filter` does";
    Fault::new(&RULE, impact, path, message, remedy).fixed_by_setting(Safety::Safe, value)
}

fn unsure(path: FieldPath, name: &str) -> Fault {
    let message = format!(
        "`{name}` may get a default that would keep the object OutOfSync; it is not known for sure, so it is left alone"
    );
    let remedy = "supply the CRD that the cluster has, with --crds or --schemas";
    Fault::new(&RULE, Impact::NONE.on_diff(Diff::Structured, Severity::Info), path, message, remedy)
}

fn not_yet_installed(path: FieldPath, name: &str, impact: Impact) -> Fault {
    let message = format!(
        "the CRD in this input defaults `{name}`, which the installed CRD lacks; \
         filling it now would fail Argo CD's diff and block the upgrade"
    );
    let remedy = "sync, then filter again with the upgraded CRD in --crds or --schemas";
    Fault::new(&RULE, impact, path, message, remedy)
}
