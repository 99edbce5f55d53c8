//! Line arithmetic on a document's text.

use crate::manifest::position::line_break;

pub struct Lines<'a> {
    pub text: &'a str,
    pub ending: &'static str,
}

/// The line ending that `text` uses, judged by its first line.
pub fn line_ending(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => "\r\n",
        _ if line_break(text) == b'\r' => "\r",
        _ => "\n",
    }
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, ending: line_ending(text) }
    }

    fn line_break(&self) -> char {
        if self.ending == "\r" { '\r' } else { '\n' }
    }

    pub fn is_line_start(&self, offset: usize) -> bool {
        self.text[..offset].ends_with(self.line_break())
    }

    fn start(&self, offset: usize) -> usize {
        self.text[..offset].rfind(self.line_break()).map_or(0, |newline| newline + 1)
    }

    pub fn column(&self, offset: usize) -> usize {
        offset - self.start(offset)
    }

    /// The indentation before `offset`, if nothing else precedes it on its line.
    pub fn indentation(&self, offset: usize) -> Option<&'a str> {
        let before = self.text[..offset].trim_end_matches([' ', '\t']);
        (before.is_empty() || self.is_line_start(before.len())).then(|| &self.text[before.len()..offset])
    }

    /// Where the next line starts, after content that ends at `offset`.
    pub fn next_line(&self, offset: usize) -> usize {
        if self.is_line_start(offset) {
            return offset;
        }
        self.text[offset..].find(self.line_break()).map_or(self.text.len(), |newline| offset + newline + 1)
    }
}
