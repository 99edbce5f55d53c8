//! `syncproof migrate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;

use super::{Status, input, output};
use crate::files::{Inputs, is_template_file, load_schemas, replace_all};
use crate::manifest::{Source, join};
use crate::migrate::{Migration, migrate};
use crate::report::printable;
use crate::settings::Settings;

/// Rewrite Applications and ApplicationSets from native sources to the plugin
#[derive(Args)]
pub struct Migrate {
    /// Files, directories or `-`; none means standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Rewrite the files instead of printing them
    #[arg(short, long)]
    in_place: bool,
    /// CRDs that the plugin will know too, to tell which ignoreDifferences entries can go (repeats)
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// A bundle that the plugin will know too, to the same end
    #[arg(long, value_name = "FILE")]
    schemas: Option<PathBuf>,
}

impl Migrate {
    pub fn run(self) -> Result<Status> {
        input::ensure_files_if(self.in_place, &self.paths)?;
        let mut settings = Settings::default();
        (settings.crds, settings.bundle) = (self.crds, self.schemas);
        let mut inputs = Inputs::read(&self.paths)?;
        let skipped = match drop_templates(&mut inputs, &self.paths) {
            0 => String::new(),
            1 => "; skipped 1 template".to_owned(),
            count => format!("; skipped {count} templates"),
        };
        let Migration { texts, remarks, migrated, already_migrated, refused } =
            migrate(&inputs.sources, &load_schemas(&settings)?)?;
        ensure!(
            migrated + already_migrated + refused > 0,
            "the input holds no Application or ApplicationSet{skipped}"
        );

        let results = inputs.sources.iter().zip(&texts);
        if self.in_place {
            let changed = results.zip(&inputs.paths).filter(|((source, text), _)| source.text != **text);
            replace_all(changed.map(|((source, text), path)| (path, source.encode(text))))?;
        } else {
            let sources: Vec<_> =
                results.map(|(source, text)| Source::from_text(&source.name, text)).collect();
            match (inputs.sources.as_slice(), sources.as_slice()) {
                ([old], [new]) => output::print(&old.encode(&new.text))?,
                _ => output::print(join(&sources)?.as_bytes())?,
            }
        }
        remarks.iter().for_each(|remark| output::tell(&format!("{}\n", printable(remark))));
        output::tell(&format!(
            "syncproof: {migrated} migrated, {already_migrated} already on the plugin, {refused} not migrated{skipped}\n"
        ));
        Ok(if refused == 0 { Status::Clean } else { Status::Findings })
    }
}

/// Leaves out the templates that were found in directories, and counts them.
fn drop_templates(inputs: &mut Inputs, named: &[PathBuf]) -> usize {
    let is_named = |path: &PathBuf| named.is_empty() || named.contains(path);
    let files = inputs.paths.drain(..).zip(inputs.sources.drain(..));
    let (templates, kept): (Vec<_>, Vec<_>) =
        files.partition(|(path, source)| !is_named(path) && is_template_file(path, Some(source)));
    (inputs.paths, inputs.sources) = kept.into_iter().unzip();
    templates.len() + inputs.skipped.iter().filter(|path| is_template_file(path, None)).count()
}
