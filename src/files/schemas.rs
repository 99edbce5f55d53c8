//! Loads the schemas that the settings name.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};

use super::inputs::Inputs;
use super::read::read_source;
use super::recognise::holds_no_object;
use crate::pipeline::read_crds;
use crate::schema::{CrdSet, Origin, Schemas, read_bundle};
use crate::settings::Settings;

pub fn load_schemas(settings: &Settings) -> Result<Schemas> {
    let mut schemas = Schemas::default();
    if !settings.crds.is_empty() {
        schemas = schemas.with(Origin::Crds, "--crds", load_crds(&settings.crds)?.into_table(None));
    }
    if let Some(path) = &settings.bundle {
        let source = read_source(path)?;
        let table = read_bundle(&source.text).map_err(|cause| anyhow!("{}: {cause}", source.name))?;
        schemas = schemas.with(Origin::Bundle, source.name, table);
    }
    Ok(schemas)
}

pub fn load_crds(paths: &[PathBuf]) -> Result<CrdSet> {
    let inputs = Inputs::read_skipping(paths, |_, source| source.is_some_and(holds_no_object))?;
    let crds = read_crds(&inputs.sources)?;
    let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
    ensure!(!crds.is_empty(), "no apiextensions.k8s.io/v1 CustomResourceDefinition in {}", names.join(", "));
    Ok(crds)
}
