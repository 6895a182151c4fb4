//! The door for an operator: checking it, and scaling it so that squares stay in range.

use core::ops::Range;

use core_mat::kernels::{self, copy_scaled};
use core_mat::{
    Mat, MatMut, MatRef, Operator, Real, Scalar, SparseMat, Storage, scratch, simd, threads,
};

use super::basis::{Random, divide};
use crate::door::error::{Error, Result};
use crate::door::input::{self, STRIP, asymmetry_tolerance, unit_of};
use crate::door::memory::{buffer, copy, matrix, vector};
use crate::tuning;

/// An operator divided by its `unit`, and perhaps transposed.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a, T: Scalar> {
    operator: &'a dyn Operator<T>,
    is_transposed: bool,
    /// A power of two near the size of the entries.
    size: T::Real,
    /// That size if it is far from 1, and otherwise 1.
    pub unit: T::Real,
}

impl<'a, T: Scalar> Source<'a, T> {
    /// Fails if an entry is not finite.
    pub fn new(operator: &'a dyn Operator<T>) -> Result<Self> {
        let source = Self::of_size(operator, T::Real::ONE);
        let size = match operator.storage() {
            Storage::Dense(a) => unit_of(a)?,
            Storage::Sparse(a) => unit_of(MatRef::from(a.values())).map_err(|error| {
                let bad = a.entries().find(|(_, _, x)| !x.is_finite());
                bad.map_or(error, |(row, col, _)| Error::NotFinite { row, col })
            })?,
            Storage::Unknown => source.times(source.probe()?.view())?.norm_max().binade(),
        };
        Ok(Self::of_size(operator, size))
    }

    /// The same for a symmetric or Hermitian operator, which is checked to this `tolerance`.
    pub fn symmetric(operator: &'a dyn Operator<T>, tolerance: f64) -> Result<Self> {
        if let Storage::Dense(a) = operator.storage()
            && let Some(size) = unit_if_symmetric(a)
        {
            return Ok(Self::of_size(operator, size));
        }
        let source = Self::new(operator)?;
        source.check_symmetric(tolerance).map(|()| source)
    }

    fn of_size(operator: &'a dyn Operator<T>, size: T::Real) -> Self {
        let is_moderate = (T::Real::EPSILON..T::Real::ONE / T::Real::EPSILON).contains(&size);
        Self {
            operator,
            is_transposed: false,
            size,
            unit: if is_moderate { T::Real::ONE } else { size },
        }
    }

    pub fn t(self) -> Self {
        Self {
            is_transposed: !self.is_transposed,
            ..self
        }
    }

    pub fn shape(self) -> (usize, usize) {
        let (m, n) = self.operator.shape();
        if self.is_transposed { (n, m) } else { (m, n) }
    }

