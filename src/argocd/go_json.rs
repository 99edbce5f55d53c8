//! How long a value is once Go's `encoding/json` has written it.

use serde_json::Value;

use crate::manifest::go_float;

pub fn encoded_length(value: &Value) -> usize {
    // Two brackets, and a comma between each two members.
    let punctuation = |members: usize| 2 + members.saturating_sub(1);
    match value {
        Value::Null | Value::Bool(true) => 4,
        Value::Bool(false) => 5,
        Value::Number(number) if number.is_f64() => number.as_f64().map_or(0, |float| go_float(float).len()),
        Value::Number(number) => number.to_string().len(),
        Value::String(text) => string_length(text),
        Value::Array(items) => punctuation(items.len()) + items.iter().map(encoded_length).sum::<usize>(),
        Value::Object(map) => {
            let entries = map.iter().map(|(key, value)| string_length(key) + 1 + encoded_length(value));
            punctuation(map.len()) + entries.sum::<usize>()
        }
    }
}

fn string_length(text: &str) -> usize {
    // Summed in bytes and with no branch, so that the compiler does many at once.
    let in_chunk = |chunk: &[u8]| usize::from(chunk.iter().map(|&byte| escape_bytes(byte)).sum::<u8>());
    let escapes: usize = text.as_bytes().chunks(48).map(in_chunk).sum();
    let separators = if text.is_ascii() { 0 } else { text.matches(['\u{2028}', '\u{2029}']).count() };
    2 + text.len() + escapes + 3 * separators
}

/// What escaping adds to a byte: one for the likes of `\n`, five for the likes of `\u003c`.
fn escape_bytes(byte: u8) -> u8 {
    let has_letter = (0x08..=b'\r').contains(&byte) & (byte != 0x0b);
    let is_short = has_letter | (byte == b'"') | (byte == b'\\');
    let is_long = (byte < 0x20) & !has_letter | (byte == b'<') | (byte == b'>') | (byte == b'&');
    u8::from(is_short) + 5 * u8::from(is_long)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lengths_are_those_of_the_text_that_go_writes() {
        let cases = [
            (json!({"a": [], "b": {}, "c": [null, true, false]}), r#"{"a":[],"b":{},"c":[null,true,false]}"#),
            (json!("<&>\u{1}\u{8}\u{c}\n\"\\/'"), r#""\u003c\u0026\u003e\u0001\b\f\n\"\\/'""#),
            (json!("\u{b}".repeat(99)), &format!("\"{}\"", "\\u000b".repeat(99))),
            (json!("é😀\u{7f}\u{2028}"), "\"é😀\u{7f}\\u2028\""),
            (
                json!([1.5, 1e20, 1e21, 1e-6, 1.5e-10, -7]),
                "[1.5,100000000000000000000,1e+21,0.000001,1.5e-10,-7]",
            ),
        ];
        for (value, text) in cases {
            assert_eq!(encoded_length(&value), text.len(), "{text}");
        }
    }
}
