//! The means and the sums of squares and products, in one pass over the data.
//!
//! Σx² − n·x̄² cancels when the mean dwarfs the spread. Σ(x − s)² − n·(x̄ − s)² does not if s is
//! within a standard deviation of the mean, and a small sample finds such an s. The pass itself
//! shows whether it did, and whether the squares stayed in range; if not, it is repeated.
//!
//! Short runs of rows are added up in a working type, and the runs in `f64`.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use core_mat::buffer::Buffer;
use core_mat::kernels::{add_scaled, multiply_add_lower};
use core_mat::simd::{self, Kernel, Lanes};
use core_mat::{Mat, MatMut, Real, tuning};
use decomp::Monitor;
use decomp::internal::{matrix, sum_over_rows};

use super::products::Products;
use super::standardize::{Standardizer, Tile, register_start};
use super::table::{Standardized, Table, pieces, tile_height};
use crate::Error;
use crate::numbers::position_of_largest;

/// The rows whose products are added up in the working type, in multiples of a product's depth.
const RUN: usize = 32;

/// Fewer variables than this may not fill a register of `f64`. Their products are dot products of
/// columns, and are always found.
const FEW: usize = simd::MAX_LANES / 2;

/// What a pass is to find.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    /// Whether the sums are about the mean, or about zero.
    pub center: bool,
    /// Whether a column matters however small it is beside the others.
    pub scale: bool,
    /// Whether to find the products of different columns.
    pub products: bool,
    pub monitor: Monitor<'a>,
}

impl<'a> Pass<'a> {
    pub fn new(options: super::PcaOptions<'a>, products: bool) -> Self {
        Self {
            center: options.center,
            scale: options.scale,
            products,
            monitor: options.monitor,
        }
    }
}

/// Weighted sums over the rows of the data, as `centring` maps them.
pub(super) struct Moments {
    pub centring: Standardizer<f64>,
    /// Each column's sum of squares.
    pub squares: Vec<f64>,
    /// The lower triangle of the sums of products, if they were asked for.
    pub products: Mat<f64>,
}

impl Moments {
    /// The moments of dense data, with products formed in the type `W`.
    pub fn of<T: Real, W: Real>(x: Table<'_, T>, pass: Pass<'_>) -> Result<Self, Error> {
        let (n, p) = x.shape();
        let products = pass.products || p < FEW;
        let pass = Pass { products, ..pass };
        if x.weights.rows < n {
            // The pass does not read rows without weight.
            x.data.check_finite()?;
        }
        // A pass in the data's own units is not tried if one row shows that it would fail.
        let mut moments = None;
        if seems_in_range::<T, W>(x) {
            let found = Self::about_sample::<T, W>(x, vec![1.0; p], pass)?;
            moments = Some(found).filter(|found| found.is_in_range::<W>(pass.scale));
        }
        let mut moments = match moments {
            Some(moments) => moments,
            None => Self::about_sample::<T, W>(x, reciprocal_units(x)?, pass)?,
        };
        let by = &mut moments.centring;
        let far = |(off, squares): (&f64, &f64)| x.weights.mass() * off * off > *squares;
        if by.remainder.iter().zip(&moments.squares).any(far) {
            for (shift, off) in by.shift.iter_mut().zip(&mut by.remainder) {
                *shift = W::from_f64(*shift + core::mem::take(off)).to_f64();
            }
            moments = Self::about::<T, W>(x, moments.centring, pass)?;
        }
        Ok(moments)
    }

    /// One pass over the data times `before`, about the mean of a sample.
    fn about_sample<T: Real, W: Real>(
        x: Table<'_, T>,
        before: Vec<f64>,
        pass: Pass<'_>,
    ) -> Result<Self, Error> {
        let mut by = Standardizer::identity(before.len());
        if pass.center {
            by.shift = sampled_mean::<T, W>(x, &before);
        }
        Self::about::<T, W>(x, Standardizer { before, ..by }, pass)
    }

    /// One pass, about the shift of `centring`. The results are then moved to the mean, if asked.
    fn about<T: Real, W: Real>(
        x: Table<'_, T>,
        mut centring: Standardizer<f64>,
        pass: Pass<'_>,
    ) -> Result<Self, Error> {
        let (mut products, sums) = sums(&x.standardized::<W>(&centring), pass)?;
        if pass.center {
            centring.remainder = sums.iter().map(|sum| sum / x.weights.mass()).collect();
        }
        let off = &centring.remainder;
        let square = |j| products[(j, if pass.products { j } else { 0 })] - off[j] * sums[j];
        let squares = (0..sums.len()).map(square).collect();
        if pass.products {
            for (j, sum) in sums.iter().enumerate() {
                let below = products.col_mut(j)[j..].iter_mut().zip(&off[j..]);
                below.for_each(|(product, off)| *product -= off * sum);
            }
        }
        Ok(Self {
            centring,
            squares,
            products,
        })
    }

