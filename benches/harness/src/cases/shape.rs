//! The size of a matrix, and how it is written.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

/// The size of a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub cols: usize,
}

impl Shape {
    /// `rows`×`cols`.
    pub fn new(rows: usize, cols: usize) -> Self {
        Self { rows, cols }
    }

    /// The shorter side.
    pub fn min(self) -> usize {
        self.rows.min(self.cols)
    }

    /// m·n·min(m, n), to which the cost of a decomposition is proportional.
    pub fn work(self) -> usize {
        (self.rows * self.cols).saturating_mul(self.min())
    }

    /// The longer side.
    pub fn max(self) -> usize {
        self.rows.max(self.cols)
    }
}

impl FromStr for Shape {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (rows, cols) = text.split_once(['x', '×']).unwrap_or((text, text));
        let side = |side: &str| side.parse().map(NonZeroUsize::get);
        let (Ok(rows), Ok(cols)) = (side(rows), side(cols)) else {
            return Err("a size is N or MxN, in whole numbers from 1".to_owned());
        };
        match rows.checked_mul(cols).map(i32::try_from) {
            Some(Ok(_)) => Ok(Self::new(rows, cols)),
            _ => Err("a matrix must have fewer than 2³¹ entries".to_owned()),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.rows == self.cols {
            write!(f, "{}", self.rows)
        } else {
            write!(f, "{}x{}", self.rows, self.cols)
        }
    }
}
