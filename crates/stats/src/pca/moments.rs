//! The means and the sums of squares and products, in one pass over the data.
//!
//! Σx² − n·x̄² cancels when the mean dwarfs the spread. Σ(x − s)² − n·(x̄ − s)² does not if s is
//! within a standard deviation of the mean, and a small sample finds such an s. The pass itself
//! shows whether it did, and whether the squares stayed in range; if not, it is repeated.
//!
//! Short runs of rows are added up in a working type, and the runs in `f64`.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::gram::{self, Gram, Rows, register_start};
use core_mat::kernels::{add_scaled, multiply_add_lower};
use core_mat::simd::{self, Kernel, Lanes};
use core_mat::{Mat, MatMut, Real, threads};
use decomp::Monitor;
use decomp::internal::cached_rows;

use super::standardize::{Standardizer, Tile};
use super::table::{Standardized, Table, pieces, tile_height};
use crate::Error;
use crate::numbers::{filled, is_single, listed, matrix, matrix_buffer, position_of_largest};
use crate::tuning;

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
        if seems_in_range::<T, W>(x)? {
            let found = Self::about_sample::<T, W>(x, Standardizer::identity(p)?, pass)?;
            moments = Some(found).filter(|found| found.is_in_range::<W>(pass.scale));
        }
        let mut moments = match moments {
            Some(moments) => moments,
            None => Self::about_sample::<T, W>(x, in_own_units(x)?, pass)?,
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

    /// One pass over the data in the units of `by`, about the mean of a sample.
    fn about_sample<T: Real, W: Real>(
        x: Table<'_, T>,
        mut by: Standardizer<f64>,
        pass: Pass<'_>,
    ) -> Result<Self, Error> {
        if pass.center {
            shift_to_sample::<T, W>(x, &mut by)?;
        }
        Self::about::<T, W>(x, by, pass)
    }

    /// One pass, about the shift of `centring`. The results are then moved to the mean, if asked.
    fn about<T: Real, W: Real>(
        x: Table<'_, T>,
        mut centring: Standardizer<f64>,
        pass: Pass<'_>,
    ) -> Result<Self, Error> {
        let mut totals = sums(&x.standardized::<W>(&centring)?, pass)?;
        let (p, width, mass) = (totals.nrows(), totals.ncols() - 1, x.weights.mass());
        let (lower, sums) = totals.as_mut_slice().split_at_mut(p * width);
        if pass.center {
            let pairs = centring.remainder.iter_mut().zip(&*sums);
            pairs.for_each(|(off, sum)| *off = sum / mass);
        }
        let (off, step) = (&centring.remainder, if pass.products { p + 1 } else { 1 });
        let squares = listed((0..p).map(|j| lower[j * step] - off[j] * sums[j]))?;
        let mut products = Mat::zeros(0, 0);
        if pass.products {
            let columns = lower.chunks_exact_mut(p.max(1)).enumerate();
            threads::for_each(
                threads::work([p, p, threads::PASS / 2]),
                columns,
                |(j, col)| {
                    let below = col[j..].iter_mut().zip(&off[j..]);
                    below.for_each(|(product, off)| *product -= off * sums[j]);
                },
            );
            let mut all = totals.into_vec();
            all.truncate(p * p);
            products = Mat::from_col_major(all, p, p);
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
fn safe_squares<W: Real>() -> Range<f64> {
    if is_single::<W>() {
        1e-20..1e20
    } else {
        1e-200..1e200
    }
}

/// Whether the entries of the first row have squares that are safe, or are zero.
fn seems_in_range<T: Real, W: Real>(x: Table<'_, T>) -> Result<bool, Error> {
    x.data.with_tile(0..1, 0..x.shape().1, |row| {
        let safe = |x: f64| x == 0.0 || safe_squares::<W>().contains(&(x * x));
        row.col(0).iter().all(|x| safe(x.to_f64()))
    })
}

/// The lower triangle of ZᵀZ, or else a column with its diagonal; then a column with the
/// weighted sums of Z.
fn sums<T: Real, W: Real>(z: &Standardized<'_, T, W>, pass: Pass<'_>) -> Result<Mat<f64>, Error> {
    let (n, p) = z.table.shape();
    let width = if pass.products { p } else { 1 };
    let add = |rows, totals: MatMut<'_, f64>| match pass.products {
        true if p < FEW => add_few_products(z, rows, totals),
        true => add_products(z, rows, totals),
        false => add_squares(z, rows, totals),
    };
    sum_in_stages(n, (p, width + 1), pass.monitor, &add)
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

/// Adds what some rows give to a sum, unless memory runs out.
type AddRows<'a> = &'a (dyn Fn(Range<usize>, MatMut<'_, f64>) -> Result<(), Error> + Sync);

/// A sum of this shape over `n` rows, with reports of progress. Threads take rows and a sum each,
/// unless the sum is large and there are rows for under four: then `add` shares out the entries of
/// one sum.
pub(super) fn sum_in_stages(
    n: usize,
    (rows, cols): (usize, usize),
    monitor: Monitor<'_>,
    add: AddRows<'_>,
) -> Result<Mat<f64>, Error> {
    let shared = cols > tuning::get().shared_gram_order && n < 64 * cols;
    let mut total = matrix(rows, if shared || n == 0 { cols } else { 0 })?;
    for stage in stages(
        n,
        (rows, cols),
        if shared {
            16 * tuning::get().tile
        } else {
            128 * cols
        },
    ) {
        monitor.report("sums", stage.start, Some(n))?;
        match stage.start {
            _ if shared => add(stage, total.view_mut())?,
            0 => total = sum_over(stage, (rows, cols), add)?,
            _ => {
                let sum = sum_over(stage, (rows, cols), add)?;
                add_scaled(total.as_mut_slice(), 1.0, sum.as_slice())
            }
        }
    }
    monitor.report("sums", n, Some(n))?;
    Ok(total)
}

/// The sum over a range of rows, in parts that are long enough to repay a sum of their own.
fn sum_over(
    range: Range<usize>,
    (rows, cols): (usize, usize),
    add: AddRows<'_>,
) -> Result<Mat<f64>, Error> {
    let (n, tuning) = (range.len(), tuning::get());
    let least = (cached_rows::<f64>(cols) / 2).max(tuning.part_aspect * cols);
    let height = n.div_ceil(1 << (n / least).clamp(1, 16).ilog2());
    let (mut total, work) = (
        matrix(rows, cols)?,
        threads::work([n, cols, rows + threads::PASS]),
    );
    let summed = threads::sum_of_parts(total.view_mut(), n.div_ceil(height), work, &|part, sum| {
        let top = range.start + part * height;
        add(top..range.end.min(top + height), sum).ok()
    });
    summed.ok_or(decomp::Error::OutOfMemory)?;
    Ok(total)
}

/// Adds the products of some rows of Z to `totals`, and their sums to its last column.
fn add_products<T: Real, W: Real>(
    z: &Standardized<'_, T, W>,
    rows: Range<usize>,
    mut totals: MatMut<'_, f64>,
) -> Result<(), Error> {
    let (p, ran_out) = (totals.nrows(), Error::from(decomp::Error::OutOfMemory));
    let mut run = Gram::try_new(p).ok_or(ran_out)?;
    for rows in pieces(rows, RUN * tuning::get().tile) {
        z.for_sources((rows, 0..p), gram::depth(), &mut |_, tile| {
            run.try_add(tile).ok_or(ran_out)
        })?;
        run.drain(totals.reborrow());
    }
    Ok(())
}

/// The same for a few variables, as dot products of columns. The sums are those with the roots of
/// the weights.
fn add_few_products<T: Real, W: Real>(
    z: &Standardized<'_, T, W>,
    rows: Range<usize>,
    mut totals: MatMut<'_, f64>,
) -> Result<(), Error> {
    let (p, depth) = (totals.nrows(), tuning::get().tile);
    let height = rows.len().min(tuning::get().narrow_rows);
    let (mut memory, mut run) = (matrix_buffer(height, p + 1)?, matrix::<W>(p + 1, p)?);
    let mut block = memory.matrix(height, p + 1);
    block.col_mut(p).fill(W::ONE);
    for rows in pieces(rows, RUN * depth) {
        for rows in pieces(rows, height) {
            if let Some(roots) = &z.table.weights.roots {
                let pairs = block.col_mut(p).iter_mut().zip(&roots[rows.clone()]);
                pairs.for_each(|(to, &root)| *to = W::from_f64(root));
            }
            z.write_block((rows.start, 0), block.block_mut(..rows.len(), ..p))?;
            let block = block.view().rows(..rows.len());
            multiply_add_lower(run.view_mut(), W::ONE, block.t(), block.cols(..p));
        }
        for j in 0..p {
            (j..p).for_each(|i| totals[(i, j)] += run[(i, j)].to_f64());
            totals[(j, p)] += run[(p, j)].to_f64();
        }
        run.as_mut_slice().fill(W::ZERO);
    }
    Ok(())
}

/// Adds the squares of some rows of Z to the first column of `totals`, and their sums to the second.
fn add_squares<T: Real, W: Real>(
    z: &Standardized<'_, T, W>,
    rows: Range<usize>,
    totals: MatMut<'_, f64>,
) -> Result<(), Error> {
    let (p, lanes, depth) = (totals.nrows(), simd::lanes::<W>(), tuning::get().tile);
    let work = threads::work([rows.len(), p, threads::PASS]);
    threads::try_for_each(
        work,
        totals.row_strips(tuning::get().sum_cols),
        |(top, mut totals)| {
            // A last strip that does not fill a register reaches back.
            let cols = top.min(p - lanes)..top + totals.nrows();
            // For each register of variables, the squares and then the sums.
            let mut run = filled(W::ZERO, 2 * cols.len().next_multiple_of(lanes))?;
            for rows in pieces(rows.clone(), depth) {
                z.for_sources((rows, cols.clone()), tile_height::<T>(p), &mut |_, tile| {
                    W::dispatch(Squares {
                        tile,
                        run: &mut run,
                    });
                    Ok(())
                })?;
                let (squares, sums) = totals.two_cols_mut(0, 1);
                for (k, register) in run.chunks_exact(2 * lanes).enumerate() {
                    let start = cols.start + register_start(k, lanes, cols.len());
                    for j in top + k * lanes..start + lanes {
                        squares[j - top] += register[j - start].to_f64();
                        sums[j - top] += register[lanes + j - start].to_f64();
                    }
                }
                run.fill(W::ZERO);
            }
            Ok(())
        },
    )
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

/// Divides each column by the power of two of its largest entry that has any weight.
fn in_own_units<T: Real>(x: Table<'_, T>) -> Result<Standardizer<f64>, Error> {
    x.data.check_finite()?;
    let (n, p) = x.shape();
    let mut largest = filled(T::ZERO, p)?;
    for rows in pieces(0..n, tile_height::<T>(p)) {
        x.data.with_tile(rows.clone(), 0..p, |tile| {
            for (k, _) in rows.enumerate().filter(|&(_, i)| x.weights.root(i) > 0.0) {
                let pairs = largest.iter_mut().zip(tile.col(k));
                pairs.for_each(|(largest, x)| *largest = largest.max(x.abs()));
            }
        })?;
    }
    Ok(Standardizer {
        before: listed(largest.iter().map(|x| 1.0 / x.binade().to_f64()))?,
        ..Standardizer::identity(p)?
    })
}

/// Sets the shift to the mean of some rows spread over the data, rounded to `W`. It is found as an
/// offset from the heaviest row, so that a constant column gives that constant exactly.
fn shift_to_sample<T: Real, W: Real>(
    x: Table<'_, T>,
    by: &mut Standardizer<f64>,
) -> Result<(), Error> {
    const SAMPLE: usize = 64;
    let (n, p) = x.shape();
    let heaviest = position_of_largest(x.weights.roots.iter().flatten().copied());
    let (before, origin, offsets) = (&by.before[..p], &mut by.shift[..p], &mut by.remainder[..p]);
    x.data.with_tile(heaviest..heaviest + 1, 0..p, |row| {
        let row = &row.col(0)[..p];
        (0..p).for_each(|j| origin[j] = row[j].to_f64() * before[j]);
    })?;
    let (count, mut mass) = (n.min(SAMPLE), f64::MIN_POSITIVE);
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
        })?;
    }
    for (origin, offset) in origin.iter_mut().zip(offsets) {
        *origin = W::from_f64(*origin + core::mem::take(offset) / mass).to_f64();
    }
    Ok(())
}
