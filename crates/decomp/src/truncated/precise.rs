//! The product of a sparse matrix with a few vectors, summed in twice the precision.
//!
//! The entries of A·x cancel when x belongs to a small value, and plain sums then leave errors of
//! ε·‖A‖·‖x‖. These are rounded once, at the end. The vectors lie side by side, one in each lane.
//! A complex product is two real ones: a·x = Re(a)·x + Im(a)·(i·x).

use core_mat::simd::{Chunk, Lanes, for_chunks};
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, SparseMat, dispatch, threads};

use super::source::Source;
use crate::door::error::Result;
use crate::door::memory::{matrix, matrix_buffer};
use crate::factor::doubled::Doubled;

/// A·X, which is precise if A is sparse.
pub(super) fn product<T: Scalar>(a: Source<'_, T>, x: MatRef<'_, T>) -> Result<Mat<T>> {
    let Some(sparse) = a.sparse() else {
        return a.times(x);
    };
    let (rows, k) = (Rows::new(sparse, a.unit), x.ncols());
    let (x, mut y) = (SideBySide::new(x)?, matrix(sparse.nrows(), k)?);
    let work = threads::work([sparse.nnz(), k, 8 * threads::PASS]);
    threads::try_for_each(work, y.view_mut().row_strips(256), |(top, mut y)| {
        let mut memory = matrix_buffer::<T>(k, y.nrows())?;
        let mut strip = memory.matrix(k, y.nrows());
        rows.strip(top, &x, strip.reborrow().into_parts());
        y.copy_from(strip.view().t());
        Result::<()>::Ok(())
    })?;
    Ok(y)
}

/// The transpose of some vectors, with a row for each part of each.
pub(crate) struct SideBySide<R: Real> {
    pub plain: Mat<R>,
    /// The same for i times the vectors, if they are complex.
    pub turned: Option<Mat<R>>,
}

impl<R: Real> SideBySide<R> {
    pub fn new<T: Scalar<Real = R>>(x: MatRef<'_, T>) -> Result<Self> {
        let ((n, k), height) = (x.shape(), T::PARTS * x.ncols());
        if !T::IS_COMPLEX {
            let mut plain = matrix(k, n)?;
            plain.copy_from(x.re().t());
            return Ok(Self {
                plain,
                turned: None,
            });
        }
        let (mut plain, mut turned) = (matrix(height, n)?, matrix(height, n)?);
        for (i, j) in (0..n).flat_map(|i| (0..k).map(move |j| (i, j))) {
            let (re, im) = (x[(i, j)].re(), x[(i, j)].im());
            (plain[(2 * j, i)], plain[(2 * j + 1, i)]) = (re, im);
            (turned[(2 * j, i)], turned[(2 * j + 1, i)]) = (-im, re);
        }
        let turned = Some(turned);
        Ok(Self { plain, turned })
    }
}

/// A sparse matrix times a power of two, with the parts of its entries one after another.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, R> {
    offsets: &'a [usize],
    indices: &'a [u32],
    pub values: &'a [R],
    pub factor: R,
}

impl<'m, T: Real> Rows<'m, T> {
    pub fn new<S: Scalar<Real = T>>(a: &'m SparseMat<S>, unit: T) -> Self {
        Self {
            offsets: a.offsets(),
            indices: a.indices(),
            values: S::parts(a.values()),
            factor: T::ONE / unit,
        }
    }

    /// Row `i` times the vectors in the lanes `at`.
    #[inline(always)]
    pub fn times<V: Lanes<T>>(self, i: usize, x: &SideBySide<T>, at: Chunk) -> Doubled<T, V> {
        let mut sum = Doubled::splat([T::ZERO; 2]);
        let parts = if x.turned.is_some() { 2 } else { 1 };
        for k in self.offsets[i]..self.offsets[i + 1] {
            let j = self.indices[k] as usize;
            let entry = V::splat(self.factor * self.values[parts * k]);
            sum = sum.plus(Doubled::product_of(entry, at.load(x.plain.col(j))));
            if let Some(turned) = &x.turned {
                let entry = V::splat(self.factor * self.values[2 * k + 1]);
                sum = sum.plus(Doubled::product_of(entry, at.load(turned.col(j))));
            }
        }
        sum
    }

    /// Sets the columns of `y` to the rows of the product from `top` on.
    fn strip(self, top: usize, x: &SideBySide<T>, y: MatMut<'_, T>) {
        let a = self;
        dispatch!(rounded(a: Rows<'a, T>, top: usize, x: &'a SideBySide<T>, y: MatMut<'a, T>))
    }
}

#[inline(always)]
fn rounded<R: Real, V: Lanes<R>>(
    a: Rows<'_, R>,
    top: usize,
    x: &SideBySide<R>,
    mut y: MatMut<'_, R>,
) {
    for i in 0..y.ncols() {
        let y = y.col_mut(i);
        for_chunks::<R, V>(
            y.len(),
            #[inline(always)]
            |at| at.store(y, a.times::<V>(top + i, x, at).high),
        );
    }
}
