//! Reads one cell as a number with a given decimal mark, without allocating.
//!
//! Besides `-1.5e3`, it takes what spreadsheets write: thousands in groups (`1,234.5`,
//! `1.234,5`, `1 234`, `1'234`), a currency sign, `12%` for 0.12, and negatives with a
//! typographic minus or as accountants write them (`(12)`, `12-`).

use std::fmt;

/// The longest cell that is tried as a number.
const LONGEST: usize = 128;
const MINUS_SIGNS: [&str; 3] = ["-", "\u{2212}", "\u{2013}"];
const CURRENCIES: [&str; 4] = ["$", "€", "£", "¥"];
/// What groups thousands whichever the decimal mark is.
const GROUP_SPACES: [&str; 6] = [" ", "'", "\u{a0}", "\u{2009}", "\u{202f}", "\u{2019}"];

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Mark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

impl Mark {
    /// The mark that groups thousands when this one is decimal.
    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }

    fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Point => "point",
            Self::Comma => "comma",
        })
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
    if let Some(value) = plain(cell).filter(|value| value.is_finite()) {
        return Some(value);
    }
    let reading = parse(cell, Mark::Point).or_else(|| parse(cell, Mark::Comma))?;
    Some(reading.value)
}

/// Reads a finite number whose decimal mark is `mark`.
pub fn parse(cell: &[u8], mark: Mark) -> Option<Reading> {
    if cell.len() > LONGEST {
        return None;
    }
    let (body, divisor) = strip_signs(cell);
    let mut buffer = [0; LONGEST];
    let whole = whole_part(body, mark.other(), &mut buffer)?;

    let tail = &mut buffer[whole.digits..whole.digits + whole.rest.len()];
    tail.copy_from_slice(whole.rest);
    match whole.rest {
        [b','] => return None,
        [first, ..] if *first == mark.byte() => tail[0] = b'.',
        [] | [b'e' | b'E', ..] => {}
        _ => return None,
    }
    let value = plain(&buffer[..whole.digits + whole.rest.len()])? / divisor;
    value.is_finite().then_some(Reading {
        value,
        grouped: whole.grouped,
    })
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
        (body, divisor) = (super::cell::trim(rest), 100.0 * divisor);
    }
    (body, divisor)
}

fn without_currency(cell: &[u8]) -> &[u8] {
    let suffix = || {
        CURRENCIES
            .iter()
            .find_map(|sign| cell.strip_suffix(sign.as_bytes()))
    };
    strip_prefix(cell, &CURRENCIES)
        .or_else(suffix)
        .map_or(cell, super::cell::trim)
}

fn strip_prefix<'a>(cell: &'a [u8], choices: &[&str]) -> Option<&'a [u8]> {
    choices
        .iter()
        .find_map(|prefix| cell.strip_prefix(prefix.as_bytes()))
}

/// The part of a number before its decimal mark.
struct WholePart<'a> {
    digits: usize,
    grouped: bool,
    rest: &'a [u8],
}

/// Copies the leading digits of `body` to `out`. Groups must be of three, after a first of one
/// to three that does not begin with zero.
fn whole_part<'a>(body: &'a [u8], group: Mark, out: &mut [u8]) -> Option<WholePart<'a>> {
    let mut whole = WholePart {
        digits: 0,
        grouped: false,
        rest: body,
    };
    loop {
        let run = whole
            .rest
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        if whole.digits > 0 && run != 3 {
            return None;
        }
        out[whole.digits..][..run].copy_from_slice(&whole.rest[..run]);
        whole.digits += run;
        whole.rest = &whole.rest[run..];

        let after_mark = whole.rest.strip_prefix(&[group.byte()]);
        let Some(next) = after_mark.or_else(|| strip_prefix(whole.rest, &GROUP_SPACES)) else {
            return Some(whole);
        };
        if !(1..=3).contains(&run) || body[0] == b'0' {
            return None;
        }
        whole.grouped |= after_mark.is_some();
        whole.rest = next;
    }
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
            assert_eq!(
                (value(Mark::Point), value(Mark::Comma)),
                (point, comma),
                "{text}"
            );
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
