//! The shortest solution when A is wide and its rows are clearly independent.
//!
//! That solution is x = −Aᴴ·y, where (A·Aᴴ + λ)·y = −b. So x is the *residual* of a tall problem in
//! Aᴴ, whose right-hand side is zero and whose gradient has the constant −b added. The same
//! refinement solves that, and nothing larger than A·Aᴴ is factored. A view can only transpose A, so
//! for complex numbers it is the conjugate of that problem that is solved.
//!
//! The benchmark row `least-squares` 500×5000 pays for it.

use core_mat::kernels::norm;
use core_mat::profile::phase;
use core_mat::{MatRef, Real, Scalar, scratch};

use super::owned::{LeastSquares, refined};
use super::refine::Variant;
use super::system::{self, System, largest_of_columns};
use super::{LeastSquaresOptions, normal, shortcuts};
use crate::door::error::Result;
use crate::door::input::{check_argument, check_shape, unit_of, unscale, unscale_by_ratio};
use crate::door::memory::{buffer, matrix, vector};

/// The solution, unless the rank may be less than full or the shortest solution spoils the fit.
pub(super) fn try_solve<T: Scalar<Real = R>, R: Real>(
    options: LeastSquaresOptions,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
) -> Result<Option<LeastSquares<T>>> {
    let ((m, n), q) = (a.shape(), b.ncols());
    check_shape("b", b.shape(), (m, q))?;
    let mut sizes = vector(n)?;
    if !largest_of_columns(a, &mut sizes) {
        unit_of(a)?;
    }
    check_argument("b", b)?;
    let unit = MatRef::from(&sizes[..]).norm_max().binade();
    let (zero, mut memory) = (
        [T::ZERO],
        buffer(scratch::total(&[system::scratch_len(m, q)]))?,
    );
    let zeros = MatRef::from_strides(&zero, n, q, 0, 0);
    let system = System::new(options, a.t(), zeros, None, &mut memory.scratch())?;
    let gram = phase("gram", || normal::gram(&system))?;
    let Some(inverse) = shortcuts::by_cholesky(&system, gram, &|i| least_size(&system, unit, i))?
    else {
        return Ok(None);
    };

    // Row i of A was multiplied by factor i, so entry i of b must be too.
    let (factors, largest) = (system.factors, MatRef::from(system.factors).norm_max());
    let b_unit = |k: usize| b.cols(k..=k).norm_max().binade();
    let mut constant = matrix(m, q)?;
    for k in 0..q {
        let unit = b_unit(k);
        (0..m).for_each(|i| {
            constant[(i, k)] = -b[(i, k)].conj().over(unit).times(factors[i] / largest)
        });
    }
    let (mut y, mut x) = refined(&system, inverse.root(), Variant::Constant(constant.view()))?;
    let cancels = |k: usize| {
        let mut b = (0..m).map(|i| b[(i, k)].over(b_unit(k)));
        cancels(&sizes, largest, x.col(k), &mut b)
    };
    if system.ridge == R::ZERO && (0..q).any(cancels) {
        return Ok(None);
    }

    x.view_mut().conjugate();
    // b − A·x is −λ·y.
    for k in 0..q {
        (0..m).for_each(|i| {
            y[(i, k)] = T::ZERO
                - y[(i, k)]
                    .conj()
                    .times(system.penalty(i))
                    .times(largest / factors[i])
        });
        unscale(y.col_mut(k), b_unit(k))?;
        unscale_by_ratio(x.col_mut(k), largest, R::ONE / b_unit(k))?;
    }
    Ok(Some(LeastSquares {
        x,
        residual: y,
        rank: m,
    }))
}

/// Whether the terms of A·x dwarf `b`, when those of another solution might not. The columns have
/// these `sizes`, and x is `factor` times `scaled`.
fn cancels<T: Scalar<Real = R>, R: Real>(
    sizes: &[R],
    factor: R,
    scaled: &[T],
    b: &mut dyn Iterator<Item = T>,
) -> bool {
    let used = sizes.iter().copied().filter(|&size| size > R::ZERO);
    let least = used.fold(R::MAX, Real::min) * factor * norm(scaled);
    let terms = sizes
        .iter()
        .zip(scaled)
        .map(|(&size, &x)| x.times(size).times(factor));
    let terms = terms.map(|term| term.abs_squared()).sum::<R>().sqrt();
    let b = b.map(|b| b.abs_squared()).sum::<R>().sqrt();
    let is_mild = terms <= R::from_usize(32) * (b + least);
    !is_mild
}

/// The size that row i must keep for no singular value to be under the cut-off, once the columns of A have
/// length 1. Then σ₁ is at most √n, and no column was longer than √m times twice the `unit`.
fn least_size<T: Scalar<Real = R>, R: Real>(system: &System<'_, T>, unit: R, i: usize) -> R {
    let (n, m) = system.shape();
    let spread = R::TWO * (R::from_usize(m) * R::from_usize(n)).sqrt();
    let size = unit * system.factors[i] * spread + system.penalty(i).sqrt();
    size * system.cutoff_past_gap.max(R::EPSILON)
}
