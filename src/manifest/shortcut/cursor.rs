//! A place in a document, and the ways past white space and comments.

use std::ops::Range;

use crate::manifest::characters::is_special_to_yaml;
use crate::manifest::scalar::Scalar;

pub type Token = (Range<usize>, Scalar);

/// What `peek` gives at the end. No document that is read has one.
const END: u8 = 0;

#[derive(Clone)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
    line_start: usize,
}

impl<'a> Cursor<'a> {
    /// Only for whole lines, each ended by a line feed, with no character that YAML forbids or treats apart.
    pub fn new(text: &'a str) -> Option<Self> {
        // With no early exit, the compiler tests many bytes at once.
        let is_control = |byte: u8| (byte < b' ') & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f);
        let has_control = text.bytes().fold(false, |found, byte| found | is_control(byte));
        let has_special = memchr::memchr3_iter(0xc2, 0xe2, 0xef, text.as_bytes())
            .any(|at| text[at..].starts_with(is_special_to_yaml));
        (text.ends_with('\n') && !has_control && !has_special).then_some(Self { text, at: 0, line_start: 0 })
    }

    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(END)
    }

    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    /// Moves on by a byte, and says where to.
    pub fn step(&mut self) -> usize {
        self.at += 1;
        self.at
    }

    pub fn column(&self) -> usize {
        self.at - self.line_start
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    pub fn is_at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && matches!(self.byte(self.at + 1), b' ' | b'\n')
    }

    pub fn spans_lines(&self, span: &Range<usize>) -> bool {
        self.text[span.clone()].contains('\n')
    }

    pub fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    pub fn skip_spaces(&mut self) {
        let rest = self.rest();
        let words = rest.as_chunks::<8>().0.iter().take_while(|word| *word == b"        ").count();
        self.at += 8 * words + rest[8 * words..].iter().take_while(|&&byte| byte == b' ').count();
    }

    /// Moves to the start of the next line, and gives what was left of this one.
    pub fn take_line(&mut self) -> &'a str {
        let (start, length) = (self.at, memchr::memchr(b'\n', self.rest()).unwrap_or_default());
        self.at = self.text.len().min(start + length + 1);
        self.line_start = self.at;
        self.text.get(start..start + length).unwrap_or_default()
    }

    /// Moves past spaces and, if only a comment follows, to the next line. Says whether it did.
    pub fn skip_rest_of_line(&mut self) -> bool {
        self.skip_spaces();
        let is_comment = self.peek() == b'#' && (self.column() == 0 || self.byte(self.at - 1) == b' ');
        let is_over = is_comment || self.peek() == b'\n';
        if is_over {
            self.take_line();
        }
        is_over
    }

    /// Moves past empty lines and comments. Gives up at a tab, and at what may end the document.
    pub fn skip_to_content(&mut self) -> Option<()> {
        while self.skip_rest_of_line() {}
        let may_be_marker =
            self.column() == 0 && matches!(self.rest(), [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..]);
        (self.peek() != b'\t' && !may_be_marker).then_some(())
    }

    /// Between brackets, indentation means nothing.
    pub fn skip_space_in_flow(&mut self) -> Option<()> {
        self.skip_to_content().filter(|()| !self.is_at_end())
    }

    /// From a line feed, moves past all white space, and counts the lines that were empty.
    pub fn skip_line_breaks(&mut self) -> usize {
        let mut breaks = 0_usize;
        while self.peek() == b'\n' {
            self.line_start = self.step();
            self.skip_spaces();
            breaks += 1;
        }
        breaks.saturating_sub(1)
    }
}
