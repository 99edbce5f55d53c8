//! The fixed objects as Kubernetes reads them, one JSON line for each.

use crate::manifest::{Document, InputError, Quoting, split, to_flow};
use crate::pipeline::Outcome;

/// Reads the output back, so that the lines say what its text says.
pub fn render(outcome: &Outcome) -> Result<String, InputError> {
    let mut lines = String::new();
    for output in &outcome.outputs {
        let fixed = output.as_source();
        for piece in split(&fixed)? {
            let document = Document::parse(&piece)?;
            lines
                .extend(document.objects()?.iter().map(|object| to_flow(object.value, Quoting::Json) + "\n"));
        }
    }
    Ok(lines)
}
