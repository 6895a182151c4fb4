//! Small phrases shared by messages and results.

/// A count with its noun: "1 row", "2 rows".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The user's text in quotes, cut short if it would swamp the message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("\"{}...\"", &text[..cut]),
        None => format!("\"{text}\""),
    }
}

/// Four decimals, with an exponent where they would show too few digits or too many.
pub fn magnitude(x: f64) -> String {
    if x == 0.0 || (0.01..1e9).contains(&x.abs()) {
        format!("{x:.4}")
    } else {
        format!("{x:.4e}")
    }
}

/// A share of 1 as a percentage.
pub fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// The name of principal component `k`, which counts from 0.
pub fn component(k: usize) -> String {
    format!("PC{}", k + 1)
}

/// The same after a rotation.
pub fn rotated_component(k: usize) -> String {
    format!("RC{}", k + 1)
}

/// The first few items, and how many follow.
pub fn list(items: &[impl ToString]) -> String {
    const LONGEST: usize = 20;
    let first = Vec::from_iter(items.iter().take(LONGEST).map(ToString::to_string)).join(", ");
    match items.len().saturating_sub(LONGEST) {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// The `digits` of a number, less the `.0` of a whole one.
pub fn without_zero(digits: &str) -> &[u8] {
    digits.strip_suffix(".0").unwrap_or(digits).as_bytes()
}
