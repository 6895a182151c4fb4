//! A view that conjugates the entries as they are read.

use core::ops::RangeBounds;

use crate::{MatRef, Scalar};

/// A read-only view of a matrix or of its complex conjugate, from [`MatRef::adjoint`] or [`MatRef::conj`].
///
/// Making one copies nothing, and products conjugate as they go. The conjugated numbers are nowhere
/// in memory, so [`get`](Self::get) takes the place of indexing.
///
/// ```
/// use core_mat::MatRef;
///
/// let a = MatRef::from(&[[1.0, 2.0], [3.0, 4.0]]);
/// assert_eq!(a.adjoint().get(0, 1), 3.0);
/// ```
#[derive(Clone, Copy)]
pub struct ConjRef<'a, T> {
    stored: MatRef<'a, T>,
    is_conjugated: bool,
}

impl<'a, T: Scalar, A: Into<MatRef<'a, T>>> From<A> for ConjRef<'a, T> {
    #[inline(always)]
    fn from(a: A) -> Self {
        Self {
            stored: a.into(),
            is_conjugated: false,
        }
    }
}

impl<'a, T: Scalar> MatRef<'a, T> {
    /// The complex conjugate, as a view.
    #[doc(alias = "conjugate")]
    #[inline(always)]
    pub fn conj(self) -> ConjRef<'a, T> {
        ConjRef::from(self).conj()
    }

    /// The conjugate transpose Aᴴ, as a view. For a real matrix it is the transpose.
    #[doc(alias = "h", alias = "dagger", alias = "hermitian")]
    #[inline(always)]
    pub fn adjoint(self) -> ConjRef<'a, T> {
        self.t().conj()
    }
}

impl<'a, T: Scalar> ConjRef<'a, T> {
    /// The entries as they lie in memory.
    #[doc(hidden)]
    #[inline(always)]
    pub fn stored(self) -> MatRef<'a, T> {
        self.stored
    }

    /// Whether the entries differ from the [`stored`](Self::stored) ones. Real ones never do.
    #[doc(hidden)]
    #[inline(always)]
    pub fn is_conjugated(self) -> bool {
        T::IS_COMPLEX && self.is_conjugated
    }

    /// What the parts of a stored entry are multiplied by: 1 and ±1.
    #[inline(always)]
    pub(crate) fn signs(self) -> T {
        let ones = T::from_parts(Scalar::ONE, Scalar::ONE);
        if self.is_conjugated() {
            ones.conj()
        } else {
            ones
        }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn nrows(self) -> usize {
        self.stored.rows
    }

    /// The number of columns.
    #[inline(always)]
    pub fn ncols(self) -> usize {
        self.stored.cols
    }

    /// The numbers of rows and of columns.
    #[inline(always)]
    pub fn shape(self) -> (usize, usize) {
        self.stored.shape()
    }

    /// The entry in row `i` and column `j`. Panics if either is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, i: usize, j: usize) -> T {
        let x = self.stored[(i, j)];
        if self.is_conjugated() { x.conj() } else { x }
    }

    /// The complex conjugate.
    #[inline(always)]
    pub fn conj(self) -> Self {
        let is_conjugated = T::IS_COMPLEX && !self.is_conjugated;
        Self {
            is_conjugated,
            ..self
        }
    }

    /// The transpose.
    #[inline(always)]
    pub fn t(self) -> Self {
        let stored = self.stored.t();
        Self { stored, ..self }
    }

    /// The conjugate transpose.
    #[inline(always)]
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }

    /// The rows in `range`. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn rows(self, range: impl RangeBounds<usize>) -> Self {
        let stored = self.stored.rows(range);
        Self { stored, ..self }
    }

    /// The columns in `range`. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn cols(self, range: impl RangeBounds<usize>) -> Self {
        self.t().rows(range).t()
    }

    /// The given rows of the given columns. Panics if either is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn block(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        self.rows(rows).cols(cols)
    }

    /// A copy that owns its entries.
    #[cfg(feature = "alloc")]
    pub fn to_mat(self) -> crate::Mat<T> {
        let mut copy = self.stored.to_mat();
        if self.is_conjugated() {
            copy.view_mut().conjugate();
        }
        copy
    }
}
