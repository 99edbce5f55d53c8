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

/// What escaping adds to each byte: one for the likes of `\n`, five for the likes of `\u003c`.
const ESCAPE_BYTES: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 0x80 {
        table[byte as usize] = match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 1,
            0..0x20 | b'<' | b'>' | b'&' => 5,
            _ => 0,
        };
        byte += 1;
    }
    table
};

fn string_length(text: &str) -> usize {
    let escapes: usize = text.bytes().map(|byte| usize::from(ESCAPE_BYTES[usize::from(byte)])).sum();
    let separators = if text.is_ascii() { 0 } else { text.matches(['\u{2028}', '\u{2029}']).count() };
    2 + text.len() + escapes + 3 * separators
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
