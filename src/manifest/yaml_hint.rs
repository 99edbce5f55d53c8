//! Names the likely cause of a YAML error, where the parser only tells what it expected.

/// The hint for an error at `offset`.
pub fn hint(text: &str, offset: usize) -> Option<&'static str> {
    let (before, rest) = text.split_at_checked(offset)?;
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let line_end = offset + rest.find('\n').unwrap_or(rest.len());
    // The parser often stumbles only on the line after the slip.
    let near = || text[..line_end].rsplit('\n').take(2);
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let first = first.unwrap_or_default();
    Some(if rest.starts_with('\t') {
        "indent with spaces, not tabs"
    } else if text[line_start..].starts_with("```") || first.starts_with("```") {
        "remove the Markdown fence"
    } else if first.starts_with('%') {
        "Kubernetes takes no directive such as `%YAML`"
    } else if first.starts_with("...") {
        "Kubernetes takes no `...` line without a document before it"
    } else if first.starts_with("---#") {
        "put a space between `---` and `#`"
    } else if near()
        .any(|line| line.contains(":\u{a0}") || line.trim_start_matches([' ', '-']).starts_with('\u{a0}'))
    {
        "a no-break space stands where a space must"
    } else if near()
        .chain([first])
        .any(|line| ["//", "/*"].iter().any(|opening| line.trim_start().starts_with(opening)))
    {
        "neither JSON nor YAML has `//` or `/*` comments"
    } else {
        return None;
    })
}
