//! One small matrix: in closed form, or with its columns across the lanes if that should be quicker than QR iteration.

use core_mat::buffer::Buffer;
use core_mat::kernels::mirror_lower;
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar};

use super::results::{Svd, SymmetricEigen};
use super::solve::{Task, solve};
use super::tableau::Layout;
use super::{suits, three_by_three, two_by_two};
use crate::door::error::Result;
use crate::door::input::Triangle;
use crate::door::memory::from_slice;
use crate::door::output::Factors;

/// The thin SVD, unless this path declines the matrix.
#[inline(always)]
pub(crate) fn svd<T: Real>(a: MatRef<'_, T>, s: &mut [T], factors: Factors<'_, T>) -> bool {
    if let Some(f) = svd_of_order_2(a) {
        return deliver((f.s, s), [f.u, f.v], [factors.u, factors.v]);
    }
    larger_svd(a, s, factors)
}

/// The closed form, if `a` is real and 2×2 and it takes it.
#[inline(always)]
pub(crate) fn svd_of_order_2<T: Scalar>(a: MatRef<'_, T>) -> Option<Svd<T::Real, 2, 2>> {
    let [[a, b], [c, d]] = rows_of(a.re()).filter(|_| !T::IS_COMPLEX)?;
    two_by_two::svd([a, b, c, d])
}

/// The same, from the lower triangle unless both are read.
#[inline(always)]
pub(crate) fn eigen_of_order_2<T: Scalar>(
    a: MatRef<'_, T>,
    triangle: Triangle,
) -> Option<SymmetricEigen<T::Real, 2>> {
    let [[a, b], [c, d]] = mirrored(a.re(), triangle).filter(|_| !T::IS_COMPLEX)?;
    two_by_two::eigen([a, b, c, d])
}

/// A factor of such a form, on the heap. Zeros to write it over would take as long as finding it did.
#[inline(always)]
pub(crate) fn owned<T: Scalar>([[a, b], [c, d]]: [[T::Real; 2]; 2]) -> Result<Mat<T>> {
    let entries = [a, c, b, d].map(T::from_real);
    Ok(Mat::from_col_major(from_slice(&entries)?, 2, 2))
}

/// Kept apart, so that order 2 does not pay for its frame.
#[inline(never)]
fn larger_svd<T: Real>(a: MatRef<'_, T>, s: &mut [T], factors: Factors<'_, T>) -> bool {
    if let Some(f) = rows_of(a).and_then(|a| three_by_three::svd(&a)) {
        return deliver((f.s, s), [f.u, f.v], [factors.u, factors.v]);
    }
    let (task, a, factors) = match a.nrows() >= a.ncols() {
        true => (Task::Svd, a, factors),
        false => (Task::TransposedSvd, a.t(), factors.transposed()),
    };
    let layout = Layout {
        m: a.nrows(),
        n: a.ncols(),
        count: 1,
    };
    let (task, v_rows, weight) = match factors.any() {
        true => (task, layout.n, 32),
        false => (Task::Values, 0, 12),
    };
    if !(suits::<T>(layout.m, layout.n)
        && layout.sweeps_cost::<T>(v_rows) < layout.iteration_cost(weight))
        || is_upper_triangular(a) && is_upper_triangular(a.t())
    {
        return false;
    }
    let Some(data) = &mut Buffer::try_new(layout.len()) else {
        return false;
    };
    layout.write(data, layout.upper()).copy_from(a.t());
    let solved = phase("sweeps", || solve(task, layout, data));
    if solved {
        s.copy_from_slice(&data[..layout.n]);
        factors
            .u
            .into_iter()
            .for_each(|mut u| u.copy_from(layout.read(data, layout.upper()).t()));
        factors
            .v
            .into_iter()
            .for_each(|mut v| v.copy_from(layout.read(data, layout.lower()).t()));
    }
    solved
}

