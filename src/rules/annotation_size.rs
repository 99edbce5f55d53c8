//! Objects that overrun, or come close to, the limit that client-side apply runs into.
//!
//! These two rules run last, since the other fixes change an object's size.

use serde_json::Value;

use super::hazard::survives_yaml;
use super::{Check, Fault, Fix, Impact, Rule, Safety, Subject, rule};
use crate::argocd::{ANNOTATION_LIMIT, Write, sync_options};
use crate::finding::Severity;
use crate::manifest::FieldPath;
use crate::settings::Oversize;

pub const OVERRUN: Rule = rule!("annotation-overrun", Check::Elsewhere);
pub const HEADROOM: Rule = rule!("annotation-headroom", Check::Elsewhere);

const FAILS: Impact = Impact::NONE.on_write(Write::ClientApply, Severity::Error);
const WORKS_TODAY: Impact = Impact::NONE.on_write(Write::ClientApply, Severity::Info);

const KUBECTL: &str = "with plain kubectl, use `kubectl apply --server-side`";

pub enum Verdict {
    Fits,
    Report(Fault),
    /// The object fits as it is, and only the other fixes would push it over, to `bytes`.
    FixesOverrun {
        bytes: usize,
        cure: Fault,
    },
}

/// `fixed` is the object with the other fixes, `unfixed` what would still fail it under server-side apply.
pub fn assess_size<'a>(
    subject: &Subject,
    fixed: Option<&Value>,
    unfixed: impl FnOnce() -> Option<&'a Fault>,
) -> Verdict {
    let before = subject.size.client_annotations;
    let after = fixed.map_or(before, |fixed| subject.measure(fixed).client_annotations);
    let fits = before.max(after) <= ANNOTATION_LIMIT;
    if fits && ANNOTATION_LIMIT - before >= subject.settings.headroom() {
        return Verdict::Fits;
    }
    let (edit, cost) = sync_options::add_server_side_apply(fixed.unwrap_or(subject.object.value));
    let obstacle = obstacle(subject, unfixed(), cost);
    let fault = |rule, impact, bytes, message: String, safety| {
        let remedy = match &obstacle {
            Some(obstacle) => {
                format!("the sync option ServerSideApply=true cannot help, as {obstacle}; {KUBECTL}")
            }
            None => format!(
                "annotate the object with `{}: {}`; {KUBECTL}",
                sync_options::ANNOTATION,
                sync_options::SERVER_SIDE_APPLY
            ),
        };
        let fault = Fault::new(rule, impact, FieldPath::of(&["metadata", "annotations"]), message, remedy)
            .with_bytes(bytes);
        let is_offered = obstacle.is_none() && subject.settings.oversize == Oversize::Fix;
        if is_offered { fault.fixed_by(safety, edit) } else { fault }
    };
    let over = |bytes: usize| {
        format!(
            "{bytes} bytes of annotations, {} over the limit of {ANNOTATION_LIMIT}",
            bytes - ANNOTATION_LIMIT
        )
    };

    if fits {
        let caveat = if subject.settings.destination.app.is_none() {
            " (before Argo CD's tracking; --app counts that)"
        } else {
            ""
        };
        let left = ANNOTATION_LIMIT - before;
        let message = format!(
            "client-side apply needs {before} bytes of annotations{caveat}, {left} short of the limit of {ANNOTATION_LIMIT}"
        );
        Verdict::Report(fault(&HEADROOM, WORKS_TODAY, before, message, Safety::Unsafe))
    } else if before <= ANNOTATION_LIMIT {
        let message = format!("with the other fixes, client-side apply would need {}", over(after));
        Verdict::FixesOverrun {
            bytes: after,
            cure: fault(&OVERRUN, WORKS_TODAY, after, message, Safety::Safe),
        }
    } else {
        let mut fault = fault(
            &OVERRUN,
            FAILS,
            before,
            format!("client-side apply fails: it needs {}", over(before)),
            Safety::Safe,
        );
        if after <= ANNOTATION_LIMIT {
            fault.fix = Some(Fix { safety: Safety::Safe, edit: None });
        }
        Verdict::Report(fault)
    }
}

/// Why the object cannot be moved to server-side apply.
fn obstacle(subject: &Subject, unfixed: Option<&Fault>, cost: usize) -> Option<String> {
    let (delivery, size) = (subject.delivery, subject.size);
    let metadata = &subject.object.value["metadata"];
    Some(if delivery.no_server_side_apply {
        "the object says ServerSideApply=false, which wins".to_owned()
    } else if delivery.force {
        "Argo CD refuses it beside Force=true; drop Force=true, under which a refused update deletes the object".to_owned()
    } else if let Some(fault) = unfixed {
        format!("the object would then fail for {} at {}", fault.rule, fault.path)
    } else if !survives_yaml(subject.object.value) {
        "the server reads such an apply as YAML, which cannot carry this object's control characters or long keys"
            .to_owned()
    } else if !metadata.is_object() || size.own_annotations + cost > ANNOTATION_LIMIT {
        "the object's annotations have no room for it".to_owned()
    } else if (ANNOTATION_LIMIT + 1 - cost..=ANNOTATION_LIMIT).contains(&size.client_annotations) {
        // The first server-side apply still carries the old last-applied annotation.
        format!(
            "its {cost} bytes do not fit beside the last-applied annotation of the live object; remove that annotation first"
        )
    } else {
        return None;
    })
}
