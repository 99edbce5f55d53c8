//! Turns the paths on a command line into sources.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use crate::manifest::{Document, Source, split};

pub const STDIN: &str = "-";
const STDIN_NAME: &str = "<stdin>";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// Argo CD passes at most 100 MiB of manifests between its parts.
const MAX_SOURCE_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub struct Inputs {
    pub sources: Vec<Source>,
    /// Where each source was read from.
    pub paths: Vec<PathBuf>,
    /// The files in directories that hold no Kubernetes object, such as Helm values.
    pub skipped: Vec<PathBuf>,
}

impl Inputs {
    /// Reads files, directories at any depth, and `-`. No path at all means standard input.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let stdin = [PathBuf::from(STDIN)];
        let mut inputs = Self::default();
        let mut seen = HashSet::new();
        for path in if paths.is_empty() { &stdin } else { paths } {
            let is_directory = path != Path::new(STDIN) && path.is_dir();
            for file in if is_directory { manifests_in(path)? } else { vec![path.clone()] } {
                if !seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                    continue;
                }
                let source = read_source(&file)?;
                if is_directory && holds_no_object(&source) {
                    inputs.skipped.push(file);
                } else {
                    inputs.sources.push(source);
                    inputs.paths.push(file);
                }
            }
        }
        Ok(inputs)
    }
}

pub fn read_source(path: &Path) -> Result<Source> {
    let is_stdin = path == Path::new(STDIN);
    let name = if is_stdin { STDIN_NAME.to_owned() } else { path.display().to_string() };
    let mut bytes = Vec::new();
    let read = if is_stdin {
        std::io::stdin().take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| {
            bytes.reserve_exact(file.metadata()?.len().min(MAX_SOURCE_BYTES) as usize + 1);
            file.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)
        })
    };
    read.with_context(|| format!("cannot read {name}"))?;
    ensure!(
        bytes.len() as u64 <= MAX_SOURCE_BYTES,
        "{name}: larger than the limit of {} MiB",
        MAX_SOURCE_BYTES >> 20
    );
    Ok(Source::decode(name, bytes)?)
}

fn manifests_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(directory)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.file_name() != ".git")
    {
        let path = entry.with_context(|| format!("cannot read {}", directory.display()))?.into_path();
        let extension = path.extension().unwrap_or_default();
        if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) && path.is_file() {
            files.push(path);
        }
    }
    Ok(files)
}

/// A file that does not parse may be a manifest, so it counts as one and fails the run.
fn holds_no_object(source: &Source) -> bool {
    let is_other = |document: Document| {
        let (api_version, kind) = (&document.value["apiVersion"], &document.value["kind"]);
        let is_for_kustomize = kind == "Kustomization" && api_version.is_null()
            || api_version.as_str().is_some_and(|version| version.starts_with("kustomize.config.k8s.io/"));
        let marks =
            [api_version, kind, &document.value["metadata"]].iter().filter(|mark| !mark.is_null()).count();
        is_for_kustomize || marks < 2
    };
    // The pipeline parses each manifest anyway; these lines spare most of them a second parse.
    let has_line = |start: &str| source.text.lines().any(|line| line.starts_with(start));
    if has_line("metadata:") && has_line("kind:") && !source.text.contains("kustomize.config.k8s.io/") {
        return false;
    }
    split(source).is_ok_and(|pieces| pieces.iter().all(|piece| Document::parse(piece).is_ok_and(is_other)))
}
