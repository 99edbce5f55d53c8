//! What must hold of the repository itself: its layers, and the links in its manual.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The modules that may import the core. Any other is part of it.
const DOORS: [&str; 13] = [
    "cli", "cluster", "files", "krm", "lib", "library", "main", "migrate", "operator", "plugin", "render",
    "server", "shim",
];
const CRATES_OF_DOORS: [&str; 8] =
    ["axum", "clap", "futures", "http", "hyper", "k8s_openapi", "kube", "tokio"];

/// Test code, which loads its cases' schemas as a command would.
const FIXTURE_RUNNER: &str = "src/pipeline/fixtures.rs";

/// Paths from the root.
fn files_ending(extension: &str) -> Vec<PathBuf> {
    let found = ignore::WalkBuilder::new(ROOT).require_git(false).build().map(Result::unwrap);
    let paths = found.map(|entry| entry.path().strip_prefix(ROOT).unwrap().to_owned());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn read(path: &Path) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

#[test]
fn the_core_imports_no_door() {
    let (doors, crates) = (DOORS.join("|"), CRATES_OF_DOORS.join("|"));
    let import = Regex::new(&format!(r"\bcrate::(\{{[^;]*\b)?({doors})\b|\b({crates})(_\w+)?::")).unwrap();
    let (mut of_doors, mut of_core) = (0, Vec::new());
    for path in files_ending("rs").into_iter().filter(|path| path != Path::new(FIXTURE_RUNNER)) {
        let Some(module) = path.strip_prefix("src").ok().and_then(|path| path.iter().next()) else {
            continue;
        };
        let text = read(&path);
        let found = import.find_iter(&text).map(|found| format!("{}: {}", path.display(), found.as_str()));
        if DOORS.iter().any(|door| Path::new(module).file_stem().unwrap() == *door) {
            of_doors += found.count();
        } else {
            of_core.extend(found);
        }
    }
    assert_eq!(of_core, [""; 0]);
    assert!(of_doors > 0, "the search finds nothing even in the doors");
}

/// The lines outside fenced code.
fn prose(markdown: &str) -> Vec<&str> {
    let mut is_code = false;
    let is_prose = |line: &&str| {
        is_code ^= line.trim_start().starts_with("```");
        !is_code
    };
    markdown.lines().filter(is_prose).collect()
}

/// As GitHub makes them of the headings.
fn anchors(markdown: &str) -> HashSet<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    };
    prose(markdown).into_iter().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_relative_link_leads_somewhere() {
    let link = Regex::new(r"`[^`]*`|\]\(([^):]+)\)").unwrap();
    let (mut followed, mut broken) = (0, Vec::new());
    for page in files_ending("md") {
        let text = prose(&read(&page)).join("\n");
        for target in link.captures_iter(&text).filter_map(|found| found.get(1)).map(|it| it.as_str()) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let exists = Path::new(ROOT).join(&path).exists();
            if !exists || !anchor.is_empty() && !anchors(&read(&path)).contains(anchor) {
                broken.push(format!("{}: {target}", page.display()));
            }
            followed += 1;
        }
    }
    assert_eq!(broken, [""; 0]);
    assert!(followed > 100, "only {followed} links were found");
}
