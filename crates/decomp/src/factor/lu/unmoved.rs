//! Elimination of a small real matrix, with [its rows left where they are](crate::factor::live_rows).
//!
//! It is the plain algorithm on columns of a few registers each. A pivot's row is final, so it is copied to its
//! place while the next pivot is being sought.
//!
//! It also rounds as the plain one does, with no reciprocal and no fused product. A row that is a multiple of
//! another then usually leaves a pivot of exactly zero.

use core_mat::simd::{self, Lanes, MAX_LANES};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use crate::factor::live_rows::{Rows, load, store};
use crate::factor::search::{lane_of, largest_everywhere};
use crate::factor::square::register_at;
use crate::tuning;

/// Whether a square matrix of this order is factored so.
#[inline]
pub(crate) fn suits<T: Scalar>(order: usize) -> bool {
    let most = tuning::get().unmoved_lu_order.min(6 * simd::lanes::<T>());
    simd::HAS_SIMD && !T::IS_COMPLEX && (1..=most).contains(&order)
}

/// The column of the first pivot that is zero, and the matrix's 1-norm, which is not finite if an entry is not.
type Outcome<T> = (Option<usize>, <T as Scalar>::Real);

/// Room for the units of the rows and of the columns.
pub(crate) type Units<'a, T> = [&'a mut [<T as Scalar>::Real]; 2];

