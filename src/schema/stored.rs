//! Finds the entries in the text of a table, without decoding any.

use std::collections::BTreeMap;
use std::io::BufRead;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::node::Node;
use super::section::Section;
use super::table::Kind;
use crate::manifest::range_within;
use crate::version::Minor;

pub const FORMAT: &str = "syncproof-schemas";
pub const FORMAT_VERSION: u64 = 1;

/// Where each entry stands in a table's text.
#[derive(Debug, Default)]
pub struct Index {
    pub kube_version: Option<Minor>,
    /// By `apiVersion/kind`.
    pub kinds: Section<Kind>,
    pub types: Section<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    format: String,
    version: u64,
    kube_version: Option<Minor>,
    #[serde(borrow, default)]
    kinds: BTreeMap<String, &'a RawValue>,
    #[serde(borrow, default)]
    types: BTreeMap<String, &'a RawValue>,
}

impl Index {
    pub fn of(text: &str) -> Result<Self, String> {
        // Cutting our own layout by line takes a fraction of the time. A reformatted file opens too.
        if let Some(index) = Self::by_line(text.as_bytes()) {
            return Ok(index);
        }
        let json = checked(text.strip_prefix('\u{feff}').unwrap_or(text))?;
        Ok(Self {
            kube_version: json.kube_version,
            kinds: parsed_section(text, json.kinds),
            types: parsed_section(text, json.types),
        })
    }

    /// `None` unless the text has one entry a line, as we write it. Holds one line at a time.
    pub fn by_line(reader: impl BufRead) -> Option<Self> {
        let mut lines = Lines { reader, line: Vec::new(), start: 0, end: 0 };
        let header = format!("{}}}", str::from_utf8(lines.next()?).ok()?.strip_suffix(',')?);
        let kube_version = checked(&header).ok()?.kube_version;
        let kinds = lines.section(b"\"kinds\":{", b"},")?;
        let types = lines.section(b"\"types\":{", b"}}")?;
        lines.next().is_none().then_some(Self { kube_version, kinds, types })
    }
}

fn checked(text: &str) -> Result<Json<'_>, String> {
    let json: Json = serde_json::from_str(text).map_err(|error| format!("not a schema bundle: {error}"))?;
    match json.version {
        _ if json.format != FORMAT => Err("not a schema bundle".to_owned()),
        FORMAT_VERSION => Ok(json),
        other => Err(format!("bundle format {other} is unknown to this release; upgrade syncproof")),
    }
}

fn parsed_section<T>(text: &str, entries: BTreeMap<String, &RawValue>) -> Section<T> {
    let mut section = Section::default();
    entries.iter().for_each(|(name, json)| section.push(name, range_within(text, json.get())));
    section.sorted()
}

struct Lines<R> {
    reader: R,
    /// The current line, and where it stands in the text.
    line: Vec<u8>,
    start: usize,
    end: usize,
}

impl<R: BufRead> Lines<R> {
    /// The next line that is not empty.
    fn next(&mut self) -> Option<&[u8]> {
        self.line.clear();
        // `read_until`, but with a search that is several times as fast.
        while let Ok(chunk @ [_, ..]) = self.reader.fill_buf() {
            let newline = memchr::memchr(b'\n', chunk);
            if self.line.is_empty() {
                self.start = self.end;
            }
            self.line.extend_from_slice(&chunk[..newline.unwrap_or(chunk.len())]);
            let taken = newline.map_or(chunk.len(), |newline| newline + 1);
            self.reader.consume(taken);
            self.end += taken;
            if newline.is_some() && !self.line.is_empty() {
                break;
            }
        }
        (!self.line.is_empty()).then_some(&self.line)
    }

    fn section<T>(&mut self, opening: &[u8], closing: &[u8]) -> Option<Section<T>> {
        self.next().filter(|line| *line == opening)?;
        let mut section = Section::default();
        while self.next()? != closing {
            let entry = self.line.strip_suffix(b",").unwrap_or(&self.line);
            let quoted = entry.strip_prefix(b"\"")?;
            let (name, rest) = quoted.split_at(memchr::memchr2(b'"', b'\\', quoted)?);
            let json = rest.strip_prefix(b"\":").filter(|json| json.ends_with(b"}"))?;
            let end = self.start + entry.len();
            section.push(str::from_utf8(name).ok()?, end - json.len()..end);
        }
        Some(section.sorted())
    }
}
