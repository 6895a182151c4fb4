//! L·D·Lᵀ that allocates its result.

use alloc::vec::Vec;

use core_mat::{Mat, MatRef, Real, Scalar, precompiled};

use super::factorization::{Factorization, Kind, finite, is_a_factorization, rescale, safe_unit};
use super::tiny;
use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, order_of};
use crate::door::memory::{buffer, matrix};
use crate::door::triangle::is_exactly_symmetric;
use crate::factor::ldlt::{BlockDiagonal, check_result, factor, scratch_len, unmoved};
use crate::tuning;

/// P·A·Pᵀ = L·D·Lᵀ, from [`ldlt`](fn@ldlt). Its methods for solving are those of [`Factorization`].
#[derive(Clone, Debug)]
pub struct Ldlt<T: Scalar = f64>(Factorization<T>);
is_a_factorization!(Ldlt);

/// Factors a symmetric matrix that need not be definite, such as that of a constrained minimum.
/// A complex one is Hermitian, and has Lᴴ in the place of Lᵀ.
///
/// ```
/// let f = decomp::ldlt(&[[0.0, 2.0], [2.0, 0.0]])?;
/// assert_eq!(f.solve(&[4.0, 2.0])?.as_slice(), [1.0, 2.0]);
/// assert_eq!(f.negative_eigenvalues(), 1);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`lu`](fn@crate::lu), and if the matrix is not symmetric.
pub fn ldlt<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Ldlt<T>, Error> {
    Ldlt::new(a, Triangle::Both)
}

/// A small real triangle is read where it lies, if nothing is wrong with it.
fn run<T: Scalar>(a: MatRef<'_, T>, triangle: Triangle) -> Result<Ldlt<T>> {
    let n = order_of(a)?;
    let lower = if triangle == Triangle::Upper || (triangle == Triangle::Both && !a.is_col_major())
    {
        a.t()
    } else {
        a
    };
    if T::IS_COMPLEX
        || !unmoved::suits::<T>(n)
        || (triangle == Triangle::Both && !is_exactly_symmetric(lower))
    {
        return after_a_copy(a, triangle);
    }
    if n <= tuning::get().plain_ldlt_order {
        return match tiny::ldlt(lower) {
            Some(f) => Ok(Ldlt(f)),
            None => after_a_copy(a, triangle),
        };
    }
    let (mut f, mut memory) = (
        Factorization::new(n, n, Kind::Ldlt)?,
        buffer(unmoved::len::<T>(n))?,
    );
    let (padded, beside, pivots) = f.parts();
    let mut ld = padded.into_block(..n, ..n);
    let largest = unmoved::factor(ld.reborrow(), Some(lower), (beside, pivots), &mut memory);
    match safe_unit(largest * T::Real::from_usize(n)) == T::Real::ONE
        && check_result(ld.view(), beside, pivots).is_ok()
    {
        true => Ok(Ldlt(f)),
        false => after_a_copy(a, triangle),
    }
}

#[inline(never)]
fn after_a_copy<T: Scalar>(a: MatRef<'_, T>, triangle: Triangle) -> Result<Ldlt<T>> {
    let n = a.ncols();
    let (mut f, largest) = Factorization::of_symmetric(a, triangle, n)?;
    (f.kind, f.unit) = (Kind::Ldlt, safe_unit(largest * T::Real::from_usize(n)));
    let (factor_of_a, mut memory) = (T::Real::ONE / f.unit, buffer(scratch_len(n))?);
    let (mut padded, beside, pivots) = f.parts();
    rescale(padded.reborrow(), factor_of_a);
    let mut ld = padded.into_block(..n, ..n);
    factor(ld.reborrow(), beside, pivots, memory.scratch());
    check_result(ld.view(), beside, pivots)?;
    Ok(Ldlt(f))
}

impl<T: Scalar> Ldlt<T> {
    /// [`ldlt`](fn@ldlt), reading only the given triangle.
    ///
    /// # Errors
    /// As for [`ldlt`](fn@ldlt).
    pub fn new<'a>(a: impl Into<MatRef<'a, T>>, triangle: Triangle) -> Result<Self, Error> {
        let a = a.into();
        precompiled!(Scalar: run(a: MatRef<'a, T>, triangle: Triangle) -> Result<Ldlt<T>>)
    }

    fn blocks(&self) -> BlockDiagonal<'_, T> {
        BlockDiagonal::new(self.entries(), self.lists().0)
    }

    /// A copy of L: lower triangular, with ones on its diagonal.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn l(&self) -> Result<Mat<T>, Error> {
        self.unit_lower()
    }

    /// A copy of D, which has symmetric blocks of order 1 and 2 on its diagonal.
    ///
    /// # Errors
    /// If it overflows, or memory runs out.
    pub fn d(&self) -> Result<Mat<T>, Error> {
        let (n, blocks) = (self.0.order, self.blocks());
        let mut d = matrix(n, n)?;
        (0..n).for_each(|k| d[(k, k)] = blocks.diagonal[(k, k)]);
        (1..n).for_each(|k| {
            (d[(k, k - 1)], d[(k - 1, k)]) = (blocks.beside[k - 1], blocks.beside[k - 1].conj())
        });
        rescale(d.view_mut(), self.unit);
        finite(d)
    }

    /// Variable i of L·D·Lᵀ is variable `order[i]` of A.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn order(&self) -> Result<Vec<usize>, Error> {
        self.permutation()
    }

    /// How many eigenvalues of A are negative. The rest are positive.
    #[doc(alias = "inertia")]
    pub fn negative_eigenvalues(&self) -> usize {
        // A block of order 2 has one of each sign.
        let d = self.blocks();
        let is_negative =
            |&k: &usize| d.pair(k).is_some() || (!d.continues(k) && d.single(k) < T::Real::ZERO);
        (0..self.0.order).filter(is_negative).count()
    }
}