    /// Whether nothing overflowed `W`, and nothing that matters underflowed. A column that seems
    /// constant is taken to be so, unless all do or it is to be scaled.
    fn is_in_range<W: Real>(&self, scale: bool) -> bool {
        let safe = |squares: &f64| safe_squares::<W>().contains(squares);
        let mut columns = self.squares.iter().zip(&self.centring.remainder);
        self.squares.iter().any(safe)
            && columns.all(|(sum, &off)| safe(sum) || (!scale && *sum == 0.0 && off == 0.0))
    }
}

/// The sums of squares that leave room on both sides in the type `W`.
fn safe_squares<W>() -> Range<f64> {
    if size_of::<W>() == 4 {
        1e-20..1e20
    } else {
        1e-200..1e200
    }
}

/// Whether the entries of the first row have squares that are safe, or are zero.
fn seems_in_range<T: Real, W: Real>(x: Table<'_, T>) -> bool {
    let mut seems = true;
    x.data.with_tile(0..1, 0..x.shape().1, |row| {
        let safe = |x: f64| x == 0.0 || safe_squares::<W>().contains(&(x * x));
        seems = row.col(0).iter().all(|x| safe(x.to_f64()));
    });
    seems
}

/// The lower triangle of ZᵀZ, or else a column with its diagonal; and the weighted sums of Z.
fn sums<T: Real, W: Real>(
    z: &Standardized<'_, T, W>,
    pass: Pass<'_>,
) -> Result<(Mat<f64>, Vec<f64>), Error> {
    let (n, p) = z.table.shape();
    let width = if pass.products { p } else { 1 };
    let add = |rows, totals: MatMut<'_, f64>| match pass.products {
        true if p < FEW => add_few_products(z, rows, totals),
        true => add_products(z, rows, totals),
        false => add_squares(z, rows, totals),
    };
    let mut totals = sum_in_stages(n, (p, width + 1), pass.monitor, &add)?.into_vec();
    let sums = totals.split_off(p * width);
    Ok((Mat::from_col_major(totals, p, width), sums))
}

/// The stages into which a pass over `n` rows is cut, to report progress between them. Each takes
/// a fraction of a second, unless that is under `least` rows.
pub(super) fn stages(
    n: usize,
    (rows, cols): (usize, usize),
    least: usize,
) -> impl Iterator<Item = Range<usize>> {
    let work = rows.max(1).saturating_mul(cols + 32);
    pieces(0..n, ((1 << 31) / work).saturating_mul(8).max(least))
}

