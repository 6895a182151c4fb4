//! Real systems of orders 2 to 4 whose size is known only at run time.
//!
//! At these orders the arithmetic is a few dozen operations, and loops and checks would be most of the time. So the
//! matrix is copied to an array of constant size, and goes to the plain algorithm or to a
//! [closed form](crate::small::direct::adjugate). Whatever is unusual, such as a bad entry or a zero pivot, is declined
//! and left to the general route.
//!
//! The benchmark's `factor` suite pays for it, with `--size 2,3,4`.

use core_mat::{Mat, MatMut, MatRef, Real, Scalar};

use super::factorization::{Factorization, Kind, safe_unit};
use crate::door::memory::from_slice;
use crate::factor::ldlt;
use crate::small::direct::adjugate;
use crate::small::direct::entry::{exchange, for_steps, largest_from};

/// Calls the function with the order of `$a` as its constant, if that is one of these.
macro_rules! by_order {
    ($function:ident($a:ident $(, $argument:expr)*)) => {
        match $a.shape() {
            _ if T::IS_COMPLEX || !core_mat::simd::HAS_SIMD => None,
            (2, 2) => $function::<T, 2>($a $(, $argument)*),
            (3, 3) => $function::<T, 3>($a $(, $argument)*),
            (4, 4) => $function::<T, 4>($a $(, $argument)*),
            _ => None,
        }
    };
}

#[inline(always)]
pub(super) fn lu<T: Scalar>(a: MatRef<'_, T>) -> Option<Factorization<T>> {
    #[inline(always)]
    fn run<T: Scalar, const N: usize>(a: MatRef<'_, T>) -> Option<Factorization<T>> {
        let (mut a, mut pivots) = (rows::<T, N>(a), [0; N]);
        let norm = norm_1::<_, N>(&table(|j, i| a[i][j]));
        // The steps of `lu::plain`, on rows that stay in registers.
        for_steps::<N, 1>(
            #[inline(always)]
            |k| {
                pivots[k] = largest_from(&a, k, k).0;
                exchange(&mut a, k, pivots[k]);
                for i in k + 1..N {
                    a[i][k] /= a[k][k];
                    for j in k + 1..N {
                        a[i][j] -= a[i][k] * a[k][j];
                    }
                }
            },
        );
        // An earlier pivot that is zero leaves NaN in the last.
        if safe_unit(norm) != T::Real::ONE
            || !(T::Real::MIN_POSITIVE..T::Real::MAX).contains(&a[N - 1][N - 1].abs())
        {
            return None;
        }
        Factorization::of_arrays(
            Kind::Lu { norm },
            &table(|j, i| T::from_real(a[i][j])),
            [T::ZERO; N],
            pivots,
        )
    }
    by_order!(run(a))
}

/// From the lower triangle.
#[inline(always)]
pub(super) fn ldlt<T: Scalar>(a: MatRef<'_, T>) -> Option<Factorization<T>> {
    #[inline(always)]
    fn run<T: Scalar, const N: usize>(a: MatRef<'_, T>) -> Option<Factorization<T>> {
        let mut cols = table(|j, i| if i < j { T::ZERO } else { a[(i, j)] });
        let (mut beside, mut pivots) = ([T::ZERO; N], [0; N]);
        if safe_unit(norm_1::<T, N>(&cols) * T::Real::from_usize(N)) != T::Real::ONE {
            return None;
        }
        ldlt::plain::factor(view(&mut cols), &mut beside, &mut pivots);
        ldlt::check_result(view(&mut cols).view(), &beside, &pivots).ok()?;
        Factorization::of_arrays(Kind::Ldlt, &cols, beside, pivots)
    }
    by_order!(run(a))
}

#[inline(always)]
pub(super) fn solve<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Option<Mat<T>> {
    #[inline(always)]
    fn run<T: Scalar, const N: usize>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Option<Mat<T>> {
        let b: [[_; 1]; N] = (b.shape() == (N, 1)).then(|| table(|i, _| b[(i, 0)].re()))?;
        let (x, is_trusted) = adjugate::solve(&rows(a), &b);
        let size = b.iter().fold(T::Real::ZERO, |size, b| size + b[0].abs());
        (is_trusted == 1 && size > T::Real::TINY.sqrt()).then(|| owned(&x))?
    }
    by_order!(run(a, b))
}

#[inline(always)]
pub(super) fn inverse<T: Scalar>(a: MatRef<'_, T>) -> Option<Mat<T>> {
    #[inline(always)]
    fn run<T: Scalar, const N: usize>(a: MatRef<'_, T>) -> Option<Mat<T>> {
        let (x, is_trusted) = adjugate::inverse(&rows::<T, N>(a));
        (is_trusted == 1).then(|| owned(&x))?
    }
    by_order!(run(a))
}

#[inline(always)]
pub(super) fn determinant<T: Scalar>(a: MatRef<'_, T>) -> Option<T> {
    #[inline(always)]
    fn run<T: Scalar, const N: usize>(a: MatRef<'_, T>) -> Option<T> {
        let (_, determinant, is_trusted) = adjugate::adjugate(&rows::<T, N>(a));
        (is_trusted == 1).then_some(T::from_real(determinant))
    }
    by_order!(run(a))
}

/// The array with these entries. Nested calls of `from_fn` are not always inlined.
#[inline(always)]
fn table<T: Scalar, const M: usize, const N: usize>(
    entry: impl Fn(usize, usize) -> T,
) -> [[T; N]; M] {
    let mut all = [[T::ZERO; N]; M];
    for i in 0..M {
        for j in 0..N {
            all[i][j] = entry(i, j);
        }
    }
    all
}

#[inline(always)]
fn rows<T: Scalar, const N: usize>(a: MatRef<'_, T>) -> [[T::Real; N]; N] {
    table(|i, j| a[(i, j)].re())
}

#[inline(always)]
fn view<T: Scalar, const N: usize>(cols: &mut [[T; N]; N]) -> MatMut<'_, T> {
    MatMut::from_col_major(cols.as_flattened_mut(), N, N)
}

#[inline(always)]
fn owned<T: Scalar, const N: usize, const K: usize>(rows: &[[T::Real; K]; N]) -> Option<Mat<T>> {
    let cols: [[T; N]; K] = table(|j, i| T::from_real(rows[i][j]));
    Some(Mat::from_col_major(
        from_slice(cols.as_flattened()).ok()?,
        N,
        K,
    ))
}

/// It is not finite if an entry is not.
#[inline(always)]
fn norm_1<T: Scalar, const N: usize>(cols: &[[T; N]; N]) -> T::Real {
    let (mut largest, mut all) = (T::Real::ZERO, T::Real::ZERO);
    for col in cols {
        let sum = col[1..].iter().fold(col[0].abs(), |sum, x| sum + x.abs());
        (largest, all) = (Real::max(largest, sum), all + sum);
    }
    largest + T::Real::ZERO * all
}
