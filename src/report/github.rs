//! Findings as GitHub Actions annotations. A step shows only about ten, so each object gets one.

use super::{Report, printable, wording};
use crate::finding::{Finding, Severity};

struct Annotation<'a> {
    severity: Severity,
    file: &'a str,
    line: usize,
    column: usize,
    title: String,
    lines: Vec<String>,
}

pub fn render(report: &Report) -> String {
    let problems = report.problems.iter().map(|problem| Annotation {
        severity: Severity::Error,
        file: &problem.file,
        line: problem.line,
        column: problem.column,
        title: wording::UNREADABLE.to_owned(),
        lines: vec![problem.cause.clone()],
    });
    let objects = report.by_object();
    let annotations = problems.chain(objects.iter().map(|findings| of_object(findings)));
    // The runner takes `##[` for the start of a command anywhere in a plain line.
    let tally = wording::tally(report).replace("##[", "## [");
    annotations.map(|annotation| annotation.command()).chain([tally + "\n"]).collect()
}

fn of_object<'a>(findings: &[&'a Finding]) -> Annotation<'a> {
    let worst = findings
        .iter()
        .fold(findings[0], |worst, next| if next.severity > worst.severity { next } else { worst });
    let describe = |finding: &&Finding| {
        let place = if finding.line > 0 { format!("line {}: ", finding.line) } else { String::new() };
        let text = wording::sentences(wording::field(finding).unwrap_or_default(), finding);
        format!("{place}{}[{}] {text}", finding.severity, finding.rule)
    };
    let template = worst.template.iter().map(|template| format!("From {template}"));
    Annotation {
        severity: worst.severity,
        file: &worst.file,
        line: worst.line,
        column: worst.column,
        title: wording::object(worst).unwrap_or_else(|| worst.rule.to_owned()),
        lines: findings.iter().map(describe).chain(template).collect(),
    }
}

impl Annotation<'_> {
    fn command(&self) -> String {
        let level = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "notice",
        };
        let mut properties = Vec::new();
        if !self.file.is_empty() {
            properties.push(format!("file={}", property(self.file.trim_start_matches("./"))));
            let numbers = [("line", self.line), ("col", self.column)].into_iter();
            properties.extend(
                numbers.take_while(|(_, number)| *number > 0).map(|(key, number)| format!("{key}={number}")),
            );
        }
        properties.push(format!("title={}", property(&self.title)));
        let lines: Vec<_> = self.lines.iter().map(|line| data(line)).collect();
        format!("::{level} {}::{}\n", properties.join(","), lines.join("%0A"))
    }
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
