//! Makes Argo CD syncs converge.
//!
//! Manifests go through one synchronous pipeline: they are read as Kubernetes reads them, rules
//! turn them into findings, and safe fixes are spliced back into the original text.
//!
//! ```
//! let route = "\
//! apiVersion: gateway.networking.k8s.io/v1
//! kind: HTTPRoute
//! metadata: {name: web}
//! spec:
//!   parentRefs:
//!     - name: public # the shared gateway
//! ";
//! let filter = syncproof::Filter::new([("apply", "server")])?;
//! let filtered = filter.run("route.yaml", route)?;
//!
//! let defaults = "      group: gateway.networking.k8s.io\n      kind: Gateway\n";
//! assert_eq!(filtered.manifests(), format!("{route}{defaults}"));
//! assert!(filtered.report_json().contains("missing-default"));
//! # Ok::<(), syncproof::Error>(())
//! ```

// The fuzzers need no door, and build in a fraction of the time without.
#![cfg_attr(fuzzing, allow(dead_code, unused_imports))]

mod api_version;
mod argocd;
mod cli;
mod cluster;
mod documents;
mod files;
mod finding;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
mod generated;
mod krm;
mod library;
mod live;
mod manifest;
mod migrate;
mod operator;
mod pipeline;
mod plugin;
mod quantity;
mod render;
mod report;
mod rules;
mod schema;
mod server;
mod settings;
mod shim;
mod suggest;
mod version;

#[cfg(not(fuzzing))]
#[doc(hidden)]
pub use cli::main;
pub use library::{Error, Filter, Filtered};
