//! An orthonormal basis that grows by a block of vectors at a time.
//!
//! A new block is made orthonormal, and then cleared of its part along the basis. If that part was
//! small the block is still orthonormal; if not, the two steps are repeated (Stewart). The SVD does
//! the first step, because it also shows which directions hold nothing, and those are drawn anew.

use core::ops::Range;

use core_mat::kernels::{self, multiply_add};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::auto::svd::options::svd;
use crate::door::error::{Error, Result};
use crate::door::memory::{copy, listed, matrix};
use crate::factor::products::{inner_products, multiply_in_place, product};

/// Random numbers, the same on every platform.
pub(super) struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// Adds to `x` a random vector of about this length.
    pub fn add_to<T: Real>(&mut self, x: &mut [T], length: f64) {
        let range = length * Real::sqrt(12.0 / x.len() as f64);
        for x in x {
            *x += T::from_f64(range * (self.0.random::<f64>() - 0.5));
        }
    }
}

/// The first `len` columns of `vectors` are orthonormal.
pub(super) struct Basis<T: Real> {
    vectors: Mat<T>,
    len: usize,
    random: Random,
}

impl<T: Real> Basis<T> {
    /// An empty basis for vectors of length `n`.
    pub fn new(n: usize, seed: u64) -> Self {
        Self {
            vectors: Mat::zeros(n, 0),
            len: 0,
            random: Random::new(seed),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// How many more vectors the space holds.
    pub fn room(&self) -> usize {
        self.vectors.nrows() - self.len
    }

    pub fn cols(&self, range: Range<usize>) -> MatRef<'_, T> {
        self.vectors.cols(range)
    }

    /// Forgets all but the first `len` vectors.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Restores the lengths of the first `count` vectors, which drift over many restarts.
    pub fn normalize(&mut self, count: usize) {
        for j in 0..count {
            let length = kernels::norm(self.vectors.col(j));
            kernels::scale(self.vectors.col_mut(j), T::ONE / length);
        }
    }

    /// Finds the memory for `more` vectors, or as many as the space holds.
    pub fn reserve(&mut self, more: usize) -> Result {
        let capacity = self.len + more.min(self.room());
        if capacity > self.vectors.ncols() {
            let mut larger = matrix(self.vectors.nrows(), capacity)?;
            let mut front = larger.view_mut().into_block(.., ..self.len);
            front.copy_from(self.cols(0..self.len));
            self.vectors = larger;
        }
        Ok(())
    }

    /// Appends `width` vectors. Each is the sum of every `width`th column of `guess` and a random
    /// vector of length `noise`, or is wholly random if `guess` has no column for it.
    pub fn seed(&mut self, width: usize, guess: MatRef<'_, T>, noise: f64) -> Result {
        let mut block = matrix(self.vectors.nrows(), width.min(self.room()))?;
        for j in 0..block.ncols() {
            let col = block.col_mut(j);
            for guessed in (j..guess.ncols()).step_by(width) {
                kernels::add_scaled(col, T::ONE, guess.col(guessed));
            }
            let length = if j < guess.ncols() { noise } else { 1.0 };
            self.random.add_to(col, length);
        }
        self.extend(block.view()).map(drop)
    }

    /// Takes out of `w` its part along the vectors in `range`, and returns the coefficients.
    pub fn project_out(&self, range: Range<usize>, w: MatMut<'_, T>) -> Result<Mat<T>> {
        let along = inner_products(self.cols(range.clone()), w.view())?;
        multiply_add(w, -T::ONE, self.cols(range), along.view());
        Ok(along)
    }

    /// Appends a vector for each column of `w`, while the space holds them. With Q the new vectors,
    /// `w` is Q·R plus a part along the old ones. Returns R.
    pub fn extend(&mut self, w: MatRef<'_, T>) -> Result<Mat<T>> {
        let width = w.ncols().min(self.room());
        self.reserve(width)?;
        let (mut q, mut r, _) = orthonormalized(w, width)?;
        for _ in 0..8 {
            let along = phase("orthogonalize", || {
                self.project_out(0..self.len, q.view_mut())
            })?;
            let mut settled = along.norm_frobenius() <= T::EPSILON.sqrt();
            if !settled {
                let (again, factor, lengths) = orthonormalized(q.view(), width)?;
                (q, r) = (again, product(factor.view(), r.view())?);
                settled = lengths.iter().all(|&length| length > T::HALF);
                let lost = |&j: &usize| lengths[j] <= T::from_usize(16) * T::EPSILON;
                (0..width)
                    .filter(lost)
                    .for_each(|j| self.random.add_to(q.col_mut(j), 1.0));
                if (0..width).any(|j| lost(&j)) {
                    // Their rows of R are rounding error, and the other vectors keep their places.
                    q = crate::factor::qr::owned::qr(&q)
                        .map(|f| with_positive_diagonal(f.q, &f.r))?;
                }
            }
            if settled {
                let mut end = self.vectors.view_mut();
                end.block_mut(.., self.len..self.len + width)
                    .copy_from(q.view());
                self.len += width;
                return Ok(r);
            }
        }
        Err(Error::NoConvergence)
    }

    /// Replaces the vectors from `first` on by the combinations of the next ones that the columns
    /// of `y` give. Any vectors beyond those that were combined follow them.
    pub fn combine(&mut self, first: usize, y: MatRef<'_, T>) -> Result {
        let (combined, kept) = y.shape();
        let mut all = self.vectors.view_mut().into_block(.., first..self.len);
        phase("restart", || {
            multiply_in_place(all.block_mut(.., ..combined), y)
        })?;
        (combined..all.ncols()).for_each(|j| all.swap_cols(j - combined + kept, j));
        self.len -= combined - kept;
        Ok(())
    }
}

/// W = Q·R with `width` orthonormal columns in Q, and the lengths of the rows of R, which descend.
fn orthonormalized<T: Real>(
    w: MatRef<'_, T>,
    width: usize,
) -> Result<(Mat<T>, Mat<T>, alloc::vec::Vec<T>)> {
    if w.ncols() == 1 && width == 1 {
        let (mut q, mut r) = (copy(w)?, matrix(1, 1)?);
        r[(0, 0)] = kernels::norm(q.col(0));
        if r[(0, 0)] > T::TINY {
            kernels::scale(q.col_mut(0), T::ONE / r[(0, 0)]);
            return listed([r[(0, 0)]]).map(|lengths| (q, r, lengths));
        }
    }
    let f = phase("normalize", || svd(w))?;
    let mut r = copy(f.v.cols(..width).t())?;
    for j in 0..r.ncols() {
        (r.col_mut(j).iter_mut().zip(&f.s)).for_each(|(r, &s)| *r *= s);
    }
    let q = if width == f.u.ncols() {
        f.u
    } else {
        copy(f.u.cols(..width))?
    };
    Ok((q, r, f.s))
}

fn with_positive_diagonal<T: Real>(mut q: Mat<T>, r: &Mat<T>) -> Mat<T> {
    (0..q.ncols()).for_each(|j| kernels::scale(q.col_mut(j), T::ONE.copysign(r[(j, j)])));
    q
}
