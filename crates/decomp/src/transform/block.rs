//! A panel of reflectors as one, in the compact WY form of Schreiber and Van Loan:
//!
//! ```text
//! H₀·H₁·…·Hₖ₋₁ = I − V·T·Vᵀ
//! ```
//!
//! V holds the vectors and T is upper triangular, so the whole panel is applied by matrix
//! products. T⁻¹ is diag(1/τ) plus the strict upper triangle of VᵀV.
//!
//! Applying a block changes nothing if memory runs out, so a plain loop can take over.

use core_mat::buffer::Buffer;
use core_mat::kernels::{self, matrix_vector_add, multiply, multiply_add, multiply_add_lower};
use core_mat::{MatMut, MatRef, Real};

use crate::door::error::Result;
use crate::door::memory::{buffer, matrix_buffer};
use crate::tuning;

/// Q = I − V·T·Vᵀ.
pub(crate) struct BlockReflector<'a, T> {
    /// The vectors, with their ones on the diagonal and zeros above.
    pub v: MatRef<'a, T>,
    /// Tᵀ, column by column.
    t_transposed: Buffer<T>,
}

impl<'a, T: Real> BlockReflector<'a, T> {
    #[doc(alias = "dlarft")]
    pub fn new(v: MatRef<'a, T>, tau: &[T]) -> Result<Self> {
        let k = tau.len();
        let mut t_transposed = buffer(k * k)?;
        let (mut identity, mut memory) = (
            MatMut::from_col_major(&mut t_transposed, k, k),
            matrix_buffer(k, k)?,
        );
        identity.set_identity();
        let mut gram = memory.matrix(k, k);
        gram.fill(T::ZERO);
        multiply_add_lower(gram.reborrow(), T::ONE, v.t(), v);
        substitute(identity, gram.view(), tau);
        Ok(Self { v, t_transposed })
    }

    pub fn t(&self) -> MatRef<'_, T> {
        MatRef::from_row_major(&self.t_transposed, self.v.ncols(), self.v.ncols())
    }

    /// Y ← Tᵀ·Vᵀ·C, so that Qᵀ·C = C − V·Y.
    pub fn coefficients(&self, y: MatMut<'_, T>, c: MatRef<'_, T>) -> Result {
        let mut buffer = matrix_buffer(y.nrows(), y.ncols())?;
        let mut along = buffer.matrix(y.nrows(), y.ncols());
        multiply(along.reborrow(), self.v.t(), c);
        multiply(y, self.t().t(), along.view());
        Ok(())
    }

    /// C ← Qᵀ·C.
    #[doc(alias = "dlarfb")]
    pub fn apply_transposed(&self, c: MatMut<'_, T>) -> Result {
        let mut buffer = matrix_buffer(self.v.ncols(), c.ncols())?;
        let mut y = buffer.matrix(self.v.ncols(), c.ncols());
        self.coefficients(y.reborrow(), c.view())?;
        multiply_add(c, -T::ONE, self.v, y.view());
        Ok(())
    }
}

/// Y ← Y·Tᵀ, given G = VᵀV: yⱼ ← τⱼ·(yⱼ − Σₗ₌ⱼ₊₁ gₗⱼ·yₗ) for the columns of Y, last first. Halving makes most of that
/// a matrix product.
fn substitute<T: Real>(mut y: MatMut<'_, T>, g: MatRef<'_, T>, tau: &[T]) {
    let k = tau.len();
    if k <= tuning::get().qr_leaf {
        for j in (0..k).rev() {
            let (col, later) = y.block_mut(.., j..).split_first_col();
            matrix_vector_add(col, -T::ONE, later.view(), &g.col(j)[j + 1..]);
            kernels::scale(col, tau[j]);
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
