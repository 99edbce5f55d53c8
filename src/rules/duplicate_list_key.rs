//! Two entries with one key in a list that the server merges by key.

use std::collections::HashMap;

use serde_json::Value;

use super::{Check, Fault, Impact, Rule, Subject, rule};
use crate::schema::{ListType, Origin, Shape, Visit};

pub const RULE: Rule = rule!("duplicate-list-key", Check::Field(check));

fn check(_: &Subject, visit: &Visit, faults: &mut Vec<Fault>) {
    let (Value::Array(items), Some(list)) = (visit.value, visit.shape) else { return };
    let impact = match visit.origin {
        _ if items.len() < 2 || list.node.list == ListType::Atomic => return,
        Origin::Catalogue => return,
        Origin::BuiltIn if visit.within_untyped => return,
        Origin::BuiltIn => Impact::REFUSED_BY_SERVER_APPLY,
        _ => Impact::REFUSED,
    };
    let mut first_by_key = HashMap::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        let first = *first_by_key.entry(key_of(item, list)).or_insert(index);
        if first != index {
            let what =
                if list.node.keys.is_empty() { "value".to_owned() } else { list.node.keys.join(" and ") };
            let message = format!("this entry has the same {what} as entry {first} of the list");
            let remedy = "keep one of them; under client-side apply that sync deletes both, so sync twice";
            faults.push(Fault::new(&RULE, impact, visit.path().index(index), message, remedy));
        }
    }
}

fn key_of<'a>(item: &'a Value, list: Shape<'a>) -> Vec<Option<&'a Value>> {
    if list.node.list == ListType::Set {
        return vec![Some(item)];
    }
    let default = |key: &str| list.items()?.field(key)?.default();
    list.node
        .keys
        .iter()
        .map(|key| item.get(key).filter(|value| !value.is_null()).or_else(|| default(key)))
        .collect()
}
