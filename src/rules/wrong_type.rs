//! Values of another type than the schema asks for.

use serde_json::Value;

use super::{Check, Fault, Impact, Rule, Subject, rule};
use crate::schema::{Origin, Type, Visit};

pub const RULE: Rule = rule!("wrong-type", Check::Field(check));

fn check(subject: &Subject, visit: &Visit, faults: &mut Vec<Fault>) {
    let Some(expected) = visit.shape.and_then(|shape| shape.node.value_type) else { return };
    if visit.origin == Origin::Catalogue
        || fits(visit.value, expected)
        || visit.value.is_null() && !is_refused_null(visit)
    {
        return;
    }
    let path = visit.path();
    let is_unquoted_text = expected == Type::String && (visit.value.is_boolean() || visit.value.is_number());
    let remedy = match subject.spelling(&path) {
        Some(spelling) if is_unquoted_text => format!("quote it: \"{spelling}\""),
        None if is_unquoted_text => "quote it".to_owned(),
        _ => format!("write {}", name_of_type(expected)),
    };
    let message = format!(
        "Kubernetes reads this as {}, but the field takes {}",
        name_of_value(visit.value),
        name_of_type(expected)
    );
    faults.push(Fault::new(&RULE, Impact::REFUSED, path, message, remedy));
}

/// The server prunes or defaults any other null in a custom resource, and Go takes one for a zero value.
fn is_refused_null(visit: &Visit) -> bool {
    let is_item = visit.origin != Origin::BuiltIn && visit.key().is_none();
    is_item && visit.shape.is_some_and(|shape| !shape.node.nullable && shape.default().is_none())
}

fn fits(value: &Value, expected: Type) -> bool {
    match expected {
        Type::Object => value.is_object(),
        Type::Array => value.is_array(),
        Type::String => value.is_string(),
        Type::Integer => value.is_i64(),
        Type::Number => value.is_number(),
        Type::Boolean => value.is_boolean(),
        Type::IntOrString => value.is_i64() || value.is_string(),
        Type::Quantity => value.is_number() || value.is_string(),
    }
}

fn name_of_type(expected: Type) -> &'static str {
    match expected {
        Type::Object => "a map",
        Type::Array => "a list",
        Type::String => "a string",
        Type::Integer => "a whole number",
        Type::Number => "a number",
        Type::Boolean => "true or false",
        Type::IntOrString => "a whole number or a string",
        Type::Quantity => "a quantity such as 500m or 1Gi",
    }
}

fn name_of_value(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