/// Leaves the `rows` of the factors of `source`, or else of the matrix that has those rows. If there are `units`, each row and
/// then each column is first divided by its own, and the norm is that of the result.
#[inline]
pub(crate) fn factor<'a, T: Scalar>(
    rows: MatMut<'a, T>,
    source: Option<MatRef<'a, T>>,
    pivots: &'a mut [u32],
    units: Option<Units<'a, T>>,
) -> Outcome<T> {
    dispatch!(Scalar: run(rows: MatMut<'a, T>, source: Option<MatRef<'a, T>>, pivots: &'a mut [u32], units: Option<Units<'a, T>>) -> Outcome<T>)
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(
    rows: MatMut<'_, T>,
    source: Option<MatRef<'_, T>>,
    pivots: &mut [u32],
    units: Option<Units<'_, T>>,
) -> Outcome<T> {
    #[repr(align(64))]
    struct Aligned<A>(A);
    // The memory must be cleared, so each height takes no more than it needs.
    macro_rules! by_height {
        ($($H:literal)*) => {
            match pivots.len().div_ceil(V::LEN) {
                $($H if const { !T::IS_COMPLEX && ($H - 1) * V::LEN < tuning::TUNED.unmoved_lu_order } => {
                    let (mut small, mut medium, mut large);
                    let memory: &mut [T] = match $H * V::LEN {
                        ..=8 => { small = Aligned([T::ZERO; 8 * 8]); &mut small.0 }
                        9..=16 => { medium = Aligned([T::ZERO; 16 * 16]); &mut medium.0 }
                        _ => { large = Aligned([T::ZERO; 32 * tuning::TUNED.unmoved_lu_order]); &mut large.0 }
                    };
                    eliminate::<T, V, $H>(rows, source, pivots, units, memory)
                })*
                _ => unreachable!("the matrix suits this form"),
            }
        };
    }
    by_height!(1 2 3 4 5 6)
}

#[inline(always)]
fn eliminate<T: Scalar, V: Lanes<T>, const H: usize>(
    mut factors: MatMut<'_, T>,
    source: Option<MatRef<'_, T>>,
    pivots: &mut [u32],
    units: Option<Units<'_, T>>,
    memory: &mut [T],
) -> Outcome<T> {
    let (n, height) = (pivots.len(), H * V::LEN);
    let cols = &mut memory[..n * height];
    let mut norm = copy_in::<T, V, H>(cols, source.unwrap_or(factors.view().t()).block(..n, ..n));
    if let Some(units) = units {
        norm = equilibrate::<T, V, H>(cols, units);
    }
    let (mut rows, mut first_zero, mut x) = (Rows::new(n), None, load::<T, V, H>(cols));
    for k in 0..n {
        let mut sizes = x;
        for r in 0..H {
            sizes[r] = x[r].abs();
        }
        let (row, size) = rows.largest(sizes, rows.live, k);
        let row = row.min(height - 1);
        pivots[k] = rows.take(k, row);
        let (earlier, rest) = cols.split_at_mut(k * height);
        let (own, later) = rest.split_at_mut(height);
        // Dividing by the pivot's size need not wait for its row.
        let (pivot, mut l) = (own[row], x);
        // The size is also zero if the search has passed over a NaN.
        if pivot == T::ZERO {
            first_zero = first_zero.or(Some(k));
        }
        let divisor = V::splat_parts(if size == T::Real::ZERO {
            Scalar::ONE
        } else {
            size
        });
        for r in 0..H {
            let sign = V::splat(T::ONE).copysign(V::splat(pivot));
            l[r] = (x[r] / divisor * sign).keep(rows.live::<T, V>(r));
        }
        store(own, l);

        let (of_l, of_u) = factors.col_mut(k)[..n].split_at_mut(k + 1);
        let (mut later, mut of_u) = (later.chunks_exact_mut(height), of_u.iter_mut());
        if let (Some(col), Some(u)) = (later.next(), of_u.next()) {
            *u = col[row];
            x = subtract(col, l, *u);
        }
        for (col, u) in later.zip(of_u) {
            *u = col[row];
            subtract(col, l, *u);
        }
        for (col, to) in earlier.chunks_exact(height).zip(&mut *of_l) {
            *to = col[row];
        }
        of_l[k] = pivot;
    }
    (first_zero, norm)
}

/// Copies `a` to columns of `H` registers, and returns its 1-norm.
#[inline(always)]
fn copy_in<T: Scalar, V: Lanes<T>, const H: usize>(cols: &mut [T], a: MatRef<'_, T>) -> T::Real {
    let (mut norm, mut zeros) = (T::Real::ZERO, V::zero());
    if !a.is_col_major() {
        MatMut::from_col_stride(cols, a.nrows(), a.ncols(), H * V::LEN).copy_from(a);
    }
    for (j, to) in cols.chunks_exact_mut(H * V::LEN).enumerate() {
        let (from, mut col, mut sum) = (
            if a.is_col_major() { a.col(j) } else { &*to },
            [V::zero(); H],
            V::zero(),
        );
        for r in 0..H {
            col[r] = register_at(from, r * V::LEN);
            sum = sum + col[r].abs();
        }
        (norm, zeros) = (
            Real::max(norm, sum.sum().re()),
            sum.mul_add(V::zero(), zeros),
        );
        store(to, col);
    }
    norm + zeros.sum().re()
}

/// Divides the rows and then the columns by their units. Returns the 1-norm, which is not finite if an entry is not.
#[inline(always)]
fn equilibrate<T: Scalar, V: Lanes<T>, const H: usize>(
    cols: &mut [T],
    [of_rows, of_cols]: Units<'_, T>,
) -> T::Real {
    let (mut factors, mut norm, mut zeros) = ([V::zero(); H], T::Real::ZERO, T::Real::ZERO);
    for col in cols.chunks_exact(H * V::LEN) {
        for r in 0..H {
            factors[r] = factors[r].max(V::load(&col[r * V::LEN..]).abs());
        }
    }
    for r in 0..H {
        let mut lanes = [T::ZERO; MAX_LANES];
        factors[r].store(&mut lanes);
        for lane in &mut lanes[..V::LEN] {
            *lane = T::from_real(lane.re().binade());
        }
        of_rows
            .iter_mut()
            .skip(r * V::LEN)
            .zip(&lanes[..V::LEN])
            .for_each(|(unit, lane)| *unit = lane.re());
        factors[r] = V::splat(T::ONE) / V::load(&lanes);
    }
    for (to, unit) in cols.chunks_exact_mut(H * V::LEN).zip(of_cols) {
        let (mut col, mut largest, mut sum) = (load::<T, V, H>(to), V::zero(), V::zero());
        for r in 0..H {
            col[r] = col[r] * factors[r];
            (largest, sum) = (largest.max(col[r].abs()), sum + col[r].abs());
        }
        *unit = lane_of(largest_everywhere(largest), 0).re().binade();
        let factor = T::Real::ONE / *unit;
        for r in 0..H {
            col[r] = col[r] * V::splat_parts(factor);
        }
        store(to, col);
        let sum = sum.sum().re() * factor;
        (norm, zeros) = (Real::max(norm, sum), zeros + T::Real::ZERO * sum);
    }
    norm + zeros
}

/// Takes l·u from a column, and returns what is left.
#[inline(always)]
fn subtract<T, V: Lanes<T>, const H: usize>(col: &mut [T], l: [V; H], u: T) -> [V; H] {
    let (mut x, u) = (load::<T, V, H>(col), V::splat(u));
    for r in 0..H {
        x[r] = x[r] - l[r] * u;
    }
    store(col, x);
    x
}
