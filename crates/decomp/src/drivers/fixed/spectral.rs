//! The SVD and the symmetric eigenproblem of an array: a closed form, the lanes, or a general solver.

use core::array::from_fn;

use core_mat::scratch::{self, Scratch};
use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, MatRef, Matrix, Real};

use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::drivers::{golub_kahan, implicit_qr};
use crate::small::results::{Svd, SymmetricEigen};
use crate::small::solve::{Arrays, Job, Task};
use crate::small::tableau::MOST_COLS;
use crate::small::{suits, three_by_three, two_by_two};

/// The singular value decomposition of an array.
///
/// An array whose solver would need over 32768 numbers of stack, about 100×100, does not compile.
///
/// # Errors
/// If an entry is not finite, or σ₁ overflows.
#[inline]
pub fn svd<T: Real, const M: usize, const N: usize>(
    a: &[[T; N]; M],
) -> Result<Svd<T, M, N>, Error> {
    if let (2, Ok(entries)) = (N, a.as_flattened().try_into())
        && let Some(Svd { u, s, v }) = two_by_two::svd(entries)
    {
        return Ok(Svd {
            u: resized(&u),
            s: from_fn(|j| s[j]),
            v: resized(&v),
        });
    }
    if const { M == 3 && N == 3 }
        && let Some(Svd { u, s, v }) = three_by_three::svd(&resized(a))
    {
        return Ok(Svd {
            u: resized(&u),
            s: from_fn(|j| s[j]),
            v: resized(&v),
        });
    }
    if const { M >= N && N <= MOST_COLS } && lanes_suit::<T>(M, N) {
        let found = across_lanes::<T, Arrays<T, M, N, false, false>, N, _>(a, |row| Svd {
            s: row(0),
            u: from_fn(|i| row(1 + i)),
            v: from_fn(|i| row(1 + M + i)),
        });
        if let Some(found) = found {
            return Ok(found);
        }
    }
    general_svd(a)
}

/// The eigendecomposition of a symmetric array.
///
/// ```
/// let e = decomp::fixed::symmetric_eigen(&[[2.0, 1.0], [1.0, 2.0]])?;
/// assert_eq!(e.values, [3.0, 1.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the array is not symmetric, an entry is not finite, or a value overflows.
#[inline]
pub fn symmetric_eigen<T: Real, const N: usize>(
    a: &[[T; N]; N],
) -> Result<SymmetricEigen<T, N>, Error> {
    if let Ok(entries) = a.as_flattened().try_into()
        && let Some(SymmetricEigen { values, vectors }) = two_by_two::eigen(entries)
    {
        return Ok(SymmetricEigen {
            values: from_fn(|j| values[j]),
            vectors: resized(&vectors),
        });
    }
    if const { N == 3 }
        && let Some(SymmetricEigen { values, vectors }) = three_by_three::eigen(&resized(a))
    {
        return Ok(SymmetricEigen {
            values: from_fn(|j| values[j]),
            vectors: resized(&vectors),
        });
    }
    if const { N <= MOST_COLS } && lanes_suit::<T>(N, N) {
        let found =
            across_lanes::<T, Arrays<T, N, N, true, false>, N, _>(a, |row| SymmetricEigen {
                values: row(0),
                vectors: from_fn(|i| row(1 + i)),
            });
        if let Some(found) = found {
            return Ok(found);
        }
    }
    general_eigen(a)
}

/// The same array, under other names for its sizes.
#[inline(always)]
fn resized<T: Real, const M: usize, const N: usize, const P: usize, const Q: usize>(
    a: &[[T; Q]; P],
) -> [[T; N]; M] {
    *Matrix::from_fn(|i, j| a[i][j])
}

/// Whether the lanes are the fastest path. For the smallest they are even without SIMD.
#[inline(always)]
fn lanes_suit<T>(m: usize, n: usize) -> bool {
    n > 2 && (n <= 4 && m <= 8 || HAS_SIMD && suits::<T>(m, n))
}

/// Does a job on a tableau, and lets `read` take rows of it.
#[inline(always)]
fn across_lanes<T: Real, J: Job, const N: usize, R>(
    a: &[[T; N]],
    read: impl FnOnce(&dyn Fn(usize) -> [T; N]) -> R,
) -> Option<R> {
    on_stack(
        const { checked(scratch::total(&[J::LAYOUT.len()])) },
        |memory| {
            let (data, width, m) = (
                Scratch::new(memory).vector(J::LAYOUT.len()),
                J::LAYOUT.width(),
                J::LAYOUT.m,
            );
            for i in 0..m {
                data[(1 + i) * width..][..N].copy_from_slice(&a[i]);
                if J::TASK == Task::Eigen {
                    (0..N).for_each(|j| data[(1 + m + j) * width + i] = a[i][j]);
                }
            }
            (J::solve(data) == 0).then(|| read(&|row| from_fn(|j| data[row * width + j])))
        },
    )
}

#[inline(never)]
pub(crate) fn general_svd<T: Real, const M: usize, const N: usize>(
    a: &[[T; N]; M],
) -> Result<Svd<T, M, N>> {
    let (mut u, mut s, mut v) = ([[T::ZERO; M]; N], [T::ZERO; N], [[T::ZERO; N]; N]);
    on_stack(
        const { checked(golub_kahan::scratch_len(M, N)) },
        |scratch| {
            let (k, v) = (M.min(N), MatMut::from_col_major(v.as_flattened_mut(), N, N));
            golub_kahan::svd_into(
                a,
                MatMut::from_col_major(u[..k].as_flattened_mut(), M, k),
                &mut s[..k],
                v,
                scratch,
            )
        },
    )?;
    Ok(Svd {
        u: transposed(&u),
        s,
        v: transposed(&v),
    })
}

#[inline(never)]
pub(crate) fn general_eigen<T: Real, const N: usize>(
    a: &[[T; N]; N],
) -> Result<SymmetricEigen<T, N>> {
    let (mut values, mut z) = ([T::ZERO; N], [[T::ZERO; N]; N]);
    on_stack(const { checked(implicit_qr::scratch_len(N)) }, |scratch| {
        let z = MatMut::from_col_major(z.as_flattened_mut(), N, N);
        implicit_qr::eigen_into(MatRef::from(a), Triangle::Both, &mut values, z, scratch)
    })?;
    Ok(SymmetricEigen {
        values,
        vectors: transposed(&z),
    })
}

fn transposed<T: Real, const M: usize, const N: usize>(a: &[[T; M]; N]) -> [[T; N]; M] {
    from_fn(|i| from_fn(|j| a[j][i]))
}

const fn checked(len: usize) -> usize {
    assert!(
        len <= 32768,
        "this array is too large for the stack: use a solver that takes scratch"
    );
    len
}

/// Lends at least `len` numbers of stack. An array's length cannot be computed from generic
/// constants, so this picks from a ladder, and the compiler drops the other rungs.
#[inline(always)]
fn on_stack<T: Real, R>(len: usize, body: impl FnOnce(&mut [T]) -> R) -> R {
    #[inline(never)]
    fn rung<T: Real, R, const LEN: usize>(body: impl FnOnce(&mut [T]) -> R) -> R {
        body(&mut [T::ZERO; LEN])
    }
    macro_rules! ladder {
        ($($len:literal)*) => {
            $(if len <= $len { rung::<T, R, $len>(body) } else)* { rung::<T, R, 32768>(body) }
        };
    }
    ladder!(96 176 256 384 512 1024 2048 4096 8192 16384)
}
