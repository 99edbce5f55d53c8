//! An Argo CD on a Kubernetes that its own tests never ran on.

use super::{Check, Rule, rule};
use crate::argocd::{Mode, releases};
use crate::finding::{Finding, Fixability, Severity};
use crate::schema::Schemas;
use crate::settings::Settings;

pub const RULE: Rule = rule!("untested-version", Check::Elsewhere);

/// At most one for a run, as it is about no object.
pub fn untested_version(settings: &Settings, schemas: &Schemas) -> Option<Finding> {
    let version = settings.argocd_version.filter(|_| settings.enables(RULE.id))?;
    let kubernetes = settings.kube_version.map(|version| version.minor).or_else(|| schemas.cluster_version());
    let (message, remedy) = match releases::find(version) {
        None => (
            format!(
                "Argo CD {version} is outside syncproof's table of releases, so schema-skew is not checked"
            ),
            "check --argocd-version; for a new release, upgrade syncproof".to_owned(),
        ),
        Some(release) => {
            let (kubernetes, (oldest, newest)) = (kubernetes?, release.tested);
            if release.is_tested_on(kubernetes) || release.provisional && kubernetes > newest {
                return None;
            }
            let remedy = match releases::oldest_after(version, |later| later.is_tested_on(kubernetes)) {
                Some(later) => {
                    format!(
                        "upgrade to Argo CD {later}, the oldest that is tested on Kubernetes {kubernetes}"
                    )
                }
                None if kubernetes < oldest => format!("upgrade the cluster to Kubernetes {oldest} or later"),
                None => "upgrade Argo CD once a release is tested on this Kubernetes".to_owned(),
            };
            (
                format!(
                    "Argo CD {version} is tested on Kubernetes {oldest} to {newest}, not on {kubernetes}"
                ),
                remedy,
            )
        }
    };
    Some(Finding {
        rule: RULE.id,
        severity: Severity::Info,
        when: Mode::ALL.to_vec(),
        file: String::new(),
        line: 0,
        column: 0,
        template: None,
        object: Default::default(),
        path: String::new(),
        pointer: String::new(),
        message,
        remedy,
        fix: Fixability::None,
        bytes: None,
        bites: true,
        fixed: false,
        excerpt: None,
    })
}
