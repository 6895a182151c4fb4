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

/// The first few items, and how many follow.
pub fn list(items: &[String]) -> String {
    const LONGEST: usize = 20;
    if items.len() <= LONGEST {
        return items.join(", ");
    }
    let more = items.len() - LONGEST;
    format!("{} and {more} more", items[..LONGEST].join(", "))
}
