//! A Householder step in doubled precision, for matrices whose rows *and* columns are badly scaled.
//!
//! Pivoting takes the rows and columns of D₁·C·D₂ in the order of their scales. If D₁ and D₂ are
//! ordered differently, the blocks of C that it meets lie off the diagonal and can be nearly
//! singular, however dominant that diagonal is. They magnify rounding errors some thousands of
//! times, and a second word for each entry absorbs that.

use core_mat::kernels::vector::norm_in;
use core_mat::simd::{Lanes, for_aligned_chunks};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch, threads};

use super::pivoted::Pivot;
use crate::factor::doubled::Doubled;

/// Whether both the rows and the columns of `a` differ widely in size.
pub(crate) fn is_needed<T: Scalar>(a: MatRef<'_, T>) -> bool {
    has_small_rows(a.t()) && has_small_rows(a)
}

/// Whether some row that is not zero is far smaller than another, by their largest entries.
pub(crate) fn has_small_rows<T: Scalar>(a: MatRef<'_, T>) -> bool {
    const AT_ONCE: usize = 64;
    let (mut least, mut most) = (T::Real::MAX, T::Real::ZERO);
    for top in (0..a.nrows()).step_by(AT_ONCE) {
        let (rows, mut sizes) = (
            a.rows(top..a.nrows().min(top + AT_ONCE)),
            [T::Real::ZERO; AT_ONCE],
        );
        if rows.is_col_major() {
            (0..a.ncols()).for_each(|j| {
                sizes
                    .iter_mut()
                    .zip(rows.col(j))
                    .for_each(|(size, x)| *size = Real::max(*size, x.largest_part()))
            });
        } else {
            (0..rows.nrows()).for_each(|i| sizes[i] = rows.rows(i..=i).largest_part());
        }
        for size in sizes.into_iter().filter(|&size| size > T::Real::ZERO) {
            (least, most) = (Real::min(least, size), Real::max(most, size));
        }
    }
    most / T::Real::from_usize(64) > least
}

/// [`pivoted::step`](super::pivoted::step), with the low words of the whole matrix in `low`.
pub(crate) fn step<T: Scalar>(
    Pivot { k, i, j }: Pivot,
    mut a: MatMut<'_, T>,
    mut low: MatMut<'_, T>,
    lengths: &mut [T::Real],
) -> (T::Real, T) {
    low.swap_cols(k, j);
    let mut low = low.into_block(.., k..);
    a.swap_rows(k, i);
    low.swap_rows(k, i);
    let ((v, a), (v_low, low)) = (a.split_first_col(), low.split_first_col());
    let (tau, beta) = {
        let x = [&mut *v, &mut *v_low];
        dispatch!(Scalar: annihilate(k: usize, x: [&'a mut [T]; 2]) -> ([T; 2], T))
    };
    let (v, work) = (
        [&*v, &*v_low],
        threads::work([a.nrows() - k, a.ncols(), 10 * threads::PASS]),
    );
    threads::for_each(
        work,
        a.col_strips(16)
            .zip(low.col_strips(16))
            .zip(lengths.chunks_mut(16)),
        |(((_, a), (_, low)), lengths)| {
            let cols = [a, low];
            dispatch!(Scalar: reflect(k: usize, tau: [T; 2], v: [&'a [T]; 2], cols: [MatMut<'a, T>; 2], lengths: &'a mut [T::Real]))
        },
    );
    (tau[0].re(), beta)
}

/// xᴴy from row `k` on, in every lane, with both first multiplied by `factor`.
#[inline(always)]
fn dot<T: Scalar, V: Lanes<T>>(
    k: usize,
    x: [&[T]; 2],
    y: [&[T]; 2],
    factor: T::Real,
) -> Doubled<T, V> {
    let mut sum = Doubled::splat([T::ZERO; 2]);
    for_aligned_chunks::<T, V>(
        k,
        x[0].len(),
        #[inline(always)]
        |at| {
            sum = sum.plus(
                Doubled::load(at, x[0], x[1])
                    .conj()
                    .scaled(factor)
                    .times(Doubled::load(at, y[0], y[1]).scaled(factor)),
            )
        },
    );
    sum.total()
}

/// Turns x, whose largest entry is in row `k`, into its reflector's v. Returns τ and β.
#[inline(always)]
fn annihilate<T: Scalar, V: Lanes<T>>(k: usize, [high, low]: [&mut [T]; 2]) -> ([T; 2], T) {
    if high[k + 1..].iter().all(|&x| x == T::ZERO) {
        return ([T::ZERO; 2], core::mem::replace(&mut high[k], T::ONE));
    }
    let unit = high[k].largest_part().binade();
    let inverse = T::Real::ONE / unit;
    let alpha = Doubled::<T, V>::splat([high[k], low[k]]).scaled(inverse);
    let length = dot::<T, V>(k, [high, low], [high, low], inverse).sqrt();
    let minus_beta = match T::IS_COMPLEX {
        true => length.times(alpha.over(alpha.conj().times(alpha).sqrt())),
        false => length.scaled(high[k].direction().re()),
    };
    let divisor = alpha.plus(minus_beta);
    for_aligned_chunks::<T, V>(
        k,
        high.len(),
        #[inline(always)]
        |at| {
            Doubled::load(at, high, low)
                .scaled(inverse)
                .over(divisor)
                .store(at, high, low)
        },
    );
    (high[k], low[k]) = (T::ONE, T::ZERO);
    (
        divisor.over(minus_beta).first(),
        -minus_beta.first()[0].times(unit),
    )
}

#[inline(always)]
fn reflect<T: Scalar, V: Lanes<T>>(
    k: usize,
    tau: [T; 2],
    v: [&[T]; 2],
    [mut a, mut low]: [MatMut<'_, T>; 2],
    lengths: &mut [T::Real],
) {
    for (j, length) in lengths.iter_mut().enumerate() {
        let (high, low) = (a.col_mut(j), low.col_mut(j));
        let along = dot::<T, V>(k, v, [high, low], T::Real::ONE)
            .times(Doubled::splat(tau))
            .scaled(-T::Real::ONE);
        for_aligned_chunks::<T, V>(
            k,
            high.len(),
            #[inline(always)]
            |at| {
                Doubled::load(at, high, low)
                    .plus(along.times(Doubled::load(at, v[0], v[1])))
                    .store(at, high, low)
            },
        );
        *length = norm_in::<T, V>(&high[k + 1..]);
    }
}
