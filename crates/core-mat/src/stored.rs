//! Saving and loading matrices. docs/matrices.md describes the fields.
//!
//! A shape is only compared with the lists that were read, so a file cannot ask for more memory than
//! it takes itself.

use alloc::vec::Vec;
use core::fmt;

use serde::de::{Error, Unexpected, Visitor};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::format::{Format, List, Name, Version1, invalid, out_of_memory, require};
use crate::{Mat, MatRef, Matrix, Real, SparseMat};

/// An entry, saved as an `f64`. JSON has no numbers that are not finite, so in text they are words.
#[derive(Clone, Copy)]
struct Entry<T>(T);

const WORDS: [(&str, f64); 3] = [
    ("NaN", f64::NAN),
    ("inf", f64::INFINITY),
    ("-inf", f64::NEG_INFINITY),
];

impl<T: Real> Serialize for Entry<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let x = self.0.to_f64();
        if x.is_finite() || !to.is_human_readable() {
            return to.serialize_f64(x);
        }
        let infinity = WORDS.into_iter().find(|&(_, value)| value == x);
        to.serialize_str(infinity.unwrap_or(WORDS[0]).0)
    }
}

impl<'de, T: Real> Deserialize<'de> for Entry<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match from.is_human_readable() {
            true => from.deserialize_any(Self(T::ZERO)),
            false => from.deserialize_f64(Self(T::ZERO)),
        }
    }
}

impl<T: Real> Visitor<'_> for Entry<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a number, "NaN", "inf" or "-inf""#)
    }

    fn visit_f64<E: Error>(self, x: f64) -> Result<Self, E> {
        match T::from_f64(x) {
            nearest if nearest.is_finite() == x.is_finite() => Ok(Self(nearest)),
            _ => Err(invalid(format_args!("{x:e} is too large for `f32`"))),
        }
    }

    fn visit_i64<E: Error>(self, x: i64) -> Result<Self, E> {
        self.visit_f64(x as f64)
    }

    fn visit_u64<E: Error>(self, x: u64) -> Result<Self, E> {
        self.visit_f64(x as f64)
    }

    fn visit_str<E: Error>(self, word: &str) -> Result<Self, E> {
        match WORDS.into_iter().find(|&(known, _)| known == word) {
            Some((_, x)) => self.visit_f64(x),
            None => Err(E::invalid_value(Unexpected::Str(word), &self)),
        }
    }
}

/// A list of known length that is written as it is made, so saving copies nothing.
struct Streamed<I>(usize, I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut list = to.serialize_seq(Some(self.0))?;
        (self.1.clone()).try_for_each(|item| list.serialize_element(&item))?;
        list.end()
    }
}

fn numbers<T>(entries: List<Entry<T>>) -> Vec<T> {
    // The vector's memory is reused.
    entries.0.into_iter().map(|entry| entry.0).collect()
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Mat")]
struct Dense<Entries> {
    format: Name<Dense<()>>,
    version: Version1,
    rows: usize,
    cols: usize,
    /// Row by row.
    entries: Entries,
}

impl Format for Dense<()> {
    const NAME: &'static str = "scree-matrix";
}

/// A view is saved as a [`Mat`].
impl<T: Real> Serialize for MatRef<'_, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let entries = self.t().iter().map(|&x| Entry(x));
        let dense = Dense {
            format: Name::NEW,
            version: Version1,
            rows: self.rows,
            cols: self.cols,
            entries: Streamed(self.rows.saturating_mul(self.cols), entries),
        };
        dense.serialize(to)
    }
}

impl<T: Real> Serialize for Mat<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.view().serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for Mat<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let dense = Dense::<List<Entry<T>>>::deserialize(from)?;
        let (rows, cols, entries) = (dense.rows, dense.cols, numbers(dense.entries));
        require(
            rows.checked_mul(cols) == Some(entries.len()),
            "there must be `rows` × `cols` `entries`",
        )?;
        let mut a = Self::try_zeros(rows, cols).ok_or_else(out_of_memory)?;
        a.copy_from(MatRef::from_row_major(&entries, rows, cols));
        Ok(a)
    }
}

/// It is saved as a [`Mat`].
impl<T: Real, const M: usize, const N: usize> Serialize for Matrix<T, M, N> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.view().serialize(to)
    }
}

impl<'de, T: Real, const M: usize, const N: usize> Deserialize<'de> for Matrix<T, M, N> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let a = Mat::deserialize(from)?;
        match a.shape() {
            shape if shape == (M, N) => Ok(a.to_matrix()),
            (m, n) => Err(invalid(format_args!("the matrix is {m}×{n}, not {M}×{N}"))),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "SparseMat")]
struct Sparse<Offsets, Indices, Values> {
    format: Name<Sparse<(), (), ()>>,
    version: Version1,
    rows: usize,
    cols: usize,
    offsets: Offsets,
    indices: Indices,
    values: Values,
}

impl Format for Sparse<(), (), ()> {
    const NAME: &'static str = "scree-sparse";
}

impl<T: Real> Serialize for SparseMat<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let sparse = Sparse {
            format: Name::NEW,
            version: Version1,
            rows: self.nrows(),
            cols: self.ncols(),
            offsets: self.offsets(),
            indices: self.indices(),
            values: Streamed(self.nnz(), self.values().iter().map(|&x| Entry(x))),
        };
        sparse.serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for SparseMat<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let a = Sparse::<List<usize>, List<u32>, List<Entry<T>>>::deserialize(from)?;
        Self::from_csr(a.rows, a.cols, a.offsets.0, a.indices.0, numbers(a.values)).map_err(invalid)
    }
}
