//! Why some input cannot be read.

use serde::Serialize;

/// Input that Kubernetes would refuse, or that is past our limits.
///
/// The cause never quotes a value, since the input may be a Secret.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{file}:{line}:{column}: {cause}")]
pub struct InputError {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

/// A fault at a byte offset, before the file and line are worked out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Flaw {
    pub offset: usize,
    pub cause: String,
}

impl Flaw {
    pub fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }

    pub fn shifted(self, by: usize) -> Self {
        Self { offset: self.offset + by, ..self }
    }

    /// Places the flaw in `text`, the whole of `file`.
    pub fn in_file(self, file: &str, text: &str) -> InputError {
        let before = &text[..text.floor_char_boundary(self.offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        InputError {
            file: file.to_owned(),
            line: memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1,
            column: before[line_start..].chars().count() + 1,
            cause: self.cause,
        }
    }
}
