//! Reads one file, or standard input.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::manifest::Source;

pub const STDIN: &str = "-";
pub const STDIN_NAME: &str = "<stdin>";

/// Argo CD passes at most 100 MiB of manifests between its parts.
pub(super) const MAX_SOURCE_BYTES: u64 = 128 << 20;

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
