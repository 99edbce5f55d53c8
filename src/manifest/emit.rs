//! Writes values as text that Kubernetes and YAML 1.2 parsers read alike.

use std::fmt::Write;

use serde_json::Value;

use super::characters::is_special_to_yaml;
use super::number::go_float;
use super::scalar::Scalar;

/// YAML looks only 1,024 characters ahead for the colon of a key that has no `?`.
const MAX_SIMPLE_KEY: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    /// Only where YAML needs it.
    Minimal,
    Json,
}

/// A value as a YAML document, for people.
pub fn as_yaml(value: &Value) -> String {
    block(value, 0)
}

/// A value as YAML in flow style, for people.
pub fn one_line(value: &Value) -> String {
    flow(value, Quoting::Minimal)
}

/// A value on one line.
pub fn flow(value: &Value, quoting: Quoting) -> String {
    match value {
        Value::String(text) => string(text, quoting),
        Value::Number(number) if number.is_f64() => number.as_f64().map(go_float).unwrap_or_default(),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| flow(item, quoting)).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(map) => {
            let entries: Vec<_> = map.iter().map(|(key, value)| flow_entry(key, value, quoting)).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

pub fn flow_entry(key: &str, value: &Value, quoting: Quoting) -> String {
    format!("{}: {}", string(key, quoting), flow(value, quoting))
}

/// Whether the value takes lines of its own in block style.
pub fn is_multiline(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(map) => !map.is_empty(),
        _ => false,
    }
}

/// A value in block style, each line indented and ending in `\n`.
pub fn block(value: &Value, indent: usize) -> String {
    let pad = " ".repeat(indent);
    match value {
        Value::Object(map) if !map.is_empty() => {
            map.iter().map(|(key, value)| block_entry(key, value, indent)).collect()
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(|item| format!("{pad}- {}", &block(item, indent + 2)[indent + 2..])).collect()
        }
        _ => format!("{pad}{}\n", flow(value, Quoting::Minimal)),
    }
}

pub fn block_entry(key: &str, value: &Value, indent: usize) -> String {
    let pad = " ".repeat(indent);
    let mut key = string(key, Quoting::Minimal);
    if key.len() > MAX_SIMPLE_KEY {
        key = format!("? {key}\n{pad}");
    }
    if is_multiline(value) {
        format!("{pad}{key}:\n{}", block(value, indent + 2))
    } else {
        format!("{pad}{key}: {}\n", flow(value, Quoting::Minimal))
    }
}

fn string(text: &str, quoting: Quoting) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=".contains(c));
    if quoting == Quoting::Minimal && is_word && Scalar::typed(text).is_none() {
        return text.to_owned();
    }
    let mut quoted = String::with_capacity(text.len() + 2);
    for c in Value::from(text).to_string().chars() {
        if is_special_to_yaml(c) {
            let _ = write!(quoted, "\\u{:04x}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted
}
