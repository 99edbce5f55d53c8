//! Findings for people.

use std::fmt::Write;

use super::{blind_spots, count, object_name, printable, severity_style};
use crate::finding::{Finding, Summary};

pub fn render(findings: &[Finding], summary: &Summary) -> String {
    let mut text = String::new();
    for finding in findings.iter().filter(|finding| finding.bites) {
        let style = severity_style(finding.severity);
        let _ = writeln!(
            text,
            "{style}{}[{}]{style:#}: {}",
            finding.severity,
            finding.rule,
            printable(&finding.message)
        );
        let _ = writeln!(text, "  --> {}:{}:{}", printable(&finding.file), finding.line, finding.column);
        if let Some(excerpt) = &finding.excerpt {
            let line = format!("{}{}{}", excerpt.before, excerpt.marked, excerpt.after);
            let _ = writeln!(text, "   | {}", printable(&line));
        }
        let _ = writeln!(
            text,
            "   = in: {}",
            printable(&format!("{} {}", object_name(&finding.object), finding.path))
        );
        let _ = writeln!(text, "   = remedy: {}\n", printable(&finding.remedy));
    }
    let _ = writeln!(
        text,
        "Checked {}: {} fixable{}",
        count(summary.objects, "object"),
        summary.fixable,
        blind_spots(summary)
    );
    text
}
