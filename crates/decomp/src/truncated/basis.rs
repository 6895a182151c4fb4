//! An orthonormal basis that grows by a block of vectors at a time.
//!
//! A new block is made orthonormal, and then cleared of its part along the basis. If that part was
//! small the block is still orthonormal; if not, the two steps are repeated (Stewart). The SVD does
//! the first step, because it also shows which directions hold nothing, and those are drawn anew.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::{self, multiply_add};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar};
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
    pub fn add_to<T: Scalar>(&mut self, x: &mut [T], length: f64) {
        let parts = T::parts_mut(x);
        let range = length * Real::sqrt(12.0 / parts.len() as f64);
        for x in parts {
            *x += T::Real::from_f64(range * (self.0.random::<f64>() - 0.5));
        }
    }
}

/// An inner product xᴴ·M·y in place of the usual one.
pub(super) trait Metric<T: Scalar> {
    /// M·X.
    fn times(&self, x: MatRef<'_, T>) -> Result<Mat<T>>;

    /// [`Basis::extend`] in this inner product. The basis has the memory already.
    fn extend(&self, basis: &mut Basis<'_, T>, w: MatRef<'_, T>) -> Result<Mat<T>>;
}

/// The first `len` columns of `vectors` are orthonormal.
pub(super) struct Basis<'a, T: Scalar> {
    vectors: Mat<T>,
    len: usize,
    /// The most vectors that there can be. A singular metric lowers it on finding no more.
    pub dimension: usize,
    pub random: Random,
    metric: Option<&'a dyn Metric<T>>,
    /// Whether a vector since the last seed is mostly of a part that the metric does not see.
    pub is_polluted: bool,
}

impl<'a, T: Scalar> Basis<'a, T> {
    /// An empty basis for vectors of length `n`.
    pub fn new(n: usize, seed: u64, metric: Option<&'a dyn Metric<T>>) -> Self {
        Self {
            vectors: Mat::zeros(n, 0),
            len: 0,
            dimension: n,
            random: Random::new(seed),
            metric,
            is_polluted: false,
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// How many more vectors the space holds.
    pub fn room(&self) -> usize {
        self.dimension - self.len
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
        for j in 0..if self.metric.is_none() { count } else { 0 } {
            let length = kernels::norm(self.vectors.col(j));
            divide(self.vectors.col_mut(j), length);
        }
    }

    /// Appends vectors that are orthonormal to the others, and for which there is memory.
    pub fn push(&mut self, q: MatRef<'_, T>) {
        let end = self.len + q.ncols();
        self.vectors.block_mut(.., self.len..end).copy_from(q);
        self.len = end;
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
        self.is_polluted = false;
        self.extend(block.view()).map(drop)
    }

    /// Takes out of `w` its part along the vectors in `range`, and returns the coefficients.
    pub fn project_out(&self, range: Range<usize>, w: MatMut<'_, T>) -> Result<Mat<T>> {
        let weighted = (self.metric.filter(|_| !range.is_empty()))
            .map(|m| m.times(w.view()))
            .transpose()?;
        let along = inner_products(
            self.cols(range.clone()),
            weighted.as_ref().map_or(w.view(), Mat::view),
        )?;
        multiply_add(w, -T::ONE, self.cols(range), along.view());
        Ok(along)
    }

    /// Appends a vector for each column of `w`, while the space holds them. With Q the new vectors,
    /// `w` is Q·R plus a part along the old ones. Returns R.
    pub fn extend(&mut self, w: MatRef<'_, T>) -> Result<Mat<T>> {
        let width = w.ncols().min(self.room());
        self.reserve(width)?;
        if let Some(metric) = self.metric {
            return phase("orthogonalize", || metric.extend(self, w));
        }
        let (mut q, mut r, _) = orthonormalized(w, width)?;
        for _ in 0..8 {
            let along = phase("orthogonalize", || {
                self.project_out(0..self.len, q.view_mut())
            })?;
            let mut settled = along.norm_frobenius() <= T::Real::EPSILON.sqrt();
            if !settled {
                let (again, factor, lengths) = orthonormalized(q.view(), width)?;
                (q, r) = (again, product(factor.view(), r.view())?);
                settled = lengths.iter().all(|&length| length > T::Real::HALF);
                let lost = |&j: &usize| lengths[j] <= T::Real::from_usize(16) * T::Real::EPSILON;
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
                self.push(q.view());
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

/// Q, R, and the lengths of the rows of R, which descend.
type Factored<T> = (Mat<T>, Mat<T>, Vec<<T as Scalar>::Real>);

/// W = Q·R with `width` orthonormal columns in Q.
fn orthonormalized<T: Scalar>(w: MatRef<'_, T>, width: usize) -> Result<Factored<T>> {
    if w.ncols() == 1 && width == 1 {
        let (mut q, mut r) = (copy(w)?, matrix(1, 1)?);
        let length = kernels::norm(q.col(0));
        if length > T::Real::TINY {
            r[(0, 0)] = T::from_real(length);
            divide(q.col_mut(0), length);
            return listed([length]).map(|lengths| (q, r, lengths));
        }
    }
    let f = phase("normalize", || svd(w))?;
    let mut r = copy(f.v.cols(..width).t())?;
    r.view_mut().conjugate();
    for j in 0..r.ncols() {
        (r.col_mut(j).iter_mut().zip(&f.s)).for_each(|(r, &s)| *r = r.times(s));
    }
    let q = if width == f.u.ncols() {
        f.u
    } else {
        copy(f.u.cols(..width))?
    };
    Ok((q, r, f.s))
}

fn with_positive_diagonal<T: Scalar>(mut q: Mat<T>, r: &Mat<T>) -> Mat<T> {
    (0..q.ncols()).for_each(|j| kernels::scale(q.col_mut(j), r[(j, j)].direction()));
    q
}

/// Divides a vector by a real number.
pub(super) fn divide<T: Scalar>(x: &mut [T], by: T::Real) {
    kernels::scale(T::parts_mut(x), T::Real::ONE / by);
}

/// Subtracts X·diag(`values`) from Y, and returns the lengths of what is left of its columns.
pub(super) fn residuals<T: Scalar>(
    y: &mut Mat<T>,
    x: MatRef<'_, T>,
    values: &[T::Real],
) -> Result<Vec<T::Real>> {
    listed(values.iter().enumerate().map(|(j, &value)| {
        kernels::add_scaled(T::parts_mut(y.col_mut(j)), -value, T::parts(x.col(j)));
        kernels::norm(y.col(j))
    }))
}

/// The numbers `0..count` in ascending order of their `key`, and ties in their own order.
#[inline]
pub(super) fn ranked(count: usize, key: &dyn Fn(usize) -> f64) -> Result<Vec<usize>> {
    // The lists are short, and this is far less code than the standard sort.
    let mut order = listed(0..count)?;
    for i in 1..count {
        let place = order[..i].partition_point(|&before| key(before) <= key(i));
        order.copy_within(place..i, place + 1);
        order[place] = i;
    }
    Ok(order)
}

/// The given columns of `a`.
pub(super) fn picked<T: Scalar>(a: MatRef<'_, T>, cols: &[usize]) -> Result<Mat<T>> {
    let mut some = matrix(a.nrows(), cols.len())?;
    for (j, &col) in cols.iter().enumerate() {
        some.col_mut(j).copy_from_slice(a.col(col));
    }
    Ok(some)
}
