//! Fields that the schema does not declare.

use super::{Check, Fault, Impact, Rule, Subject, rule};
use crate::argocd::Diff;
use crate::schema::{Schemas, Visit};
use crate::suggest::did_you_mean;

pub const RULE: Rule = rule!("unknown-field", Check::Field(check));

fn check(subject: &Subject, visit: &Visit, faults: &mut Vec<Fault>) {
    let (None, Some(name), Some(parent)) =
        (visit.shape, visit.key(), visit.parent.and_then(|parent| parent.shape))
    else {
        return;
    };
    // A cluster newer than our data may well know the field.
    if subject.is_built_in() && subject.kubernetes() > Schemas::newest_kubernetes() {
        return;
    }
    let suggestion = did_you_mean(name, parent.fields().map(|(known, _)| known));
    let message = format!("the schema of {} has no field `{name}` here{suggestion}", subject.object.kind);
    let remedy = "correct or remove it: client-side apply drops it, and server-side apply refuses the object";
    let impact = Impact::REFUSED_BY_SERVER_APPLY.out_of_sync(&[Diff::Legacy]);
    faults.push(Fault::new(&RULE, impact, visit.path(), message, remedy));
}
