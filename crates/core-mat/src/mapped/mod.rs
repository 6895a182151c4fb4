//! A matrix that is centred, scaled and weighted as it is read, and so is never copied.
//!
//! Whatever needs its entries gets them a *tile* at a time: a block that is made in the cache, in the
//! layout of the data, and then goes to an ordinary kernel. Centring comes before any product, so large
//! means cost no accuracy.
//!
//! | File | Job |
//! |---|---|
//! | `map` | what is done to each column |
//! | `tiles` | making the entries |
//! | `products` | products with other matrices, and sums over the rows |
//! | `sparse` | the same matrix without filling in the zeros of sparse data |

mod map;
mod products;
mod sparse;
mod tiles;

use core::ops::Range;

pub use self::map::ColumnMap;
pub use self::sparse::MappedSparse;
use crate::{MatRef, Real, SparseMat};

/// A dense or a sparse matrix.
#[derive(Clone, Copy)]
pub enum Entries<'a, T: Real> {
    /// A view of any layout.
    Dense(MatRef<'a, T>),
    /// Compressed rows.
    Sparse(&'a SparseMat<T>),
}

impl<T: Real> Entries<'_, T> {
    /// The numbers of rows and columns.
    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Dense(a) => a.shape(),
            Self::Sparse(a) => a.shape(),
        }
    }

    /// The row and the column of the first entry that is NaN or infinite. A dense matrix is searched
    /// column by column, and a sparse one row by row.
    pub fn first_not_finite(self) -> Option<(usize, usize)> {
        match self {
            Self::Dense(a) if !a.norm_max().is_finite() => {
                let place = a.entries().position(|x| !x.is_finite())?;
                Some((place % a.nrows(), place / a.nrows()))
            }
            Self::Sparse(a) if !MatRef::from(a.values()).norm_max().is_finite() => {
                let (row, col, _) = a.entries().find(|(_, _, x)| !x.is_finite())?;
                Some((row, col))
            }
            _ => None,
        }
    }
}

/// A matrix of the type `T` as one of the type `W`, with a [`ColumnMap`] applied to each column and
/// perhaps a factor to each row. It is an [`Operator`](crate::Operator).
///
/// It costs the same for a sparse matrix as for a dense one, since centring fills in the zeros;
/// [`MappedSparse`] does not. [`Standardized`](crate::Standardized) is the short form of both.
///
/// ```
/// use core_mat::{ColumnMap, Entries, MappedMat, Mat, MatRef};
///
/// let a = MatRef::from(&[[1e6 + 1.0, 10.0], [1e6 - 1.0, 30.0_f32]]);
/// let mut map = ColumnMap::<f64>::try_identity(2).unwrap();
/// map.standardize(0, (1e6, 0.0), 1.0);
/// map.standardize(1, (20.0, 0.0), 2.0);
/// let mut totals = Mat::zeros(2, 3); // the lower triangle of ZᵀZ, then the sums
/// MappedMat::new(Entries::Dense(a), &map).try_add_gram(totals.view_mut()).unwrap();
/// assert_eq!(totals, Mat::from([[2.0, 0.0, 0.0], [-10.0, 50.0, 0.0]]));
/// ```
#[derive(Clone, Copy)]
pub struct MappedMat<'a, T: Real, W: Real = T> {
    data: Entries<'a, T>,
    map: &'a ColumnMap<W>,
    factors: Option<&'a [f64]>,
    /// The first row and column of the data that are in view, and how many are.
    corner: (usize, usize),
    size: (usize, usize),
    is_transposed: bool,
}

impl<'a, T: Real, W: Real> MappedMat<'a, T, W> {
    /// Sees `data` through `map`.
    ///
    /// # Panics
    /// Unless the map has four numbers for each column.
    pub fn new(data: Entries<'a, T>, map: &'a ColumnMap<W>) -> Self {
        let steps = [&map.before, &map.shift, &map.remainder, &map.after];
        assert!(
            steps.iter().all(|step| step.len() == data.shape().1),
            "there must be a map for each column"
        );
        Self {
            data,
            map,
            factors: None,
            corner: (0, 0),
            size: data.shape(),
            is_transposed: false,
        }
    }

    /// Multiplies each row of the data by its factor, last of all. For weighted sums of squares, the
    /// factors are the roots of the weights. A row whose factor is 0 is zero, whatever it holds.
    ///
    /// # Panics
    /// Unless there is a factor for each row.
    pub fn weighted(self, factors: &'a [f64]) -> Self {
        assert!(
            factors.len() == self.data.shape().0,
            "there must be a factor for each row"
        );
        let factors = Some(factors);
        Self { factors, ..self }
    }

    /// The numbers of rows and columns.
    pub fn shape(self) -> (usize, usize) {
        let (m, n) = self.size;
        if self.is_transposed { (n, m) } else { (m, n) }
    }

    /// The transpose.
    pub fn t(mut self) -> Self {
        self.is_transposed ^= true;
        self
    }

    /// Some of the rows.
    ///
    /// # Panics
    /// If the range is out of bounds.
    pub fn rows(mut self, range: Range<usize>) -> Self {
        let (first, count) = match self.is_transposed {
            false => (&mut self.corner.0, &mut self.size.0),
            true => (&mut self.corner.1, &mut self.size.1),
        };
        assert!(
            range.start <= range.end && range.end <= *count,
            "the range is out of bounds"
        );
        (*first, *count) = (*first + range.start, range.len());
        self
    }

    /// Some of the columns.
    ///
    /// # Panics
    /// If the range is out of bounds.
    pub fn cols(self, range: Range<usize>) -> Self {
        self.t().rows(range).t()
    }

    /// The factors of the data's rows that are in view.
    fn factors(self) -> Option<&'a [f64]> {
        Some(&self.factors?[self.corner.0..][..self.size.0])
    }

    /// The data that is in view, if it is dense.
    fn dense(self) -> Option<MatRef<'a, T>> {
        let ((top, left), (m, n)) = (self.corner, self.size);
        match self.data {
            Entries::Dense(a) => Some(a.block(top..top + m, left..left + n)),
            Entries::Sparse(_) => None,
        }
    }
}

/// `0..len` cut into pieces of at most `most`, as evenly as can be.
#[inline]
pub(crate) fn pieces(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let step = len.div_ceil(len.div_ceil(most.max(1)).max(1)).max(1);
    (0..len).step_by(step).map(move |i| i..len.min(i + step))
}
