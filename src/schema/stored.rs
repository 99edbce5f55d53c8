//! Finds the entries in the text of a table, without decoding any.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::version::Minor;

pub const FORMAT: &str = "syncproof-schemas";
pub const FORMAT_VERSION: u64 = 1;

/// Each entry's name and JSON.
pub type Entries<'a> = Vec<(Cow<'a, str>, &'a str)>;

pub struct Stored<'a> {
    pub kube_version: Option<Minor>,
    pub kinds: Entries<'a>,
    pub types: Entries<'a>,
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

impl<'a> Stored<'a> {
    pub fn read(text: &'a str) -> Result<Self, String> {
        // Cutting our own layout by line takes a fraction of the time. A reformatted file opens too.
        if let Some(stored) = Self::by_line(text) {
            return Ok(stored);
        }
        let json = checked(text)?;
        let entries = |map: BTreeMap<String, &'a RawValue>| {
            map.into_iter().map(|(name, json)| (name.into(), json.get())).collect()
        };
        Ok(Self { kube_version: json.kube_version, kinds: entries(json.kinds), types: entries(json.types) })
    }

    fn by_line(text: &'a str) -> Option<Self> {
        let mut lines = text.split('\n').filter(|line| !line.is_empty());
        let header = format!("{}}}", lines.next()?.strip_suffix(',')?);
        let kube_version = checked(&header).ok()?.kube_version;
        let kinds = section(&mut lines, "\"kinds\":{", "},")?;
        let types = section(&mut lines, "\"types\":{", "}}")?;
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

fn section<'a>(
    lines: &mut impl Iterator<Item = &'a str>,
    opening: &str,
    closing: &str,
) -> Option<Entries<'a>> {
    lines.next().filter(|line| *line == opening)?;
    let mut entries = Entries::new();
    loop {
        let line = lines.next()?;
        if line == closing {
            return Some(entries);
        }
        let (name, rest) =
            line.strip_prefix('"')?.split_once('"').filter(|(name, _)| !name.contains('\\'))?;
        let json =
            rest.strip_suffix(',').unwrap_or(rest).strip_prefix(':').filter(|json| json.ends_with('}'))?;
        entries.push((name.into(), json));
    }
}
