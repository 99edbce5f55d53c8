//! Bridges the places where our parser and go-yaml disagree.
//!
//! The parser is given a respelt copy of the same length, so offsets hold for the original.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use libyaml_safer::{Encoding, Scanner, TokenData};

use super::error::Flaw;
use super::tree::MAX_DEPTH;
use super::yaml::parser_input;

/// Each respelt scalar costs one more parse of the document; this bounds their total.
const MAX_REPARSED_BYTES: usize = 16 << 20;

pub struct Dialect<'a> {
    text: Cow<'a, str>,
    /// Where each respelt scalar really ends, by where it ends in the copy.
    true_ends: HashMap<usize, usize>,
    /// Where the plain scalars end whose final colon is respelt.
    colon_ends: HashSet<usize>,
}

impl<'a> Dialect<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text: with_commas_in_tags_respelt(text),
            true_ends: HashMap::new(),
            colon_ends: HashSet::new(),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// If the error is one that go-yaml does not make, respells its place for another try.
    pub fn learn_from(&mut self, error: &libyaml_safer::Error) -> bool {
        let start = error.problem_mark().map_or(0, |mark| mark.index as usize);
        let rest = self.text.get(start..).unwrap_or_default();
        if (self.true_ends.len() + self.colon_ends.len()) * self.text.len() >= MAX_REPARSED_BYTES {
            false
        } else if error.problem().contains("unknown escape") && rest.starts_with("\\'") {
            self.respell_escaped_apostrophes(start);
            true
        } else if error.problem().contains("unexpected ':'") && rest.starts_with(':') {
            // As in `[localhost:, x]`, where the colon belongs to the text.
            self.text.to_mut().replace_range(start..=start, "x");
            self.colon_ends.insert(start + 1)
        } else {
            false
        }
    }

    /// Gives back a respelt colon, and refuses a `?`, at which go-yaml ends the scalar.
    pub fn finish_plain_in_flow(&self, span: Range<usize>, value: &mut String) -> Result<(), Flaw> {
        if value.contains('?') {
            let offset = span.start + self.text[span].find('?').unwrap_or(0);
            return Err(Flaw::new(
                offset,
                "invalid YAML: Kubernetes takes no `?` inside brackets or braces; quote the value",
            ));
        }
        if self.colon_ends.contains(&span.end) && value.pop().is_some() {
            value.push(':');
        }
        Ok(())
    }

    /// go-yaml takes `\'` between double quotes. Respells the rest of the scalar from `start` on.
    fn respell_escaped_apostrophes(&mut self, start: usize) {
        let rest = &self.text[start..];
        let mut respelt = String::new();
        let mut chars = rest.chars();
        while let Some(next) = chars.next() {
            match (next, (next == '\\').then(|| chars.next()).flatten()) {
                (_, Some('\'')) => respelt.push('\''),
                (_, Some(escaped)) => respelt.extend([next, escaped]),
                _ => respelt.push(next),
            }
            if next == '"' {
                break;
            }
        }
        let length = rest.len() - chars.as_str().len();
        self.true_ends.insert(start + respelt.len(), start + length);
        respelt.push_str(&" ".repeat(length - respelt.len()));
        self.text.to_mut().replace_range(start..start + length, &respelt);
    }

    /// Where a double-quoted scalar ends in the original. Refuses `\/`, as go-yaml does.
    pub fn end_of_quoted(&self, span: Range<usize>) -> Result<usize, Flaw> {
        let quoted = &self.text[span.clone()];
        for (index, _) in quoted.match_indices("\\/") {
            let before = &quoted[..index];
            if (before.len() - before.trim_end_matches('\\').len()).is_multiple_of(2) {
                let cause = "invalid YAML: Kubernetes does not know the escape `\\/`; write `/`";
                return Err(Flaw::new(span.start + index, cause));
            }
        }
        Ok(self.true_ends.get(&span.end).copied().unwrap_or(span.end))
    }
}

/// To go-yaml the comma in `[!tag, x]` is part of the tag; our parser panics on it.
fn with_commas_in_tags_respelt(text: &str) -> Cow<'_, str> {
    let mut suspects = Vec::new();
    let mut scanned = 0;
    for bang in memchr::memchr_iter(b'!', text.as_bytes()) {
        if bang >= scanned {
            let word = text[bang..].split(|c: char| c.is_whitespace() || "\"[]{}".contains(c)).next();
            let word = word.unwrap_or_default();
            suspects.extend(word.match_indices(',').map(|(index, _)| bang + index));
            scanned = bang + word.len();
        }
    }
    if suspects.is_empty() {
        return text.into();
    }
    // Most suspects stand in ordinary strings. Only the scanner can tell which are in tags.
    let probe = with_letters_at(text, &suspects).replace("\\\\", "xx").replace("\\'", "x'");
    // The probe must get past all that a later parse learns to take.
    let probe =
        [":,", ":]", ":}"].iter().fold(probe, |probe, colon| probe.replace(colon, &colon.replace(':', "x")));
    let mut scanner = Scanner::new();
    scanner.set_encoding(Encoding::Utf8);
    scanner.set_input(parser_input(&probe));
    let mut in_tags = Vec::new();
    let mut depth = 0;
    let position = |index: u64| suspects.partition_point(|&comma| comma < index as usize);
    for token in scanner {
        match token {
            Ok(token) => match token.data {
                TokenData::Tag { .. } => {
                    in_tags
                        .extend(&suspects[position(token.start_mark.index)..position(token.end_mark.index)]);
                }
                // The parse is bound to fail, and scanning on would take quadratic time.
                TokenData::FlowSequenceStart | TokenData::FlowMappingStart if depth > MAX_DEPTH => {
                    in_tags.extend(&suspects[position(token.start_mark.index)..]);
                    break;
                }
                TokenData::FlowSequenceStart | TokenData::FlowMappingStart => depth += 1,
                TokenData::FlowSequenceEnd | TokenData::FlowMappingEnd => depth = depth.saturating_sub(1),
                _ => {}
            },
            // The parse will fail here too, and must not panic first on a tag that was held back.
            Err(_) => return with_letters_at(text, &suspects).into(),
        }
    }
    with_letters_at(text, &in_tags).into()
}

fn with_letters_at(text: &str, commas: &[usize]) -> String {
    let mut copy = text.to_owned();
    for &comma in commas {
        copy.replace_range(comma..=comma, "x");
    }
    copy
}