/// The eigendecomposition, unless this path declines the matrix.
#[inline(always)]
pub(crate) fn eigen<T: Real>(
    (a, triangle): (MatRef<'_, T>, Triangle),
    values: &mut [T],
    vectors: Option<MatMut<'_, T>>,
) -> bool {
    let a = if triangle == Triangle::Upper {
        a.t()
    } else {
        a
    };
    if let Some(e) = eigen_of_order_2(a, triangle) {
        return deliver((e.values, values), [e.vectors], [vectors]);
    }
    larger_eigen((a, triangle), values, vectors)
}

/// The same for larger orders, from the lower triangle unless both are read.
#[inline(never)]
fn larger_eigen<T: Real>(
    (a, triangle): (MatRef<'_, T>, Triangle),
    values: &mut [T],
    vectors: Option<MatMut<'_, T>>,
) -> bool {
    if let Some(e) = mirrored(a, triangle).and_then(|a| three_by_three::eigen(&a)) {
        return deliver((e.values, values), [e.vectors], [vectors]);
    }
    let layout = Layout {
        m: a.nrows(),
        n: a.ncols(),
        count: 1,
    };
    // The shift that makes the matrix positive definite costs about one more sweep.
    let weight = if vectors.is_some() { 23 } else { 14 };
    if !(suits::<T>(layout.m, layout.n)
        && layout.sweeps_cost::<T>(0) * 6 / 5 < layout.iteration_cost(weight))
        || is_upper_triangular(a)
    {
        return false;
    }
    let Some(data) = &mut Buffer::try_new(layout.len()) else {
        return false;
    };
    layout.write(data, layout.lower()).copy_from(a);
    if triangle == Triangle::Both {
        layout.write(data, layout.upper()).copy_from(a.t());
    } else {
        mirror_lower(layout.write(data, layout.lower()));
        let (rows, width) = (layout.lower(), layout.width());
        data.copy_within(rows.start * width..rows.end * width, width);
    }
    let solved = phase("sweeps", || solve(Task::Eigen, layout, data));
    if solved {
        values.copy_from_slice(&data[..layout.n]);
        vectors
            .into_iter()
            .for_each(|mut z| z.copy_from(layout.read(data, layout.upper()).t()));
    }
    solved
}

/// The rows of `a`, if it is N×N.
#[inline(always)]
fn rows_of<T: Real, const N: usize>(a: MatRef<'_, T>) -> Option<[[T; N]; N]> {
    (a.shape() == (N, N)).then(|| a.to_matrix().to_array())
}

/// The same, from the lower triangle unless both are read.
#[inline(always)]
fn mirrored<T: Real, const N: usize>(a: MatRef<'_, T>, triangle: Triangle) -> Option<[[T; N]; N]> {
    let mut rows: [[T; N]; N] = rows_of(a)?;
    for i in 0..if triangle == Triangle::Both { 0 } else { N } {
        (0..i).for_each(|j| rows[j][i] = rows[i][j]);
    }
    Some(rows)
}

/// Finds diagonal matrices, which are declined. The general solvers leave equal values in their order, so that
/// the factors of an identity are identities, and the lanes' sorting network does not.
#[inline]
fn is_upper_triangular<T: Real>(a: MatRef<'_, T>) -> bool {
    (0..a.ncols()).all(|j| (j + 1..a.nrows()).all(|i| a[(i, j)] == T::ZERO))
}

/// Copies the values of a closed form, and those of its factors that are wanted.
#[inline(always)]
fn deliver<T: Real, const N: usize, const COUNT: usize>(
    (values, to): ([T; N], &mut [T]),
    factors: [[[T; N]; N]; COUNT],
    wanted: [Option<MatMut<'_, T>>; COUNT],
) -> bool {
    to.copy_from_slice(&values);
    for (rows, to) in factors.iter().zip(wanted) {
        if let Some(mut to) = to {
            (0..N).for_each(|j| to.col_mut(j).copy_from_slice(&rows.map(|row| row[j])));
        }
    }
    true
}

impl Layout {
    /// About how many nanoseconds the sweeps take, with so many rows of V. Each round waits for a
    /// square root and a division, and passes over its registers.
    fn sweeps_cost<T>(self, v_rows: usize) -> usize {
        let lanes = core_mat::simd::lanes::<T>();
        let rounds = self.n.next_power_of_two() - 1;
        let rounds = if (self.n.max(8)..).contains(&lanes) {
            rounds.min(self.n)
        } else {
            rounds
        };
        rounds * (200 + 8 * self.n.div_ceil(lanes) * (self.m + v_rows))
    }

    /// The same for a reduction and QR iteration, which take `weight` for each entry of a square.
    fn iteration_cost(self, weight: usize) -> usize {
        1300 + weight * (30 + self.n * (self.n + (self.m - self.n) / 10))
    }

    /// Some rows of a tableau of one matrix, transposed.
    #[inline]
    fn read<T: Real>(self, data: &[T], rows: core::ops::Range<usize>) -> MatRef<'_, T> {
        MatRef::from_strides(
            &data[rows.start * self.width()..],
            self.n,
            rows.len(),
            1,
            self.width(),
        )
    }

    /// [`read`](Self::read), to write to.
    #[inline]
    fn write<T: Real>(self, data: &mut [T], rows: core::ops::Range<usize>) -> MatMut<'_, T> {
        MatMut::from_col_stride(
            &mut data[rows.start * self.width()..],
            self.n,
            rows.len(),
            self.width(),
        )
    }
}
