//! Runs Helm or Kustomize: directly, never through a shell.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};

use super::checkout::Checkout;
use super::complaint::complaint;

/// Variables that an Application fills, and that the repo server does not hand to its tools.
const FROM_THE_APPLICATION: [&str; 3] = ["ARGOCD_ENV_", "PARAM_", "ARGOCD_APP_PARAMETERS"];

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    /// Whole and unmasked: to search, never to show.
    pub stderr: String,
}

/// The child stays in our process group, which is what Argo CD kills on a timeout.
pub fn command(program: &str, directory: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(directory).stdin(Stdio::null());
    for (name, _) in std::env::vars_os() {
        if FROM_THE_APPLICATION.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command
}

/// The standard output of a command that exits 0. An error names no value, as any may be secret.
pub fn run(command: &mut Command, checkout: &Checkout, secrets: &[String]) -> Result<Vec<u8>> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = match command.output() {
        Ok(output) => output,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("cannot run {program}: it is not installed, or not on PATH")
        }
        Err(error) => bail!("cannot run {program}: {error}"),
    };
    if output.status.success() {
        return Ok(output.stdout);
    }
    let subcommand = command.get_args().next().unwrap_or_default().to_string_lossy();
    let stderr =
        String::from_utf8_lossy(&output.stderr).replace(&format!("{}/", checkout.root().display()), "");
    let said = complaint(&stderr, secrets);
    let colon = if said.is_empty() { "" } else { ": " };
    bail!(Failure {
        message: format!("{program} {subcommand} failed ({}){colon}{said}", output.status),
        stderr
    })
}
