//! Findings as JSON. Fields may be added within a version, but none changes or goes.

use serde::Serialize;

use crate::finding::{Finding, Summary};

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    summary: &'a Summary,
    findings: &'a [Finding],
}

pub fn render(findings: &[Finding], summary: &Summary) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(&Report { version: 1, summary, findings })? + "\n")
}
