//! Adds and removes the entries of a block-style map.

use super::{MapChange, Splicer};
use crate::manifest::emit;
use crate::manifest::tree::NodeId;

impl Splicer<'_> {
    pub(super) fn change_block_map(&mut self, id: NodeId, change: &MapChange, indent: usize) -> Option<()> {
        let text = self.lines.text;
        let becomes_empty = change.added.is_empty() && !change.kept.contains(&true);
        // Whether the entry has moved up behind the dash of its list item.
        let mut moved_up = false;
        for (index, &entry) in change.entries.iter().enumerate() {
            let indentation = self.lines.indentation(self.tree[entry.key].span.start).filter(|_| !moved_up);
            moved_up = false;
            if change.kept[index] {
                continue;
            }
            let span = self.entry_span(entry);
            let content = span.start..span.start + text.get(span.clone())?.trim_end().len();
            let next_line = self.lines.next_line(span.end);
            let comment = text[content.end..next_line].find('#').map(|at| content.end + at);
            let next_key = change.entries.get(index + 1).map(|next| self.tree[next.key].span.start);
            let adjacent_key =
                next_key.filter(|&key| text.get(content.end..key).is_some_and(|gap| gap.trim().is_empty()));
            match (comment, indentation, adjacent_key) {
                _ if becomes_empty && index == 0 => self.put(content, "{}"),
                (Some(comment), ..) => self.put(span.start..comment, ""),
                (None, Some(indentation), _) => self.put(span.start - indentation.len()..next_line, ""),
                (None, None, Some(key)) => {
                    self.put(span.start..key, "");
                    moved_up = true;
                }
                (None, None, None) => self.put(content, ""),
            }
        }
        if !change.added.is_empty() {
            let lines: String =
                change.added.iter().map(|(key, value)| emit::block_entry(key, value, indent)).collect();
            self.put_lines_after(self.tree[id].span.end, &lines);
        }
        Some(())
    }
}
