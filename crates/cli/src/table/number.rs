//! Reads one cell as a number with a given decimal mark, without allocating.
//!
//! Besides `-1.5e3`, it takes what spreadsheets write: thousands in groups (`1,234.5`,
//! `1.234,5`, `1 234`, `1'234`), a currency sign, `12%` for 0.12, and negatives with a
//! typographic minus or as accountants write them (`(12)`, `12-`).

/// The longest cell that is tried as a number.
const LONGEST: usize = 128;
const MINUS_SIGNS: [&str; 3] = ["-", "\u{2212}", "\u{2013}"];
const CURRENCIES: [&str; 8] = ["$", "€", "£", "¥", "₹", "₩", "₽", "￥"];
/// What groups thousands whichever the decimal mark is.
const GROUP_SPACES: [&str; 6] = [" ", "'", "\u{a0}", "\u{2009}", "\u{202f}", "\u{2019}"];

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[repr(u8)]
pub enum Mark {
    #[value(alias = ".")]
    Point = b'.',
    #[value(alias = ",")]
    Comma = b',',
}

impl Mark {
    /// The mark that groups thousands when this one is decimal.
    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// A cell read as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// Its value, which is finite.
    pub value: f64,
    /// Whether the other mark groups its thousands.
    pub grouped: bool,
}

/// Reads a number as programs write it, infinity and NaN included.
#[inline]
pub fn plain(cell: &[u8]) -> Option<f64> {
    fast_float2::parse(cell).ok()
}

/// The same for a short number with a decimal comma, and nothing else of a spreadsheet's.
#[inline]
pub fn plain_with_comma(cell: &[u8]) -> Option<f64> {
    let mut buffer = [0; 32];
    let swapped = buffer.get_mut(..cell.len())?;
    for (to, &byte) in swapped.iter_mut().zip(cell) {
        *to = match byte {
            b',' => b'.',
            b'.' => b',',
            other => other,
        };
    }
    plain(swapped).filter(|_| !cell.ends_with(b","))
}

/// Reads a finite number with either decimal mark, trying the point first.
pub fn with_any_mark(cell: &[u8]) -> Option<f64> {
    let spelled = || parse(cell, Mark::Point).or_else(|| parse(cell, Mark::Comma));
    (plain(cell).filter(|x| x.is_finite())).or_else(|| Some(spelled()?.value))
}

/// Reads a finite number whose decimal mark is `mark`.
pub fn parse(cell: &[u8], mark: Mark) -> Option<Reading> {
    if cell.len() > LONGEST || cell.first().is_none_or(u8::is_ascii_alphabetic) {
        return None;
    }
    let (body, divisor) = strip_signs(cell);
    // The digits before the mark are copied. Groups must be of three, after a first of one to
    // three that does not begin with zero.
    let (mut buffer, mut digits) = ([0; LONGEST], 0);
    let (mut rest, mut grouped) = (body, false);
    loop {
        let run = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if digits > 0 && run != 3 {
            return None;
        }
        buffer[digits..][..run].copy_from_slice(&rest[..run]);
        (digits, rest) = (digits + run, &rest[run..]);
        let after_mark = rest.strip_prefix(&[mark.other() as u8]);
        match after_mark.or_else(|| strip_prefix(rest, &GROUP_SPACES)) {
            Some(next) if (1..=3).contains(&run) && body[0] != b'0' => rest = next,
            _ => break,
        }
        grouped |= after_mark.is_some();
    }
    buffer[digits..][..rest.len()].copy_from_slice(rest);
    match rest {
        [b','] => return None,
        [first, ..] if *first == mark as u8 => buffer[digits] = b'.',
        [] | [b'e' | b'E', ..] => {}
        _ => return None,
    }
    let value = plain(&buffer[..digits + rest.len()])? / divisor;
    value.is_finite().then_some(Reading { value, grouped })
}

/// Takes off the minus, currency and percent signs, and returns what they divide the number by.
fn strip_signs(cell: &[u8]) -> (&[u8], f64) {
    if let [b'0'..=b'9', .., b'0'..=b'9'] = cell {
        return (cell, 1.0);
    }
    let mut body = without_currency(cell);
    let mut divisor = 1.0;
    if let Some(rest) = strip_prefix(body, &MINUS_SIGNS) {
        (body, divisor) = (without_currency(rest), -1.0);
    } else if let [b'(', rest @ .., b')'] | [rest @ .., b'-'] = body {
        (body, divisor) = (without_currency(rest), -1.0);
    } else if let Some(rest) = body.strip_prefix(b"+") {
        body = rest;
    }
    if let Some(rest) = body.strip_suffix(b"%") {
        (body, divisor) = (unpadded(rest), 100.0 * divisor);
    }
    (body, divisor)
}

fn without_currency(cell: &[u8]) -> &[u8] {
    let without = |sign: &[u8]| cell.strip_prefix(sign).or(cell.strip_suffix(sign));
    let rest = CURRENCIES.iter().find_map(|sign| without(sign.as_bytes()));
    rest.map_or(cell, unpadded)
}

/// `text` without the spaces round it, the no-break space among them.
pub fn unpadded(text: &[u8]) -> &[u8] {
    let (text, space) = (text.trim_ascii(), "\u{a0}".as_bytes());
    let text = text.strip_prefix(space).unwrap_or(text);
    text.strip_suffix(space).unwrap_or(text)
}

fn strip_prefix<'a>(cell: &'a [u8], choices: &[&str]) -> Option<&'a [u8]> {
    choices
        .iter()
        .find_map(|prefix| cell.strip_prefix(prefix.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_value_under_each_mark() {
        let cases = [
            ("12", Some(12.0), Some(12.0)),
            ("+1e3", Some(1e3), Some(1e3)),
            ("-.18", Some(-0.18), None),
            ("1,5E-2", None, Some(0.015)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1234,567", None, Some(1234.567)),
            ("1,234,567.5", Some(1234567.5), None),
            ("-1.234,5", None, Some(-1234.5)),
            ("1\u{202f}234,5 €", None, Some(1234.5)),
            ("1'234.5", Some(1234.5), None),
            ("-$3.5", Some(-3.5), None),
            ("($3.5)", Some(-3.5), None),
            ("3,5-", None, Some(-3.5)),
            ("$-3.5", Some(-3.5), None),
            ("\u{2212}12.5 %", Some(-0.125), None),
        ];
        for (text, point, comma) in cases {
            let value = |mark| parse(text.as_bytes(), mark).map(|reading| reading.value);
            assert_eq!(value(Mark::Point), point, "{text}");
            assert_eq!(value(Mark::Comma), comma, "{text}");
        }
    }

    #[test]
    fn dates_codes_and_fragments_are_not_numbers() {
        let texts = "|-|.|,|$|%|--1|-1-|()|1,|e5|1e|1e999|inf|100m|1 2|\
                     12:30|2024-01-02|01.02.2024|1.2.3|1,23,4";
        for text in texts.split('|') {
            assert_eq!(with_any_mark(text.as_bytes()), None, "{text}");
        }
    }
}
