//! Products of a large matrix with a few vectors.
//!
//! With so few vectors a product waits for memory, and packing the matrix would cost as much again.
//! So it is read where it lies, in strips of rows, and the next strip is fetched during the
//! arithmetic. Aᵀ·A·X is a sum over strips too, and each serves both products while it is in cache.
//! So does a strip of a symmetric matrix, of which only the part left of the diagonal is read.
//!
//! The rows can also be centred as they are loaded, for a mapped matrix.

use core::ops::Range;

use super::vector::{add_scaled_in, dot_in};
use super::{multiply, multiply_add};
use crate::buffer::Buffer;
use crate::operator::{Product, assert_product};
use crate::simd::{Chunk, Kernel, Lanes, for_chunks_from};
use crate::{MatMut, MatRef, Scalar, dispatch, precompiled, threads, tuning};

/// A tile is `TILE` rows or registers by `VECTORS` vectors: twelve sums, in sixteen registers.
const TILE: usize = 3;
const VECTORS: usize = 4;

/// The rows of a strip. Y is read and written once for each.
const STRIP: usize = 4 * TILE;

/// The most vectors for which these kernels beat a general product.
pub(crate) const MOST_VECTORS: usize = 8 * VECTORS;

/// The bytes of each vector that stay in the first-level cache while a strip passes.
const SPAN_BYTES: usize = 3072;

/// Y ← A·X, like [`multiply`], but faster when A is too large for the caches and X is thin.
#[track_caller]
pub fn multiply_thin<T: Scalar>(y: MatMut<'_, T>, a: MatRef<'_, T>, x: MatRef<'_, T>) {
    assert_product(&y, a.shape(), x);

    let suits = x.is_col_major()
        && (2..=MOST_VECTORS).contains(&x.ncols())
        && a.nrows().min(a.ncols()) >= tuning::get().thin_order;
    match (a.t().is_col_major(), a.is_col_major()) {
        (true, _) if suits => run(Product::Plain, y, a, x),
        (_, true) if suits => run(Product::Transposed, y, a.t(), x),
        _ => multiply(y, a, x),
    }
}

/// Y ← Aᴴ·A·X, for an A with contiguous rows and an X with contiguous columns.
#[track_caller]
pub fn gram_product<T: Scalar>(y: MatMut<'_, T>, a: MatRef<'_, T>, x: MatRef<'_, T>) {
    assert_product(&y, (a.ncols(), a.ncols()), x);
    run(Product::Gram, y, a, x);
}

