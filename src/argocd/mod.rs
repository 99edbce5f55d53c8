//! What Argo CD does with a manifest: how it stamps, applies and compares it.

mod delivery;
mod go_json;
mod last_applied;
mod mode;
pub mod sync_options;

pub use delivery::{Delivery, Write};
pub use last_applied::{ANNOTATION_LIMIT, AppliedSize, Destination, Tracking};
pub use mode::{Apply, Diff, Mode};
