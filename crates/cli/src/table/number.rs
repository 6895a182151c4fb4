//! Reads one cell as a number with a given decimal mark, without allocating.
//!
//! Besides `-1.5e3`, it takes what spreadsheets write: thousands in groups (`1,234.5`,
//! `1.234,5`, `1 234`, `1'234`), a currency sign, `12%` for 0.12, and negatives with a
//! typographic minus or as accountants write them (`(12)`, `12-`).

use std::ops::Range;

use bytemuck::cast;
use wide::{i16x8, u8x16, u16x8};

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

/// The value of `text[field]`, if that is up to 16 digits and decimal marks after any minus sign,
/// with a digit last and at most one mark.
///
/// The 16 bytes that end with the field are read at once, with no branch on its length. With a mark
/// there are at most 15 digits, so they and the power of ten are both exact, and the division is
/// the only rounding.
#[inline(always)]
pub fn short_decimal(text: &[u8], field: Range<usize>, mark: u8) -> Option<f64> {
    /// The 16 bytes from `n` on select the last n of 16.
    static LAST: [u8; 32] = {
        let mut last = [0; 32];
        last.split_at_mut(16).1.copy_from_slice(&[0xff; 16]);
        last
    };
    /// 10ⁿ, and 1 for a number with no mark, each beside its negative.
    static DIVISORS: [[f64; 2]; 17] = {
        let (mut all, mut n) = ([[1.0, -1.0]; 17], 1);
        while n < 16 {
            all[n] = [10.0 * all[n - 1][0], 10.0 * all[n - 1][1]];
            n += 1;
        }
        all
    };
    let sixteen =
        |bytes: &[u8], from: usize| Some(u8x16::from_array(*bytes.get(from..)?.first_chunk()?));

    let is_negative = *text.get(field.start)? == b'-';
    let length = (field.end - field.start).wrapping_sub(usize::from(is_negative));
    let window: &[u8; 17] = text.get(..field.end)?.last_chunk()?;
    if !(1..=16).contains(&length) || cfg!(target_endian = "big") {
        return None;
    }
    let (bytes, zero) = (sixteen(window, 1)?, u8x16::splat(b'0'));
    let marks = (bytes.simd_eq(u8x16::splat(mark)) & sixteen(&LAST, length)?).to_bitmask();
    // The digits before the last mark move up one place, over it. Any other mark fails as a digit.
    let decimals = 16 - (2 * marks + 1).ilog2() as usize;
    let stay = sixteen(&LAST, decimals)?;
    let closed_up = (bytes & stay) | (sixteen(window, 0)? & !stay);
    let digits = (closed_up - zero) & sixteen(&LAST, length - usize::from(marks != 0))?;
    if decimals == 0 || digits.min(u8x16::splat(9)).simd_eq(digits).to_bitmask() != 0xffff {
        return None;
    }
    // Neighbours join into numbers of two digits, then four, then eight.
    let twos = (cast::<_, u16x8>(digits) * u16x8::splat(1 + (10 << 8))) >> 8;
    let fours = cast::<_, i16x8>(twos).dot(i16x8::from_array([100, 1, 100, 1, 100, 1, 100, 1]));
    let fours = i16x8::from_i32x8_saturate(cast([fours, fours]));
    let [high, low, ..] = fours
        .dot(i16x8::from_array([10_000, 1, 10_000, 1, 0, 0, 0, 0]))
        .to_array();
    let whole = i64::from(high) * 100_000_000 + i64::from(low);
    Some(whole as f64 / DIVISORS.get(decimals)?[usize::from(is_negative)])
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
    fn a_short_decimal_has_the_bits_that_the_standard_library_gives_it() {
        use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
        let (mut random, mut taken) = (Xoshiro256PlusPlus::seed_from_u64(0), 0);
        let bytes = b"0123456789012345678901234567890123456789999..-/:e ";
        for _ in 0..200_000 {
            let text = Vec::from_iter((0..40).map(|_| bytes[random.random_range(0..bytes.len())]));
            let field = 20..20 + random.random_range(0..20);
            let cell = str::from_utf8(&text[field.clone()]).unwrap();
            let body = cell.strip_prefix('-').unwrap_or(cell);
            let is_short = body.len() <= 16 && body.ends_with(|c: char| c.is_ascii_digit());
            let is_short = is_short && !body.contains(['-', 'e']);
            let exact = cell.parse().ok().filter(|_| is_short).map(f64::to_bits);
            assert_eq!(
                short_decimal(&text, field, b'.').map(f64::to_bits),
                exact,
                "{cell}"
            );
            taken += usize::from(exact.is_some());
        }
        assert!(taken > 50_000);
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
