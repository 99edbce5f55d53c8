//! Finds, reads and replaces files.

mod application;
mod atomic;
mod discover;
mod kustomization;
mod recognise;
mod schemas;
mod survey;
mod walk;

pub use application::read_application;
pub use atomic::Replacement;
pub use discover::{Inputs, STDIN, STDIN_NAME, read_source};
pub use recognise::{CHART_FILE, is_template_file};
pub use schemas::{load_crds, load_schemas};
pub use survey::{Scope, Survey, problem_with};
