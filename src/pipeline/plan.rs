//! Decides which of an object's faults get fixed.

use serde_json::Value;

use crate::argocd::{Apply, Delivery, Diff, Mode};
use crate::finding::{Fixability, Severity};
use crate::manifest::Edit;
use crate::rules::{self, Fault, Safety, Subject, Verdict};

pub struct Plan<'a> {
    subject: &'a Subject<'a>,
    /// How the fixed object is delivered: curing an overrun moves it to server-side apply.
    delivery: Delivery,
    faults: Vec<Fault>,
}

impl<'a> Plan<'a> {
    pub fn new(subject: &'a Subject<'a>, faults: Vec<Fault>) -> Self {
        let mut plan = Self { subject, delivery: subject.delivery, faults };
        if subject.delivery.may_be_client_applied(&Mode::ALL) {
            plan.mind_size();
        }
        plan
    }

    /// The faults under the rules that are switched on.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.faults.iter().filter(|fault| self.subject.enables(fault.rule))
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.faults
            .iter()
            .filter(|fault| self.fixes(fault))
            .filter_map(|fault| fault.fix.as_ref()?.edit.as_ref())
    }

    pub fn fixes(&self, fault: &Fault) -> bool {
        self.fixes_if_delivered(fault, &self.delivery)
    }

    pub fn fixability(&self, fault: &Fault) -> Fixability {
        self.fixability_if_delivered(fault, &self.delivery)
    }

    fn fixes_if_delivered(&self, fault: &Fault, delivery: &Delivery) -> bool {
        match self.fixability_if_delivered(fault, delivery) {
            Fixability::Safe => true,
            Fixability::Unsafe => self.subject.settings.unsafe_fixes,
            Fixability::None => false,
        }
    }

    /// A fault that bites in no possible mode needs no fix.
    fn fixability_if_delivered(&self, fault: &Fault, delivery: &Delivery) -> Fixability {
        let (subject, modes) = (self.subject, &self.subject.modes);
        let is_size_cure = fault.bytes.is_some();
        let bites =
            fault.impact.worst(if is_size_cure { &subject.delivery } else { delivery }, modes).is_some();
        match fault.fix.as_ref().filter(|_| bites && subject.enables(fault.rule)).map(|fix| fix.safety) {
            None => Fixability::None,
            Some(Safety::Unsafe) => Fixability::Unsafe,
            Some(Safety::SafeWithoutClientApply) if delivery.may_be_client_applied(modes) => {
                Fixability::Unsafe
            }
            Some(Safety::Safe | Safety::SafeWithoutClientApply) => Fixability::Safe,
        }
    }

    fn mind_size(&mut self) {
        let moved = self.delivery.moved_to_server_side_apply();
        let verdict = rules::assess_size(self.subject, self.edited().as_ref(), || self.left_to_fail(&moved));
        let mut fault = match verdict {
            Verdict::Fits => return,
            Verdict::Report(fault) => fault,
            Verdict::FixesOverrun { cure, .. } if self.fixes(&cure) => cure,
            Verdict::FixesOverrun { bytes, .. } => {
                if self.delivery.may_be_client_applied(&self.subject.modes) {
                    self.withhold_fixes(bytes);
                }
                return;
            }
        };
        if self.fixes(&fault)
            && let Some(edit) = fault.fix.as_mut().and_then(|fix| fix.edit.as_mut())
        {
            // Under its new delivery the object may need more fixes, and one may touch the annotations.
            self.delivery = moved;
            let edited = self.edited();
            *edit = crate::argocd::sync_options::add_server_side_apply(
                edited.as_ref().unwrap_or(self.subject.object.value),
            )
            .0;
        }
        self.faults.push(fault);
    }

    /// The object with the fixes chosen so far, if there are any.
    fn edited(&self) -> Option<Value> {
        self.edits().next()?;
        let mut value = self.subject.object.value.clone();
        self.edits().try_for_each(|edit| edit.apply(&mut value))?;
        Some(value)
    }

    /// A fault that no fix removes and that fails the object under `delivery`.
    fn left_to_fail(&self, delivery: &Delivery) -> Option<&Fault> {
        let default_mode = [Mode { apply: Apply::Client, diff: Diff::Legacy }];
        let fails = |fault: &&Fault| fault.impact.worst(delivery, &default_mode) == Some(Severity::Error);
        self.faults.iter().filter(fails).find(|fault| !self.fixes_if_delivered(fault, delivery))
    }

    fn withhold_fixes(&mut self, bytes: usize) {
        for fault in self.faults.iter_mut().filter(|fault| fault.fix.is_some()) {
            fault.fix = None;
            fault.remedy = format!(
                "not fixed, as the fixed object would need {bytes} bytes of annotations and fail a client-side apply; \
                 pass --apply server if the Application uses server-side apply"
            );
        }
    }
}