/// [`sum_over_rows`], with reports of progress. Threads take rows and a sum each, unless the sum is
/// large and there are rows for under four: then `add` shares out the entries of one sum.
pub(super) fn sum_in_stages(
    n: usize,
    (rows, cols): (usize, usize),
    monitor: Monitor<'_>,
    add: &(dyn Fn(Range<usize>, MatMut<'_, f64>) + Sync),
) -> Result<Mat<f64>, Error> {
    let depth = tuning::get().multiply_depth;
    let shared = cols > 2 * depth && n < 64 * cols;
    let mut total = matrix(rows, cols)?;
    for Range { start, end } in stages(
        n,
        (rows, cols),
        if shared { 16 * depth } else { 128 * cols },
    ) {
        monitor.report("sums", start, Some(n))?;
        if shared {
            add(start..end, total.view_mut());
            continue;
        }
        let sum = sum_over_rows(end - start, (rows, cols), &|rows, sum| {
            add(start + rows.start..start + rows.end, sum)
        })?;
        add_scaled(total.as_mut_slice(), 1.0, sum.as_slice());
    }
    monitor.report("sums", n, Some(n))?;
    Ok(total)
}

/// Adds the products of some rows of Z to `totals`, and their sums to its last column.
fn add_products<T: Real, W: Real>(
    z: &Standardized<'_, T, W>,
    rows: Range<usize>,
    mut totals: MatMut<'_, f64>,
) {
    let mut run = Products::new(totals.nrows());
    for rows in pieces(rows, RUN * tuning::get().multiply_depth) {
        run.add(z, rows);
        run.drain(totals.reborrow());
    }
}

/// The same for a few variables, as dot products of columns. The sums are those with the roots of
/// the weights.
fn add_few_products<T: Real, W: Real>(
    z: &Standardized<'_, T, W>,
    rows: Range<usize>,
    mut totals: MatMut<'_, f64>,
) {
    let (p, depth) = (totals.nrows(), tuning::get().multiply_depth);
    let height = rows.len().min(2 * depth);
    let (mut memory, mut run) = (Buffer::for_matrix(height, p + 1), Mat::zeros(p + 1, p));
    let mut block = memory.matrix(height, p + 1);
    block.col_mut(p).fill(W::ONE);
    for rows in pieces(rows, RUN * depth) {
        for rows in pieces(rows, height) {
            if let Some(roots) = &z.table.weights.roots {
                let pairs = block.col_mut(p).iter_mut().zip(&roots[rows.clone()]);
                pairs.for_each(|(to, &root)| *to = W::from_f64(root));
            }
            z.write_block((rows.start, 0), block.block_mut(..rows.len(), ..p));
            let block = block.view().rows(..rows.len());
            multiply_add_lower(run.view_mut(), W::ONE, block.t(), block.cols(..p));
        }
        for j in 0..p {
            (j..p).for_each(|i| totals[(i, j)] += run[(i, j)].to_f64());
            totals[(j, p)] += run[(p, j)].to_f64();
        }
        run.as_mut_slice().fill(W::ZERO);
    }
}

/// Adds the squares of some rows of Z to the first column of `totals`, and their sums to the second.
fn add_squares<T: Real, W: Real>(
    z: &Standardized<'_, T, W>,
    rows: Range<usize>,
    mut totals: MatMut<'_, f64>,
) {
    let (p, lanes) = (totals.nrows(), simd::lanes::<W>());
    // For each register of variables, the squares and then the sums.
    let mut run = vec![W::ZERO; 2 * p.next_multiple_of(lanes)];
    for rows in pieces(rows, tuning::get().multiply_depth) {
        z.for_sources((rows, 0..p), tile_height::<T>(p), &mut |_, tile| {
            W::dispatch(Squares {
                tile,
                run: &mut run,
            })
        });
        for j in 0..p {
            let at = j / lanes * 2 * lanes + j - register_start(j / lanes, lanes, p);
            totals[(j, 0)] += run[at].to_f64();
            totals[(j, 1)] += run[at + lanes].to_f64();
        }
        run.fill(W::ZERO);
    }
}

struct Squares<'a, T: Real, W: Real> {
    tile: Tile<'a, T, W>,
    run: &'a mut [W],
}

impl<T: Real, W: Real> Kernel<W> for Squares<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<W>>(self) {
        self.tile.for_groups::<V>(
            #[inline(always)]
            |k, _, z, roots| {
                let (mut square, mut sum) = (V::zero(), V::zero());
                for (&z, &root) in z.iter().zip(roots) {
                    (square, sum) = (z.mul_add(z, square), z.mul_add(V::splat(root), sum));
                }
                let (squares, sums) = self.run[2 * k * V::LEN..].split_at_mut(V::LEN);
                (square + V::load(squares)).store(squares);
                (sum + V::load(sums)).store(sums);
            },
        );
    }
}

/// For each column, the reciprocal of the power of two of its largest entry that has any weight.
fn reciprocal_units<T: Real>(x: Table<'_, T>) -> Result<Vec<f64>, Error> {
    x.data.check_finite()?;
    let (n, p) = x.shape();
    let mut largest = vec![T::ZERO; p];
    for rows in pieces(0..n, tile_height::<T>(p)) {
        x.data.with_tile(rows.clone(), 0..p, |tile| {
            for (k, _) in rows.enumerate().filter(|&(_, i)| x.weights.root(i) > 0.0) {
                let pairs = largest.iter_mut().zip(tile.col(k));
                pairs.for_each(|(largest, x)| *largest = largest.max(x.abs()));
            }
        });
    }
    Ok(largest.iter().map(|x| 1.0 / x.binade().to_f64()).collect())
}

/// The mean of some rows spread over the data, times `before` and rounded to `W`. It is found as an
/// offset from the heaviest row, so that a constant column gives that constant exactly.
fn sampled_mean<T: Real, W: Real>(x: Table<'_, T>, before: &[f64]) -> Vec<f64> {
    const SAMPLE: usize = 64;
    let (n, p) = x.shape();
    let heaviest = position_of_largest(x.weights.roots.iter().flatten().copied());
    let mut origin = Vec::new();
    x.data.with_tile(heaviest..heaviest + 1, 0..p, |row| {
        origin.extend(row.col(0).iter().zip(before).map(|(x, b)| x.to_f64() * b));
    });
    let (count, mut offsets, mut mass) = (n.min(SAMPLE), vec![0.0; p], f64::MIN_POSITIVE);
    for k in 0..count {
        // An irregular step, so that data with a period is not sampled in phase with it.
        let i = k * (n / count) + k * k * 7 / 3 % (n / count);
        let weight = x.weights.root(i) * x.weights.root(i);
        if weight == 0.0 {
            continue;
        }
        mass += weight;
        x.data.with_tile(i..i + 1, 0..p, |row| {
            for (j, x) in row.col(0).iter().enumerate() {
                offsets[j] += weight * (x.to_f64() * before[j] - origin[j]);
            }
        });
    }
    let mean = |(origin, offset): (&f64, f64)| W::from_f64(origin + offset / mass).to_f64();
    origin.iter().zip(offsets).map(mean).collect()
}
