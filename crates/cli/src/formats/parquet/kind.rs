//! What the stored values of a column stand for: as numbers, and as text.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;
use time::UtcDateTime;

use crate::formats::Content;

const BILLION: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * BILLION;

/// A value as it is stored.
#[derive(Clone, Copy)]
pub enum Stored<'a> {
    /// An integer, and its width in bits.
    Whole(i64, u32),
    Float(f64),
    Bytes(&'a [u8]),
}

/// The meaning of a column.
#[derive(Clone, Copy)]
pub enum Kind {
    Double,
    Single,
    Half,
    /// Booleans too, as 0 and 1.
    Signed,
    Unsigned,
    /// Whole numbers, over ten to this power.
    Decimal(i32),
    /// Since 1970 began, in units of so many nanoseconds.
    Moment(i128),
    /// Since midnight, likewise.
    TimeOfDay(i128),
    Text,
    /// Bytes that are shown as hexadecimal digits.
    Opaque,
    /// Part of a list or a map, which has no one value for a row.
    Nested,
}

impl Kind {
    /// That of `column`.
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let nanoseconds = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (
            column.logical_type_ref(),
            column.converted_type(),
            column.physical_type(),
        ) {
            _ if column.max_rep_level() > 0 => Self::Nested,
            (Some(LogicalType::Timestamp(time)), ..) => Self::Moment(nanoseconds(&time.unit)),
            (Some(LogicalType::Time(time)), ..) => Self::TimeOfDay(nanoseconds(&time.unit)),
            (Some(LogicalType::Float16), ..) => Self::Half,
            (_, DATE, _) => Self::Moment(DAY),
            (_, TIMESTAMP_MILLIS, _) => Self::Moment(1_000_000),
            (_, TIMESTAMP_MICROS, _) | (.., Type::INT96) => Self::Moment(1_000),
            (_, TIME_MILLIS, _) => Self::TimeOfDay(1_000_000),
            (_, TIME_MICROS, _) => Self::TimeOfDay(1_000),
            (_, DECIMAL, _) => Self::Decimal(column.type_scale().clamp(0, 308)),
            (_, UINT_8 | UINT_16 | UINT_32 | UINT_64, _) => Self::Unsigned,
            (.., Type::BOOLEAN | Type::INT32 | Type::INT64) => Self::Signed,
            (.., Type::FLOAT) => Self::Single,
            (.., Type::DOUBLE) => Self::Double,
            (.., Type::BYTE_ARRAY) => Self::Text,
            (.., Type::FIXED_LEN_BYTE_ARRAY) => Self::Opaque,
        }
    }

    /// The same in the terms of any table.
    pub fn content(self) -> Content {
        match self {
            Self::Double | Self::Single | Self::Half | Self::Decimal(1..) => Content::Numbers,
            Self::Signed | Self::Unsigned | Self::Decimal(_) => Content::WholeNumbers,
            Self::Moment(_) | Self::TimeOfDay(_) => Content::Dates,
            Self::Text | Self::Opaque => Content::Text,
            Self::Nested => Content::Nested,
        }
    }

    /// A value of a column of numbers.
    #[inline]
    pub fn number(self, stored: Stored) -> f64 {
        let x = match (self, stored) {
            (_, Stored::Float(x)) => return x,
            (Self::Half, Stored::Bytes(&[low, high])) => {
                half::f16::from_le_bytes([low, high]).into()
            }
            (Self::Unsigned, Stored::Whole(n, bits)) => unsigned(n, bits) as f64,
            (_, Stored::Whole(n, _)) => n as f64,
            (_, Stored::Bytes(bytes)) => big_endian(bytes),
        };
        match self {
            Self::Decimal(scale) => x / 10_f64.powi(scale),
            _ => x,
        }
    }

    /// A value of any column, with all its digits.
    pub fn text(self, stored: Stored) -> String {
        match (self, stored) {
            (Self::Text, Stored::Bytes(bytes)) => String::from_utf8_lossy(bytes).into(),
            (Self::Opaque, Stored::Bytes(all)) => all.iter().map(|b| format!("{b:02x}")).collect(),
            (Self::Signed | Self::Decimal(0), Stored::Whole(n, _)) => n.to_string(),
            (Self::Unsigned, Stored::Whole(n, bits)) => unsigned(n, bits).to_string(),
            (Self::Moment(unit) | Self::TimeOfDay(unit), Stored::Whole(n, _)) => {
                let moment = UtcDateTime::from_unix_timestamp_nanos(i128::from(n) * unit);
                moment.map_or(n.to_string(), |moment| self.moment(moment))
            }
            (Self::Single | Self::Half, _) => (self.number(stored) as f32).to_string(),
            _ => self.number(stored).to_string(),
        }
    }

    fn moment(self, moment: UtcDateTime) -> String {
        let (h, min, s, nano) = moment.as_hms_nano();
        let fraction = format!(".{nano:09}");
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        let clock = format!("{h:02}:{min:02}:{s:02}{fraction}");
        match self {
            Self::TimeOfDay(_) => clock,
            _ if (h, min, s, nano) == (0, 0, 0, 0) => moment.date().to_string(),
            _ => format!("{} {clock}", moment.date()),
        }
    }
}

/// The low `bits` of `n`.
fn unsigned(n: i64, bits: u32) -> u64 {
    n as u64 & u64::MAX >> (64 - bits)
}

/// A whole number in two's complement, with its highest byte first.
fn big_endian(bytes: &[u8]) -> f64 {
    let (high, low) = bytes.split_at(bytes.len().min(16));
    let sign = high
        .first()
        .map_or(0, |&first| i128::from(first as i8 >> 7));
    let high = high.iter().fold(sign, |n, &byte| n << 8 | i128::from(byte));
    (low.iter()).fold(high as f64, |x, &byte| 256.0 * x + f64::from(byte))
}
