//! Finds the comments of a document, which the parser passes over.

use std::ops::Range;

use super::document::Document;
use super::tree::{NodeId, NodeKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Comment<'a> {
    /// Counted from 1, within the document.
    pub line: usize,
    /// From the `#` to the end of the line.
    pub text: &'a str,
    /// Nothing but indentation precedes it.
    pub is_alone: bool,
}

impl<'a> Document<'a> {
    pub fn comments(&self) -> Vec<Comment<'a>> {
        let mut scalars = Vec::new();
        self.tree.root().into_iter().for_each(|root| self.collect_scalars(root, &mut scalars));
        let is_in_scalar = |offset: usize| {
            let next = scalars.partition_point(|scalar| scalar.end <= offset);
            scalars.get(next).is_some_and(|scalar| scalar.contains(&offset))
        };
        let mut comments = Vec::new();
        let mut start = 0;
        for (index, line) in self.text.split_inclusive('\n').enumerate() {
            let mut hashes = line.match_indices('#').map(|(at, _)| at);
            if let Some(at) = hashes.find(|&at| !is_in_scalar(start + at)) {
                let (before, text) = line.split_at(at);
                comments.push(Comment {
                    line: index + 1,
                    text: text.trim_end(),
                    is_alone: before.trim().is_empty(),
                });
            }
            start += line.len();
        }
        comments
    }

    fn collect_scalars(&self, id: NodeId, spans: &mut Vec<Range<usize>>) {
        let node = &self.tree[id];
        if matches!(node.kind, NodeKind::Scalar(_)) {
            let text = &self.text[node.span.clone()];
            // The header of a block scalar may end in a comment.
            let header = if text.starts_with(['|', '>']) { text.find('\n').unwrap_or(0) } else { 0 };
            spans.push(node.span.start + header..node.span.end);
        }
        self.tree.children(id).iter().for_each(|&child| self.collect_scalars(child, spans));
    }
}
