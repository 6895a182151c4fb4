//! The matrix product: choosing a kernel, and sharing the work between threads.
//!
//! Threads take different entries of C. Each entry's sum is added up in an order that depends
//! on the whole problem alone, so its bits do not depend on how C was cut.

use super::small_product::{multiply_part, multiply_whole};
use super::{dot_tiles, matrix_vector_add, outer_tiles, small_product};
use crate::simd::MAX_LANES;
use crate::{ConjRef, MatMut, MatRef, Scalar, precompiled, threads, tuning};

/// C ← A·B, for A and B of any layout. Either may be an [adjoint](MatRef::adjoint).
#[doc(alias = "dgemm", alias = "zgemm")]
#[inline]
#[track_caller]
pub fn multiply<'a, T: Scalar>(
    mut c: MatMut<'_, T>,
    a: impl Into<ConjRef<'a, T>>,
    b: impl Into<ConjRef<'a, T>>,
) {
    let (a, b): (ConjRef<'_, T>, ConjRef<'_, T>) = (a.into(), b.into());
    if small_product::multiply_packed(&mut c, a.stored(), b.stored()) {
        return;
    }
    let overwrite = true;
    Product {
        overwrite,
        ..Product::adding(c, T::ONE, a, b)
    }
    .run();
}

/// C ← C + α·A·B, for the same A and B.
#[inline]
#[track_caller]
pub fn multiply_add<'a, T: Scalar>(
    c: MatMut<'_, T>,
    alpha: T,
    a: impl Into<ConjRef<'a, T>>,
    b: impl Into<ConjRef<'a, T>>,
) {
    Product::adding(c, alpha, a.into(), b.into()).run();
}

/// C ← C + α·A·B on and below the diagonal only: half the work, for a symmetric or Hermitian result.
#[doc(alias = "dsyrk", alias = "dgemmt", alias = "zherk")]
#[inline]
#[track_caller]
pub fn multiply_add_lower<'a, T: Scalar>(
    c: MatMut<'_, T>,
    alpha: T,
    a: impl Into<ConjRef<'a, T>>,
    b: impl Into<ConjRef<'a, T>>,
) {
    let diagonal = Some(0);
    Product {
        diagonal,
        ..Product::adding(c, alpha, a.into(), b.into())
    }
    .run();
}

/// C ← C + α·A·B, or a part of it.
pub(super) struct Product<'a, T> {
    pub c: MatMut<'a, T>,
    pub a: MatRef<'a, T>,
    pub b: MatRef<'a, T>,
    /// Whether the entries of A, and those of B, are conjugated as they are read.
    conjugated: [bool; 2],
    pub alpha: T,
    /// Whether the old C is taken as zero, without being read.
    pub overwrite: bool,
    /// If `Some(d)`, only the entries with i ≥ j + d are touched.
    pub diagonal: Option<isize>,
}

impl<'a, T: Scalar> Product<'a, T> {
    #[inline(always)]
    fn adding(c: MatMut<'a, T>, alpha: T, a: ConjRef<'a, T>, b: ConjRef<'a, T>) -> Self {
        Self {
            c,
            a: a.stored(),
            b: b.stored(),
            conjugated: [a.is_conjugated(), b.is_conjugated()],
            alpha,
            overwrite: false,
            diagonal: None,
        }
    }

