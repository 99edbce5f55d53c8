//! Scalars under a `|` or a `>`.

use super::cursor::{Cursor, Token};
use crate::manifest::scalar::Scalar;

impl<'a> Cursor<'a> {
    /// Inside a block collection at `outer`. Leaves the cursor at the start of the line after it.
    pub fn block_scalar(&mut self, outer: usize) -> Option<Token> {
        let (start, folds) = (self.at, self.peek() == b'>');
        self.step();
        let chomping = Some(self.peek()).filter(|byte| matches!(byte, b'-' | b'+'));
        self.at += usize::from(chomping.is_some());
        let indent =
            self.skip_rest_of_line().then(|| self.first_indentation())?.filter(|&indent| indent > outer)?;

        let body = self.take_body(indent);
        let (mut text, mut breaks, mut may_fold) = (String::with_capacity(body.len()), 0, false);
        for line in body.split_terminator('\n') {
            if let Some(line) = line.get(indent..).filter(|line| !line.is_empty()) {
                let is_level = folds && !line.starts_with([' ', '\t']);
                match (may_fold && is_level, breaks) {
                    (true, 1) => text.push(' '),
                    (folded, _) => text.extend(std::iter::repeat_n('\n', breaks - usize::from(folded))),
                }
                text.push_str(line);
                (breaks, may_fold) = (0, is_level);
            }
            breaks += 1;
        }
        let kept = match chomping {
            Some(b'-') => 0,
            Some(_) => breaks,
            None => 1,
        };
        text.extend(std::iter::repeat_n('\n', kept));
        Some((start..self.at, Scalar::Text(text)))
    }

    /// The lines that are indented this far, or empty.
    fn take_body(&mut self, indent: usize) -> &'a str {
        let start = self.at;
        while !self.is_at_end() {
            let mut next = self.clone();
            next.skip_spaces();
            if next.column() < indent && next.peek() != b'\n' {
                break;
            }
            self.take_line();
        }
        &self.text[start..self.at]
    }

    /// That of the first line with text, if no line before it is longer.
    fn first_indentation(&self) -> Option<usize> {
        let (mut probe, mut longest) = (self.clone(), 0);
        loop {
            probe.skip_spaces();
            if probe.peek() != b'\n' {
                let is_text = !probe.is_at_end() && probe.peek() != b'\t';
                return Some(probe.column()).filter(|&indent| is_text && indent >= longest);
            }
            longest = longest.max(probe.column());
            probe.take_line();
        }
    }
}
