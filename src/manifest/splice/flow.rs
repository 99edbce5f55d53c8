//! Adds and removes the entries of a map in braces, in YAML or JSON.

use std::ops::Range;

use super::{MapChange, Splicer};
use crate::manifest::emit::{self, Quoting};
use crate::manifest::tree::NodeId;

impl Splicer<'_> {
    pub(super) fn change_flow_map(&mut self, id: NodeId, change: &MapChange) -> Option<()> {
        let text = self.lines.text;
        let spans: Vec<_> = change.entries.iter().map(|&entry| self.entry_span(entry)).collect();
        let closing_brace = self.tree[id].span.end.checked_sub(1)?;
        let last_kept = change.kept.iter().rposition(|&kept| kept);

        // Each removed entry takes a comma along: the one after it, or at the end the one before.
        for (index, span) in spans.iter().enumerate().filter(|(index, _)| !change.kept[*index]) {
            self.put(span.clone(), "");
            match last_kept {
                Some(last) if last < index => self.remove_separator(spans[index - 1].end..span.start)?,
                _ => self.remove_separator(
                    span.end..spans.get(index + 1).map_or(closing_brace, |next| next.start),
                )?,
            }
        }
        if change.added.is_empty() {
            return Some(());
        }

        let first_key = spans.first().map(|span| span.start);
        let has_quoted_keys = first_key.is_some_and(|key| text[key..].starts_with('"'));
        let quoting = if has_quoted_keys { Quoting::Json } else { self.quoting() };
        let indentation = first_key.and_then(|key| self.lines.indentation(key));
        let line_break = indentation.map(|indentation| format!("{}{indentation}", self.lines.ending));
        let gap = line_break.as_deref().unwrap_or(" ");
        let entries = change.added.iter().map(|(key, value)| emit::flow_entry(key, value, quoting));
        let entries = entries.collect::<Vec<_>>().join(&format!(",{gap}"));

        let Some(last) = last_kept else {
            let at = first_key.unwrap_or(closing_brace);
            self.put(at..at, entries);
            return Some(());
        };
        // A comma straight after a colon, anchor or tag would become a part of it.
        let value = self.tree[change.entries[last].value].span.clone();
        let comma = if value.is_empty() || text[value.clone()].starts_with(['&', '!']) { " ," } else { "," };
        let rest_of_line =
            line_break.as_ref().map(|_| text[value.end..self.lines.next_line(value.end)].trim_end());
        match rest_of_line.filter(|rest| rest.trim_start_matches([' ', ',']).starts_with('#')) {
            // The comment stays with its entry.
            Some(rest) if last + 1 == spans.len() => {
                let has_comma = rest.trim_start().starts_with(',');
                self.put(value.end..value.end, if has_comma { "" } else { comma });
                self.put(value.end + rest.len()..value.end + rest.len(), format!("{gap}{entries}"));
            }
            _ => self.put(value.end..value.end, format!("{comma}{gap}{entries}")),
        }
        Some(())
    }

    /// Removes the gap between two entries, or only its comma if the gap holds a comment.
    fn remove_separator(&mut self, gap: Range<usize>) -> Option<()> {
        let between = self.lines.text.get(gap.clone())?;
        if !between.contains('#') {
            self.put(gap, "");
            return Some(());
        }
        let mut offset = gap.start;
        for line in between.split_inclusive('\n') {
            if let Some(comma) = line.split('#').next()?.find(',') {
                self.put(offset + comma..offset + comma + 1, "");
            }
            offset += line.len();
        }
        Some(())
    }
}
