//! Changes as little of a document's text as will make it read as a wanted value.
//!
//! The result is a best effort: the caller reads it back before trusting it.

mod block;
mod flow;
mod lines;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Map, Value};

use super::emit::{self, Quoting};
use super::evaluate::evaluate;
use super::split::Syntax;
use super::tree::{Entry, NodeId, NodeKind, Style, Tree, entries};
use lines::Lines;

pub use lines::line_ending;

pub fn splice(text: &str, tree: &Tree, syntax: Syntax, wanted: &Value) -> Option<String> {
    let mut splicer =
        Splicer { lines: Lines::new(text), tree, syntax, fates: HashMap::new(), replacements: Vec::new() };
    splicer.reconcile(tree.root()?, wanted, None)?;
    splicer.finish()
}

/// What becomes of the entries of one map.
struct MapChange<'a> {
    entries: Vec<Entry>,
    kept: Vec<bool>,
    added: Vec<(&'a str, &'a Value)>,
}

/// Who gives a map its value for some key.
enum Provider {
    Entry,
    Merge(Value),
}

struct Splicer<'a> {
    lines: Lines<'a>,
    tree: &'a Tree,
    syntax: Syntax,
    /// What each node that may carry an anchor reads as afterwards; `None` if it is gone.
    fates: HashMap<NodeId, Option<&'a Value>>,
    replacements: Vec<(Range<usize>, String)>,
}

impl<'a> Splicer<'a> {
    /// `key_indent` is set when the node is the value of an entry in a block map.
    fn reconcile(&mut self, id: NodeId, wanted: &'a Value, key_indent: Option<usize>) -> Option<()> {
        let tree = self.tree;
        match (&tree[id].kind, wanted) {
            (NodeKind::Map(style @ (Style::Block | Style::Flow), children), Value::Object(map)) => {
                self.reconcile_map(id, *style, children, map)?;
            }
            (NodeKind::List(_, items), Value::Array(values)) if items.len() == values.len() => {
                for (&item, value) in items.iter().zip(values) {
                    self.reconcile(item, value, None)?;
                }
            }
            _ if self.reads_as(id).as_deref() == Some(wanted) => {}
            _ => return self.replace(id, wanted, key_indent),
        }
        self.seal(id, Some(wanted));
        Some(())
    }

    fn reconcile_map(
        &mut self,
        id: NodeId,
        style: Style,
        children: &[NodeId],
        wanted: &'a Map<String, Value>,
    ) -> Option<()> {
        let tree = self.tree;
        let entries: Vec<Entry> = entries(children).collect();
        let key_indent = entries
            .first()
            .filter(|_| style == Style::Block)
            .map(|entry| self.lines.column(tree[entry.key].span.start));
        let mut kept = vec![true; entries.len()];
        let mut providers: HashMap<Cow<str>, Provider> = HashMap::new();
        let last_of_key = self.last_of_each_key(&entries);

        // In the order of the text, so that an anchor's fate is known before its aliases are met.
        for (index, &entry) in entries.iter().enumerate() {
            if let Some(merged) = tree.merged(entry) {
                let fields = self
                    .merged_fields(&merged)
                    .filter(|fields| fields.keys().all(|key| wanted.contains_key(key)));
                kept[index] = fields.is_some();
                providers.extend(
                    fields.into_iter().flatten().map(|(key, value)| (key.into(), Provider::Merge(value))),
                );
            } else if let Some(key) = tree.key(entry) {
                match wanted.get(key.as_ref()) {
                    Some(value) if last_of_key.get(&key) == Some(&index) => {
                        self.reconcile(entry.value, value, key_indent)?;
                        providers.insert(key, Provider::Entry);
                    }
                    Some(_) => {}
                    None => kept[index] = false,
                }
            }
            if !kept[index] {
                self.forget(entry.key);
                self.forget(entry.value);
            }
        }

        let is_provided = |key: &str, value: &Value| match providers.get(key) {
            Some(Provider::Entry) => true,
            Some(Provider::Merge(merged)) => merged == value,
            None => false,
        };
        let added: Vec<_> = wanted
            .iter()
            .map(|(key, value)| (key.as_str(), value))
            .filter(|(key, value)| !is_provided(key, value))
            .collect();
        if added.is_empty() && !kept.contains(&false) {
            return Some(());
        }
        let change = MapChange { entries, kept, added };
        match key_indent {
            Some(indent) => self.change_block_map(id, &change, indent),
            None => self.change_flow_map(id, &change),
        }
    }

