//! A factored sparse matrix, and what can be asked of it.

use alloc::boxed::Box;
use core::fmt;

use core_mat::{Mat, MatMut, MatRef, Real, Scalar, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::{check_argument, check_shape};
use crate::door::memory::copy;
use crate::factor::determinant::LogDeterminant;
use crate::sparse::numeric::pivots::{Inertia, Product, Summary};
use crate::sparse::numeric::substitution::Factors;
use crate::sparse::refinement::Original;

/// A symmetric or Hermitian matrix A as L·D·Lᴴ, with its variables reordered and scaled.
///
/// It borrows neither the matrix nor the [`Analysis`](super::Analysis), and threads can solve with it at once.
#[derive(Clone)]
pub struct Factorization<T: Scalar = f64> {
    factors: Box<Factors<T>>,
    summary: Summary,
    /// Kept only if it is indefinite.
    original: Option<Original<T>>,
}

impl<T: Scalar> Factorization<T> {
    pub(super) fn new(
        factors: Factors<T>,
        summary: Summary,
        original: Option<Original<T>>,
    ) -> Result<Self> {
        if summary.inertia.zero > 0 {
            let col = factors.first_zero().unwrap_or(0);
            return Err(Error::Singular { col });
        }
        Ok(Self {
            factors: Box::new(factors),
            summary,
            original,
        })
    }

    /// The number of variables.
    pub fn order(&self) -> usize {
        self.factors.scales.len()
    }

    /// The numbers that L and D hold. It exceeds the analysis's figure if pivots were delayed.
    pub fn factor_entries(&self) -> u64 {
        let pieces = self.factors.pieces.iter();
        (pieces.map(|piece| piece.entries()).sum::<usize>() + self.order()) as u64
    }

    /// The X for which A·X = B. A slice is one column.
    ///
    /// Several columns take much less time together than one after another. If A is indefinite, X is
    /// refined until its residual is that of rounding A.
    ///
    /// # Errors
    /// If `b` has the wrong number of rows or an entry that is not finite, X overflows, or memory runs out.
    pub fn solve<'b>(&self, b: impl Into<MatRef<'b, T>>) -> Result<Mat<T>, Error> {
        fn run<T: Scalar>(f: &Factorization<T>, b: MatRef<'_, T>) -> Result<Mat<T>> {
            let mut x = copy(b)?;
            f.solve_in_place(x.view_mut())?;
            if let Some(original) = &f.original {
                original.refine(&f.factors, &mut x, b)?;
            }
            Ok(x)
        }
        let (f, b) = (self, b.into());
        precompiled!(Scalar: run(f: &'a Factorization<T>, b: MatRef<'a, T>) -> Result<Mat<T>>)
    }

    /// Overwrites B with X, with no refinement. That is the same X if A is definite, and otherwise may have
    /// a digit or two less.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve). B is left as it was, unless X overflows.
    pub fn solve_in_place(&self, b: MatMut<'_, T>) -> Result<(), Error> {
        fn run<T: Scalar>(f: &Factorization<T>, b: MatMut<'_, T>) -> Result {
            check_shape("b", b.shape(), (f.order(), b.ncols()))?;
            check_argument("b", b.view())?;
            f.factors.solve(b)
        }
        let f = self;
        precompiled!(Scalar: run(f: &'a Factorization<T>, b: MatMut<'a, T>) -> Result)
    }

    /// How many eigenvalues of A have each sign.
    pub fn inertia(&self) -> Inertia {
        self.summary.inertia
    }

    /// The sign of the determinant, and the logarithm of its magnitude.
    pub fn log_determinant(&self) -> LogDeterminant<T> {
        let mut product = Product::from(self.summary.determinant);
        for scale in self.factors.scales.iter().flat_map(|&s| [s, s]) {
            product.take(1.0 / scale.to_f64());
        }
        let LogDeterminant { sign, log_abs } = product.total().log();
        LogDeterminant {
            sign: sign.converted(),
            log_abs: Real::from_f64(log_abs),
        }
    }

    /// The magnitude of the smallest pivot, with each row of A scaled to a largest entry near 1.
    ///
    /// If it is near ε·√n or below, A is singular to working precision. It is infinite for an empty matrix.
    pub fn smallest_pivot(&self) -> T::Real {
        Real::from_f64(self.summary.smallest)
    }
}

impl<T: Scalar> fmt::Debug for Factorization<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Factorization")
            .field("order", &self.order())
            .field("factor_entries", &self.factor_entries())
            .field("inertia", &self.inertia())
            .finish_non_exhaustive()
    }
}
