//! Cuts a stream into documents where Kubernetes does: by line, before any YAML is parsed.

use std::ops::Range;

use serde::de::IgnoredAny;

use super::error::{Flaw, InputError};
use super::position::{Position, line_break};
use super::source::Source;

/// Kubernetes looks this far for the `{` that makes a stream JSON.
const JSON_SNIFF_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    Json,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role<'a> {
    Document,
    /// Cut out of a list, above which these comments stand.
    Item {
        list_comments: &'a str,
    },
}

/// Where one document stands in its source. Separators belong to no piece.
#[derive(Debug, Clone)]
pub struct Piece<'a> {
    pub source: &'a Source,
    pub range: Range<usize>,
    pub(super) syntax: Syntax,
    pub(super) start: Position,
    pub(super) role: Role<'a>,
}

impl<'a> Piece<'a> {
    pub fn text(&self) -> &'a str {
        &self.source.text[self.range.clone()]
    }

    pub fn is_list_item(&self) -> bool {
        self.role != Role::Document
    }
}

pub fn split(source: &Source) -> Result<Vec<Piece<'_>>, InputError> {
    let text = source.text.as_str();
    let ranges = ranges(text).map_err(|flaw| flaw.in_file(&source.name, text))?;
    let (mut start, mut counted, line_break) = (Position::START, 0, line_break(text));
    let pieces = ranges.into_iter().map(|(range, syntax)| {
        start = start.after(&text[counted..range.start], line_break);
        counted = range.start;
        Piece { source, range, syntax, start, role: Role::Document }
    });
    Ok(pieces.collect())
}

type Ranges = Vec<(Range<usize>, Syntax)>;

pub(super) fn looks_like_json(text: &str) -> bool {
    let content = text.trim_start();
    content.starts_with('{') && text.len() - content.len() < JSON_SNIFF_BYTES
}

fn ranges(text: &str) -> Result<Ranges, Flaw> {
    let mut found = Ranges::new();
    let mut end = 0;
    if looks_like_json(text) {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        loop {
            match values.next() {
                None => return Ok(found),
                Some(Ok(_)) => {
                    let start = text.len() - text[end..].trim_start().len();
                    end = values.byte_offset();
                    found.push((start..end, Syntax::Json));
                }
                // Kubernetes goes on as YAML only until it has read two JSON values.
                Some(Err(_)) if found.len() < 2 => break,
                Some(Err(error)) => return Err(json_flaw(text, &error)),
            }
        }
    }
    yaml_ranges(text, end, &mut found)?;
    Ok(found)
}

fn json_flaw(text: &str, error: &serde_json::Error) -> Flaw {
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    Flaw::new(offset, format!("invalid JSON: {cause}"))
}

fn yaml_ranges(text: &str, mut start: usize, found: &mut Ranges) -> Result<(), Flaw> {
    let from = start;
    let at_start = text[from..].starts_with("---").then_some(from);
    let later = memchr::memmem::find_iter(&text.as_bytes()[from..], b"\n---");
    for separator in at_start.into_iter().chain(later.map(|newline| from + newline + 1)) {
        let line = text[separator..].split_inclusive('\n').next().unwrap_or_default();
        let rest = line[3..].trim();
        if !rest.is_empty() && !rest.starts_with('#') {
            let cause = "invalid document separator: only a comment may follow `---` on its line";
            return Err(Flaw::new(separator, cause));
        }
        if start < separator {
            found.push((start..separator, Syntax::Yaml));
        }
        start = separator + line.len();
    }
    if start < text.len() {
        found.push((start..text.len(), Syntax::Yaml));
    }
    Ok(())
}