    /// The entries, if they are dense. They are not divided by the unit.
    pub fn dense(self) -> Option<MatRef<'a, T>> {
        match self.operator.storage() {
            Storage::Dense(a) => Some(if self.is_transposed { a.t() } else { a }),
            _ => None,
        }
    }

    /// The entries, if they are sparse and not transposed. They are not divided by the unit.
    pub fn sparse(self) -> Option<&'a SparseMat<T>> {
        match self.operator.storage() {
            Storage::Sparse(a) if !self.is_transposed => Some(a),
            _ => None,
        }
    }

    /// Whether only products can be had.
    pub fn is_opaque(self) -> bool {
        matches!(self.operator.storage(), Storage::Unknown)
    }

    /// The dense matrix, if it is unscaled and its rows are contiguous.
    pub fn plain_row_major(self) -> Option<MatRef<'a, T>> {
        self.dense()
            .filter(|a| self.unit == T::Real::ONE && a.t().is_col_major())
    }

    /// Whether a product with Aᴴ·A reads a dense matrix once, where it lies.
    pub fn is_read_by_rows(self) -> bool {
        let is_plain = !self.is_transposed && self.unit == T::Real::ONE;
        self.plain_row_major().is_some() || (is_plain && self.operator.is_read_by_rows())
    }

    /// The number of vectors to multiply at once when `k` are wanted, and the work for each. A block
    /// shares the reading of A, but takes more vectors in all, each of which must be kept
    /// orthogonal. So it is narrow if A is quick to read, and few are wanted.
    pub fn cost(self, k: usize) -> (usize, usize) {
        let ((m, n), line) = (self.shape(), 64 / size_of::<T>());
        let up_to =
            |most: usize, for_reading: usize| 1 << for_reading.max(k / 4).clamp(2, most).ilog2();
        let (width, work) = match self.operator.storage() {
            Storage::Dense(_) => {
                let (most, work) = (simd::lanes::<f64>().max(4), threads::work([m, n]));
                let for_reading = match work {
                    _ if work <= tuning::get().cached_entries => 0,
                    _ if work <= tuning::get().near_entries => 4,
                    _ => most,
                };
                (up_to(most, for_reading), work)
            }
            Storage::Sparse(a) => (
                up_to(line, a.nnz() / (8 * m.min(n)).max(1)),
                threads::work([a.nnz(), 64 / line]),
            ),
            Storage::Unknown => (
                if self.operator.takes_vectors_singly() {
                    2
                } else {
                    8
                },
                threads::work([m + n, m.min(n).min(256)]),
            ),
        };
        let useful = if k > 1 { k.next_multiple_of(4) } else { 1 };
        (width.min(useful).min(tuning::get().lanczos_width), work)
    }

    /// Y ← Aᴴ·A·X, in one pass over A if its storage allows.
    pub fn apply_gram(self, mut y: MatMut<'_, T>, x: MatRef<'_, T>) -> Result {
        if let Some(a) = self.sparse().filter(|_| self.unit == T::Real::ONE) {
            a.apply_gram(y, x);
        } else if let Some(a) = self.plain_row_major() {
            kernels::gram_product(y, a, x);
        } else if !self.is_transposed
            && self.unit == T::Real::ONE
            && self.operator.try_apply_gram(y.reborrow(), x)
        {
            if !y.view().norm_max().is_finite() {
                return Err(Error::ProductNotFinite);
            }
        } else {
            let m = self.shape().0;
            let mut memory = buffer(scratch::matrix_len(m, x.ncols()))?;
            let mut middle = memory.matrix(m, x.ncols());
            self.apply(middle.reborrow(), x)?;
            self.apply_adjoint(y, middle.view())?;
        }
        Ok(())
    }

    /// Y ← A·X for a symmetric or Hermitian A. A dense one is read only up to its diagonal.
    pub fn apply_symmetric(self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> Result {
        let by_triangle = |y: MatMut<'_, T>, a, x: MatRef<'_, T>| {
            kernels::symmetric_product(y, a, x).ok_or(Error::OutOfMemory)
        };
        let pays = x.ncols() > 1 && x.nrows() >= tuning::get().symmetric_order;
        match (self.plain_row_major(), self.t().plain_row_major()) {
            (Some(a), _) if pays => by_triangle(y, a, x),
            (_, Some(a)) if pays => conjugated(y, x, |y, x| by_triangle(y, a, x)),
            _ => self.apply(y, x),
        }
    }

    /// Y ← Aᴴ·X.
    pub fn apply_adjoint(self, y: MatMut<'_, T>, x: MatRef<'_, T>) -> Result {
        conjugated(y, x, |y, x| self.t().apply(y, x))
    }

    /// Aᴴ·X.
    pub fn adjoint_times(self, x: MatRef<'_, T>) -> Result<Mat<T>> {
        let mut y = matrix(self.shape().1, x.ncols())?;
        self.apply_adjoint(y.view_mut(), x).map(|()| y)
    }

    /// Y ← A·X.
    pub fn apply(self, mut y: MatMut<'_, T>, x: MatRef<'_, T>) -> Result {
        let apply = |y: MatMut<'_, T>, x: MatRef<'_, T>| {
            if self.is_transposed {
                self.operator.apply_transposed(y, x);
                return Ok(());
            }
            self.operator.try_apply(y, x).ok_or(Error::OutOfMemory)
        };
        if self.unit == T::Real::ONE {
            apply(y.reborrow(), x)?;
        } else {
            // Half of the scaling on each side, so that neither X nor Y leaves the range.
            let (half, mut scaled) = (self.unit.sqrt().binade(), matrix(x.nrows(), x.ncols())?);
            copy_scaled(scaled.view_mut(), T::Real::ONE / half, x);
            apply(y.reborrow(), scaled.view())?;
            (0..y.ncols())
                .for_each(|j| kernels::scale(y.col_mut(j), T::from_real(half / self.unit)));
        }
        if self.is_opaque() && !y.view().norm_max().is_finite() {
            return Err(Error::ProductNotFinite);
        }
        Ok(())
    }

    /// A·X.
    pub fn times(self, x: MatRef<'_, T>) -> Result<Mat<T>> {
        let mut y = matrix(self.shape().0, x.ncols())?;
        self.apply(y.view_mut(), x).map(|()| y)
    }

    /// Some of the columns of A, written out.
    pub fn columns(self, range: Range<usize>) -> Result<Mat<T>> {
        let (m, n) = self.shape();
        let mut columns = matrix(m, range.len())?;
        if let Some(a) = self.dense() {
            copy_scaled(columns.view_mut(), T::Real::ONE / self.unit, a.cols(range));
        } else if let Storage::Sparse(a) = self.operator.storage() {
            for (i, j, x) in a.entries() {
                let (i, j) = if self.is_transposed { (j, i) } else { (i, j) };
                if range.contains(&j) {
                    columns[(i, j - range.start)] = x.over(self.unit);
                }
            }
        } else {
            for (first, strip) in columns.view_mut().col_strips(64) {
                let mut identity = matrix(n, strip.ncols())?;
                (identity.view_mut().into_block(range.start + first.., ..)).set_identity();
                self.apply(strip, identity.view())?;
            }
        }
        Ok(columns)
    }

    /// Calls `solve` on A as a dense matrix, in any unit.
    pub fn with_dense<R>(self, solve: impl FnOnce(MatRef<'_, T>) -> Result<R>) -> Result<R> {
        match self.dense() {
            Some(a) if self.unit == T::Real::ONE => solve(a),
            // An operator is written out by products with the smaller identity.
            None if self.shape().0 < self.shape().1 => {
                solve(self.t().columns(0..self.shape().0)?.t())
            }
            _ => solve(self.columns(0..self.shape().1)?.view()),
        }
    }

    /// A lower bound on ‖A‖₂, from the entries and a few steps of the power method.
    pub fn norm_from_below(self) -> Result<f64> {
        let mut x = self.probe()?;
        let mut bound = if self.is_opaque() {
            0.0
        } else {
            (self.size / self.unit).to_f64()
        };
        for step in 0..3 {
            let length = kernels::norm(x.col(0));
            divide(x.col_mut(0), Real::max(length, T::Real::TINY));
            x = if step == 1 {
                self.adjoint_times(x.view())?
            } else {
                self.times(x.view())?
            };
            bound = Real::max(bound, kernels::norm(x.col(0)).to_f64());
        }
        Ok(bound)
    }

    /// A random vector to multiply by, which is always the same.
    fn probe(self) -> Result<Mat<T>> {
        let mut x = matrix(self.shape().1, 1)?;
        Random::new(0).add_to(x.col_mut(0), 1.0);
        Ok(x)
    }

    /// Unless A is dense, compares A·x with Aᴴ·x. If they differ by more than `tolerance`, the
    /// entries decide.
    fn check_symmetric(self, tolerance: f64) -> Result {
        let n = match self.shape() {
            (rows, cols) if rows != cols => return Err(Error::NotSquare { rows, cols }),
            (n, _) => n,
        };
        if let Some(a) = self.dense() {
            return input::check_symmetric(a, self.size);
        }
        let x = self.probe()?;
        let (y, mut difference) = (self.times(x.view())?, self.adjoint_times(x.view())?);
        kernels::add_scaled(difference.col_mut(0), -T::ONE, y.col(0));
        let differs_by = |share: T::Real| difference.norm_max() > share * y.norm_max();
        if !differs_by(T::Real::from_f64(tolerance)) {
            return Ok(());
        }
        let apart =
            |x: T, y: T| (x - y.conj()).abs() / self.size > T::Real::TWO * asymmetry_tolerance(n);
        let place = match self.operator.storage() {
            Storage::Sparse(a) => (a.entries())
                .find(|&(i, j, x)| apart(x, a.get(j, i)))
                .map(|(i, j, _)| (i.max(j), i.min(j))),
            Storage::Unknown if differs_by(T::Real::EPSILON.sqrt()) => {
                return Err(Error::OperatorNotSymmetric);
            }
            _ => None,
        };
        place.map_or(Ok(()), |(row, col)| Err(Error::NotSymmetric { row, col }))
    }
}

/// The unit of a matrix that is plainly finite and symmetric, in one pass where the door takes two. The
/// benchmark row `truncated-eigen` pays for it. The unit of the diagonal and the first column is no
/// larger, so what is symmetric beside that is symmetric.
fn unit_if_symmetric<T: Scalar>(a: MatRef<'_, T>) -> Option<T::Real> {
    let n = input::order_of(a).ok().filter(|&n| n > 0)?;
    let size = |i: usize| Real::max(a[(i, i)].largest_part(), a[(i, 0)].largest_part());
    let least = Some((0..n).map(size).fold(T::Real::ZERO, Real::max))
        .filter(Scalar::is_finite)?
        .binade();
    let mut sizes = vector::<T::Real>(n.div_ceil(STRIP)).ok()?;
    let strips = (0..n).step_by(STRIP).zip(&mut sizes);
    threads::try_for_each(
        threads::work([n, n, threads::PASS]),
        strips,
        |(first, size)| {
            let mut memory = buffer(scratch::matrix_len(n, STRIP))?;
            let mut average = memory.matrix(n - first, STRIP.min(n - first));
            input::average_strip(a, least, first, average.reborrow())?;
            *size = average.view().largest_part();
            Result::<()>::Ok(())
        },
    )
    .ok()?;
    Some(MatRef::from(&sizes).norm_max() * least)
        .filter(Scalar::is_finite)
        .map(Real::binade)
}

/// Y ← conj(B)·X, given how to `apply` B.
pub(super) fn conjugated<T: Scalar>(
    mut y: MatMut<'_, T>,
    x: MatRef<'_, T>,
    apply: impl FnOnce(MatMut<'_, T>, MatRef<'_, T>) -> Result,
) -> Result {
    if !T::IS_COMPLEX {
        return apply(y, x);
    }
    let mut x = copy(x)?;
    x.view_mut().conjugate();
    apply(y.reborrow(), x.view())?;
    y.conjugate();
    Ok(())
}

/// The columns of `a`, each of length 1 or else zero.
pub(super) fn normalized<T: Scalar>(a: MatRef<'_, T>) -> Result<Mat<T>> {
    let mut a = copy(a)?;
    for j in 0..a.ncols() {
        let col = a.col_mut(j);
        divide(col, unit_of(MatRef::from(&*col))?);
        divide(col, Real::max(kernels::norm(col), T::Real::EPSILON));
    }
    Ok(a)
}
