//! One parsed document: its value, where each field stands, and its text after edits.

use std::cell::OnceCell;

use serde_json::Value;

use super::edit::Edit;
use super::emit::{self, Quoting};
use super::error::{Flaw, InputError};
use super::evaluate::evaluate;
use super::path::FieldPath;
use super::splice::{line_ending, splice};
use super::split::{Piece, Syntax};
use super::tree::{Entry, NodeKind, Tree};
use super::{json, yaml};

/// How much of a line an excerpt shows on either side of its place.
const EXCERPT_REACH: usize = 100;

pub struct Document<'a> {
    piece: Piece<'a>,
    /// The piece's text, without a byte-order mark.
    pub(super) text: &'a str,
    pub(super) tree: Tree,
    /// Null for a document of nothing but comments.
    pub value: Value,
    line_starts: OnceCell<Vec<usize>>,
}

/// A place in a source. Lines and columns count from 1, columns in characters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub line: usize,
    pub column: usize,
    pub excerpt: Excerpt,
}

/// The text around a place, from one line.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Excerpt {
    pub before: String,
    pub marked: String,
    pub after: String,
}

/// A document's new text.
pub struct Rewritten {
    pub text: String,
    /// The edits could not be spliced in, so the layout and inner comments are lost.
    pub afresh: bool,
}

pub(super) fn read(text: &str, syntax: Syntax) -> Result<(Tree, Value), Flaw> {
    let tree = match syntax {
        Syntax::Yaml => yaml::parse(text)?,
        Syntax::Json => json::parse(text)?,
    };
    let value = tree.root().map_or(Ok(Value::Null), |root| evaluate(&tree, root))?;
    Ok((tree, value))
}

impl<'a> Document<'a> {
    pub fn parse(piece: &Piece<'a>) -> Result<Self, InputError> {
        let text = piece.text().strip_prefix('\u{feff}').unwrap_or(piece.text());
        let (tree, value) = read(text, piece.syntax).map_err(|flaw| {
            flaw.shifted(piece.range.end - text.len()).in_file(&piece.source.name, &piece.source.text)
        })?;
        Ok(Self { piece: piece.clone(), text, tree, value, line_starts: OnceCell::new() })
    }

    pub fn file(&self) -> &'a str {
        &self.piece.source.name
    }

    /// The template that Helm, or another renderer, names in a `# Source:` comment.
    pub fn template(&self) -> Option<&'a str> {
        self.leading_comments().lines().find_map(|line| line.strip_prefix("# Source: ")).map(str::trim)
    }

    /// Where the field's key stands or, if the field is absent, that of its nearest ancestor.
    pub fn locate(&self, path: &FieldPath) -> Location {
        let root = self.tree.root().map(|root| Entry { key: root, value: root });
        let Some(entry) = self.tree.descend(path.steps().iter()).last().or(root) else {
            return self.location(0, 0);
        };
        let (key, value) = (&self.tree[entry.key], &self.tree[entry.value]);
        let is_scalar = matches!(value.kind, NodeKind::Scalar(_));
        self.location(key.span.start, if is_scalar { value.span.end } else { key.span.end })
    }

    /// A scalar as it was written, such as `Off` for the value false.
    pub fn spelling(&self, path: &FieldPath) -> Option<&'a str> {
        let entry = self.tree.descend(path.steps().iter()).nth(path.steps().len().checked_sub(1)?)?;
        self.text.get(self.tree[self.tree.resolve(entry.value)].span.clone())
    }

    /// Where content starts that Kubernetes silently drops, such as what follows a `...` line.
    pub fn unread_content(&self) -> Option<Location> {
        self.tree.unread.map(|offset| self.location(offset, self.text.len()))
    }

    pub fn error_at(&self, path: &FieldPath, cause: impl Into<String>) -> InputError {
        let Location { line, column, .. } = self.locate(path);
        InputError { file: self.file().to_owned(), line, column, cause: cause.into() }
    }

    /// The piece's text with the edits made, checked by reading it back.
    pub fn rewrite(&self, edits: &[Edit]) -> Result<Rewritten, InputError> {
        let mut wanted = self.value.clone();
        let applied = edits.iter().try_for_each(|edit| edit.apply(&mut wanted));
        applied.and_then(|()| self.rewrite_as(&wanted)).ok_or_else(|| {
            self.error_at(&FieldPath::default(), "this document cannot be edited so that it reads back right")
        })
    }

    pub(super) fn rewrite_as(&self, wanted: &Value) -> Option<Rewritten> {
        let syntax = self.piece.syntax;
        let reads_right = |text: &String| {
            let well_formed =
                syntax == Syntax::Yaml || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
            well_formed
                && read(text, syntax).is_ok_and(|(tree, value)| {
                    value == *wanted && tree.unread.is_some() == self.tree.unread.is_some()
                })
        };
        let spliced = splice(self.text, &self.tree, syntax, wanted).filter(reads_right);
        let afresh = spliced.is_none();
        let text = spliced.or_else(|| Some(self.written_afresh(wanted)).filter(reads_right))?;
        let mark = &self.piece.text()[..self.piece.range.len() - self.text.len()];
        Some(Rewritten { text: format!("{mark}{text}"), afresh })
    }

    fn written_afresh(&self, wanted: &Value) -> String {
        if self.piece.syntax == Syntax::Json {
            return emit::flow(wanted, Quoting::Json);
        }
        let unread = self.tree.unread.map(|offset| format!("...\n{}", &self.text[offset..]));
        let body = emit::block(wanted, 0).replace('\n', line_ending(self.text));
        format!("{}{body}{}", self.leading_comments(), unread.unwrap_or_default())
    }

    fn leading_comments(&self) -> &'a str {
        let lines = self.text.split_inclusive('\n');
        let comments = lines.take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'));
        // A lone CR also ends a comment, so what looks like one line may run into the content.
        let content = self.tree.root().map_or(self.text.len(), |root| self.tree[root].span.start);
        &self.text[..content.min(comments.map(str::len).sum())]
    }

    fn location(&self, start: usize, end: usize) -> Location {
        let text = self.text;
        let line_starts = self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
            std::iter::once(0).chain(after_newlines).collect()
        });
        let index = line_starts.partition_point(|&line| line <= start).saturating_sub(1);
        let line_end = line_starts.get(index + 1).map_or(text.len(), |next| next - 1);
        let from = text.ceil_char_boundary(line_starts[index].max(start.saturating_sub(EXCERPT_REACH)));
        let to = text.floor_char_boundary(line_end.min(start + EXCERPT_REACH));
        let to = start + text[start..to].trim_end().len();
        let end = end.clamp(start, to);
        Location {
            line: self.piece.first_line + index,
            column: text[line_starts[index]..start].chars().count() + 1,
            excerpt: Excerpt {
                before: text[from..start].to_owned(),
                marked: text[start..end].to_owned(),
                after: text[end..to].to_owned(),
            },
        }
    }
}
