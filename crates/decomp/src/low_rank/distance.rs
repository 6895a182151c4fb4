//! The error ‖A − Aₖ‖ of an approximation, in the Frobenius norm.
//!
//! Its square is ‖A‖² − Σσ², which cancels just when the approximation is good. A dense matrix then
//! has Aₖ subtracted from it. That would cost a sparse one m·n·k, so there the square is expanded,
//! and summed in twice the precision. With Aₖ = U·Wᴴ and the columns of each orthogonal,
//!
//! ```text
//! ‖A − U·Wᴴ‖² = ‖A‖² − 2·Re Σ uⱼᴴ·A·wⱼ + Σ ‖uⱼ‖²·‖wⱼ‖²
//! ```

use core_mat::kernels::{multiply_add, norm};
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{Real, Scalar, dispatch};

use super::approximation::{LowRank, times_diagonal};
use crate::door::error::Result;
use crate::door::memory::{copy, vector};
use crate::factor::doubled::Doubled;
use crate::truncated::precise::{Rows, SideBySide};
use crate::truncated::source::Source;

/// The columns of A that are written out at a time.
const STRIP: usize = 64;

/// The error of `f`, which holds leading triplets of `a` in its unit.
pub(super) fn distance<T: Scalar>(a: Source<'_, T>, f: &LowRank<T>) -> Result<T::Real> {
    let square = |x: T::Real| x.to_f64() * x.to_f64();
    let total = match (a.sparse(), a.dense()) {
        (Some(sparse), _) => Some(
            T::parts(sparse.values())
                .iter()
                .map(|&x| square(x / a.unit))
                .sum(),
        ),
        (_, Some(dense)) if a.unit == T::Real::ONE => Some(square(dense.norm_frobenius())),
        _ => None,
    };
    if let Some(total) = total {
        let rest = total - f.s.iter().copied().map(square).sum::<f64>();
        if rest >= 1e-3 * total {
            return Ok(T::Real::from_f64(Real::sqrt(rest)));
        }
    }
    let w = times_diagonal(copy(f.v.view())?, &f.s);
    if let Some(sparse) = a.sparse() {
        let (u, w) = (SideBySide::new(f.u.view())?, SideBySide::new(w.view())?);
        let square = square_of(Rows::new(sparse, a.unit), &u, &w);
        return Ok(Real::max(square, T::Real::ZERO).sqrt());
    }
    let n = a.shape().1;
    let mut strips = vector(n.div_ceil(STRIP))?;
    for (first, error) in (0..n).step_by(STRIP).zip(&mut strips) {
        let cols = first..n.min(first + STRIP);
        let mut difference = a.columns(cols.clone())?;
        multiply_add(
            difference.view_mut(),
            -T::ONE,
            f.u.view(),
            w.rows(cols).adjoint(),
        );
        *error = difference.norm_frobenius();
    }
    Ok(norm::<T::Real>(&strips))
}

fn square_of<T: Real>(a: Rows<'_, T>, u: &SideBySide<T>, w: &SideBySide<T>) -> T {
    dispatch!(expanded(a: Rows<'a, T>, u: &'a SideBySide<T>, w: &'a SideBySide<T>) -> T)
}

/// The formula above. Each lane takes one j, or one of its two parts.
#[inline(always)]
fn expanded<R: Real, V: Lanes<R>>(a: Rows<'_, R>, u: &SideBySide<R>, w: &SideBySide<R>) -> R {
    let zero = Doubled::<R, V>::splat([R::ZERO; 2]);
    let mut total = zero;
    for_chunks::<R, V>(
        a.values.len(),
        #[inline(always)]
        |at| {
            let x = V::splat(a.factor) * at.load(a.values);
            total = total.plus(Doubled::product_of(x, x));
        },
    );
    for_chunks::<R, V>(
        u.plain.nrows(),
        #[inline(always)]
        |at| {
            let (mut u_squares, mut w_squares, mut cross) = (zero, zero, zero);
            for j in 0..w.plain.ncols() {
                let w: V = at.load(w.plain.col(j));
                w_squares = w_squares.plus(Doubled::product_of(w, w));
            }
            for i in 0..u.plain.ncols() {
                let entry: V = at.load(u.plain.col(i));
                cross = cross.plus(a.times(i, w, at).times(Doubled::new(entry, V::zero())));
                u_squares = u_squares.plus(Doubled::product_of(entry, entry));
                // Each lane needs the square of the other part too.
                if let Some(turned) = &u.turned {
                    let entry: V = at.load(turned.col(i));
                    u_squares = u_squares.plus(Doubled::product_of(entry, entry));
                }
            }
            total = total.plus(u_squares.times(w_squares).plus(cross.scaled(-R::TWO)));
        },
    );
    total.total().first()[0]
}
