//! Lists the files of a directory that may be manifests, charts or kustomizations.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{WalkBuilder, WalkState};

use super::kustomization::FILE_NAMES;
use super::recognise::has_manifest_extension;

const IGNORE_FILE: &str = ".syncproofignore";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ignored {
    /// Leave out what `.gitignore` and `.syncproofignore` name.
    Skip,
    Include,
}

/// The files in the order of their names, and what could not be listed.
pub fn walk(directory: &Path, ignored: Ignored) -> (Vec<PathBuf>, Vec<ignore::Error>) {
    let mut builder = WalkBuilder::new(directory);
    builder.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
    if ignored == Ignored::Skip {
        // Only files in the repository count, so that every machine checks the same ones.
        let in_repository = repository_of(directory).is_some();
        builder.git_ignore(true).require_git(in_repository).parents(in_repository);
        builder.add_custom_ignore_filename(IGNORE_FILE);
    }
    let (sender, receiver) = mpsc::channel();
    builder.build_parallel().run(|| {
        Box::new(|entry| {
            let path = entry.map(ignore::DirEntry::into_path);
            if path.as_ref().map_or(true, |path| is_wanted(path)) {
                let _ = sender.send(path);
            }
            WalkState::Continue
        })
    });
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for found in receiver.try_iter() {
        match found {
            Ok(file) => files.push(file),
            Err(error) => errors.push(error),
        }
    }
    files.sort();
    errors.sort_by_key(ToString::to_string);
    (files, errors)
}

fn is_wanted(path: &Path) -> bool {
    (has_manifest_extension(path) || FILE_NAMES.iter().any(|name| path.ends_with(name))) && path.is_file()
}

fn repository_of(directory: &Path) -> Option<PathBuf> {
    real_path(directory).ancestors().find(|parent| parent.join(".git").exists()).map(Path::to_owned)
}

/// The kustomizations above a directory in its repository, which may name files in it.
pub fn kustomizations_above(directory: &Path) -> Vec<PathBuf> {
    let Some(repository) = repository_of(directory) else { return Vec::new() };
    let real = real_path(directory);
    let parents = real.ancestors().skip(1).take_while(|parent| parent.starts_with(&repository));
    parents
        .flat_map(|parent| FILE_NAMES.map(|name| parent.join(name)))
        .filter(|file| file.is_file())
        .collect()
}

/// The one name that a file has however it is reached.
pub fn real_path(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
