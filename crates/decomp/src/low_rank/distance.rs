//! The error ‖A − Aₖ‖ of an approximation, in the Frobenius norm.
//!
//! Its square is ‖A‖² − Σσ², which cancels just when the approximation is good. A dense matrix then
//! has Aₖ subtracted from it. That would cost a sparse one m·n·k, so there the square is expanded,
//! and summed in twice the precision. With Aₖ = U·Wᵀ and the columns of each orthogonal,
//!
//! ```text
//! ‖A − U·Wᵀ‖² = ‖A‖² − 2·Σ uⱼᵀ·A·wⱼ + Σ ‖uⱼ‖²·‖wⱼ‖²
//! ```

use core_mat::kernels::{multiply_add, norm};
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatRef, Real, SparseMat, dispatch};

use super::approximation::{LowRank, times_diagonal};
use crate::door::error::Result;
use crate::door::memory::{copy, vector};
use crate::factor::doubled::Doubled;
use crate::truncated::source::Source;

/// The columns of A that are written out at a time.
const STRIP: usize = 64;

/// The error of `f`, which holds leading triplets of `a` in its unit.
pub(super) fn distance<T: Real>(a: Source<'_, T>, f: &LowRank<T>) -> Result<T> {
    let square = |x: T| x.to_f64() * x.to_f64();
    let total = match (a.sparse(), a.dense()) {
        (Some(sparse), _) => Some(sparse.values().iter().map(|&x| square(x / a.unit)).sum()),
        (_, Some(dense)) if a.unit == T::ONE => Some(square(dense.norm_frobenius())),
        _ => None,
    };
    if let Some(total) = total {
        let rest = total - f.s.iter().copied().map(square).sum::<f64>();
        if rest >= 1e-3 * total {
            return Ok(T::from_f64(Real::sqrt(rest)));
        }
    }
    let w = times_diagonal(copy(f.v.view())?, &f.s);
    if let Some(sparse) = a.sparse() {
        let (u, w, unit) = (copy(f.u.t())?, copy(w.t())?, a.unit);
        let (u, w) = (u.view(), w.view());
        let square = dispatch!(expanded(sparse: &'a SparseMat<T>, unit: T, u: MatRef<'a, T>, w: MatRef<'a, T>) -> T);
        return Ok(square.max(T::ZERO).sqrt());
    }
    let n = a.shape().1;
    let mut strips = vector(n.div_ceil(STRIP))?;
    for (first, error) in (0..n).step_by(STRIP).zip(&mut strips) {
        let cols = first..n.min(first + STRIP);
        let mut difference = a.columns(cols.clone())?;
        multiply_add(difference.view_mut(), -T::ONE, f.u.view(), w.rows(cols).t());
        *error = difference.norm_frobenius();
    }
    Ok(norm(&strips))
}

/// The formula above for A/`unit`, given Uᵀ and Wᵀ. Each lane takes one j.
#[inline(always)]
fn expanded<T: Real, V: Lanes<T>>(
    a: &SparseMat<T>,
    unit: T,
    u: MatRef<'_, T>,
    w: MatRef<'_, T>,
) -> T {
    let (zero, inverse) = (Doubled::<T, V>::splat([T::ZERO; 2]), T::ONE / unit);
    let mut total = zero;
    for_chunks::<T, V>(
        a.nnz(),
        #[inline(always)]
        |at| {
            let x = V::splat(inverse) * at.load(a.values());
            total = total.plus(Doubled::product_of(x, x));
        },
    );
    for_chunks::<T, V>(
        u.nrows(),
        #[inline(always)]
        |at| {
            let (mut u_squares, mut w_squares, mut cross) = (zero, zero, zero);
            for j in 0..a.ncols() {
                let w: V = at.load(w.col(j));
                w_squares = w_squares.plus(Doubled::product_of(w, w));
            }
            for i in 0..a.nrows() {
                let (u, (cols, values), mut row) = (at.load(u.col(i)), a.row(i), zero);
                for (&j, &x) in cols.iter().zip(values) {
                    let w = at.load(w.col(j as usize));
                    row = row.plus(Doubled::product_of(V::splat(inverse * x), w));
                }
                cross = cross.plus(row.times(Doubled::new(u, V::zero())));
                u_squares = u_squares.plus(Doubled::product_of(u, u));
            }
            total = total.plus(u_squares.times(w_squares).plus(cross.scaled(-T::TWO)));
        },
    );
    total.total().first()[0]
}
