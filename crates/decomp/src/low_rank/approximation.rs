//! The best approximation of rank k is the first k terms of the SVD (Eckart and Young), and its
//! squared error is the sum of the other σ².
//!
//! That sum is also ‖A‖² less the first k of them, so a rule needs only the values that it keeps.
//! The search tries a few, and then at least four times as many, until the whole SVD would be quicker.

use alloc::vec::Vec;

use core_mat::kernels::{multiply, norm, scale};
use core_mat::{Mat, MatMut, MatRef, Operator, Real, Scalar, precompiled};

use super::distance::distance;
use crate::auto::rank::{Rank, Spectrum};
use crate::auto::svd::options::{Svd, svd};
use crate::door::error::{Error, Result};
use crate::door::input::unscale;
use crate::door::memory::{copy, listed, matrix};
use crate::factor::products::product;
use crate::truncated::choose::prefers_dense;
use crate::truncated::options::leading_triplets;
use crate::truncated::source::Source;

/// Aₖ = U·diag(s)·Vᴴ, the nearest matrix of rank k to an m×n matrix A, kept as its factors.
///
/// It is an [`Operator`], and a product with it costs (m + n)·k for each vector.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LowRank<T: Scalar = f64> {
    /// m×k, with orthonormal columns.
    pub u: Mat<T>,
    /// The k largest singular values, in descending order.
    pub s: Vec<T::Real>,
    /// n×k, with orthonormal columns. The largest entry of each is real and positive.
    pub v: Mat<T>,
    /// ‖A − Aₖ‖ in the Frobenius norm.
    pub error: T::Real,
}

impl<T: Scalar> LowRank<T> {
    /// k.
    pub fn rank(&self) -> usize {
        self.s.len()
    }

    /// ‖A − Aₖ‖/‖A‖ in the Frobenius norm, or 0 if A is zero.
    pub fn relative_error(&self) -> T::Real {
        let unit = self
            .s
            .first()
            .map_or(self.error, |s| Real::max(*s, self.error))
            .binade();
        let all: Vec<T::Real> = self
            .s
            .iter()
            .chain([&self.error])
            .map(|&s| s / unit)
            .collect();
        self.error / unit / Real::max(norm::<T::Real>(&all), T::Real::MIN_POSITIVE)
    }

    /// The numbers in the factors: k·(m + n + 1).
    pub fn storage(&self) -> usize {
        self.rank() * (self.u.nrows() + self.v.nrows() + 1)
    }

    /// The numbers in the dense matrix: m·n.
    pub fn dense_storage(&self) -> usize {
        self.u.nrows().saturating_mul(self.v.nrows())
    }

    /// Aₖ written out.
    ///
    /// # Errors
    /// If it does not fit in memory.
    pub fn to_dense(&self) -> Result<Mat<T>, Error> {
        let mut w = times_diagonal(copy(self.v.view())?, &self.s);
        w.view_mut().conjugate();
        product(self.u.view(), w.t())
    }

    /// Aₖ·X.
    ///
    /// # Errors
    /// Unless X has n rows; or if the result does not fit in memory.
    pub fn times<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let x = x.into();
        crate::door::input::check_shape("x", x.shape(), (self.v.nrows(), x.ncols()))?;
        let mut inner = matrix(x.ncols(), self.rank())?;
        multiply(inner.view_mut(), x.t(), self.v.view().conj());
        let inner = times_diagonal(inner, &self.s);
        product(self.u.view(), inner.t())
    }
}

pub(super) fn times_diagonal<T: Scalar>(mut a: Mat<T>, diagonal: &[T::Real]) -> Mat<T> {
    (0..a.ncols()).for_each(|j| scale(T::parts_mut(a.col_mut(j)), diagonal[j]));
    a
}

impl<T: Scalar> Operator<T> for LowRank<T> {
    fn shape(&self) -> (usize, usize) {
        (self.u.nrows(), self.v.nrows())
    }

    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        multiply(
            y,
            self.u.view(),
            times_diagonal(x.t() * self.v.view().conj(), &self.s).t(),
        );
    }

    fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        multiply(
            y,
            self.v.view().conj(),
            times_diagonal(x.t() * &self.u, &self.s).t(),
        );
    }
}

