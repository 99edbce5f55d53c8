//! Findings as JUnit XML: a suite for each file, and a case for each finding.

use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite, XmlString};

use super::{Report, grouped, printable, wording};
use crate::finding::{Finding, Severity};
use crate::manifest::InputError;
use crate::rules::live::is_gap;

const NAME: &str = env!("CARGO_PKG_NAME");

pub fn render(report: &Report) -> Result<String, SerializeError> {
    let findings = report.biting().map(|finding| (finding.file.as_str(), of_finding(finding)));
    let problems = report.problems.iter().map(|problem| (problem.file.as_str(), of_problem(problem)));
    let mut cases: Vec<_> = findings.chain(problems).collect();
    if cases.is_empty() {
        // CI systems take a report without any case for a run that broke.
        let mut case = TestCase::new("no findings", TestCaseStatus::success());
        case.set_classname(NAME).set_system_out(wording::tally(report));
        cases.push(("", case));
    }
    let mut junit = quick_junit::Report::new(NAME);
    for cases in grouped(&cases, |(file, _)| *file) {
        let file = cases[0].0;
        let mut suite = TestSuite::new(xml(if file.is_empty() { NAME } else { file }));
        suite.add_test_cases(cases.into_iter().map(|(_, case)| case.clone()));
        junit.add_test_suite(suite);
    }
    junit.to_string()
}

/// What is harmless today passes.
fn of_finding(finding: &Finding) -> TestCase {
    let subject = wording::subject(finding);
    let text = wording::sentences(&subject, finding);
    let is_harmless = finding.severity == Severity::Info;
    let mut status = if is_harmless && is_gap(finding) {
        TestCaseStatus::skipped()
    } else if is_harmless {
        TestCaseStatus::success()
    } else {
        TestCaseStatus::non_success(NonSuccessKind::Failure)
    };
    status.set_type(finding.severity.to_string()).set_message(xml(&finding.message));
    let name = format!("{} {subject}", finding.rule);
    let described = match wording::place(&finding.file, finding.line, finding.column) {
        place if place.is_empty() => xml(&text),
        place => xml(&format!("{place}: {text}")),
    };
    status.set_description(described.clone());
    let mut case = placed(TestCase::new(xml(name.trim_end()), status), &finding.file, finding.line);
    if is_harmless {
        case.set_system_out(described);
    }
    case
}

fn of_problem(problem: &InputError) -> TestCase {
    let place = wording::place(&problem.file, problem.line, problem.column);
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(xml(&problem.cause)).set_description(xml(&format!("{place}: {}", problem.cause)));
    placed(
        TestCase::new(xml(&format!("{} {place}", wording::UNREADABLE)), status),
        &problem.file,
        problem.line,
    )
}

fn placed(mut case: TestCase, file: &str, line: usize) -> TestCase {
    case.set_classname(xml(if file.is_empty() { NAME } else { file }));
    if !file.is_empty() {
        case.extra.insert("file".into(), xml(file));
    }
    if line > 0 {
        case.extra.insert("line".into(), line.to_string().into());
    }
    case
}

fn xml(text: &str) -> XmlString {
    printable(text).into()
}
