//! What the commands that read manifests have in common.

use anyhow::{Result, bail, ensure};

use crate::files::Inputs;
use crate::pipeline::{self, Goal, Outcome};
use crate::settings::Settings;

/// Runs the pipeline, and fails unless all of the input could be read.
pub fn run_strictly<'a>(inputs: &'a Inputs, settings: &Settings, goal: Goal) -> Result<Outcome<'a>> {
    let mut outcome = pipeline::run(&inputs.sources, &super::known_schemas::load(settings)?, settings, goal);
    outcome.summary.skipped_files = inputs.skipped.len();
    if !outcome.problems.is_empty() {
        let lines: Vec<_> = outcome.problems.iter().map(ToString::to_string).collect();
        bail!(lines.join("\n"));
    }
    let name = match inputs.sources.as_slice() {
        [only] => format!("{}:1:1: ", only.name),
        _ => String::new(),
    };
    ensure!(
        outcome.summary.objects > 0 || settings.allow_empty,
        "{name}the input is empty: it holds no Kubernetes object, as when a renderer dies in a pipe; pass --allow-empty if that is meant"
    );
    Ok(outcome)
}
