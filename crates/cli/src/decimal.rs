//! Reads the usual decimal numbers of a long file several times as fast as a general parser does,
//! to the same bits. What it cannot read it leaves to that parser.
//!
//! A number is read inside its text, so the 16 bytes that end with it can be loaded at once,
//! with no branch on its length. Its digits make a whole number w, and its value is w·10ᵉ.
//!
//! - With up to 15 digits and no exponent, w and 10⁻ᵉ are exact, so one division rounds correctly.
//! - With up to 19, w is multiplied by the first 64 bits of 10ᵉ, as in Eisel and Lemire's method.
//!   That brackets the value closely, and it stands if both ends round alike.
//!
//! The benchmark's `program` rows pay for it.

use std::ops::Range;

use bytemuck::cast;
use wide::{i16x8, u8x16, u16x8};

/// The value of `text[field]` with this decimal `mark`, if it is one that this module can read.
#[inline(always)]
pub fn read(text: &[u8], field: Range<usize>, mark: u8) -> Option<f64> {
    read_short(text, field.clone(), mark)
        .or_else(|| signed(text, field, |rest| long(text, rest, mark)))
}

/// The same for one with no exponent and up to 16 bytes after its sign, which takes no call.
#[inline(always)]
pub fn read_short(text: &[u8], field: Range<usize>, mark: u8) -> Option<f64> {
    signed(
        text,
        field,
        #[inline(always)]
        |rest| {
            let Digits {
                high,
                low,
                decimals,
            } = Digits::read(text, rest, mark)?;
            Some((f64::from(high) * 1e8 + f64::from(low)) / TENS[decimals % 16])
        },
    )
}

/// The `size` of what follows any minus sign, with that sign.
#[inline(always)]
fn signed(
    text: &[u8],
    field: Range<usize>,
    size: impl Fn(Range<usize>) -> Option<f64>,
) -> Option<f64> {
    let is_negative = *text.get(field.start)? == b'-';
    let size = size(field.start + usize::from(is_negative)..field.end)?;
    Some(f64::from_bits(
        size.to_bits() | u64::from(is_negative) << 63,
    ))
}

/// The whole number that the digits at the start of `bytes` make, and how many they are.
#[inline(always)]
pub fn leading(bytes: [u8; 8]) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 0xff;
    let digits = u64::from_le_bytes(bytes) ^ (0x30 * EACH);
    let over_nine = (digits.wrapping_add(0x76 * EACH) | digits) & (0x80 * EACH);
    let count = over_nine.trailing_zeros() / 8;
    let ones = digits.checked_shl(64 - 8 * count).unwrap_or(0);
    let twos = (ones.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(1 + (10_000 << 32)) >> 32, count as usize)
}

/// A number with no sign that has an exponent or many digits.
#[inline(never)]
fn long(text: &[u8], Range { start, mut end }: Range<usize>, mark: u8) -> Option<f64> {
    let mut exponent = 0;
    if let Some(length) = text
        .get(start..end)?
        .iter()
        .rev()
        .take(4)
        .position(|byte| byte | 32 == b'e')
    {
        let (sign, digits) = match &text[end - length..end] {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] | digits => (1, digits),
        };
        (!digits.is_empty() && digits.iter().all(u8::is_ascii_digit)).then_some(())?;
        exponent = sign
            * digits
                .iter()
                .fold(0, |sum, digit| 10 * sum + i32::from(digit - b'0'));
        end -= length + 1;
    }
    let (whole, decimals) = if end - start <= 16 {
        let all = Digits::read(text, start..end, mark)?;
        (all.whole(), all.decimals % 16)
    } else {
        let (head, tail) = (
            Digits::read(text, start..end - 8, mark)?,
            Digits::read(text, end - 8..end, mark)?,
        );
        let (shift, decimals) = match (head.decimals, tail.decimals) {
            (NO_MARK, NO_MARK) => (100_000_000, 0),
            (NO_MARK, decimals) => (10_000_000, decimals),
            (decimals, NO_MARK) => (100_000_000, decimals + 8),
            _ => return None,
        };
        (
            head.whole().checked_mul(shift)?.checked_add(tail.whole())?,
            decimals,
        )
    };
    scaled(whole, exponent - decimals as i32)
}

/// The double nearest to `whole`·10^`exponent`, unless 64 bits of the power cannot tell.
fn scaled(whole: u64, exponent: i32) -> Option<f64> {
    let &(power, twos) = POWERS.get(usize::try_from(exponent + REACH).ok()?)?;
    let zeros = (whole | 1).leading_zeros();
    // What was cut off the power and off the product comes to less than two in the last place.
    let below = ((u128::from(whole << zeros) * u128::from(power)) >> 65) as i64;
    let unit = f64::from_bits(((1023 + 65 + twos - zeros as i32) as u64) << 52);
    (whole == 0 || below as f64 == (below + 2) as f64).then_some(below as f64 * unit)
}

/// Up to 16 digits, as two numbers of eight.
struct Digits {
    high: i32,
    low: i32,
    /// How many follow the mark, or [`NO_MARK`].
    decimals: usize,
}

const NO_MARK: usize = 16;

