//! A CRD's patterns, which are written for Go's RE2.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};

/// A server meets new patterns without end.
const MAX_CACHED: usize = 512;
const MAX_COMPILED_BYTES: usize = 1 << 20;

static CACHE: LazyLock<Mutex<HashMap<String, Option<Arc<Regex>>>>> = LazyLock::new(Mutex::default);

/// `None` for a pattern that we cannot be sure to read as Go does.
pub fn matches(pattern: &str, text: &str) -> Option<bool> {
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let cached = cache().get(pattern).cloned();
    let regex = cached.unwrap_or_else(|| {
        let compile =
            |pattern: String| RegexBuilder::new(&pattern).size_limit(MAX_COMPILED_BYTES).build().ok();
        let regex = translate(pattern).and_then(compile).map(Arc::new);
        let mut cache = cache();
        if cache.len() >= MAX_CACHED {
            cache.clear();
        }
        cache.insert(pattern.to_owned(), regex.clone());
        regex
    });
    Some(regex?.is_match(text))
}

/// Go's shorthand classes are ASCII, and its brackets neither nest nor have set operators.
fn translate(pattern: &str) -> Option<String> {
    let (mut translated, mut rest, mut in_class) = (String::new(), pattern, false);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        let replacement = match first {
            '\\' => {
                let escaped = rest[1..].chars().next()?;
                length += escaped.len_utf8();
                escape(escaped)
            }
            '[' if !in_class => {
                in_class = true;
                length += usize::from(rest[1..].starts_with('^'));
                length += usize::from(rest[length..].starts_with(']'));
                None
            }
            '[' if rest.starts_with("[:") && rest.contains(":]") => {
                length = rest.find(":]")? + 2;
                None
            }
            ']' => {
                in_class = false;
                None
            }
            '-' if in_class && rest.starts_with("--") => return None,
            '[' => Some(r"\["),
            '&' if in_class => Some(r"\&"),
            '~' if in_class => Some(r"\~"),
            '{' if !in_class && rest[1..].split('}').next()?.contains(' ') => return None,
            _ => None,
        };
        translated.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    Some(translated)
}

fn escape(letter: char) -> Option<&'static str> {
    Some(match letter {
        'd' => "[0-9]",
        'D' => "[^0-9]",
        'w' => "[0-9A-Za-z_]",
        'W' => "[^0-9A-Za-z_]",
        's' => r"[\t\n\f\r ]",
        'S' => r"[^\t\n\f\r ]",
        'b' => r"(?-u:\b)",
        'B' => r"(?-u:\B)",
        '<' => "<",
        '>' => ">",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_go() {
        for (pattern, text, expected) in [
            ("b", "abc", Some(true)),
            (r"^\d+$", "١٢", Some(false)),
            (r"^\W$", "é", Some(true)),
            (r"^[\w-.]+$", "a-.", Some(true)),
            (r"^[^\s]+$", "a b", Some(false)),
            (r"^[a&&b~~]+$", "a&~", Some(true)),
            (r"^[[a]+[][:digit:]]$", "[a]", Some(true)),
            (r"^\<a\>\/$", "<a>/", Some(true)),
            (r"^[+--]$", ",", None),
            (r"^\Qa.b\E$", "x", None),
            (r"^a{1, 2}$", "x", None),
        ] {
            assert_eq!(matches(pattern, text), expected, "{pattern}");
        }
    }
}
