//! A Jacobi sweep by blocks, so that the rotations reach the matrix as products.
//!
//! Neighbouring blocks pair up. Each pair's diagonal block gets a plain sweep, whose rotations
//! are gathered in a small orthogonal J; then A ← JᵀAJ for all pairs at once. J also exchanges
//! the two blocks, and the pairing alternates, so that after as many rounds as there are blocks
//! every two have met:
//!
//! ```text
//! (1 2)(3 4)  →  2 (1 4) 3  →  (2 4)(1 3)  →  4 (2 3) 1
//! ```
//!
//! The benchmark's `square` suite with `--solver jacobi` pays for it.

use core_mat::kernels::multiply;
use core_mat::scratch::matrix_len;
use core_mat::{Mat, MatMut, MatRef, Scalar, threads};

use crate::door::error::Result;
use crate::door::memory::{buffer, listed, matrix, with_room};
use crate::tuning;

/// One or two neighbouring blocks, after their sweep.
struct Pair<T> {
    start: usize,
    diagonal: Mat<T>,
    j: Mat<T>,
}

pub(super) fn sweep<T: Scalar>(mut a: MatMut<'_, T>, mut vectors: Option<MatMut<'_, T>>) -> Result {
    let (n, block) = (a.ncols(), tuning::get().jacobi_block);
    let mut sizes = listed((0..n).step_by(block).map(|start| block.min(n - start)))?;
    for round in 0..sizes.len() {
        let (alone, paired) = sizes.split_at_mut(round % 2);
        let mut pairs = with_room(alone.len() + paired.len().div_ceil(2))?;
        let mut start = 0;
        for blocks in alone.chunks_mut(1).chain(paired.chunks_mut(2)) {
            let size = blocks.iter().sum();
            pairs.push((
                blocks[0],
                Pair {
                    start,
                    diagonal: matrix(size, size)?,
                    j: matrix(size, size)?,
                },
            ));
            blocks.reverse();
            start += size;
        }
        threads::for_each(
            threads::work([n, block, 2000]),
            &mut pairs,
            |(first, pair)| pair.solve(a.view(), *first),
        );
        let pairs = listed(pairs.into_iter().map(|(_, pair)| pair))?;

        let work = threads::work([n, n, 4 * block]);
        threads::try_for_each(work, columns_of(a.reborrow(), &pairs), |(pair, cols)| {
            pair.rotate(cols, &pairs)
        })?;
        if let Some(vectors) = &mut vectors {
            threads::try_for_each(
                work,
                columns_of(vectors.reborrow(), &pairs),
                |(pair, mut cols)| {
                    pair.with_rotated(cols.reborrow(), |mut cols, rotated| cols.copy_from(rotated))
                },
            )?;
        }
    }
    Ok(())
}

/// Each pair with its columns of `a`.
fn columns_of<'a, T: Scalar>(
    mut a: MatMut<'a, T>,
    pairs: &'a [Pair<T>],
) -> impl Iterator<Item = (&'a Pair<T>, MatMut<'a, T>)> {
    pairs
        .iter()
        .map(move |pair| (pair, a.take_cols(pair.j.ncols())))
}

impl<T: Scalar> Pair<T> {
    fn rows(&self) -> core::ops::Range<usize> {
        self.start..self.start + self.j.ncols()
    }

    /// Sweeps this pair's diagonal block of `a`, with its `first` rows and columns moved last.
    fn solve(&mut self, a: MatRef<'_, T>, first: usize) {
        let block = a.block(self.rows(), self.rows());
        let lower = |i: usize, j: usize| {
            if i >= j {
                block[(i, j)]
            } else {
                block[(j, i)].conj()
            }
        };
        let size = block.ncols();
        let old = |k: usize| (k + first) % size;
        for j in 0..size {
            self.j[(old(j), j)] = T::ONE;
            (0..size).for_each(|i| self.diagonal[(i, j)] = lower(old(i), old(j)));
        }
        super::sweep(self.diagonal.view_mut(), Some(self.j.view_mut()));
    }

    /// Calls `finish` with `cols` and with `cols`·J.
    fn with_rotated(
        &self,
        cols: MatMut<'_, T>,
        finish: impl FnOnce(MatMut<'_, T>, MatRef<'_, T>),
    ) -> Result {
        let mut memory = buffer(matrix_len(cols.nrows(), cols.ncols()))?;
        let mut rotated = memory.matrix(cols.nrows(), cols.ncols());
        multiply(rotated.reborrow(), cols.view(), self.j.view());
        finish(cols, rotated.view());
        Ok(())
    }

    /// Rotates this pair's columns of A, and in them every pair's rows.
    fn rotate(&self, cols: MatMut<'_, T>, pairs: &[Self]) -> Result {
        self.with_rotated(cols, |mut cols, rotated| {
            for other in pairs {
                let mut block = cols.block_mut(other.rows(), ..);
                match other.start == self.start {
                    true => block.copy_from(self.diagonal.view()),
                    false => multiply(block, other.j.adjoint(), rotated.rows(other.rows())),
                }
            }
        })
    }
}