    /// What the imaginary parts of A, and those of B, are multiplied by.
    #[inline(always)]
    pub fn signs(&self) -> [T::Real; 2] {
        let sign = |is_conjugated| {
            if is_conjugated {
                -T::Real::ONE
            } else {
                T::Real::ONE
            }
        };
        [sign(self.conjugated[0]), sign(self.conjugated[1])]
    }
    #[inline]
    #[track_caller]
    fn run(self) {
        let ((m, k), (depth, n)) = (self.a.shape(), self.b.shape());
        assert!(
            k == depth && self.c.shape() == (m, n),
            "the shapes of a product must match"
        );
        let tuning = tuning::get();
        if small_product::suits(&self, tuning.small_product_order)
            && self.work(true) < tuning.parallel_work
        {
            let product = &self;
            return precompiled!(Scalar: multiply_whole(product: &'a Product<'a, T>) -> ());
        }
        let product = self;
        precompiled!(Scalar: share(product: Product<'a, T>) -> ())
    }

    /// The work for threads to share. A small product's counts for more, since its parts have nothing to
    /// pack and so repay a thread sooner.
    #[inline(always)]
    fn work(&self, is_small: bool) -> usize {
        let ((m, n), k) = (self.c.shape(), self.a.ncols());
        let weight = if is_small { 5 } else { 2 };
        threads::work([m, n, k, weight * T::PARTS * T::PARTS]) / 2
    }

    /// The first row of column `j` that is touched.
    #[inline(always)]
    pub fn first_row(&self, j: usize) -> usize {
        self.diagonal.map_or(0, |d| j.saturating_add_signed(d))
    }

    /// The part that computes a grid cell `c` whose corner is entry (i, j).
    fn part<'b>(&self, i: usize, j: usize, c: MatMut<'b, T>) -> Product<'b, T>
    where
        'a: 'b,
    {
        Product {
            a: self.a.rows(i..i + c.nrows()),
            b: self.b.cols(j..j + c.ncols()),
            c,
            diagonal: self.diagonal.map(|d| d + j as isize - i as isize),
            conjugated: self.conjugated,
            alpha: self.alpha,
            overwrite: self.overwrite,
        }
    }
}

fn share<T: Scalar>(mut p: Product<'_, T>) {
    let ((m, n), k) = (p.c.shape(), p.a.ncols());
    if m == 0 || n == 0 {
        return;
    }
    if k == 0 || (n == 1 && p.b.is_col_major() && !p.conjugated[1]) {
        if p.overwrite {
            p.c.fill(T::ZERO);
        }
        return if k > 0 {
            let a = if p.conjugated[0] {
                p.a.conj()
            } else {
                p.a.into()
            };
            matrix_vector_add(p.c.into_col(0), p.alpha, a, p.b.col(0))
        };
    }
    let along_depth = p.a.col_stride == 1 && p.b.row_stride == 1;
    let as_dots = along_depth && m.min(n) <= tuning::get().dot_product_width && k >= 4 * m.min(n);
    let streamed = outer_tiles::Streamed::of(p.a, p.b);
    let is_small = small_product::suits(&p, tuning::get().unpacked_product_order);
    let kernel = |p: Product<'_, T>| {
        if as_dots {
            dot_tiles::multiply(p)
        } else if is_small {
            multiply_part(&p)
        } else {
            outer_tiles::multiply(p, streamed)
        }
    };

    let work = p.work(is_small);
    let threads = threads::count(work);
    if threads == 1 {
        return kernel(p);
    }
    let (height, width) = grid(m, n, threads, p.diagonal.is_some());
    let c = p.c.take_cols(n);
    let cells = c
        .row_strips(height)
        .flat_map(|(i, strip)| strip.col_strips(width).map(move |(j, c)| (i, j, c)));
    threads::for_each(work, cells, |(i, j, c)| kernel(p.part(i, j, c)));
}

/// The size of the cells into which `threads` threads cut an m×n result.
///
/// Each cell packs its rows of A and streams its columns of B, so cells should be large and
/// roughly square. A triangle takes more cells, because they hold unequal work.
fn grid(m: usize, n: usize, threads: usize, triangular: bool) -> (usize, usize) {
    let spare = (m * n / (threads << 18)).clamp(1, 4);
    let cells = threads * if triangular { 4 } else { spare };
    let cell = |down: usize| {
        let height = m.div_ceil(down).next_multiple_of(MAX_LANES);
        (
            height.min(m),
            n.div_ceil(cells / down).next_multiple_of(6).min(n),
        )
    };
    // Rounding leaves the first cell the largest. Moving a row of A costs about 8 entries of C.
    let cost =
        |&(height, width): &(usize, usize)| height * width + 8 * height.max(32) + 5 * width.max(12);
    let choices = (1..=cells).filter(|&down| cells.is_multiple_of(down));
    choices.map(cell).min_by_key(cost).unwrap_or((m, n))
}
