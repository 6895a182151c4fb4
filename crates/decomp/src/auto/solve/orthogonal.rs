//! Solving with a QR factorization or an SVD that is already at hand.

use core_mat::kernels::norm;
use core_mat::{Mat, MatRef, Real, Scalar};

use super::factorization::{finite, load_side, rescale};
use crate::auto::svd::options::Svd;
use crate::door::cutoff::Cutoff;
use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::door::memory::matrix;
use crate::factor::factors::Factors;
use crate::factor::products::product;
use crate::factor::qr::owned::{PivotedQr, Qr};

/// Qᴴ·B divided by a unit that keeps it in range, and that unit.
fn project<T: Scalar>(q: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<(Mat<T>, T::Real)> {
    let (scaled, unit) = load_side(b, q.nrows())?;
    Ok((product(q.adjoint(), scaled.view())?, unit))
}

/// R⁻¹·Qᴴ·B. `column(j)` is the column of A that is column j of R.
fn solve_by_qr<T: Scalar>(
    q: &Mat<T>,
    r: &Mat<T>,
    b: MatRef<'_, T>,
    column: impl Fn(usize) -> usize,
) -> Result<Mat<T>> {
    let ((m, n), (mut x, unit)) = ((q.nrows(), r.ncols()), project(q.view(), b)?);
    // A diagonal entry is its column's distance from those before it.
    let noise = T::Real::from_usize(4 + m.isqrt()) * T::Real::EPSILON;
    if let Some(j) = (0..n).find(|&j| j >= m || r[(j, j)].abs() <= noise * norm(&r.col(j)[..=j])) {
        return Err(Error::Singular { col: column(j) });
    }
    Factors::triangular(r, Triangle::Upper)?.solve_in_place(x.view_mut())?;
    rescale(x.view_mut(), unit);
    finite(x)
}

impl<T: Scalar> Qr<T> {
    /// The X that minimises ‖A·X − B‖, which for a square A solves A·X = B. A slice is one column.
    ///
    /// ```
    /// let x = decomp::qr(&[[1.0, 0.0], [1.0, 1.0], [1.0, 2.0_f64]])?.solve(&[1.0, 3.0, 5.0])?;
    /// assert!((x[(0, 0)] - 1.0).abs() < 1e-14 && (x[(1, 0)] - 2.0).abs() < 1e-14);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a column of A depends on those before it, as one must if A is wide;
    /// [`least_squares`](fn@crate::least_squares) takes those. Also if `b` has the wrong number of rows or an
    /// entry that is not finite, X overflows, or memory runs out.
    pub fn solve<'b>(&self, b: impl Into<MatRef<'b, T>>) -> Result<Mat<T>, Error> {
        solve_by_qr(&self.q, &self.r, b.into(), |j| j)
    }
}

impl<T: Scalar> PivotedQr<T> {
    /// The X that minimises ‖A·X − B‖, as [`Qr::solve`] gives it.
    ///
    /// # Errors
    /// As for [`Qr::solve`].
    pub fn solve<'b>(&self, b: impl Into<MatRef<'b, T>>) -> Result<Mat<T>, Error> {
        let y = solve_by_qr(&self.q, &self.r, b.into(), |j| self.order[j])?;
        let mut x = matrix(y.nrows(), y.ncols())?;
        for j in 0..y.ncols() {
            self.order
                .iter()
                .zip(y.col(j))
                .for_each(|(&i, &y)| x[(i, j)] = y);
        }
        Ok(x)
    }
}

impl<T: Scalar> Svd<T> {
    /// The shortest X that minimises ‖A·X − B‖, for any shape and rank. A slice is one column.
    ///
    /// Singular values up to max(m, n)·ε·σ₁ count as zero. [`Cutoff::solve`] takes another bound.
    ///
    /// ```
    /// let x = decomp::svd(&[[1.0, 1.0], [1.0, 1.0_f64]])?.solve(&[2.0, 2.0])?;
    /// assert!((x[(0, 0)] - 1.0).abs() < 1e-14 && (x[(1, 0)] - 1.0).abs() < 1e-14);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `b` has the wrong number of rows or an entry that is not finite, X overflows, or memory runs out.
    pub fn solve<'b>(&self, b: impl Into<MatRef<'b, T>>) -> Result<Mat<T>, Error> {
        Cutoff::Rounding.solve(self, b)
    }
}

impl Cutoff {
    /// [`Svd::solve`] with this cut-off.
    ///
    /// # Errors
    /// As for [`Svd::solve`], and if the cut-off is negative or NaN.
    pub fn solve<'b, T: Scalar>(
        self,
        f: &Svd<T>,
        b: impl Into<MatRef<'b, T>>,
    ) -> Result<Mat<T>, Error> {
        let rank = self.count(&f.s, f.u.nrows().max(f.v.nrows()))?;
        let (mut y, unit) = project(f.u.cols(..rank), b.into())?;
        for j in 0..y.ncols() {
            y.col_mut(j)
                .iter_mut()
                .zip(&f.s)
                .for_each(|(y, &s)| *y = y.over(s));
        }
        let mut x = product(f.v.cols(..rank), y.view())?;
        rescale(x.view_mut(), unit);
        finite(x)
    }
}
