//! Hides the values of Secrets in manifest text that is shown to people.
//!
//! All of a Secret is masked but what names it: its data may also stand under a repeated or
//! misspelt key, in a comment, or in the annotation of some tool.

use std::collections::BTreeSet;
use std::ops::Range;

use super::document::Document;
use super::error::InputError;
use super::scalar::Scalar;
use super::source::Source;
use super::split::split;
use super::tree::{NodeId, NodeKind, Tree, entries};

const SHOWN_FIELDS: [&str; 4] = ["apiVersion", "kind", "type", "immutable"];
const SHOWN_ANNOTATION: &str = "argocd.argoproj.io/sync-options";

/// The source's text with `***` for each secret value. Every line keeps its number.
pub fn mask_secrets(source: &Source) -> Result<String, InputError> {
    let (mut masked, mut copied) = (String::new(), 0);
    for piece in split(source)? {
        let document = Document::parse(&piece)?;
        let offset = piece.range.end - document.text.len();
        for span in secret_spans(&document) {
            let (start, end) = (offset + span.start, offset + span.end);
            masked.push_str(source.text.get(copied..start).unwrap_or_default());
            masked.push_str("***");
            masked.extend(source.text[start..end].matches(['\r', '\n']));
            copied = end;
        }
    }
    Ok(masked + &source.text[copied..])
}

fn secret_spans(document: &Document) -> Vec<Range<usize>> {
    let (tree, text) = (&document.tree, document.text);
    let mut hider = Hider { tree, hidden: BTreeSet::new(), has_secret: false };
    tree.root().into_iter().for_each(|root| hider.object(root));
    let is_value = |id: &&NodeId| match &tree[**id].kind {
        NodeKind::Scalar(Scalar::Text(text)) => !text.is_empty(),
        kind => matches!(kind, NodeKind::Scalar(scalar) if *scalar != Scalar::Null),
    };
    let mut spans: Vec<_> = hider.hidden.iter().filter(is_value).map(|&id| tree[id].span.clone()).collect();
    let read = tree.unread.unwrap_or(text.len());
    if hider.has_secret {
        spans.extend(comments(tree, &text[..read]));
    }
    // What Kubernetes never reads may be a Secret too.
    spans.extend(tree.unread.map(|start| start..text.len()));
    spans.sort_by_key(|span| span.start);
    spans
}

/// What follows each `#` outside the scalars.
fn comments(tree: &Tree, text: &str) -> Vec<Range<usize>> {
    let (mut found, mut offset) = (Vec::new(), 0);
    for scalar in tree.scalar_spans().chain(std::iter::once(text.len()..text.len())) {
        for line in text.get(offset..scalar.start).unwrap_or_default().split_inclusive('\n') {
            found.extend(line.find('#').map(|hash| offset + hash + 1..offset + line.trim_end().len()));
            offset += line.len();
        }
        offset = scalar.end;
    }
    found
}

struct Hider<'a> {
    tree: &'a Tree,
    hidden: BTreeSet<NodeId>,
    has_secret: bool,
}

impl Hider<'_> {
    fn object(&mut self, id: NodeId) {
        let tree = self.tree;
        let field = |key| tree.entry(id, key).map(|entry| tree.resolve(entry.value));
        if field("kind").is_some_and(
            |kind| matches!(&tree[kind].kind, NodeKind::Scalar(Scalar::Text(kind)) if kind == "Secret"),
        ) {
            self.has_secret = true;
            self.members(id, |hider, key, value| match key {
                "metadata" => hider.metadata(value),
                _ if SHOWN_FIELDS.contains(&key) => {}
                _ => hider.hide(value),
            });
        }
        field("items").iter().flat_map(|&items| tree.children(items)).for_each(|&item| self.object(item));
    }

    fn metadata(&mut self, id: NodeId) {
        self.members(id, |hider, key, value| match key {
            "annotations" => hider.members(value, |hider, key, value| {
                if key != SHOWN_ANNOTATION {
                    hider.hide(value);
                }
            }),
            "<<" => hider.hide(value),
            _ => {}
        });
    }

    /// Visits every entry as written, also those that a later one replaces.
    fn members(&mut self, map: NodeId, visit: fn(&mut Self, &str, NodeId)) {
        let tree = self.tree;
        for entry in entries(tree.children(tree.resolve(map))) {
            visit(self, &tree.key(entry).unwrap_or_default(), entry.value);
        }
    }

    fn hide(&mut self, id: NodeId) {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        if self.hidden.insert(id) {
            match &tree[id].kind {
                NodeKind::Map(..) => self.members(id, |hider, _, value| hider.hide(value)),
                _ => tree.children(id).iter().for_each(|&item| self.hide(item)),
            }
        }
    }
}
