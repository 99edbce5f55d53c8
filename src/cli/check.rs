//! `syncproof check`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::format_arg::FormatArg;
use super::settings_args::SettingsArgs;
use super::{Status, input};
use crate::files::Inputs;
use crate::finding::Severity;
use crate::pipeline::Goal;
use crate::report::Report;
use crate::settings::FailOn;

/// Tell, with no cluster, what Argo CD will make of some manifests
#[derive(Args)]
pub struct Check {
    /// Files, directories or `-`; none means standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    format: FormatArg,
    #[command(flatten)]
    settings: SettingsArgs,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let settings = self.settings.resolve()?;
        let inputs = Inputs::read(&self.paths)?;
        let outcome = input::run_strictly(&inputs, &settings, Goal::Findings)?;
        self.format.print(&Report::new(&outcome.findings, &outcome.summary))?;
        let failure = outcome.failure(&settings, FailOn::From(Severity::Warning));
        Ok(if failure.is_some() { Status::Findings } else { Status::Clean })
    }
}
