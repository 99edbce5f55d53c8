//! Numbers as Go reads and prints them, since every manifest passes through Go's JSON.

use serde_json::{Number, Value};

/// A float as Go's `encoding/json` prints it.
pub fn go_float(number: f64) -> String {
    if number == 0.0 {
        return "0".to_owned();
    }
    if (1e-6..1e21).contains(&number.abs()) {
        return number.to_string();
    }
    let text = format!("{number:e}");
    if text.contains("e-") { text } else { text.replace('e', "e+") }
}

/// What a float has become once Go printed it and read it again: whole numbers are integers.
pub fn after_json_round_trip(number: f64) -> Option<Value> {
    match go_float(number).parse::<i64>() {
        Ok(whole) => Some(whole.into()),
        Err(_) => Number::from_f64(number).map(Value::Number),
    }
}

/// A float used as a map key, which Kubernetes prints with 32 bits in Go's `g` format.
pub fn float_key(number: f64) -> String {
    let narrow = number as f32;
    let text = format!("{narrow:e}");
    let Some((digits, exponent)) = text.split_once('e') else {
        return text.to_lowercase().replace("inf", ".inf").replace("nan", ".nan");
    };
    match exponent.parse::<i32>() {
        Ok(exponent) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => narrow.to_string(),
    }
}
