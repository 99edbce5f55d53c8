//! The part of jq that ignore rules are written in: paths, `|`, `,` and `select`.
//!
//! A whole interpreter could loop for ever on a repository's say-so, and could not tell where an
//! expression leads without an object to run it on.

mod parse;

use regex::Regex;
use serde_json::Value;

use crate::manifest::FieldPath;

/// Commas inside pipes multiply results. Past this many we would rather not know.
const MAX_RESULTS: usize = 100_000;
const MAX_ROUTES: usize = 256;

#[derive(Debug, Clone)]
pub enum Filter {
    Key(String),
    /// Counts from the end if negative.
    Index(i64),
    /// A step of a JSON pointer: an index in a list, and a key elsewhere.
    Token(String),
    Each,
    /// `?`: a failure gives no result instead.
    Try(Box<Filter>),
    Select(Condition),
    Pipe(Vec<Filter>),
    Comma(Vec<Filter>),
}

#[derive(Debug, Clone)]
pub enum Condition {
    /// Holds if a value that the filter leads to passes the test.
    Test(Box<Filter>, Test),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Debug, Clone)]
pub enum Test {
    IsTruthy,
    Equals(Value),
    Differs(Value),
    Has(String),
    Matches(Regex),
}

/// One step of a way through any object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Segment<'a> {
    Key(&'a str),
    /// Some or all entries of a list, or values of a map.
    Entry,
}

type Found<'a> = Vec<(FieldPath, &'a Value)>;

impl Filter {
    /// As jq's `path(FILTER)`. `None` where jq fails.
    pub fn paths(&self, root: &Value) -> Option<Vec<FieldPath>> {
        Some(self.run(FieldPath::default(), root)?.into_iter().map(|(path, _)| path).collect())
    }

    pub fn routes(&self) -> Vec<Vec<Segment<'_>>> {
        match self {
            Self::Token(token) if token.parse::<usize>().is_ok() => vec![vec![Segment::Entry]],
            Self::Key(key) | Self::Token(key) => vec![vec![Segment::Key(key)]],
            Self::Index(_) | Self::Each => vec![vec![Segment::Entry]],
            Self::Try(filter) => filter.routes(),
            Self::Select(_) => vec![Vec::new()],
            Self::Comma(filters) => filters.iter().flat_map(Self::routes).take(MAX_ROUTES).collect(),
            Self::Pipe(filters) => filters.iter().fold(vec![Vec::new()], |starts, filter| {
                let ends = filter.routes();
                let joined =
                    starts.iter().flat_map(|start| ends.iter().map(move |end| [&start[..], end].concat()));
                joined.take(MAX_ROUTES).collect()
            }),
        }
    }

    fn run<'a>(&self, path: FieldPath, value: &'a Value) -> Option<Found<'a>> {
        let found = match (self, value) {
            (Self::Key(key) | Self::Token(key), Value::Object(_) | Value::Null) => {
                vec![(path.key(key), &value[key])]
            }
            (Self::Token(token), Value::Array(_)) => Self::Index(token.parse().ok()?).run(path, value)?,
            (Self::Index(index), Value::Array(_) | Value::Null) => {
                let length = i64::try_from(value.as_array().map_or(0, Vec::len)).ok()?;
                let index = usize::try_from(if *index < 0 { index + length } else { *index }).ok()?;
                vec![(path.index(index), &value[index])]
            }
            (Self::Each, Value::Array(items)) => {
                items.iter().enumerate().map(|(index, item)| (path.clone().index(index), item)).collect()
            }
            (Self::Each, Value::Object(map)) => {
                map.iter().map(|(key, member)| (path.clone().key(key), member)).collect()
            }
            (Self::Try(filter), _) => filter.run(path, value).unwrap_or_default(),
            (Self::Select(condition), _) => Vec::from_iter(condition.holds(value)?.then_some((path, value))),
            (Self::Comma(filters), _) => {
                gather(filters.iter().map(|filter| filter.run(path.clone(), value)))?
            }
            (Self::Pipe(filters), _) => filters.iter().try_fold(vec![(path, value)], |inputs, filter| {
                gather(inputs.into_iter().map(|(path, value)| filter.run(path, value)))
            })?,
            _ => return None,
        };
        Some(found)
    }
}

fn gather<'a>(mut parts: impl Iterator<Item = Option<Found<'a>>>) -> Option<Found<'a>> {
    parts.try_fold(Vec::new(), |mut all, part| {
        all.extend(part?);
        (all.len() <= MAX_RESULTS).then_some(all)
    })
}

impl Condition {
    fn holds(&self, value: &Value) -> Option<bool> {
        match self {
            Self::Test(filter, test) => {
                let found = filter.run(FieldPath::default(), value)?;
                found.iter().try_fold(false, |any, (_, value)| Some(any | test.passes(value)?))
            }
            Self::Not(condition) => condition.holds(value).map(|holds| !holds),
            Self::All(parts) => parts.iter().try_fold(true, |all, part| Some(all && part.holds(value)?)),
            Self::Any(parts) => parts.iter().try_fold(false, |any, part| Some(any || part.holds(value)?)),
        }
    }
}

impl Test {
    fn passes(&self, value: &Value) -> Option<bool> {
        Some(match self {
            Self::IsTruthy => !matches!(value, Value::Null | Value::Bool(false)),
            Self::Equals(other) => value == other,
            Self::Differs(other) => value != other,
            Self::Has(key) => value.get(key).is_some(),
            Self::Matches(pattern) => pattern.is_match(value.as_str()?),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(expression: &str) -> Option<String> {
        let object = json!({"l": [{"n": "ab", "m": [{}]}, {"n": "cd", "k": 1}], "a.b": {}});
        let paths = Filter::parse(expression).expect(expression).paths(&object)?;
        Some(paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn expressions_lead_where_jq_leads() {
        for (expression, expected) in [
            (".x.y", ".x.y"),
            (r#"."a.b".c, .["a.b"]["d"]"#, r#".["a.b"].c .["a.b"].d"#),
            (".l[].m[]?.x", ".l[0].m[0].x"),
            (".l.[-1] | (.n, .k)", ".l[1].n .l[1].k"),
            (r#".l[]? | select(.n == "cd").k"#, ".l[1].k"),
            (r#".l[] | select(.n != "cd" and (.k == 1 or .m)) | .n"#, ".l[0].n"),
            (r#".l[] | select(.n | startswith("a") | not)"#, ".l[1]"),
            (r#".l[] | select(has("k") or (.n | test("^a.$")))"#, ".l[0] .l[1]"),
            (r#". | select(.l[0].n == "ab") | .x"#, ".x"),
        ] {
            assert_eq!(paths(expression).as_deref(), Some(expected), "{expression}");
        }
    }

    #[test]
    fn iterating_over_null_fails_the_whole_expression() {
        assert_eq!(paths(".l[].m[].x"), None);
    }

    #[test]
    fn the_rest_of_jq_is_not_guessed_at() {
        for expression in ["", "..", ".a | keys", ".a[1:2]", ".a-b", ".a | select(.b > 1)", &"(".repeat(9999)]
        {
            assert!(Filter::parse(expression).is_none(), "{expression}");
        }
    }
}
