//! Plain and quoted scalars.

use super::cursor::{Cursor, Token};
use crate::manifest::scalar::Scalar;

impl Cursor<'_> {
    /// A key in a block map. Leaves the cursor at its colon.
    pub fn key(&mut self) -> Option<Token> {
        let start = self.at;
        let key = match self.peek() {
            b'"' | b'\'' => self.quoted().filter(|(span, _)| !self.spans_lines(span))?,
            _ => {
                self.may_start_plain().then(|| self.skip_plain_on_line())?;
                let text = Some(&self.text[start..self.at]).filter(|_| self.peek() == b':')?;
                (start..self.at, Scalar::plain(Some(text).filter(|text| !text.ends_with(' '))?.to_owned()))
            }
        };
        self.is_at_indicator(b':').then_some(key)
    }

    /// A plain value in a block collection at `indent`. Leaves the cursor past its last line or at a comment.
    pub fn plain(&mut self, indent: usize) -> Option<Token> {
        let (start, mut text) = (self.may_start_plain().then_some(self.at)?, String::new());
        loop {
            let from = self.at;
            self.skip_plain_on_line();
            let line = self.text[from..self.at].trim_end_matches(' ');
            text.push_str(line);
            let stop = Some(self.peek()).filter(|stop| matches!(stop, b'\n' | b'#'))?;
            let empty_lines = self.skip_line_breaks();
            if stop == b'#' || self.is_at_end() || self.column() <= indent || self.peek() == b'#' {
                return Some((start..from + line.len(), Scalar::plain(text)));
            }
            fold(&mut text, empty_lines);
        }
    }

    /// Of plain scalars between brackets, only a word is taken.
    pub fn scalar_in_flow(&mut self) -> Option<Token> {
        if matches!(self.peek(), b'"' | b'\'') {
            return self.quoted();
        }
        let start = self.at;
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_./=+".contains(byte);
        self.at += self.rest().iter().take_while(is_in_word).count();
        let word = Some(&self.text[start..self.at]).filter(|word| !matches!(*word, "" | "-"))?;
        Some((start..self.at, Scalar::plain(word.to_owned())))
    }

    fn may_start_plain(&self) -> bool {
        let starts_word = self.peek() == b'-' && !matches!(self.byte(self.at + 1), b' ' | b'\t' | b'\n');
        starts_word
            || !matches!(
                self.peek(),
                b'-' | b'?'
                    | b':'
                    | b','
                    | b'['
                    | b']'
                    | b'{'
                    | b'}'
                    | b'#'
                    | b'&'
                    | b'*'
                    | b'!'
                    | b'|'
                    | b'>'
                    | b'\''
                    | b'"'
                    | b'%'
                    | b'@'
                    | b'`'
                    | 0..=b' '
            )
    }

    /// Stops at the line's end, a comment, the colon of a key, or a tab.
    fn skip_plain_on_line(&mut self) {
        loop {
            self.at +=
                self.rest().iter().take_while(|byte| !matches!(byte, b'\n' | b'\t' | b':' | b'#')).count();
            match self.peek() {
                b':' if !matches!(self.byte(self.at + 1), b' ' | b'\n') => self.step(),
                b'#' if self.byte(self.at - 1) != b' ' => self.step(),
                _ => return,
            };
        }
    }

    fn quoted(&mut self) -> Option<Token> {
        let (start, quote, mut text) = (self.at, self.peek(), String::new());
        let escape = if quote == b'"' { b'\\' } else { quote };
        self.step();
        loop {
            let from = self.at;
            self.at += memchr::memchr3(quote, escape, b'\n', self.rest())?;
            let run = &self.text[from..self.at];
            text.push_str(if self.peek() == b'\n' { run.trim_end_matches([' ', '\t']) } else { run });
            match (self.peek(), self.byte(self.at + 1)) {
                (b'\n', _) => fold(&mut text, self.continue_quoted()?),
                (b'\\', b'\n') => {
                    self.step();
                    text.extend(std::iter::repeat_n('\n', self.continue_quoted()?));
                }
                (b'\\', _) => text.push(self.escaped()?),
                (b'\'', b'\'') => {
                    self.at += 2;
                    text.push('\'');
                }
                _ => return Some((start..self.step(), Scalar::Text(text))),
            }
        }
    }

    /// Goes on to the next line with text. At its very start that could be a document marker.
    fn continue_quoted(&mut self) -> Option<usize> {
        Some(self.skip_line_breaks()).filter(|_| self.column() > 0 && self.peek() != b'\t')
    }

    fn escaped(&mut self) -> Option<char> {
        self.at += 2;
        let digits = match self.byte(self.at - 1) {
            b'n' => return Some('\n'),
            b't' => return Some('\t'),
            b'r' => return Some('\r'),
            itself @ (b'"' | b'\\' | b' ') => return Some(itself.into()),
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => return None,
        };
        let hex = self.text.get(self.at..self.at + digits).filter(|hex| !hex.starts_with('+'))?;
        self.at += digits;
        char::from_u32(u32::from_str_radix(hex, 16).ok()?)
    }
}

/// One line break reads as a space, and each further one as itself.
fn fold(text: &mut String, empty_lines: usize) {
    match empty_lines {
        0 => text.push(' '),
        _ => text.extend(std::iter::repeat_n('\n', empty_lines)),
    }
}
