//! Quantities, which the server stores in a canonical spelling.

use serde_json::Value;

const DECIMAL: [(&str, i32); 9] =
    [("n", -9), ("u", -6), ("m", -3), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];
const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

pub fn are_equal(one: &Value, other: &Value) -> bool {
    amount(one).zip(amount(other)).is_some_and(|(one, other)| (one - other).abs() <= one.abs() * 1e-14)
}

fn amount(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else { return value.as_f64() };
    let binary = BINARY.into_iter().zip(1..).map(|(suffix, power)| (suffix, 1024_f64.powi(power)));
    let decimal = DECIMAL.into_iter().map(|(suffix, power)| (suffix, 10_f64.powi(power)));
    let mut units = binary.chain(decimal).chain([("", 1.0)]);
    units.find_map(|(suffix, factor)| Some(text.trim().strip_suffix(suffix)?.parse::<f64>().ok()? * factor))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn spellings_of_one_amount_are_equal() {
        for (one, other) in
            [(json!("1000m"), json!(1)), (json!("1024Mi"), json!("1Gi")), (json!(0.1), json!("100m"))]
        {
            assert!(are_equal(&one, &other), "{one} {other}");
        }
        assert!(!are_equal(&json!("1G"), &json!("1Gi")));
        assert!(!are_equal(&json!("lots"), &json!("lots")));
    }
}