/// The nearest matrix to `a` of the rank that the rule gives.
///
/// [`Rank::GavishDonoho`] needs every singular value, so it writes out a sparse matrix in full. So
/// does a rank that is a large part of min(m, n).
///
/// ```
/// use decomp::{Mat, Rank};
///
/// let a = Mat::from_fn(40, 30, |i, j| (i * j) as f64 + 0.01 * f64::sin((i + 7 * j) as f64));
/// let f = decomp::low_rank(&a, Rank::Energy(0.9))?;
/// assert_eq!((f.rank(), f.storage(), f.dense_storage()), (1, 71, 1200));
/// assert!(((f.to_dense()? - &a).norm_frobenius() - f.error).abs() < 1e-9);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the rule is out of range, and as for [`truncated_svd`](crate::truncated_svd).
pub fn low_rank<T: Scalar>(a: impl Operator<T>, rank: Rank) -> Result<LowRank<T>, Error> {
    let a = &a as &dyn Operator<T>;
    precompiled!(Scalar: approximate(a: &'a dyn Operator<T>, rank: Rank) -> Result<LowRank<T>>)
}

fn approximate<T: Scalar>(a: &dyn Operator<T>, rule: Rank) -> Result<LowRank<T>> {
    let (source, (m, n)) = (Source::new(a)?, a.shape());
    rule.check(m.min(n))?;
    let mut k = match rule {
        Rank::Count(k) => k,
        Rank::GavishDonoho => m.min(n),
        _ => 8,
    };
    let mut found = loop {
        // A count that is known spares the dense solver most of the left vectors.
        let is_few = rule == Rank::Count(k) && 2 * k < m.min(n) && source.dense().is_some();
        if prefers_dense(source, k) && !is_few {
            let Svd { u, s, v, .. } = source.with_dense(|a| svd(a))?;
            let error = T::Real::ZERO;
            break cut(LowRank { u, s, v, error }, rule, true)?;
        }
        let leading = leading_triplets(source, k)?;
        let mut leading = LowRank {
            s: listed(leading.s.iter().map(|&s| s / source.unit))?,
            u: leading.u,
            v: leading.v,
            error: T::Real::ZERO,
        };
        leading.error = distance(source, &leading)?;
        if choose(&leading, rule, false)? <= k {
            break cut(leading, rule, false)?;
        }
        k = (4 * k).max(least_rank(&leading, rule)?.saturating_mul(2));
    };
    unscale(&mut found.s, source.unit)?;
    unscale(core::slice::from_mut(&mut found.error), source.unit)?;
    Ok(found)
}

/// The rank by the rule. Unless `f` is the whole SVD, its error stands for all the other values.
fn choose<T: Scalar>(f: &LowRank<T>, rule: Rank, is_whole: bool) -> Result<usize> {
    choose_among(
        f.s.iter().chain((!is_whole).then_some(&f.error)),
        rule,
        f.shape(),
    )
}

fn choose_among<'a, R: Real>(
    values: impl Iterator<Item = &'a R>,
    rule: Rank,
    shape: (usize, usize),
) -> Result<usize> {
    let squares = listed(values.map(|s| s.to_f64() * s.to_f64()))?;
    Ok(rule.choose(Spectrum {
        squares: &squares,
        shape,
        rounding: 16.0 * R::EPSILON.to_f64(),
    }))
}

/// A lower bound on the rank by the rule: what it would be if the other values were all as large as
/// the last of `f`.
fn least_rank<T: Scalar>(f: &LowRank<T>, rule: Rank) -> Result<usize> {
    let (m, n) = f.shape();
    let last =
        f.s.last()
            .map_or(f.error, |&last| Real::max(last, T::Real::MIN_POSITIVE));
    let copies = (((f.error / last) * (f.error / last)).to_f64() as usize).min(m.min(n));
    choose_among(
        f.s.iter().chain(core::iter::repeat_n(&last, copies)),
        rule,
        f.shape(),
    )
}

/// The first terms of `f`, as many as the rule keeps.
fn cut<T: Scalar>(mut f: LowRank<T>, rule: Rank, is_whole: bool) -> Result<LowRank<T>> {
    let k = choose(&f, rule, is_whole)?;
    if k < f.rank() {
        let dropped = listed(f.s.drain(k..).chain([f.error]))?;
        (f.u, f.v, f.error) = (copy(f.u.cols(..k))?, copy(f.v.cols(..k))?, norm(&dropped));
    }
    Ok(f)
}
