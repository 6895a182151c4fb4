//! Solving with a triangular matrix, and inverting one.
//!
//! Both split the triangle in two and recurse, so nearly all of their flops are in matrix products.

use core_mat::kernels::multiply_add;
use core_mat::{MatMut, MatRef, Real};

/// X ← L⁻¹·X, by forward substitution with halves of L.
#[doc(alias = "dtrsm")]
pub(crate) fn solve_lower<T: Real>(l: MatRef<'_, T>, mut x: MatMut<'_, T>) {
    let (n, half) = (l.nrows(), l.nrows() / 2);
    // Firmware is promised that nothing recurses.
    if n <= 8 || !cfg!(feature = "alloc") {
        for j in 0..x.ncols() {
            let x = x.col_mut(j);
            for i in 0..n {
                x[i] = (x[i] - (0..i).map(|k| l[(i, k)] * x[k]).sum()) / l[(i, i)];
            }
        }
        return;
    }
    let (mut top, mut bottom) = x.split_rows(half);
    solve_lower(l.block(..half, ..half), top.reborrow());
    multiply_add(
        bottom.reborrow(),
        -T::ONE,
        l.block(half.., ..half),
        top.view(),
    );
    solve_lower(l.block(half.., half..), bottom);
}

/// Overwrites `l` with the inverse of its lower triangle, and with zeros above that.
///
/// ```text
/// [ A   ]⁻¹   [      A⁻¹         ]
/// [ B C ]   = [ −C⁻¹·B·A⁻¹   C⁻¹ ]
/// ```
#[cfg(feature = "alloc")]
#[doc(alias = "dtrtri")]
pub fn invert_lower<T: Real>(mut l: MatMut<'_, T>) {
    let (n, half) = (l.ncols(), l.ncols() / 2);
    let is_large = n > crate::tuning::get().qr_leaf;
    let Some(Some(mut memory)) =
        is_large.then(|| core_mat::buffer::Buffer::try_for_matrix(n - half, half))
    else {
        // The same formula with a single entry for A, from the last column back, needs no memory.
        for j in (0..n).rev() {
            let (col, inverse) = l.block_mut(.., j..).split_first_col();
            col[..j].fill(T::ZERO);
            col[j] = T::ONE / col[j];
            for i in (j + 1..n).rev() {
                let product: T = (j + 1..=i).map(|k| inverse[(i, k - j - 1)] * col[k]).sum();
                col[i] = -product * col[j];
            }
        }
        return;
    };
    let (left, right) = l.split_cols(half);
    let ((mut a, mut b), (mut above, mut c)) = (left.split_rows(half), right.split_rows(half));
    invert_lower(a.reborrow());
    invert_lower(c.reborrow());
    above.fill(T::ZERO);
    let mut product = memory.matrix(n - half, half);
    core_mat::kernels::multiply_lower_triangular(product.reborrow(), c.view(), b.view());
    b.fill(T::ZERO);
    multiply_add(b, -T::ONE, product.view(), a.view());
}
