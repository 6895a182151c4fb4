//! Naming a part of the spectrum.

use core::ops::Range;

use core_mat::Real;

use crate::door::error::{Error, Result};

/// Which eigenvalues or singular values to find, with their vectors. They always come in descending order.
///
/// ```
/// use decomp::{Mat, Select, SymmetricEigen};
///
/// let a = Mat::from_diagonal(&[3.0, -1.0, 7.0, 5.0]);
/// let values = |select| SymmetricEigen::options().select(select).compute(&a).map(|e| e.values);
/// assert_eq!(values(Select::Smallest(2))?, [3.0, -1.0]);
/// assert_eq!(values(Select::Indices(1..3))?, [5.0, 3.0]);
/// assert_eq!(values(Select::Between(4.0, 7.0))?, [7.0, 5.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "dsyevr", alias = "dgesvdx")]
pub enum Select {
    /// Every value.
    #[default]
    All,
    /// So many of the largest. Signs count, so 1 is larger than −2.
    Largest(usize),
    /// So many of the smallest.
    Smallest(usize),
    /// Those at these places in the whole list, where the largest is at 0.
    Indices(Range<usize>),
    /// Those from a low bound to a high one, both included. Either may be infinite.
    Between(f64, f64),
}

/// A [`Select`] that can be copied, as options are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Part {
    #[default]
    All,
    Last(usize),
    Places(usize, usize),
    Between(f64, f64),
}

impl From<Select> for Part {
    #[inline]
    fn from(select: Select) -> Self {
        match select {
            Select::All => Self::All,
            Select::Largest(count) => Self::Places(0, count),
            Select::Smallest(count) => Self::Last(count),
            Select::Indices(range) => Self::Places(range.start, range.end),
            Select::Between(low, high) => Self::Between(low, high),
        }
    }
}

impl Part {
    /// Checks this part of `n` values. Returns its places, if they are known before the values are.
    #[inline]
    pub fn places(self, n: usize) -> Result<Option<Range<usize>>> {
        let invalid = |name, range| Err(Error::InvalidOption { name, range });
        match self {
            Self::All => Ok(Some(0..n)),
            Self::Last(asked) | Self::Places(_, asked) if asked > n => Err(Error::TooMany {
                asked,
                available: n,
            }),
            Self::Last(count) => Ok(Some(n - count..n)),
            Self::Places(start, end) if start <= end => Ok(Some(start..end)),
            Self::Places(..) => invalid("the first index", "at most the end of the range"),
            Self::Between(low, high) if low <= high => Ok(None),
            Self::Between(..) => invalid(
                "the bounds of an interval",
                "numbers, with the low one first",
            ),
        }
    }

    /// The places of this part among `n` descending values, of which the k-th is `value(k)`.
    pub fn among<T: Real>(self, n: usize, value: impl Fn(usize) -> T) -> Result<Range<usize>> {
        let count =
            |holds: &dyn Fn(f64) -> bool| (0..n).take_while(|&k| holds(value(k).to_f64())).count();
        Ok(match (self.places(n)?, self) {
            (Some(places), _) => places,
            (None, Self::Between(low, high)) => count(&|x| x > high)..count(&|x| x >= low),
            (None, _) => 0..n,
        })
    }
}
