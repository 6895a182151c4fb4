//! A panel of reflectors as one, in the compact WY form of Schreiber and Van Loan:
//!
//! ```text
//! H₀·H₁·…·Hₖ₋₁ = I − V·T·Vᴴ
//! ```
//!
//! V holds the vectors and T is upper triangular, so the whole panel is applied by matrix
//! products. T⁻¹ is diag(1/τ) plus the strict upper triangle of VᴴV.
//!
//! Applying a block changes nothing if memory runs out, so a plain loop can take over.

use core_mat::buffer::Buffer;
use core_mat::kernels::{self, matrix_vector_add, multiply, multiply_add, multiply_add_lower};
use core_mat::{ConjRef, MatMut, MatRef, Scalar};

use crate::door::error::Result;
use crate::door::memory::{buffer, matrix_buffer};
use crate::tuning;

/// Q = I − V·T·Vᴴ.
pub(crate) struct BlockReflector<'a, T> {
    /// The vectors, with their ones on the diagonal and zeros above.
    pub v: MatRef<'a, T>,
    /// Tᴴ, column by column.
    t_adjoint: Buffer<T>,
}

impl<'a, T: Scalar> BlockReflector<'a, T> {
    #[doc(alias = "dlarft")]
    pub fn new(v: MatRef<'a, T>, tau: &[T::Real]) -> Result<Self> {
        let k = tau.len();
        let mut t_adjoint = buffer(k * k)?;
        let (mut identity, mut memory) = (
            MatMut::from_col_major(&mut t_adjoint, k, k),
            matrix_buffer(k, k)?,
        );
        identity.set_identity();
        let mut gram = memory.matrix(k, k);
        gram.fill(T::ZERO);
        multiply_add_lower(gram.reborrow(), T::ONE, v.adjoint(), v);
        substitute(identity, gram.view(), tau);
        Ok(Self { v, t_adjoint })
    }

    pub fn t(&self) -> ConjRef<'_, T> {
        MatRef::from_col_major(&self.t_adjoint, self.v.ncols(), self.v.ncols()).adjoint()
    }

    /// Y ← Tᴴ·Vᴴ·C, so that Qᴴ·C = C − V·Y.
    pub fn coefficients(&self, y: MatMut<'_, T>, c: MatRef<'_, T>) -> Result {
        let mut buffer = matrix_buffer(y.nrows(), y.ncols())?;
        let mut along = buffer.matrix(y.nrows(), y.ncols());
        multiply(along.reborrow(), self.v.adjoint(), c);
        multiply(y, self.t().adjoint(), along.view());
        Ok(())
    }
}

/// Y ← Y·Tᴴ, given G = VᴴV: yⱼ ← τⱼ·(yⱼ − Σₗ₌ⱼ₊₁ gₗⱼ·yₗ) for the columns of Y, last first. Halving makes most of that
/// a matrix product.
fn substitute<T: Scalar>(mut y: MatMut<'_, T>, g: MatRef<'_, T>, tau: &[T::Real]) {
    let k = tau.len();
    if k <= tuning::get().qr_leaf {
        for j in (0..k).rev() {
            let (col, later) = y.block_mut(.., j..).split_first_col();
            matrix_vector_add(col, -T::ONE, later.view(), &g.col(j)[j + 1..]);
            kernels::scale(T::parts_mut(col), tau[j]);
        }
        return;
    }
    let half = k / 2;
    let (mut earlier, mut later) = y.split_cols(half);
    substitute(later.reborrow(), g.block(half.., half..), &tau[half..]);
    multiply_add(
        earlier.reborrow(),
        -T::ONE,
        later.view(),
        g.block(half.., ..half),
    );
    substitute(earlier, g.block(..half, ..half), &tau[..half]);
}
