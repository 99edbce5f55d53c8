//! `syncproof check`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::settings_args::SettingsArgs;
use super::{Status, input, output};
use crate::files::Inputs;
use crate::finding::Severity;
use crate::pipeline::Goal;
use crate::report;
use crate::settings::FailOn;

/// Tell, with no cluster, what Argo CD will make of some manifests
#[derive(Args)]
pub struct Check {
    /// Files, directories or `-`; none means standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let settings = self.settings.resolve()?;
        let inputs = Inputs::read(&self.paths)?;
        let outcome = input::run_strictly(&inputs, &settings, Goal::Findings)?;
        match self.format {
            Format::Text => output::print_styled(&report::text::render(&outcome.findings, &outcome.summary))?,
            Format::Json => {
                output::print(report::json::render(&outcome.findings, &outcome.summary)?.as_bytes())?
            }
        }
        let failure = outcome.failure(&settings, FailOn::From(Severity::Warning));
        Ok(if failure.is_some() { Status::Findings } else { Status::Clean })
    }
}
