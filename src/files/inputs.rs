//! Turns the paths on a command line into sources.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::kustomization::Kustomizations;
use super::read::{STDIN, read_source};
use super::recognise::{has_manifest_extension, is_passed_over};
use super::walk::{Ignored, kustomizations_above, real_path, walk};
use crate::manifest::{InputError, Source};
use crate::schema::CrdSet;

#[derive(Default)]
pub struct Inputs {
    pub sources: Vec<Source>,
    /// Where each source was read from.
    pub paths: Vec<PathBuf>,
    /// The files in directories that are no manifests, such as Helm values and Kustomize patches.
    pub skipped: Vec<PathBuf>,
    /// The CRDs of the whole tree, if only a part of it is read.
    pub surrounding_crds: CrdSet,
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

/// The files that Argo CD could take for manifests: ignore files mean nothing to it.
fn files_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let (files, errors) = walk(directory, Ignored::Include);
    match errors.into_iter().next() {
        Some(error) => Err(error).with_context(|| format!("cannot read {}", directory.display())),
        None => Ok(files),
    }
}
