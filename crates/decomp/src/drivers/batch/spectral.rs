//! The SVD and the symmetric eigenproblem of each matrix of a batch.

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::{MatMut, MatRef, Real, precompiled, threads};

use crate::door::error::Error;
use crate::drivers::fixed::spectral::{general_eigen, general_svd};
use crate::small::solve::{Arrays, Job, Task};
use crate::small::tableau::{Layout, MOST_COLS};

/// The SVD of each matrix of a batch, laid out as in [`fixed::Svd`](crate::fixed::Svd).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Svd<T, const M: usize, const N: usize> {
    /// The left singular vectors of each matrix, as columns.
    pub u: Vec<[[T; N]; M]>,
    /// The singular values of each matrix, in descending order.
    pub s: Vec<[T; N]>,
    /// The right singular vectors of each matrix, as columns.
    pub v: Vec<[[T; N]; N]>,
    /// The index of each matrix that has no result, in order, and why.
    pub failures: Vec<(usize, Error)>,
}

/// The eigendecomposition of each matrix of a batch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SymmetricEigen<T, const N: usize> {
    /// The eigenvalues of each matrix, in descending order.
    pub values: Vec<[T; N]>,
    /// The eigenvectors of each matrix, as columns.
    pub vectors: Vec<[[T; N]; N]>,
    /// The index of each matrix that has no result, in order, and why.
    pub failures: Vec<(usize, Error)>,
}

/// The singular value decomposition of each matrix.
///
/// The lanes take matrices of up to 32 columns that are not wide. Other shapes, and matrices that are
/// singular to working precision, are solved one at a time.
///
/// ```
/// let matrices = [[[2.0, 0.0], [0.0, 3.0]], [[f64::NAN, 0.0], [0.0, 1.0]]];
/// let f = decomp::batch::svd(&matrices);
/// assert_eq!(f.s[0], [3.0, 2.0]);
/// assert_eq!(f.failures, [(1, decomp::Error::NotFinite { row: 0, col: 0 })]);
/// ```
pub fn svd<T: Real, const M: usize, const N: usize>(matrices: &[[[T; N]; M]]) -> Svd<T, M, N> {
    let count = matrices.len();
    let (mut u, mut s, mut v) = (
        zeros::<[[T; N]; M]>(count),
        zeros::<[T; N]>(count),
        zeros::<[[T; N]; N]>(count),
    );
    let out = [
        s.as_flattened_mut(),
        u.as_flattened_mut().as_flattened_mut(),
        v.as_flattened_mut().as_flattened_mut(),
    ];
    let failures = run::<T, Arrays<T, M, N, false, true>>(
        count,
        matrices.as_flattened().as_flattened(),
        out,
        &|k, [s, u, v]| {
            let found = general_svd(&matrices[k])?;
            s.copy_from_slice(&found.s);
            u.copy_from_slice(found.u.as_flattened());
            v.copy_from_slice(found.v.as_flattened());
            Ok(())
        },
    );
    Svd { u, s, v, failures }
}

/// The eigendecomposition of each symmetric matrix.
///
/// Matrices of an order over 32, and those with a small block, are solved one at a time.
///
/// ```
/// let e = decomp::batch::symmetric_eigen(&[[[1.0, 0.0], [0.0, 4.0_f32]]; 100]);
/// assert!(e.failures.is_empty() && e.values[99] == [4.0, 1.0]);
/// ```
pub fn symmetric_eigen<T: Real, const N: usize>(matrices: &[[[T; N]; N]]) -> SymmetricEigen<T, N> {
    let count = matrices.len();
    let (mut values, mut vectors): (Vec<[T; N]>, Vec<[[T; N]; N]>) = (zeros(count), zeros(count));
    let out = [
        values.as_flattened_mut(),
        vectors.as_flattened_mut().as_flattened_mut(),
        &mut [],
    ];
    let failures = run::<T, Arrays<T, N, N, true, true>>(
        count,
        matrices.as_flattened().as_flattened(),
        out,
        &|k, [values, vectors, _]| {
            let found = general_eigen(&matrices[k])?;
            values.copy_from_slice(&found.values);
            vectors.copy_from_slice(found.vectors.as_flattened());
            Ok(())
        },
    );
    SymmetricEigen {
        values,
        vectors,
        failures,
    }
}

/// The results are about the size of the input, so like any `Vec` they are assumed to fit.
fn zeros<Z: core_mat::buffer::Zeroable + Send>(count: usize) -> Vec<Z> {
    threads::try_list(count).expect("out of memory")
}

/// The values, the upper vectors and the lower vectors of some matrices, one after another.
type Outputs<'a, T> = [&'a mut [T]; 3];

