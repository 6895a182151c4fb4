//! Elimination in cache: left-looking, four columns at a time, with nothing packed.
//!
//! The plain algorithm passes over all the rest of the matrix at each step. Here a *sliver* of four
//! columns is left alone until its turn, and then catches up on all the earlier steps in one pass from
//! top to bottom. Each tile loses its product with the rows of U above it. A tile that belongs to U also
//! goes through the steps whose pivots are in its own rows, in registers. Four new steps follow.
//!
//! ```text
//! ┌─────────┬─┐
//! │ ╲       │u│   done
//! │▀▀▀▀▀╲   │█│   this tile, less ▀▀▀▀▀·u
//! │   L   ╲ │ │
//! ```

use core_mat::kernels::tile::{Sliver, Tile, prefetch};
use core_mat::simd::{Lanes, lanes_below};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use crate::factor::exchanges::swap_rows;
use crate::factor::load::{Seen, load, whole_strip};
use crate::factor::search::{first_as_large, lane_of, largest_everywhere, reciprocal_of, sizes_of};
use crate::factor::tiles::{WIDTH, for_tiles};
use crate::factor::unmoved;

/// Factors the padded `a` of `m` rows, and returns the column of the first pivot that is zero.
///
/// If there is a `source`, each sliver is copied from it when its turn comes, so that the wait for memory
/// overlaps the products. What that has seen is returned too.
pub(crate) fn factor<T: Scalar>(
    mut a: MatMut<'_, T>,
    m: usize,
    pivots: &mut [u32],
    source: Option<MatRef<'_, T>>,
) -> (Option<usize>, Seen<T::Real>) {
    if unmoved::suits::<T>(m) && a.ncols() <= unmoved::MOST_ROWS {
        let seen = source
            .map(|source| load(a.reborrow(), source))
            .unwrap_or_default();
        return (super::unmoved::factor(a, m, pivots), seen);
    }
    dispatch!(Scalar: by_slivers(a: MatMut<'a, T>, m: usize, pivots: &'a mut [u32], source: Option<MatRef<'a, T>>) -> (Option<usize>, Seen<T::Real>))
}

#[inline(always)]
fn by_slivers<T: Scalar, V: Lanes<T>>(
    a: MatMut<'_, T>,
    m: usize,
    pivots: &mut [u32],
    source: Option<MatRef<'_, T>>,
) -> (Option<usize>, Seen<T::Real>) {
    let mut a = a.into_block(..m.next_multiple_of(V::LEN), ..);
    let (mut first_zero, mut seen) = (None, Seen::default());
    for block in 0..a.ncols() / WIDTH {
        let (j, steps) = (block * WIDTH, pivots.len());
        let (mut l, rest) = a.reborrow().split_cols(j);
        let (mut sliver, done) = (rest.into_block(.., ..WIDTH), j.min(steps));
        if let Some(source) = source {
            seen = seen.join(whole_strip::<T, V>(sliver.reborrow(), j, source));
        }
        if done > 0 {
            swap_rows_of_sliver(sliver.reborrow(), &pivots[..done]);
            for_tiles!(top, H in 0, l.nrows() => {
                prefetch::<T, V>(sliver.view(), (top, WIDTH), (H * V::LEN, WIDTH));
               prefetch::<T, V>(source.unwrap_or(l.view()), (top, j + WIDTH), (H * V::LEN, WIDTH));
                catch_up::<T, V, H>(l.view().cols(..done), sliver.reborrow(), top)
            });
        }
        if j < steps {
            let mut new = Steps::<T, V> {
                cols: sliver.cols_mut([0, 1, 2, 3]),
                j,
                m,
                largest: V::zero(),
                first_zero: &mut first_zero,
            };
            let rows = new.take(steps - j);
            for (pivot, row) in pivots[j..].iter_mut().zip(rows) {
                *pivot = row as u32;
            }
            swap_rows_of_l(l.reborrow(), j, &pivots[j..steps.min(j + WIDTH)]);
        }
    }
    (first_zero, seen)
}

// The two loops of exchanges are bound by their loads and stores. Apart, they keep the rest in registers.

#[inline(never)]
fn swap_rows_of_sliver<T: Scalar>(mut sliver: MatMut<'_, T>, pivots: &[u32]) {
    let mut cols = sliver.cols_mut([0, 1, 2, 3]);
    for (k, &i) in pivots[..pivots.len().min(cols[0].len())].iter().enumerate() {
        for col in &mut cols {
            col.swap(k, i as usize);
        }
    }
}

#[inline(never)]
fn swap_rows_of_l<T: Scalar>(mut l: MatMut<'_, T>, first: usize, pivots: &[u32]) {
    let Ok(pivots) = <[u32; WIDTH]>::try_from(pivots) else {
        return swap_rows(l, (first..).zip(pivots));
    };
    assert!(
        first < l.nrows().saturating_sub(WIDTH - 1)
            && pivots.iter().all(|&i| (i as usize) < l.nrows())
    );
    for j in 0..l.ncols() {
        let col = l.col_mut(j);
        for k in 0..WIDTH {
            col.swap(first + k, pivots[k] as usize);
        }
    }
}

/// Takes the tile from row `top` through the steps that made `l`.
#[inline(always)]
fn catch_up<T: Scalar, V: Lanes<T>, const H: usize>(
    l: MatRef<'_, T>,
    sliver: MatMut<'_, T>,
    top: usize,
) {
    let (l, depth) = (l.rows(top..top + H * V::LEN), top.min(l.ncols()));
    let product =
        Tile::<V, H, WIDTH>::product(l.cols(..depth), Sliver::of(sliver.view().rows(..depth)));
    let rows = sliver.into_block(top..top + H * V::LEN, ..);
    let (mut tile, l) = (product.taken_from(rows.view()), l.cols(depth..));
    if l.ncols() > 0 {
        eliminate_within::<T, V, H, 0>(&mut tile, l);
        eliminate_within::<T, V, H, 1>(&mut tile, l);
        eliminate_within::<T, V, H, 2>(&mut tile, l);
        eliminate_within::<T, V, H, 3>(&mut tile, l);
    }
    tile.store(rows);
}

/// Repeats on a tile the steps whose pivots are in the rows of its register `R`.
#[inline(always)]
fn eliminate_within<T: Scalar, V: Lanes<T>, const H: usize, const R: usize>(
    Tile(x): &mut Tile<V, H, WIDTH>,
    l: MatRef<'_, T>,
) {
    if R >= H {
        return;
    }
    // With a constant lane, the pivot's row stays in registers.
    macro_rules! steps {
        ($($lane:literal)*) => { $(if const { $lane < V::LEN } { eliminate_lane::<T, V, H, R>(x, l, $lane) })* };
    }
    if const { V::LEN <= 8 } {
        steps!(0 1 2 3 4 5 6 7);
    } else {
        for lane in 0..V::LEN {
            eliminate_lane::<T, V, H, R>(x, l, lane);
        }
    }
}

#[inline(always)]
fn eliminate_lane<T: Scalar, V: Lanes<T>, const H: usize, const R: usize>(
    x: &mut [[V; H]; WIDTH],
    l: MatRef<'_, T>,
    lane: usize,
) {
    let k = R * V::LEN + lane;
    if k + 1 < H * V::LEN && k < l.ncols() {
        let mut multipliers = [V::zero(); H];
        for r in R..H {
            multipliers[r] = V::load(&l.col(k)[r * V::LEN..]);
        }
        multipliers[R] = multipliers[R].keep(!lanes_below(lane + 1));
        for c in 0..WIDTH {
            let u = V::splat(lane_of(x[c][R], lane));
            for r in R..H {
                x[c][r] = multipliers[r].neg_mul_add(u, x[c][r]);
            }
        }
    }
}

/// The new steps on a sliver that starts at column `j`. The pass of each also finds the size of the
/// next one's pivot.
struct Steps<'a, T, V> {
    cols: [&'a mut [T]; WIDTH],
    j: usize,
    m: usize,
    /// Lane by lane, the largest magnitude among the candidates for the next pivot.
    largest: V,
    first_zero: &'a mut Option<usize>,
}

impl<T: Scalar, V: Lanes<T>> Steps<'_, T, V> {
    /// Takes up to `most` steps, and returns their pivots' rows.
    #[inline(always)]
    fn take(&mut self, most: usize) -> [usize; WIDTH] {
        let (j, last) = (self.j, self.m - 1);
        let (first, rest) = self.cols[0][j - j % V::LEN..].split_at(V::LEN);
        self.largest = sizes_of(V::load(first)).keep(!lanes_below(j % V::LEN));
        for chunk in rest.chunks_exact(V::LEN) {
            self.largest = self.largest.max(sizes_of(V::load(chunk)));
        }
        [
            self.step::<0>(),
            if most > 1 {
                self.step::<1>()
            } else {
                last.min(j + 1)
            },
            if most > 2 {
                self.step::<2>()
            } else {
                last.min(j + 2)
            },
            if most > 3 {
                self.step::<3>()
            } else {
                last.min(j + 3)
            },
        ]
    }

    /// Exchanges rows and eliminates for column `C` of the sliver, and returns the pivot's row.
    #[inline(always)]
    fn step<const C: usize>(&mut self) -> usize {
        let k = self.j + C;
        let sizes = largest_everywhere(self.largest);
        let size = lane_of(sizes, 0).re();
        let row = first_as_large::<T, V>(self.cols[C], k, sizes).min(self.m - 1);
        let mut u = [V::zero(); WIDTH];
        let mut reciprocal = reciprocal_of(self.cols[C][row], size);
        for c in 0..WIDTH {
            u[c] = V::splat(self.cols[c][row]);
            self.cols[c].swap(k, row);
        }
        if size < T::Real::MIN_POSITIVE {
            divide_by_first(&mut self.cols[C][k..], k, self.first_zero);
            reciprocal = T::ONE;
        }
        let (reciprocal, len) = (V::splat(reciprocal), self.cols[0].len());
        self.largest = V::zero();
        let (mut i, above) = ((k + 1) / V::LEN * V::LEN, (k + 1) % V::LEN);
        if above > 0 {
            let x = V::load(&self.cols[C][i..]);
            let below = !lanes_below(above);
            (x * reciprocal)
                .select(below, x)
                .store(&mut self.cols[C][i..]);
            let next = self.subtract::<C>(i, (x * reciprocal).keep(below), u);
            self.largest = sizes_of(next).keep(below);
            i += V::LEN;
        }
        while i <= len && len - i >= V::LEN {
            let l = V::load(&self.cols[C][i..]) * reciprocal;
            l.store(&mut self.cols[C][i..]);
            let next = self.subtract::<C>(i, l, u);
            self.largest = self.largest.max(sizes_of(next));
            i += V::LEN;
        }
        row
    }

    /// Takes l·u from a register of rows in the columns after `C`, and returns that of the first.
    #[inline(always)]
    fn subtract<const C: usize>(&mut self, i: usize, l: V, u: [V; WIDTH]) -> V {
        let mut next = V::zero();
        for c in C + 1..WIDTH {
            let x = l.neg_mul_add(u[c], V::load(&self.cols[c][i..]));
            x.store(&mut self.cols[c][i..]);
            if c == C + 1 {
                next = x;
            }
        }
        next
    }
}

/// Makes the multipliers for a pivot that has no reciprocal.
#[cold]
fn divide_by_first<T: Scalar>(col: &mut [T], k: usize, first_zero: &mut Option<usize>) {
    match col[0] {
        pivot if pivot == T::ZERO => *first_zero = first_zero.or(Some(k)),
        pivot => col[1..].iter_mut().for_each(|x| *x = x.divided_by(pivot)),
    }
}