    /// Which entry has the last word on each key. The others are shadowed, and are left alone.
    fn last_of_each_key(&self, entries: &[Entry]) -> HashMap<Cow<'a, str>, usize> {
        let mut last = HashMap::new();
        for (index, &entry) in entries.iter().enumerate() {
            match self.tree.merged(entry) {
                Some(maps) => {
                    let fields = self.merged_fields(&maps).into_iter().flatten();
                    last.extend(fields.map(|(key, _)| (key.into(), index)));
                }
                None => last.extend(self.tree.key(entry).map(|key| (key, index))),
            }
        }
        last
    }

    fn merged_fields(&self, maps: &[NodeId]) -> Option<Map<String, Value>> {
        let mut fields = Map::new();
        for &map in maps {
            fields.extend(self.reads_as(map)?.as_object()?.clone());
        }
        Some(fields)
    }

    /// What the node will read as if its own text is left alone.
    fn reads_as(&self, id: NodeId) -> Option<Cow<'a, Value>> {
        match self.fates.get(&self.tree.resolve(id)) {
            Some(fate) => fate.map(Cow::Borrowed),
            None => evaluate(self.tree, id).ok().map(|evaluated| Cow::Owned(evaluated.value)),
        }
    }

    fn replace(&mut self, id: NodeId, wanted: &Value, key_indent: Option<usize>) -> Option<()> {
        self.forget(id);
        let text = self.lines.text;
        let span = self.tree[id].span.clone();
        // A block scalar's span takes in its line breaks, which must stay.
        let span = span.start..span.start + text[span].trim_end().len();
        let spaces_before = span.start - text[..span.start].trim_end_matches(' ').len();
        if let Some(indent) = key_indent.filter(|_| emit::is_multiline(wanted)) {
            self.put(span.start - spaces_before..span.end, "");
            self.put_lines_after(span.end, &emit::block(wanted, indent + 2));
        } else {
            let space = if span.is_empty() && spaces_before == 0 { " " } else { "" };
            self.put(span, format!("{space}{}", emit::flow(wanted, self.quoting())));
        }
        Some(())
    }

    fn seal(&mut self, id: NodeId, fate: Option<&'a Value>) {
        // Only a node that starts with an anchor or a tag can be the target of an alias.
        if self.lines.text[self.tree[id].span.clone()].starts_with(['&', '!']) {
            self.fates.insert(id, fate);
        }
    }

    fn forget(&mut self, id: NodeId) {
        self.seal(id, None);
        for &child in self.tree.children(id) {
            self.forget(child);
        }
    }

    fn quoting(&self) -> Quoting {
        // A document after `---` is read as YAML, though it may be written as JSON.
        let root = self.tree.root().map_or("", |root| &self.lines.text[self.tree[root].span.clone()]);
        let looks_like_json =
            root.strip_prefix('{').is_some_and(|inside| inside.trim_start().starts_with('"'));
        if self.syntax == Syntax::Json || looks_like_json { Quoting::Json } else { Quoting::Minimal }
    }

    fn entry_span(&self, entry: Entry) -> Range<usize> {
        self.tree[entry.key].span.start..self.tree[entry.value].span.end
    }

    fn put(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.replacements.push((range, text.into()));
    }

    /// Inserts whole lines after the line on which content ends at `offset`.
    fn put_lines_after(&mut self, offset: usize, lines: &str) {
        let at = self.lines.next_line(offset);
        let lines = if self.lines.is_line_start(at) {
            lines.to_owned()
        } else {
            format!("\n{}", lines.trim_end_matches('\n'))
        };
        self.put(at..at, lines.replace('\n', self.lines.ending));
    }

    fn finish(mut self) -> Option<String> {
        // Stable, so that what an inner map adds comes before what its parent adds at the same place.
        self.replacements.sort_by_key(|(range, _)| (range.start, range.end));
        let text = self.lines.text;
        let mut output = String::with_capacity(text.len());
        let mut copied = 0;
        for (range, replacement) in &self.replacements {
            output.push_str(text.get(copied..range.start)?);
            output.push_str(replacement);
            copied = range.end;
        }
        Some(output + text.get(copied..)?)
    }
}
