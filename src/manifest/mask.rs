//! Hides the values of Secrets in manifest text that is shown to people.

use std::collections::BTreeMap;

use super::document::Document;
use super::error::InputError;
use super::object::Object;
use super::path::FieldPath;
use super::scalar::Scalar;
use super::source::Source;
use super::split::split;
use super::tree::{NodeId, NodeKind, Tree, entries};

/// The annotations count, as an exported Secret repeats its data in the last-applied one.
const SECRET_FIELDS: [&[&str]; 3] = [
    &["data"],
    &["stringData"],
    &["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"],
];

/// The source's text with `***` for each secret value. Every line keeps its number.
pub fn mask_secrets(source: &Source) -> Result<String, InputError> {
    let mut ends_by_start = BTreeMap::new();
    for piece in split(source)? {
        let document = Document::parse(&piece)?;
        let offset = piece.range.end - document.text.len();
        let mut values = Vec::new();
        for secret in document.objects()?.into_iter().filter(Object::is_secret) {
            for field in SECRET_FIELDS {
                let path = secret.prefix.join(&FieldPath::of(field));
                if let Some(entry) = document.tree.descend(path.steps().iter()).nth(path.steps().len() - 1) {
                    collect_values(&document.tree, entry.value, &mut values);
                }
            }
        }
        let spans = values.into_iter().map(|id| &document.tree[id].span);
        ends_by_start.extend(spans.map(|span| (offset + span.start, offset + span.end)));
    }
    let (mut masked, mut copied) = (String::new(), 0);
    for (start, end) in ends_by_start {
        masked.push_str(&source.text[copied..start]);
        masked.push_str("***");
        masked.extend(source.text[start..end].matches(['\r', '\n']));
        copied = end;
    }
    Ok(masked + &source.text[copied..])
}

fn collect_values(tree: &Tree, id: NodeId, values: &mut Vec<NodeId>) {
    match &tree[id].kind {
        NodeKind::Scalar(Scalar::Null) => {}
        NodeKind::Scalar(Scalar::Text(text)) if text.is_empty() => {}
        NodeKind::Scalar(_) => values.push(id),
        NodeKind::Alias(target) => collect_values(tree, *target, values),
        NodeKind::List(_, items) => items.iter().for_each(|&item| collect_values(tree, item, values)),
        NodeKind::Map(_, children) => {
            entries(children).for_each(|entry| collect_values(tree, entry.value, values))
        }
    }
}
