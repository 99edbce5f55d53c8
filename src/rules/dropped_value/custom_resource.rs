//! Nulls in custom resources, which the server prunes or defaults unless the field is nullable.

use super::{LEGACY, LOCAL_DIFFS, RULE, STRUCTURED, dropped, is_map_value, removal, stored_otherwise};
use crate::rules::{Fault, Impact, Safety};
use crate::schema::{Visit, stored_default};

pub fn check(visit: &Visit) -> Option<Fault> {
    visit.value.as_null()?;
    let Some(shape) = visit.shape else {
        // Such as `creationTimestamp` in a bare `metadata`. Beside declared fields it may be a typo.
        let is_bare = visit.parent?.shape?.node.fields.is_empty();
        return is_bare.then(|| dropped(visit, STRUCTURED, Safety::Safe));
    };
    if shape.node.nullable {
        let message = "client-side apply leaves this null out, and the API server then stores the default";
        let remedy = "write a value, or remove the key";
        return (shape.default().is_some() && visit.is_in_list())
            .then(|| Fault::new(&RULE, LEGACY, visit.path(), message, remedy));
    }
    if shape.default().is_some() {
        return defaulted(visit);
    }
    // A null list item is refused, which is the business of `wrong-type`.
    let key = visit.key()?;
    let holds_foreign_keys =
        visit.parent?.key() == Some("metadata") && shape.node.values.is_some() && !visit.is_in_list();
    let safety = if holds_foreign_keys { Safety::SafeWithoutClientApply } else { Safety::Safe };
    Some(if shape.node.value_type.is_none() {
        dropped(visit, STRUCTURED, safety)
    } else {
        let message = format!(
            "`{key}` is null but not nullable: client-side apply drops it, and server-side apply refuses the object"
        );
        removal(visit, Impact::REFUSED_BY_SERVER_APPLY, safety, message)
    })
}

fn defaulted(visit: &Visit) -> Option<Fault> {
    let stored = stored_default(visit.shape?)?;
    if is_map_value(visit) {
        Some(stored_otherwise(visit, STRUCTURED, Safety::SafeWithoutClientApply, stored))
    } else if visit.is_in_list() || visit.within_atomic {
        let impact = if visit.is_in_list() { LOCAL_DIFFS } else { STRUCTURED };
        Some(stored_otherwise(visit, impact, Safety::Safe, stored))
    } else {
        let message =
            format!("the API server replaces this null with `{stored}`, so the object stays OutOfSync");
        (!stored.is_object()).then(|| removal(visit, STRUCTURED, Safety::Safe, message))
    }
}
