//! Solutions and inverses by LU, which refuse a matrix that is singular to working precision.
//!
//! That means ‖B‖∞·‖B⁻¹‖∞ ≥ 1/ε, where B is A with its rows and then its columns scaled to have largest
//! entries near 1. A cheap upper bound clears most matrices. For the rest the inverse itself decides.

use core_mat::Real;
use core_mat::simd::Mask;

use super::entry::{Entry, all_finite, fold, multiply, sum_of};
use super::factored::{Factored, Method, Side};
use super::lu::Lu;
use super::triangular::{backward, forward, ones};

/// B ← A⁻¹·B, for the A that `read` writes to an array. Returns where A is not singular and the result is
/// finite. Few matrices are needed twice, so reading again costs less than keeping a copy.
#[inline(always)]
pub(crate) fn solve<E: Entry, const N: usize, const K: usize>(
    read: impl Fn(&mut [[E; N]; N]),
    b: &mut [[E; K]; N],
) -> Mask {
    let mut f = Factored::new([[E::constant(0.0); N]; N]);
    read(&mut f.entries);
    let factored = Lu::factor(&mut f);
    Lu::solve(&f, Side::Plain, b);
    let mut regular = clears::<E>(N, inverse_bound(&f));
    if !E::all(regular | !factored) {
        regular |= is_regular(read, &f, &scaled_inverse(&f));
    }
    factored & regular & all_finite(b)
}

/// A⁻¹, and where A is not singular and the result is finite.
#[inline(always)]
pub(crate) fn inverse<E: Entry, const N: usize>(
    read: impl Fn(&mut [[E; N]; N]),
) -> ([[E; N]; N], Mask) {
    let mut f = Factored::new([[E::constant(0.0); N]; N]);
    read(&mut f.entries);
    let factored = Lu::factor(&mut f);
    let mut x = scaled_inverse(&f);
    let mut regular = clears::<E>(N, sum_of(&x, E::magnitude));
    if !E::all(regular | !factored) {
        regular |= is_regular(read, &f, &x);
    }
    for i in 0..N {
        for j in 0..N {
            x[i][j] = x[i][j] * f.scales[j];
        }
    }
    (x, factored & regular & all_finite(&x))
}

/// Where a `bound` on ‖(R·A)⁻¹‖∞ is enough. Scaling the columns only lowers that norm, and ‖B‖∞ < 2n.
#[inline(always)]
fn clears<E: Entry>(n: usize, bound: E) -> Mask {
    (bound * E::constant(2.0 * n as f64)).less(E::of(Real::EPSILON).reciprocal())
}

/// At least ‖U⁻¹·L⁻¹‖∞: the solution for a column of ones, with every term taken to add to the rest.
#[inline(always)]
fn inverse_bound<E: Entry, const N: usize>(f: &Factored<E, N>) -> E {
    let mut x = [[E::constant(1.0)]; N];
    forward(
        &mut x,
        #[inline(always)]
        |i, k| adding(f.entries[i][k]),
        #[inline(always)]
        |i, x| x * f.reciprocals[i].magnitude(),
    );
    backward(
        &mut x,
        #[inline(always)]
        |i, k| adding(f.entries[i][k]),
        ones,
    );
    sum_of(&x, |x| x)
}

/// −|x|, so that subtracting a multiple of it adds.
#[inline(always)]
fn adding<E: Entry>(x: E) -> E {
    E::constant(-0.0) - x.magnitude()
}

/// (R·A)⁻¹.
#[inline(always)]
pub(super) fn scaled_inverse<E: Entry, const N: usize>(f: &Factored<E, N>) -> [[E; N]; N] {
    // Only the columns' numbers go through the exchanges, since each row of P has a single one.
    let (mut x, mut places) = ([[E::constant(0.0); N]; N], [[E::constant(0.0)]; N]);
    for i in 0..N {
        places[i] = [E::constant(i as f64)];
    }
    f.permute(&mut places);
    for i in 0..N {
        for j in 0..N {
            let distance = (places[i][0] - E::constant(j as f64)).magnitude();
            x[i][j] = (E::constant(1.0) - distance).larger(E::constant(0.0));
        }
    }
    forward(
        &mut x,
        |i, k| f.entries[i][k],
        #[inline(always)]
        |i, x| x * f.reciprocals[i],
    );
    backward(&mut x, |i, k| f.entries[i][k], ones);
    x
}

/// Where A is not singular, given its [`scaled_inverse`].
#[inline(always)]
pub(super) fn is_regular<E: Entry, const N: usize>(
    read: impl Fn(&mut [[E; N]; N]),
    f: &Factored<E, N>,
    inverse: &[[E; N]; N],
) -> Mask {
    let (mut sizes, mut units) = ([[E::constant(0.0); N]; N], [E::constant(0.0); N]);
    read(&mut sizes);
    for i in 0..N {
        multiply(&mut sizes[i], f.scales[i]);
        for j in 0..N {
            sizes[i][j] = sizes[i][j].magnitude();
            units[j] = units[j].larger(sizes[i][j]).unit();
        }
    }
    let (mut sums, mut inverse_sums) = ([E::constant(0.0); N], units);
    for j in 0..N {
        let scale = units[j].reciprocal();
        for i in 0..N {
            sums[i] = sums[i].plus(sizes[i][j], scale);
        }
        inverse_sums[j] = units[j] * sum_of(&[inverse[j]], E::magnitude);
    }
    let condition = fold(sums, E::larger) * fold(inverse_sums, E::larger);
    all_finite(&[inverse_sums]) & condition.less(E::of(Real::EPSILON).reciprocal())
}