/// Solves the matrix with this index on its own.
type Alone<'a, T> = &'a (dyn Fn(usize, Outputs<'_, T>) -> Result<(), Error> + Sync);

type Failures = Vec<(usize, Error)>;

/// A [`Job`], as values, so that the code around its kernel is compiled only once.
#[derive(Clone, Copy)]
struct Kernel<T> {
    task: Task,
    layout: Layout,
    solve: fn(&mut [T]) -> u64,
}

fn run<T: Real, J: Job>(
    count: usize,
    input: &[T],
    out: Outputs<'_, T>,
    alone: Alone<'_, T>,
) -> Failures {
    let kernel = Kernel {
        task: J::TASK,
        layout: J::LAYOUT,
        solve: J::solve::<T>,
    };
    precompiled!(share(kernel: Kernel<T>, count: usize, input: &'a [T], out: Outputs<'a, T>, alone: Alone<'a, T>) -> Failures)
}

fn share<T: Real>(
    kernel: Kernel<T>,
    count: usize,
    input: &[T],
    mut out: Outputs<'_, T>,
    alone: Alone<'_, T>,
) -> Failures {
    const PER_TASK: usize = 384;
    let layout @ Layout { m, n, .. } = kernel.layout;
    let sizes = out.each_ref().map(|out| out.len() / count.max(1));
    let mut failures: Vec<Failures> = (0..count).step_by(PER_TASK).map(|_| Vec::new()).collect();
    let tasks = (0..count)
        .step_by(PER_TASK)
        .zip(&mut failures)
        .map(|(first, failures)| {
            let end = count.min(first + PER_TASK);
            (first..end, take(&mut out, sizes, end - first), failures)
        });
    threads::for_each(
        threads::work([count, m + n, n * n, 30]),
        tasks,
        |(range, mut out, failures)| {
            let suits = (1..=m.min(MOST_COLS)).contains(&n);
            let mut data = suits.then(|| Buffer::try_new(layout.len())).flatten();
            for first in range.clone().step_by(layout.count) {
                let end = range.end.min(first + layout.count);
                let mut out = take(&mut out, sizes, end - first);
                let input =
                    MatRef::from_row_major(&input[first * m * n..end * m * n], end - first, m * n);
                let declined = match &mut data {
                    Some(data) => across_lanes(kernel, data, input, &mut out),
                    None => u64::MAX,
                };
                for k in (0..if declined == 0 { 0 } else { end - first })
                    .filter(|k| declined >> k & 1 == 1)
                {
                    if let Err(error) = alone(first + k, nth(&mut out, sizes, k)) {
                        nth(&mut out, sizes, k)
                            .into_iter()
                            .for_each(|out| out.fill(T::from_f64(f64::NAN)));
                        failures.push((first + k, error));
                    }
                }
            }
        },
    );
    failures.concat()
}

/// Splits off the outputs of the first `count` matrices.
fn take<'a, T>(out: &mut Outputs<'a, T>, sizes: [usize; 3], count: usize) -> Outputs<'a, T> {
    [0, 1, 2].map(|k| {
        out[k]
            .split_off_mut(..count * sizes[k])
            .expect("an output for each matrix")
    })
}

/// The outputs of the `k`th matrix.
fn nth<'a, T>(out: &'a mut Outputs<'_, T>, sizes: [usize; 3], k: usize) -> Outputs<'a, T> {
    let mut rest = out.each_mut().map(|out| &mut **out);
    take(&mut rest, sizes, k);
    take(&mut rest, sizes, 1)
}

/// Solves the matrices that are the rows of `input`, and returns those that were declined. Moving
/// matrices into lanes, and back out, is a transposition.
fn across_lanes<T: Real>(
    Kernel {
        task,
        layout,
        solve,
    }: Kernel<T>,
    data: &mut [T],
    input: MatRef<'_, T>,
    out: &mut Outputs<'_, T>,
) -> u64 {
    let (Layout { m, n, count: lanes }, count) = (layout, input.nrows());
    if count < lanes {
        data.fill(T::ZERO);
    }
    let (upper, lower) = data[layout.width()..].split_at_mut(m * layout.width());
    MatMut::from_col_stride(upper, count, m * n, lanes).copy_from(input);
    if task == Task::Eigen {
        for (i, j) in (0..n).flat_map(|i| (0..n).map(move |j| (i, j))) {
            lower[(j * n + i) * lanes..][..lanes]
                .copy_from_slice(&upper[(i * n + j) * lanes..][..lanes]);
        }
    }
    let declined = solve(data);
    for (out, row) in out
        .iter_mut()
        .zip([0, layout.upper().start, layout.lower().start])
    {
        out_of_lanes(layout, &data[row * layout.width()..], count, out);
    }
    declined
}

/// Shares `out` among the first `count` lanes, and gives each its numbers at the start of `data`.
pub(super) fn out_of_lanes<T: Real>(layout: Layout, data: &[T], count: usize, out: &mut [T]) {
    let size = out.len() / count;
    let found = MatRef::from_strides(data, size, count, layout.count, 1);
    MatMut::from_col_major(out, size, count).copy_from(found);
}
