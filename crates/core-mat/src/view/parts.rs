//! A complex matrix as real ones. It lies in memory as the two parts of each entry in turn.

use crate::{MatMut, MatRef, Real, Scalar};

impl<'a, T: Scalar> MatRef<'a, T> {
    /// The real parts, as a view. Those of a real matrix are the matrix itself.
    #[doc(alias = "real")]
    #[inline(always)]
    pub fn re(self) -> MatRef<'a, T::Real> {
        MatRef {
            start: self.start.cast(),
            rows: self.rows,
            cols: self.cols,
            row_stride: self.row_stride.wrapping_mul(T::PARTS as isize),
            col_stride: self.col_stride.wrapping_mul(T::PARTS as isize),
            borrow: core::marker::PhantomData,
        }
    }

    /// The imaginary parts, as a view. Those of a real matrix are zeros.
    #[doc(alias = "imag")]
    #[inline]
    pub fn im(self) -> MatRef<'a, T::Real> {
        /// Zero in either type.
        static ZERO: [f64; 1] = [0.0];
        if !T::IS_COMPLEX {
            return MatRef::constant(&bytemuck::cast_slice(&ZERO)[0], self.shape());
        }
        let re = self.re();
        let start = re.start.wrapping_add(1);
        MatRef { start, ..re }
    }

    /// The real matrix that has a row for each part, if the columns are contiguous or the numbers real.
    #[doc(hidden)]
    #[inline(always)]
    pub fn parts(self) -> Option<MatRef<'a, T::Real>> {
        if !T::IS_COMPLEX {
            return Some(self.re());
        }
        let (rows, row_stride) = (self.rows.checked_mul(2)?, 1);
        self.is_col_major().then_some(MatRef {
            rows,
            row_stride,
            ..self.re()
        })
    }

    /// Joins what `measure` makes of one or two real matrices that hold every part once.
    #[inline(always)]
    pub(crate) fn over_parts<R: Real>(
        self,
        measure: impl Fn(MatRef<'a, T::Real>) -> R,
        join: impl Fn(R, R) -> R,
    ) -> R {
        match self.parts().or_else(|| self.t().parts()) {
            Some(parts) => measure(parts),
            None => join(measure(self.re()), measure(self.im())),
        }
    }
}

impl<'a, T: Scalar> MatMut<'a, T> {
    /// The real matrix that has a row for each part. A real matrix is itself.
    #[doc(hidden)]
    #[inline(always)]
    pub fn into_parts(self) -> MatMut<'a, T::Real> {
        let re = self.into_view().re();
        let rows = if re.cols == 0 {
            re.rows.saturating_mul(T::PARTS)
        } else {
            re.rows * T::PARTS
        };
        // These are the parts of the entries that this view held exclusively, and has given up.
        MatMut::claim(MatRef {
            rows,
            row_stride: 1,
            ..re
        })
    }

    /// Replaces each entry by its complex conjugate.
    #[inline]
    pub fn conjugate(&mut self) {
        if T::IS_COMPLEX {
            for j in 0..if self.nrows() == 0 { 0 } else { self.ncols() } {
                self.col_mut(j).iter_mut().for_each(|x| *x = x.conj());
            }
        }
    }
}
