//! Characters that JSON holds raw and YAML does not.

/// Go writes these raw into JSON, where a YAML parser refuses them, or reads U+0085 as a space.
pub fn is_fragile(c: char) -> bool {
    matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}')
}

/// Those, and the others that YAML takes for a line break or a byte-order mark.
pub fn is_special_to_yaml(c: char) -> bool {
    is_fragile(c) || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}
