//! Products of a large matrix with a few vectors.
//!
//! With so few vectors a product waits for memory, and packing the matrix would cost as much again.
//! So it is read where it lies, in strips of rows, and the next strip is fetched during the
//! arithmetic. Aᵀ·A·X is a sum over strips too, and each serves both products while it is in cache.
//! So does a strip of a symmetric matrix, of which only the part left of the diagonal is read.
//!
//! The rows can also be centred as they are loaded, for a mapped matrix.
//!
//! The benchmark's `truncated` suite pays for it.

use core::array::from_fn;
use core::ops::Range;

use super::strip::{SPAN_BYTES, STRIP, Strip, add_gram_of_one};
use super::vector::{add_scaled_in, dot_in};
use super::{multiply, multiply_add};
use crate::buffer::Buffer;
use crate::operator::{Product, assert_product};
use crate::simd::{Kernel, Lanes};
use crate::{MatMut, MatRef, Scalar, dispatch, precompiled, threads, tuning};

/// The vectors of a tile: with three rows or registers, that makes twelve sums in sixteen registers.
const VECTORS: usize = 4;

/// The vectors of a tile where there are thirty-two registers. A strip comes from the second-level cache,
/// which cannot feed their arithmetic if each load serves only four.
const WIDE: usize = 2 * VECTORS;

/// Evaluates `body` for each group of so many vectors in all, with `first` as its first and `W` as its tile's
/// width. The last group may not fill its tile.
macro_rules! for_groups {
    ($width:expr, |$first:ident, $w:ident| $body:expr) => {{
        let mut $first = 0;
        while $first < $width {
            $first += if widest::<T, V>() == WIDE && $width - $first > VECTORS {
                const $w: usize = WIDE;
                $body;
                $w
            } else {
                const $w: usize = VECTORS;
                $body;
                $w
            };
        }
    }};
}

#[inline(always)]
const fn widest<T: Scalar, V: Lanes<T>>() -> usize {
    // Narrow registers do too little arithmetic to wait for the cache.
    if size_of::<V>() == 64 && !T::IS_COMPLEX {
        WIDE
    } else {
        VECTORS
    }
}

/// The most vectors for which these kernels beat a general product.
pub(crate) const MOST_VECTORS: usize = 8 * VECTORS;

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
        // Most loads are of X, and take twice as long if they straddle cache lines.
        let mut memory = (product != Product::Transposed)
            .then(|| Buffer::try_for_matrix(x.nrows(), x.ncols()))
            .flatten();
        let x = memory.as_mut().map_or(x, |memory| {
            let mut aligned = memory.matrix(x.nrows(), x.ncols());
            aligned.copy_from(x);
            aligned.into_view()
        });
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
        if !CENTRED && product == Product::Gram && width == 1 {
            return add_gram_of_one::<T, V>(y.col_mut(0), a, x.col(0));
        }
        let passes = width.div_ceil(widest::<T, V>()) << u32::from(product == Product::Gram);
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
            for_groups!(width, |first, W| {
                let mut middle = [[T::ZERO; W]; STRIP];
                let vectors = vectors_from::<T, W>(x, first);
                if product == Product::Transposed {
                    (0..height).for_each(|r| middle[r] = vectors.map(|x| x[top + r]));
                } else {
                    middle[..height].copy_from_slice(&strip.times::<V, W>(vectors)[..height]);
                }
                for r in 0..if CENTRED { height } else { 0 } {
                    for c in 0..W {
                        middle[r][c] -= offsets[first + c];
                        sums[first + c] += middle[r][c];
                    }
                }
                if product == Product::Plain {
                    for c in 0..usize::min(W, width - first) {
                        (0..height).for_each(|r| y[(top + r, first + c)] = middle[r][c]);
                    }
                } else {
                    strip.add_to::<V, W>(y.cols_mut(from_fn(|c| first + c)), &middle);
                }
            });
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
            let passes = 2 * x.ncols().div_ceil(widest::<T, V>());
            let mut strip = Strip::<T, false>::new(a.cols(front..), top, cols.len(), passes);
            for_groups!(x.ncols(), |first, W| {
                let (x, mut factors) = (vectors_from::<T, W>(x, first), [[T::ZERO; W]; STRIP]);
                let mut y = y.cols_mut::<W>(from_fn(|c| first + c));
                (0..height).for_each(|r| factors[r] = x.map(|x| x[top + r]));
                let mut sums = strip.times::<V, W>(x.map(|x| &x[cols.clone()]));
                strip.add_to::<V, W>(y.each_mut().map(|y| &mut y[front..]), &factors);
                // The block on the diagonal goes with the band that holds it.
                let diagonal = if top < front + band { height } else { 0 };
                for r in 0..height {
                    for s in 0..diagonal {
                        let entry = a[(top + r.max(s), top + r.min(s))];
                        let entry = if s > r { entry.conj() } else { entry };
                        (0..W).for_each(|c| sums[r][c] += entry * factors[s][c]);
                    }
                    (0..W).for_each(|c| y[c][top + r] += sums[r][c]);
                }
            });
        }
    }
}

/// The vectors of a tile. Those past the end repeat the last one, and count for nothing.
#[inline(always)]
fn vectors_from<T: Scalar, const W: usize>(x: MatRef<'_, T>, first: usize) -> [&[T]; W] {
    let mut vectors = [&[][..]; W];
    for c in 0..W {
        vectors[c] = x.col((first + c).min(x.ncols() - 1));
    }
    vectors
}
