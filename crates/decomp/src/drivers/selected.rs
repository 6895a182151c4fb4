//! A part of the spectrum. The reduction is the usual one, and the other phases see only the vectors that
//! are wanted.
//!
//! The benchmark's `select` suite pays for it.

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::{Mat, MatRef, Scalar, precompiled};

use super::{divide_conquer, eigen, svd};
use crate::condensed::divide_conquer::Problem;
use crate::condensed::selected::{Request, Taken};
use crate::door::error::Result;
use crate::door::input::{Triangle, load_symmetric, order_of, unscale};
use crate::door::memory::{buffer, matrix, vector};
use crate::door::output::{Factors, fix_signs};
use crate::door::select::Part;
use crate::reduce::bidiagonal::Keep;
use crate::reduce::padded::Padded;

/// What is wanted of a matrix that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub part: Part,
    /// Whether to return every value, and not only those of the vectors.
    pub all_values: bool,
    /// Whether U and V are wanted. Eigenvectors are V.
    pub sides: [bool; 2],
}

/// The values, U and V. A side that was not wanted has no columns.
pub(crate) struct Found<T: Scalar> {
    pub values: Vec<T::Real>,
    pub vectors: [Mat<T>; 2],
}

impl Wanted {
    /// The most vectors that a side of order `n` can get.
    fn most_vectors(self, n: usize) -> Result<usize> {
        let count = self.part.places(n)?.map_or(n, |places| places.len());
        Ok(if self.sides == [false; 2] { 0 } else { count })
    }

    fn of<'a, R>(
        self,
        problem: Problem,
        diagonals: (&'a [R], &'a [R]),
        is_graded: bool,
        unit: R,
    ) -> Request<'a, R> {
        let Self {
            part,
            all_values,
            sides,
        } = self;
        Request {
            problem,
            diagonals,
            is_graded,
            unit,
            part,
            all_values,
            sides,
        }
    }
}

pub(crate) fn solve_eigen<T: Scalar>(
    a: MatRef<'_, T>,
    triangle: Triangle,
    wanted: Wanted,
) -> Result<(Found<T>, Taken)> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        triangle: Triangle,
        wanted: Wanted,
    ) -> Result<(Found<T>, Taken)> {
        let n = order_of(a)?;
        let (count, mut memory) = (
            wanted.most_vectors(n)?,
            buffer(divide_conquer::eigen_scratch_len(n))?,
        );
        let mut scratch = memory.scratch();
        let mut copy = Padded::new(n, n, &mut scratch);
        let unit = phase("prepare", || load_symmetric(a, triangle, copy.matrix()))?;
        let mut reduced = eigen::Reduction::of(copy, count, &mut scratch)?; // A = Q·T·Qᵀ
        let (is_graded, t) = (reduced.is_graded(), reduced.tridiagonal());
        let request = wanted.of(Problem::Eigen, (t.d, t.e), is_graded, unit);
        let found = phase("solve", || request.solve())?; // T·Z = Z·Λ

        let (mut values, [_, z]) = (found.values, found.vectors);
        let mut z = above_zeros(&z, n)?;
        phase("back-transform", || {
            reduced.back_transform(Some(z.view_mut()))
        });
        phase("finish", || fix_signs(Factors::right(z.view_mut()), 0));
        unscale(&mut values, unit)?;
        let vectors = [Mat::default(), z];
        Ok((Found { values, vectors }, found.taken))
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, triangle: Triangle, wanted: Wanted) -> Result<(Found<T>, Taken)>)
}

pub(crate) fn solve_svd<T: Scalar>(a: MatRef<'_, T>, wanted: Wanted) -> Result<(Found<T>, Taken)> {
    fn run<T: Scalar>(a: MatRef<'_, T>, mut wanted: Wanted) -> Result<(Found<T>, Taken)> {
        let ((m, n), needed) = (
            a.shape(),
            divide_conquer::svd_scratch_len(a.nrows(), a.ncols()),
        );
        let (mut memory, mut unused) = (buffer(needed)?, vector(m.min(n))?);
        let checked = svd::Problem::check(a, &mut unused, Factors::NONE, (&mut memory, needed))?;
        let mut svd = checked.expect("the matrix is not empty");
        if m < n {
            wanted.sides.reverse();
        }
        let ([q, p], vectors) = (wanted.sides, wanted.most_vectors(m.min(n))?);
        let mut reduced = svd::Reduction::keeping(&mut svd, Keep { q, p, vectors })?; // A = Q·B·Pᵀ
        let (is_graded, b) = (reduced.is_graded(), reduced.bidiagonal());
        let request = wanted.of(Problem::Singular, (b.d, b.e), is_graded, svd.unit);
        let found = phase("solve", || request.solve())?; // B·V = U·Σ

        let (mut values, [u, v]) = (found.values, &found.vectors);
        let mut vectors = [above_zeros(u, m.max(n))?, above_zeros(v, m.min(n))?];
        let [u, v] = vectors
            .each_mut()
            .map(|side| (!side.is_empty()).then(|| side.view_mut()));
        let mut svd = svd.with_results(&mut values, Factors { u, v });
        phase("back-transform", || reduced.back_transform(&mut svd));
        svd.finish()?;
        if m < n {
            vectors.reverse();
        }
        Ok((Found { values, vectors }, found.taken))
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, wanted: Wanted) -> Result<(Found<T>, Taken)>)
}

/// Real vectors as ones of `T`, with zeros down to so many `rows`.
fn above_zeros<T: Scalar>(real: &Mat<T::Real>, rows: usize) -> Result<Mat<T>> {
    let mut vectors = matrix(rows, real.ncols())?;
    for j in 0..real.ncols() {
        (vectors.col_mut(j).iter_mut().zip(real.col(j))).for_each(|(to, &x)| *to = T::from_real(x));
    }
    Ok(vectors)
}
