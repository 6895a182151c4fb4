//! The two products of a few rows with a few vectors, from which `thin.rs` makes all of its own.

use core::ops::Range;

use crate::simd::{Chunk, Lanes, for_chunks_from};
use crate::{MatRef, Scalar};

/// The rows of a tile of dot products, and the registers in a tile of sums of rows.
const TILE: usize = 3;

/// The rows of a strip. Y is read and written once for each.
pub(super) const STRIP: usize = 4 * TILE;

/// The bytes of each vector that stay in the first-level cache while a strip passes.
pub(super) const SPAN_BYTES: usize = 3072;

/// Some rows, and where to fetch those of the next strip.
pub(super) struct Strip<'a, T, const SHIFTED: bool> {
    rows: [&'a [T]; STRIP],
    /// What is subtracted from each row as it is loaded, if they are `SHIFTED`.
    pub shift: &'a [T],
    ahead: [*const T; STRIP],
    /// Whether the rows are conjugated when they are added to a vector.
    pub is_adjoint: bool,
    /// A pass fetches one number ahead for every 2^`pace` that it uses.
    pace: u32,
}

impl<'a, T: Scalar, const SHIFTED: bool> Strip<'a, T, SHIFTED> {
    /// The first `n` entries of the rows from `top` on. Rows past the end repeat the last one, and
    /// count for nothing. Each of the `passes` over it is to fetch its share of the next strip.
    #[inline(always)]
    pub fn new(a: MatRef<'a, T>, top: usize, n: usize, passes: usize) -> Self {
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
    pub fn times<V: Lanes<T>, const W: usize>(&mut self, x: [&[T]; W]) -> [[T; W]; STRIP] {
        let (n, span, pace) = (x[0].len(), SPAN_BYTES / size_of::<T>(), self.pace);
        let mut all = [[[V::zero(); W]; TILE]; STRIP / TILE];
        for front in (0..n).step_by(span) {
            let end = n.min(front + span);
            let mut x = x;
            for c in 0..W {
                x[c] = &x[c][..end];
            }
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
                            V::prefetch_far(ahead[r].wrapping_add(at.start >> pace));
                        }
                        for c in 0..W {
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
        let mut products = [[T::ZERO; W]; STRIP];
        for r in 0..STRIP {
            for c in 0..W {
                products[r][c] = all[r / TILE][r % TILE][c].sum();
            }
        }
        products
    }

    /// Adds to each vector the rows times their `factors`.
    #[inline(always)]
    pub fn add_to<V: Lanes<T>, const W: usize>(
        &mut self,
        mut y: [&mut [T]; W],
        factors: &[[T; W]; STRIP],
    ) {
        let (n, whole) = (self.rows[0].len(), Chunk::whole::<T, V>);
        let (width, chunks) = (TILE * V::LEN, [whole(0), whole(V::LEN), whole(2 * V::LEN)]);
        for start in (0..n / width).map(|tile| tile * width) {
            self.add_tile::<V, TILE, W>(&mut y, factors, start..start + width, chunks);
        }
        for start in (n / width * width..n).step_by(V::LEN) {
            let chunk = Chunk::partial::<T, V>(0, n - start);
            self.add_tile::<V, 1, W>(&mut y, factors, start..n, [chunk]);
        }
        self.end_pass();
    }

    /// [`add_to`](Self::add_to) for the `chunks` of a `range` of positions.
    #[inline(always)]
    fn add_tile<V: Lanes<T>, const H: usize, const W: usize>(
        &self,
        y: &mut [&mut [T]; W],
        factors: &[[T; W]; STRIP],
        range: Range<usize>,
        chunks: [Chunk; H],
    ) {
        let mut sums = [[V::zero(); H]; W];
        for c in 0..W {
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
                V::prefetch_far(self.ahead[r].wrapping_add(position >> self.pace));
            }
            for c in 0..W {
                for h in 0..H {
                    sums[c][h] = a[h].mul_add(V::splat(factors[r][c]), sums[c][h]);
                }
            }
        }
        for c in 0..W {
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

/// y ← y + Aᴴ·A·x. With one vector all the time goes in filling the first-level cache, so a strip is just two
/// rows, which are added to y while the next two arrive. The benchmark row `spectral-norm` pays for it.
#[inline(always)]
pub(super) fn add_gram_of_one<T: Scalar, V: Lanes<T>>(y: &mut [T], a: MatRef<'_, T>, x: &[T]) {
    let (m, n) = a.shape();
    let (y, x) = (&mut y[..n], &x[..n]);
    // Rows outside A are x, and count for nothing.
    let (mut before, mut factors) = ([x; 2], [V::zero(); 2]);
    for top in (0..m + 2).step_by(2) {
        let (mut rows, mut sums) = ([x; 2], [[V::zero(); 2]; 2]);
        for r in 0..2 {
            rows[r] = &if top + r < m { a.t().col(top + r) } else { x }[..n];
            before[r] = &before[r][..n];
        }
        for_chunks_from::<T, V>(
            0,
            n,
            #[inline(always)]
            |at| {
                let (x, mut total): (V, V) = (at.load(x), at.load(y));
                for r in 0..2 {
                    // Two sums take turns, so that additions overlap.
                    sums[r] = [sums[r][1], x.mul_add(at.load(rows[r]), sums[r][0])];
                    total = at.load::<T, V>(before[r]).conj_mul_add(factors[r], total);
                }
                at.store(y, total);
            },
        );
        for r in 0..2 {
            let product = (sums[r][0] + sums[r][1]).sum();
            factors[r] = V::splat(if top + r < m { product } else { T::ZERO });
        }
        before = rows;
    }
}
