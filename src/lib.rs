//! Makes Argo CD syncs converge.
//!
//! Manifests go through one synchronous pipeline: they are read as Kubernetes reads them, rules
//! turn them into findings, and safe fixes are spliced back into the original text.

mod argocd;
mod cli;
mod cluster;
mod files;
mod finding;
#[cfg(test)]
mod generated;
mod manifest;
mod migrate;
mod operator;
mod pipeline;
mod plugin;
mod render;
mod report;
mod rules;
mod schema;
mod server;
mod settings;
mod shim;
mod suggest;
mod version;

#[doc(hidden)]
pub use cli::main;
