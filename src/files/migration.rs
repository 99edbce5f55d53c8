//! Reads the files that `migrate` works on.

use std::path::PathBuf;

use anyhow::Result;

use super::inputs::Inputs;
use super::recognise::{is_other_text, is_passed_over, is_template_file, lacks_manifest_keys};

/// The inputs, and how many templates the directories held. What cannot matter need not parse.
pub fn read_for_migration(paths: &[PathBuf], in_place: bool) -> Result<(Inputs, usize)> {
    let mut templates = 0;
    let inputs = Inputs::read_skipping(paths, |path, source| {
        if is_template_file(path, source) {
            templates += 1;
            return true;
        }
        let Some(source) = source else { return is_other_text(path) };
        // A printed stream must hold every manifest, whereas a file that is not rewritten stays.
        let stays = in_place && !source.text.contains("Application");
        stays || lacks_manifest_keys(source) || is_passed_over(source)
    })?;
    Ok((inputs, templates))
}