/// Y ← A·X for the symmetric or Hermitian A that has the lower triangle of `a`, whose rows are contiguous, and an
/// X with contiguous columns. It reads half as much as [`multiply_thin`].
///
/// Returns `None`, and leaves arbitrary numbers in Y, if memory runs out.
#[must_use]
#[track_caller]
pub fn symmetric_product<T: Scalar>(
    y: MatMut<'_, T>,
    a: MatRef<'_, T>,
    x: MatRef<'_, T>,
) -> Option<()> {
    assert_product(&y, a.shape(), x);
    assert_eq!(a.nrows(), a.ncols(), "a symmetric matrix is square");
    precompiled!(Scalar: triangle_in_parts(y: MatMut<'a, T>, a: MatRef<'a, T>, x: MatRef<'a, T>) -> Option<()>)
}

fn run<T: Scalar>(product: Product, y: MatMut<'_, T>, a: MatRef<'_, T>, x: MatRef<'_, T>) {
    fn plain<T: Scalar>(
        product: Product,
        mut y: MatMut<'_, T>,
        a: MatRef<'_, T>,
        x: MatRef<'_, T>,
    ) {
        match in_parts::<T, false>(product, y.reborrow(), a, [&[], &[]], x) {
            Some(()) => {}
            None if product == Product::Transposed => multiply(y, a.t(), x),
            None => gram_on_stack(y, a, x),
        }
    }
    precompiled!(Scalar: plain(product: Product, y: MatMut<'a, T>, a: MatRef<'a, T>, x: MatRef<'a, T>) -> ())
}

/// Sets Y to the `product`, unless memory runs out. If A is `CENTRED`, a shift and then a far smaller
/// remainder are subtracted from each of its rows, and X has at most [`MOST_VECTORS`].
///
/// Threads take parts of the rows. Unless those make different rows of Y, each has a sum of its
/// own, and these are added in order.
pub(crate) fn in_parts<T: Scalar, const CENTRED: bool>(
    product: Product,
    y: MatMut<'_, T>,
    a: MatRef<'_, T>,
    centre: [&[T]; 2],
    x: MatRef<'_, T>,
) -> Option<()> {
    let ((m, n), width) = (a.shape(), x.ncols());
    let parts = part_count(m, if product == Product::Plain { 1 } else { width });
    let height = m.div_ceil(parts).next_multiple_of(STRIP).max(STRIP);
    let part = |top: usize, y: MatMut<'_, T>| {
        let rows = top..m.min(top + height);
        let a = a.rows(rows.clone());
        let x = if product == Product::Transposed {
            x.rows(rows)
        } else {
            x
        };
        T::dispatch(Strips::<T, CENTRED> {
            product,
            y,
            a,
            centre,
            x,
        })
    };
    let work = threads::work([m, n, width + threads::PASS]);
    if product == Product::Plain {
        threads::for_each(work, y.row_strips(height), |(top, y)| part(top, y));
        return Some(());
    }
    sum_padded(y, m.div_ceil(height), work, &|k, sum| part(k * height, sum))
}

/// The same for a triangle, whose parts have equal areas.
fn triangle_in_parts<T: Scalar>(
    y: MatMut<'_, T>,
    a: MatRef<'_, T>,
    x: MatRef<'_, T>,
) -> Option<()> {
    let (n, parts) = (a.nrows(), part_count(a.nrows() / 2, x.ncols()));
    let top = |part: usize| {
        (n * (1024 * 1024 * part / parts).isqrt())
            .div_ceil(1024)
            .next_multiple_of(STRIP)
            .min(n)
    };
    let work = threads::work([n, n / 2, 2 * x.ncols() + threads::PASS]);
    sum_padded(y, parts, work, &|part, y| {
        let rows = top(part)..top(part + 1);
        dispatch!(Scalar: triangle_strips(y: MatMut<'a, T>, a: MatRef<'a, T>, rows: Range<usize>, x: MatRef<'a, T>))
    })
}

/// The parts for so many `rows`, if each clears and adds up this many `vectors` of its own. A second
/// part repays that far sooner than a sixteenth does.
fn part_count(rows: usize, vectors: usize) -> usize {
    let least = if rows >= 8 * vectors.max(STRIP) { 2 } else { 1 };
    1 << (rows / (64 * vectors).max(1)).clamp(least, 16).ilog2()
}

/// Sets Y to the sum of what `add` makes of each part, in a matrix as wide as some whole tiles.
fn sum_padded<T: Scalar>(
    mut y: MatMut<'_, T>,
    parts: usize,
    work: usize,
    add: &(dyn Fn(usize, MatMut<'_, T>) + Sync),
) -> Option<()> {
    let (n, padded) = (y.nrows(), y.ncols().next_multiple_of(VECTORS));
    let mut memory = Buffer::try_for_matrix(n, padded)?;
    let mut total = memory.matrix(n, padded);
    threads::sum_of_parts(total.reborrow(), parts, work, &|part, sum| {
        add(part, sum);
        Some(())
    })?;
    y.copy_from(total.view().cols(..y.ncols()));
    Some(())
}

/// Y ← Aᴴ·A·X when memory is short, with a small block of A·X at a time.
#[cold]
fn gram_on_stack<T: Scalar>(mut y: MatMut<'_, T>, a: MatRef<'_, T>, x: MatRef<'_, T>) {
    const HEIGHT: usize = 256;
    let mut memory = [T::ZERO; HEIGHT * VECTORS];
    y.fill(T::ZERO);
    for (first, mut y) in y.col_strips(VECTORS) {
        for top in (0..a.nrows()).step_by(HEIGHT) {
            let (a, width) = (a.rows(top..a.nrows().min(top + HEIGHT)), y.ncols());
            let mut middle = MatMut::from_col_stride(&mut memory, a.nrows(), width, HEIGHT);
            multiply(middle.reborrow(), a, x.cols(first..first + width));
            multiply_add(y.reborrow(), T::ONE, a.adjoint(), middle.view());
        }
    }
}

/// One thread's part of [`in_parts`].
struct Strips<'a, T: Scalar, const CENTRED: bool> {
    product: Product,
    y: MatMut<'a, T>,
    a: MatRef<'a, T>,
    centre: [&'a [T]; 2],
    x: MatRef<'a, T>,
}

impl<T: Scalar, const CENTRED: bool> Kernel<T> for Strips<'_, T, CENTRED> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let Self {
            product,
            mut y,
            a,
            centre: [shift, remainder],
            x,
        } = self;
        let ((m, n), width) = (a.shape(), x.ncols());
        let passes = width.div_ceil(VECTORS) << u32::from(product == Product::Gram);
        // Only the shift can cancel. The remainder comes off the results: from A·X as its products with
        // the vectors, and from Aᵀ·X as its multiples by their sums.
        let (mut offsets, mut sums) = ([T::ZERO; MOST_VECTORS], [T::ZERO; MOST_VECTORS]);
        for c in 0..if CENTRED && product != Product::Transposed {
            width
        } else {
            0
        } {
            offsets[c] = dot_in::<T, V>(remainder, x.col(c));
        }
        for top in (0..m).step_by(STRIP) {
            let (mut strip, height) = (
                Strip::<T, CENTRED>::new(a, top, n, passes),
                STRIP.min(m - top),
            );
            strip.shift = shift;
            strip.is_adjoint = product == Product::Gram;
            for first in (0..width).step_by(VECTORS) {
                let vectors = vectors_from(x, first);
                let mut middle = [[T::ZERO; VECTORS]; STRIP];
                if product == Product::Transposed {
                    (0..height).for_each(|r| middle[r] = vectors.map(|x| x[top + r]));
                } else {
                    middle[..height].copy_from_slice(&strip.times::<V>(vectors)[..height]);
                }
                for r in 0..if CENTRED { height } else { 0 } {
                    for c in 0..VECTORS {
                        middle[r][c] -= offsets[first + c];
                        sums[first + c] += middle[r][c];
                    }
                }
                if product == Product::Plain {
                    for c in 0..VECTORS.min(width - first) {
                        (0..height).for_each(|r| y[(top + r, first + c)] = middle[r][c]);
                    }
                } else {
                    strip.add_to::<V>(
                        y.cols_mut([first, first + 1, first + 2, first + 3]),
                        &middle,
                    );
                }
            }
        }
        for c in 0..if CENTRED && product != Product::Plain {
            width
        } else {
            0
        } {
            add_scaled_in::<T, V>(y.col_mut(c), -sums[c], remainder);
        }
    }
}

/// Adds to Y what some `rows` of the lower triangle and their mirror image give. Neither product
/// waits for the other, so the columns can go in bands whose strips stay in cache.
#[inline(always)]
fn triangle_strips<T: Scalar, V: Lanes<T>>(
    mut y: MatMut<'_, T>,
    a: MatRef<'_, T>,
    rows: Range<usize>,
    x: MatRef<'_, T>,
) {
    let band = (2 * SPAN_BYTES / size_of::<T>()).next_multiple_of(STRIP);
    for front in (0..rows.end).step_by(band) {
        for top in (rows.start.max(front)..rows.end).step_by(STRIP) {
            let (cols, height) = (front..top.min(front + band), STRIP.min(rows.end - top));
            let passes = 2 * x.ncols().div_ceil(VECTORS);
            let mut strip = Strip::<T, false>::new(a.cols(front..), top, cols.len(), passes);
            for first in (0..x.ncols()).step_by(VECTORS) {
                let (x, mut factors) = (vectors_from(x, first), [[T::ZERO; VECTORS]; STRIP]);
                let mut y = y.cols_mut([first, first + 1, first + 2, first + 3]);
                (0..height).for_each(|r| factors[r] = x.map(|x| x[top + r]));
                let mut sums = strip.times::<V>(x.map(|x| &x[cols.clone()]));
                strip.add_to::<V>(y.each_mut().map(|y| &mut y[front..]), &factors);
                // The block on the diagonal goes with the band that holds it.
                let diagonal = if top < front + band { height } else { 0 };
                for r in 0..height {
                    for s in 0..diagonal {
                        let entry = a[(top + r.max(s), top + r.min(s))];
                        let entry = if s > r { entry.conj() } else { entry };
                        (0..VECTORS).for_each(|c| sums[r][c] += entry * factors[s][c]);
                    }
                    (0..VECTORS).for_each(|c| y[c][top + r] += sums[r][c]);
                }
            }
        }
    }
}

/// The vectors of a tile. Those past the end repeat the last one, and count for nothing.
#[inline(always)]
fn vectors_from<T: Scalar>(x: MatRef<'_, T>, first: usize) -> [&[T]; VECTORS] {
    let mut vectors = [&[][..]; VECTORS];
    for c in 0..VECTORS {
        vectors[c] = x.col((first + c).min(x.ncols() - 1));
    }
    vectors
}

/// Some rows, and where to fetch those of the next strip.
struct Strip<'a, T, const SHIFTED: bool> {
    rows: [&'a [T]; STRIP],
    /// What is subtracted from each row as it is loaded, if they are `SHIFTED`.
    shift: &'a [T],
    ahead: [*const T; STRIP],
    /// Whether the rows are conjugated when they are added to a vector.
    is_adjoint: bool,
    /// A pass fetches one number ahead for every 2^`pace` that it uses.
    pace: u32,
}

impl<'a, T: Scalar, const SHIFTED: bool> Strip<'a, T, SHIFTED> {
    /// The first `n` entries of the rows from `top` on. Rows past the end repeat the last one, and
    /// count for nothing. Each of the `passes` over it is to fetch its share of the next strip.
    #[inline(always)]
    fn new(a: MatRef<'a, T>, top: usize, n: usize, passes: usize) -> Self {
        let mut strip = Self {
            rows: [&[]; STRIP],
            shift: &[],
            is_adjoint: true,
            ahead: [core::ptr::null(); STRIP],
            pace: passes.max(1).ilog2(),
        };
        for r in 0..STRIP {
            strip.rows[r] = &a.t().col((top + r).min(a.nrows() - 1))[..n];
            strip.ahead[r] = a.t().col((top + STRIP + r).min(a.nrows() - 1)).as_ptr();
        }
        strip
    }

    /// The dot product of each row with each vector.
    #[inline(always)]
    fn times<V: Lanes<T>>(&mut self, x: [&[T]; VECTORS]) -> [[T; VECTORS]; STRIP] {
        let (n, span, pace) = (x[0].len(), SPAN_BYTES / size_of::<T>(), self.pace);
        let mut all = [[[V::zero(); VECTORS]; TILE]; STRIP / TILE];
        for front in (0..n).step_by(span) {
            let end = n.min(front + span);
            let x = [&x[0][..end], &x[1][..end], &x[2][..end], &x[3][..end]];
            let shift = if SHIFTED { &self.shift[..end] } else { &[] };
            for (tile, saved) in all.iter_mut().enumerate() {
                let (rows, ahead) = (&self.rows[tile * TILE..], &self.ahead[tile * TILE..]);
                let rows = [&rows[0][..end], &rows[1][..end], &rows[2][..end]];
                let (ahead, mut sums) = ([ahead[0], ahead[1], ahead[2]], *saved);
                for_chunks_from::<T, V>(
                    front,
                    end,
                    #[inline(always)]
                    |at| {
                        let mut a = [V::zero(); TILE];
                        for r in 0..TILE {
                            a[r] = at.load(rows[r]);
                            if SHIFTED {
                                a[r] = a[r] - at.load(shift);
                            }
                            V::prefetch(ahead[r].wrapping_add(at.start >> pace));
                        }
                        for c in 0..VECTORS {
                            let x: V = at.load(x[c]);
                            for r in 0..TILE {
                                sums[r][c] = a[r].mul_add(x, sums[r][c]);
                            }
                        }
                    },
                );
                *saved = sums;
            }
        }
        self.end_pass();
        let mut products = [[T::ZERO; VECTORS]; STRIP];
        for r in 0..STRIP {
            for c in 0..VECTORS {
                products[r][c] = all[r / TILE][r % TILE][c].sum();
            }
        }
        products
    }

    /// Adds to each vector the rows times their `factors`.
    #[inline(always)]
    fn add_to<V: Lanes<T>>(&mut self, mut y: [&mut [T]; VECTORS], factors: &[[T; VECTORS]; STRIP]) {
        let (n, whole) = (self.rows[0].len(), Chunk::whole::<T, V>);
        let (width, chunks) = (TILE * V::LEN, [whole(0), whole(V::LEN), whole(2 * V::LEN)]);
        for start in (0..n / width).map(|tile| tile * width) {
            self.add_tile::<V, TILE>(&mut y, factors, start..start + width, chunks);
        }
        for start in (n / width * width..n).step_by(V::LEN) {
            let chunk = Chunk::partial::<T, V>(0, n - start);
            self.add_tile::<V, 1>(&mut y, factors, start..n, [chunk]);
        }
        self.end_pass();
    }

    /// [`add_to`](Self::add_to) for the `chunks` of a `range` of positions.
    #[inline(always)]
    fn add_tile<V: Lanes<T>, const H: usize>(
        &self,
        y: &mut [&mut [T]; VECTORS],
        factors: &[[T; VECTORS]; STRIP],
        range: Range<usize>,
        chunks: [Chunk; H],
    ) {
        let mut sums = [[V::zero(); H]; VECTORS];
        for c in 0..VECTORS {
            for h in 0..H {
                sums[c][h] = chunks[h].load(&y[c][range.clone()]);
            }
        }
        for r in 0..STRIP {
            let mut a = [V::zero(); H];
            for h in 0..H {
                a[h] = chunks[h].load(&self.rows[r][range.clone()]);
                if SHIFTED {
                    a[h] = a[h] - chunks[h].load(&self.shift[range.clone()]);
                }
                if T::IS_COMPLEX && self.is_adjoint {
                    a[h] = a[h].conj();
                }
            }
            for line in 0..(H * size_of::<V>()).div_ceil(128) {
                let position = range.start + line * 128 / size_of::<T>();
                V::prefetch(self.ahead[r].wrapping_add(position >> self.pace));
            }
            for c in 0..VECTORS {
                for h in 0..H {
                    sums[c][h] = a[h].mul_add(V::splat(factors[r][c]), sums[c][h]);
                }
            }
        }
        for c in 0..VECTORS {
            for h in 0..H {
                chunks[h].store(&mut y[c][range.clone()], sums[c][h]);
            }
        }
    }

    #[inline(always)]
    fn end_pass(&mut self) {
        let fetched = self.rows[0].len() >> self.pace;
        self.ahead = self.ahead.map(|row| row.wrapping_add(fetched));
    }
}
