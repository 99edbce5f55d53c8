//! Quantities such as `500m` and `1Gi`, as the API server reads them.

use serde_json::Value;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// The number, which the server lets be empty, and the suffix.
fn parts(text: &str) -> (&str, &str) {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len()))
}

pub fn is_valid(text: &str) -> bool {
    let text = text.trim_matches(' ');
    let (number, suffix) = parts(text);
    let is_exponent = suffix.strip_prefix(['e', 'E']).is_some_and(|power| power.parse::<i64>().is_ok());
    !text.is_empty()
        && number.matches('.').count() <= 1
        && (DECIMAL.contains(&suffix) || BINARY.contains(&suffix) || is_exponent)
}

/// The valid spelling of a slip such as `1GB`, `512mi` or `1 Gi`.
pub fn respelt(text: &str) -> Option<String> {
    let (number, suffix) = parts(text.trim());
    let unit = suffix.trim().trim_end_matches(['b', 'B']);
    // With a `B` after it, `m` can only be mega.
    let mut units = BINARY.iter().chain(&DECIMAL[3..]);
    let meant = DECIMAL.iter().find(|known| **known == suffix.trim());
    let meant = meant.or_else(|| units.find(|known| known.eq_ignore_ascii_case(unit)))?;
    Some(format!("{number}{meant}")).filter(|spelling| !number.is_empty() && is_valid(spelling))
}

/// Whether the server is sure to store another spelling.
pub fn is_rewritten(value: &Value) -> bool {
    let Some(text) = value.as_str() else { return value.is_number() };
    let (number, suffix) = parts(text);
    let base = if BINARY.contains(&suffix) { 1024 } else { 1000 };
    number.contains('.') || text != "0" && number.parse::<u64>().is_ok_and(|whole| whole % base == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validity_is_that_of_the_api_server() {
        for text in ["1.", ".5", "+1", "1e3", "1e+3", "1E", "1Ki", "Mi", "-", "1n", " 1 "] {
            assert!(is_valid(text), "{text}");
        }
        for text in ["", "1ki", "1K", "1e", "1e1.5", "1 Gi", "1GB", "1.5.5", "0x10", "1i"] {
            assert!(!is_valid(text), "{text}");
        }
    }

    #[test]
    fn slips_are_respelt() {
        let respelt = ["1GB", "512mi", "1 Gi", "2GiB", "100mb", "100 m", "1K", "lots"]
            .map(|text| respelt(text).unwrap_or_default());
        assert_eq!(respelt, ["1G", "512Mi", "1Gi", "2Gi", "100M", "100m", "1k", ""]);
    }
}
