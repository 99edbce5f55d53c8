//! The ways in which an Application can apply and compare its objects.

use std::fmt;

use serde::Serialize;

use crate::version::Minor;

/// From this release on, `ServerSideApply=true` implies server-side diff.
const SERVER_DIFF_BY_DEFAULT: Minor = Minor(3, 6);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Apply {
    Client,
    Server,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Diff {
    Legacy,
    Structured,
    Server,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Mode {
    pub apply: Apply,
    pub diff: Diff,
}

impl Mode {
    pub const ALL: [Self; 4] = [
        Self { apply: Apply::Client, diff: Diff::Legacy },
        Self { apply: Apply::Client, diff: Diff::Server },
        Self { apply: Apply::Server, diff: Diff::Structured },
        Self { apply: Apply::Server, diff: Diff::Server },
    ];

    pub fn server_apply_implies_server_diff(argocd: Option<Minor>) -> bool {
        argocd.is_some_and(|version| version >= SERVER_DIFF_BY_DEFAULT)
    }

    /// The modes that an Application may be in, given what is known of it.
    pub fn possible(apply: Option<Apply>, diff: Option<Diff>, argocd: Option<Minor>) -> Vec<Self> {
        let implies_server_diff = Self::server_apply_implies_server_diff(argocd);
        let fits = |mode: &Self| match (apply, diff) {
            (_, Some(diff)) => mode.diff == diff,
            (Some(Apply::Client), None) => mode.diff == Diff::Legacy,
            (Some(Apply::Server), None) => (mode.diff == Diff::Server) == implies_server_diff,
            (None, None) => mode.diff != Diff::Structured || !implies_server_diff,
        };
        Self::ALL
            .into_iter()
            .filter(|mode| apply.is_none_or(|apply| mode.apply == apply))
            .filter(fits)
            .collect()
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match (self.apply, self.diff) {
            (Apply::Client, Diff::Server) => "client-side apply with server-side diff",
            (Apply::Client, _) => "client-side apply",
            (Apply::Server, Diff::Server) => "server-side apply with server-side diff",
            (Apply::Server, _) => "server-side apply",
        })
    }
}