impl Digits {
    /// Those of `text[field]`, if that has at most 16 bytes: digits, and perhaps a mark before one.
    #[inline(always)]
    fn read(text: &[u8], field: Range<usize>, mark: u8) -> Option<Self> {
        let sixteen =
            |bytes: &[u8], from: usize| Some(u8x16::from_array(*bytes.get(from..)?.first_chunk()?));
        let last = |count: usize| sixteen(&ZEROS_THEN_ONES, count);
        let length = field.end.wrapping_sub(field.start);
        if !(1..=16).contains(&length) || cfg!(target_endian = "big") {
            return None;
        }
        let window: &[u8; 17] = text.get(..field.end)?.last_chunk()?;
        let bytes = sixteen(window, 1)?;
        let marks = (bytes.simd_eq(u8x16::splat(mark)) & last(length)?).to_bitmask();
        let decimals = 15_usize
            .wrapping_sub((marks | 1 << 16).trailing_zeros() as usize)
            .min(NO_MARK);
        // The digits before the first mark move up one place, over it. A second fails as a digit.
        let closed_up = (bytes & last(decimals)?) | (sixteen(window, 0)? & !last(decimals)?);
        let digits = (closed_up - u8x16::splat(b'0')) & last(length - usize::from(marks != 0))?;
        if decimals == 0 || digits.min(u8x16::splat(9)).simd_eq(digits).to_bitmask() != 0xffff {
            return None;
        }
        // Neighbours join into numbers of two digits, then four, then eight.
        let twos: i16x8 = cast((cast::<_, u16x8>(digits) * u16x8::splat(1 + (10 << 8))) >> 8);
        let fours = twos.dot(i16x8::from_array([100, 1, 100, 1, 100, 1, 100, 1]));
        let fours = i16x8::from_i32x8_saturate(cast([fours, fours]));
        let [high, low, ..] = fours
            .dot(i16x8::from_array([10_000, 1, 10_000, 1, 0, 0, 0, 0]))
            .to_array();
        Some(Self {
            high,
            low,
            decimals,
        })
    }

    fn whole(&self) -> u64 {
        self.high as u64 * 100_000_000 + self.low as u64
    }
}

/// The 16 bytes from place n on are a mask for the last n of 16.
static ZEROS_THEN_ONES: [u8; 32] = {
    let mut mask = [0; 32];
    mask.split_at_mut(16).1.copy_from_slice(&[0xff; 16]);
    mask
};

static TENS: [f64; 16] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
];

/// The largest power of five in 63 bits.
const REACH: i32 = 27;

/// Each 10ᵉ from e = −`REACH` on as p·2ᵗ, with p rounded down to 64 bits.
static POWERS: [(u64, i32); 2 * REACH as usize + 1] = {
    let (mut powers, mut e) = ([(0, 0); 2 * REACH as usize + 1], 0);
    while e <= REACH {
        let fives = 5_u64.pow(e as u32);
        let zeros = fives.leading_zeros() as i32;
        powers[(REACH - e) as usize] = (
            ((1 << (127 - zeros)) / fives as u128) as u64,
            zeros - 127 - e,
        );
        powers[(REACH + e) as usize] = (fives << zeros, e - zeros);
        e += 1;
    }
    powers
};

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    /// Whether `cell` is read. If it is, that must be to the bits that the standard library gives.
    fn is_read(cell: &str) -> bool {
        let text = format!("{:.>20}{cell}9", "-1");
        let found = super::read(text.as_bytes(), 20..20 + cell.len(), b'.');
        let exact = cell.parse().ok().map(f64::to_bits);
        assert!(found.is_none_or(|x| Some(x.to_bits()) == exact), "{cell}");
        found.is_some()
    }

    #[test]
    fn nearly_every_number_that_programs_write_is_read() {
        let (mut random, mut missed) = (Xoshiro256PlusPlus::seed_from_u64(0), 0);
        for _ in 0..20_000 {
            let x = random.random_range(-9.0..9.0) * 10_f64.powi(random.random_range(-3..8));
            assert!(is_read(&format!("{x:.6}")) && is_read(&format!("{x:.0}")));
            let long = [
                format!("{x}"),
                format!("{x:E}"),
                format!("{x:.18e}"),
                format!("{x:.3e}"),
            ];
            missed += long.iter().filter(|cell| !is_read(cell)).count();
        }
        assert!(missed < 2000, "{missed}");
    }

    #[test]
    fn nothing_is_read_wrongly() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let bytes = "0123456789".repeat(4) + "00999...--+/:eeE ";
        for _ in 0..100_000 {
            let length = random.random_range(0..27);
            let mut pick = || char::from(bytes.as_bytes()[random.random_range(0..bytes.len())]);
            let cell = String::from_iter((0..length).map(|_| pick()));
            is_read(&cell);
            if let Some(&start) = cell.as_bytes().first_chunk() {
                let count = start
                    .iter()
                    .take_while(|byte| byte.is_ascii_digit())
                    .count();
                assert_eq!(
                    super::leading(start),
                    (cell[..count].parse().unwrap_or(0), count)
                );
            }
            // Halfway between two doubles, and just beside that.
            let half =
                (random.random_range(1_u64 << 52..1 << 53) << 1 | 1) << random.random_range(0..4);
            for whole in [5 * half - 1, 5 * half, 5 * half + 1] {
                is_read(&format!("{whole}e-1"));
            }
        }
    }
}
