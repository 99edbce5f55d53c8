//! Builds a tree from YAML. Only this module and `yaml_dialect` know the parser crate.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use libyaml_safer::{Encoding, Event, EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle};

use super::error::Flaw;
use super::scalar::Scalar;
use super::tree::{NodeId, NodeKind, Style, Tree, TreeBuilder};
use super::yaml_dialect::Dialect;

pub fn parse(text: &str) -> Result<Tree, Flaw> {
    if let Some(newline) = memchr::memmem::find(text.as_bytes(), "\n\u{feff}".as_bytes()) {
        let cause = "a byte-order mark inside the document, as when files are joined; Kubernetes would take it for text";
        return Err(Flaw::new(newline + 1, cause));
    }
    if text.trim() == "..." {
        return Ok(Tree::default());
    }
    // The parser has panics of its own. We steer round those that we know; this catches the rest.
    let parsed = std::panic::catch_unwind(|| {
        let mut dialect = Dialect::new(text);
        loop {
            match read_document(&dialect) {
                Err(Failure::Syntax(error)) if dialect.learn_from(&error) => {}
                Err(Failure::Syntax(error)) => return Err(describe(text, &error)),
                Err(Failure::Meaning(flaw)) => return Err(flaw),
                Ok(tree) => return Ok(tree),
            }
        }
    });
    parsed.unwrap_or_else(|_| Err(Flaw::new(0, "the YAML parser failed on this document")))
}

/// `text` with the final newline that Kubernetes adds, in chunks: the parser widens each to UTF-32.
pub(super) fn parser_input(text: &str) -> impl BufRead {
    let newline: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    BufReader::with_capacity(1024, text.as_bytes().chain(newline))
}

enum Failure {
    Syntax(libyaml_safer::Error),
    Meaning(Flaw),
}

fn read_document(dialect: &Dialect) -> Result<Tree, Failure> {
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    parser.set_input(parser_input(dialect.text()));
    let mut reader = EventReader { dialect, builder: TreeBuilder::default(), anchors: HashMap::new() };
    loop {
        let event = parser.parse().map_err(Failure::Syntax)?;
        if matches!(event.data, EventData::DocumentEnd { .. } | EventData::StreamEnd) {
            let mut tree = reader.builder.finish();
            tree.unread = first_content(dialect.text(), event.end_mark.index as usize);
            return Ok(tree);
        }
        reader.take(event).map_err(Failure::Meaning)?;
    }
}

fn first_content(text: &str, mut offset: usize) -> Option<usize> {
    for line in text.get(offset..)?.split_inclusive('\n') {
        let content = line.trim();
        if !content.is_empty() && !content.starts_with('#') && content != "..." {
            return Some(offset);
        }
        offset += line.len();
    }
    None
}

struct EventReader<'a> {
    dialect: &'a Dialect<'a>,
    builder: TreeBuilder,
    anchors: HashMap<String, NodeId>,
}

impl EventReader<'_> {
    fn take(&mut self, event: Event) -> Result<(), Flaw> {
        let text = self.dialect.text();
        let clamp = |index: u64| text.len().min(index as usize);
        let mut span = clamp(event.start_mark.index)..clamp(event.end_mark.index);
        let (anchor, kind) = match event.data {
            EventData::Scalar { anchor, tag, mut value, style, .. } => {
                if style == ScalarStyle::Plain && self.builder.is_in_flow() {
                    self.dialect.finish_plain_in_flow(span.clone(), &mut value)?;
                }
                if style == ScalarStyle::DoubleQuoted {
                    span.end = self.dialect.end_of_quoted(span.clone())?;
                }
                let scalar = match tag {
                    Some(tag) => Scalar::tagged(&tag, value).map_err(|cause| Flaw::new(span.start, cause))?,
                    None if style == ScalarStyle::Plain => Scalar::plain(value),
                    None => Scalar::Text(value),
                };
                (anchor, NodeKind::Scalar(scalar))
            }
            EventData::SequenceStart { anchor, style, .. } => {
                let style = if style == SequenceStyle::Flow { Style::Flow } else { Style::Block };
                (anchor, NodeKind::List(style, Vec::new()))
            }
            EventData::MappingStart { anchor, style, .. } => {
                let style = match style {
                    MappingStyle::Flow if text[span.clone()].ends_with('{') => Style::Flow,
                    MappingStyle::Flow => Style::Pair,
                    _ => Style::Block,
                };
                (anchor, NodeKind::Map(style, Vec::new()))
            }
            EventData::Alias { anchor } => (None, NodeKind::Alias(self.target(&anchor, span.start)?)),
            EventData::SequenceEnd | EventData::MappingEnd => {
                self.builder.close(span.end);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let id = self.builder.add(span, kind)?;
        self.anchors.extend(anchor.map(|name| (name, id)));
        Ok(())
    }

    fn target(&self, anchor: &str, offset: usize) -> Result<NodeId, Flaw> {
        match self.anchors.get(anchor) {
            Some(&id) if self.builder.is_open(id) => Err(Flaw::new(offset, "an anchor contains itself")),
            Some(&id) => Ok(id),
            None => Err(Flaw::new(
                offset,
                "an alias names no anchor of this document; quote a value that starts with `*`",
            )),
        }
    }
}

fn describe(text: &str, error: &libyaml_safer::Error) -> Flaw {
    let Some(mark) = error.problem_mark() else {
        let is_forbidden =
            |c: char| c.is_control() && !"\t\n\r\u{85}".contains(c) || matches!(c, '\u{fffe}' | '\u{ffff}');
        let offset = text.find(is_forbidden).unwrap_or(0);
        let hint = if text[offset..].starts_with('\0') { "; UTF-16 needs a byte-order mark" } else { "" };
        return Flaw::new(offset, format!("invalid YAML: {}{hint}", error.problem()));
    };
    // An unclosed quote or bracket is noticed at the end, but mended where it opens.
    let at_end = mark.index as usize >= text.len();
    let mark = error.context_mark().filter(|_| at_end).unwrap_or(mark);
    let offset = text.floor_char_boundary(mark.index as usize);
    let context = error.context().map(|context| format!(" {context}")).unwrap_or_default();
    let hint = match text.as_bytes()[offset..] {
        [b'\t', ..] => "; indent with spaces, not tabs",
        [b'\\', b'\'', ..] => "; write `'` without the backslash",
        _ => "",
    };
    Flaw::new(offset, format!("invalid YAML: {}{context}{hint}", error.problem()))
}
