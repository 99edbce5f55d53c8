//! Finds, reads and replaces files.

mod atomic;
mod discover;
mod schemas;

pub use atomic::Replacement;
pub use discover::{Inputs, STDIN, read_source};
pub use schemas::{load_crds, load_schemas};
