//! `syncproof filter`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::settings_args::SettingsArgs;
use super::{Status, input, output};
use crate::files::{Inputs, Replacement, STDIN};
use crate::pipeline::{Goal, Outcome};
use crate::report;
use crate::settings::FailOn;

/// Read manifests, and print them with the safe fixes made
#[derive(Args)]
pub struct Filter {
    /// Files, directories or `-`; none means standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Rewrite the files instead of printing them
    #[arg(short, long)]
    in_place: bool,
    /// What to print
    #[arg(short, long, value_enum, default_value_t = Printed::Manifests)]
    output: Printed,
    #[command(flatten)]
    settings: SettingsArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Printed {
    /// The fixed manifests
    Manifests,
    /// A unified diff
    Diff,
    /// A JSON line for each changed object, with its RFC 6902 patch
    Patch,
}

impl Filter {
    pub fn run(self) -> Result<Status> {
        let reads_stdin = self.paths.is_empty() || self.paths.iter().any(|path| path == Path::new(STDIN));
        ensure!(!(self.in_place && reads_stdin), "--in-place needs files or directories, not standard input");
        let settings = self.settings.resolve()?;
        let inputs = Inputs::read(&self.paths)?;
        let outcome = input::run_strictly(&inputs, &settings, Goal::FixedText)?;
        output::tell(&report::log::render(&outcome));
        if let Some(finding) = outcome.failure(&settings, FailOn::Never) {
            let place = report::printable(&finding.file);
            output::tell(&format!(
                "syncproof: nothing written, because of {} at {place}:{}\n",
                finding.rule, finding.line
            ));
            return Ok(Status::Findings);
        }
        let printed = self.render(&outcome)?;
        if self.in_place {
            write_in_place(&inputs, &outcome)?;
        }
        output::print(&printed)?;
        Ok(Status::Clean)
    }

    fn render<'a>(&self, outcome: &'a Outcome) -> Result<std::borrow::Cow<'a, [u8]>> {
        let text = match (self.output, outcome.outputs.as_slice()) {
            (Printed::Manifests, _) if self.in_place => String::new(),
            (Printed::Manifests, [only]) => return Ok(only.source.encode(&only.text)),
            (Printed::Manifests, _) => outcome.stream()?.into_owned(),
            (Printed::Diff, _) if output::stdout_has_colour() => {
                report::diff::coloured(&report::diff::render(outcome)?)
            }
            (Printed::Diff, _) => report::diff::render(outcome)?,
            (Printed::Patch, _) => report::patch::render(outcome)?,
        };
        Ok(text.into_bytes().into())
    }
}

/// Every file is written out before the first is replaced, so a full disk changes none.
fn write_in_place(inputs: &Inputs, outcome: &Outcome) -> Result<()> {
    let changed = inputs.paths.iter().zip(&outcome.outputs).filter(|(_, output)| output.is_changed());
    let staged = changed.map(|(path, output)| Replacement::stage(path, &output.source.encode(&output.text)));
    staged.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Replacement::commit)
}
