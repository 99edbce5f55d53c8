//! `syncproof plugin`.

use anyhow::Result;
use clap::{Args, Subcommand};

use super::{Status, output};
use crate::{operator, plugin};

#[derive(Args)]
pub struct Plugin {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Render the chart, overlay or directory here as Argo CD would, and print it filtered
    Generate,
    /// Print the parameters that an Application can give, as JSON for Argo CD's UI
    Parameters,
}

impl Plugin {
    pub fn run(self) -> Result<Status> {
        let text = match self.action {
            Action::Generate => {
                operator::start_log();
                plugin::generate()?
            }
            Action::Parameters => format!("{:#}\n", plugin::announcements()),
        };
        output::print(text.as_bytes())?;
        Ok(Status::Clean)
    }
}
