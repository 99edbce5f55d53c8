//! Turns the paths on a command line into sources.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::kustomization::Kustomizations;
use super::recognise::{has_manifest_extension, is_passed_over};
use super::walk::{Ignored, kustomizations_above, walk};
use crate::manifest::{InputError, Source};

pub const STDIN: &str = "-";
pub const STDIN_NAME: &str = "<stdin>";

/// Argo CD passes at most 100 MiB of manifests between its parts.
const MAX_SOURCE_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub struct Inputs {
    pub sources: Vec<Source>,
    /// Where each source was read from.
    pub paths: Vec<PathBuf>,
    /// The files in directories that are no manifests, such as Helm values and Kustomize patches.
    pub skipped: Vec<PathBuf>,
    /// The files of the surrounding tree that may hold CRDs, if only a part of it is read.
    pub crd_sources: Vec<Source>,
}

impl Inputs {
    /// Reads files, directories at any depth, and `-`. No path at all means standard input.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        Self::read_skipping(paths, |_, source| source.is_some_and(is_passed_over))
    }

    /// `skips` judges each file met in a directory. It gets no source for one that cannot be decoded.
    pub(super) fn read_skipping(
        paths: &[PathBuf],
        mut skips: impl FnMut(&Path, Option<&Source>) -> bool,
    ) -> Result<Self> {
        let stdin = [PathBuf::from(STDIN)];
        let mut inputs = Self::default();
        let mut seen = HashSet::new();
        for path in if paths.is_empty() { &stdin } else { paths } {
            let is_directory = path != Path::new(STDIN) && path.is_dir();
            let files = if is_directory { files_in(path)? } else { vec![path.clone()] };
            let kustomizations = match is_directory {
                true => Kustomizations::among(files.iter().chain(&kustomizations_above(path))),
                false => Kustomizations::default(),
            };
            for file in files.into_iter().filter(|file| !is_directory || has_manifest_extension(file)) {
                let real = real_path(&file);
                let is_helper = kustomizations.is_helper(&real);
                if !seen.insert(real) {
                    continue;
                }
                let source = match read_source(&file) {
                    Err(trouble) if !trouble.is::<InputError>() => return Err(trouble),
                    read => read,
                };
                if is_helper || is_directory && skips(&file, source.as_ref().ok()) {
                    inputs.skipped.push(file);
                } else {
                    inputs.sources.push(source?);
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

/// The files that Argo CD could take for manifests: ignore files mean nothing to it.
fn files_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let (files, errors) = walk(directory, Ignored::Include);
    match errors.into_iter().next() {
        Some(error) => Err(error).with_context(|| format!("cannot read {}", directory.display())),
        None => Ok(files),
    }
}

/// The one name that a file has however it is reached.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
