//! The route for a few components of a large table: a truncated SVD, which only multiplies by Z.
//!
//! Dense data is centred tile by tile *before* each product, so large means cost no accuracy. A
//! table that is neither tall nor huge is centred once, into a copy, which then serves both products
//! of a step in one reading. A copy of `f32` data is first searched in `f32`, at twice the rate.
//! All other products are in `f64`.
//!
//! How many products it takes depends on gaps in the spectrum that are not known beforehand, so the
//! search is given up once it has cost as much as the Gram matrix would.

use core::cell::Cell;
use core::ops::ControlFlow;

use core_mat::kernels::multiply_add;
use core_mat::{Mat, MatMut, MatRef, Operator, Real, Storage, threads};
use decomp::{Progress, TruncatedMethod, TruncatedSvd};

use super::columns::Columns;
use super::fit::{Job, dense_gram_work};
use super::model::Axes;
use super::noise::noise_of_svd;
use super::sparse::Centred;
use super::table::{Standardized, Table, converted, pieces};
use super::{Keep, gram};
use crate::Error;
use crate::numbers::{is_single, listed, matrix, matrix_buffer};
use crate::tuning;

/// The products with a block of vectors that a search takes when the spectrum decays.
const USUAL_PRODUCTS: f64 = 8.0;

/// What a multiply-add costs in a product with a few vectors, which waits for memory, beside one in
/// the Gram matrix.
const STREAMED_WORK: f64 = 3.0;

/// The same in a product with a copy.
const COPIED_WORK: f64 = 2.0;

/// The most entries that are copied: 256 MB.
const MOST_COPIED: usize = 1 << 25;

fn is_copied((n, p): (usize, usize)) -> bool {
    n < 2 * p && n.saturating_mul(p) <= MOST_COPIED
}

/// Up to this order, components that only Jacobi's method can find are left to the dense routes.
const MOST_FOR_JACOBI: usize = 2048;

/// The count that is tried first for a share of the variance. It then triples until it is enough.
const FIRST_COUNT: usize = 16;

/// A search for the leading components, with its costs in multiply-adds.
pub(super) struct Search<'a> {
    job: Job<'a>,
    shape: (usize, usize),
    /// The cost of a product with one vector.
    product: f64,
    /// The cost of finding all components instead.
    budget: f64,
    spent: Cell<f64>,
    first_count: usize,
}

impl<'a> Search<'a> {
    /// The search, if it is likely to pay.
    pub fn of_dense(job: Job<'a>, (n, p): (usize, usize)) -> Option<Self> {
        let work = if is_copied((n, p)) {
            COPIED_WORK
        } else {
            STREAMED_WORK
        };
        Self::new(
            job,
            (n, p),
            work * n as f64 * p as f64,
            dense_gram_work(n, p),
        )
    }

    /// The same for sparse data.
    pub fn of_sparse(job: Job<'a>, z: &Centred<f64>) -> Result<Option<Self>, Error> {
        let (n, p) = z.shape();
        Ok(Self::new(
            job,
            (n, p),
            z.product_work(),
            dense_gram_work(n, p).min(z.gram_work()?),
        ))
    }

    fn new(job: Job<'a>, shape: (usize, usize), product: f64, gram: f64) -> Option<Self> {
        let order = shape.0.min(shape.1) as f64;
        let search = Self {
            job,
            shape,
            product,
            budget: gram + 4.0 * order * order * order,
            spent: Cell::new(0.0),
            first_count: match job.options.keep {
                Keep::Count(count) => count.max(1),
                Keep::Variance(share) if share < 1.0 => FIRST_COUNT,
                _ => return None,
            },
        };
        // A share may take any number of components, so less is risked on it.
        let margin = if let Keep::Count(_) = job.options.keep {
            1.5
        } else {
            8.0
        };
        let large = order > tuning::get().truncated_order as f64;
        (large && search.pays(search.first_count, margin)).then_some(search)
    }

    /// The cost of each vector in a search for `count` components, keeping it orthogonal included.
    fn per_vector(&self, count: usize) -> f64 {
        self.product + 4.0 * (self.shape.0 as f64 + self.shape.1 as f64) * count as f64
    }

    fn pays(&self, count: usize, margin: f64) -> bool {
        let usual = USUAL_PRODUCTS * (count + 8) as f64 * self.per_vector(count);
        count < self.job.available && margin * usual < self.budget
    }

    /// [`run`](Self::run) on dense data, or on a copy of it.
    pub fn run_dense<T: Real>(
        &self,
        x: Table<'_, T>,
        columns: &Columns,
    ) -> Result<Option<Axes<T>>, Error> {
        if !is_copied(self.shape) {
            let streamed = Streamed {
                z: x.standardized(&columns.by)?,
                failure: Cell::new(None),
            };
            let found = self.run(&streamed, columns);
            return streamed.failure.get().map_or(found, Err);
        }
        if is_single::<T>()
            && let Keep::Count(_) = self.job.options.keep
            && let Some(axes) = self.run(&transposed::<T, T>(x, columns)?.t(), columns)?
        {
            return Ok(Some(axes));
        }
        self.run(&transposed::<T, f64>(x, columns)?.t(), columns)
    }

    /// The axes, unless they proved too dear or too inaccurate to find this way.
    pub fn run<T: Real, W: Real>(
        &self,
        z: &dyn Operator<W>,
        columns: &Columns,
    ) -> Result<Option<Axes<T>>, Error> {
        let (keep, total) = (self.job.options.keep, Real::sqrt(columns.total()));
        let mut count = self.first_count;
        loop {
            let Some(found) = self.leading::<T, W>(z, count)? else {
                return Ok(None);
            };
            let deviations = listed(found.s.iter().map(|s| s.to_f64()))?;
            if let Some(kept) = keep.count_in_leading::<T>(&deviations, total)? {
                let axes = Axes {
                    noise: noise_of_svd(deviations[0], self.shape),
                    deviations,
                    complete: false,
                    loadings: converted(found.v.cols(..kept))?,
                };
                let can_do_better = self.shape.0.min(self.shape.1) <= MOST_FOR_JACOBI;
                return Ok((!(can_do_better && axes.call_for_jacobi(columns))).then_some(axes));
            }
            count *= 3;
            if !self.pays(count, 4.0) {
                return Ok(None);
            }
        }
    }

    /// The first `count` singular triplets, each accurate enough for data of the type `T`.
    fn leading<T: Real, W: Real>(
        &self,
        z: &dyn Operator<W>,
        count: usize,
    ) -> Result<Option<TruncatedSvd<W>>, Error> {
        // Each step is reported, and multiplies a block of vectors by Z and by Zᵀ.
        let width = if let Storage::Dense(_) = z.storage() {
            4.0
        } else {
            8.0
        };
        let step = 2.0 * width * self.per_vector(count) * size_of::<W>() as f64 / 8.0;
        let (cancelled, spent) = (Cell::new(false), &self.spent);
        let watch = |at: Progress| {
            spent.update(|spent| spent + step);
            let told = self.job.options.monitor.report(at.phase, at.done, at.total);
            cancelled.set(told.is_err());
            match told.is_err() || spent.get() > self.budget {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        match accurate_svd::<T, W>(z, count, &watch) {
            Err(decomp::Error::Cancelled | decomp::Error::NoConvergence) if !cancelled.get() => {
                Ok(None)
            }
            found => Ok(found?),
        }
    }
}

/// A singular value is within its residual of a true one. Those far below the first need smaller
/// residuals, at best an SVD's, and the search then goes on to reach them.
///
/// A search in `f32` starts with an SVD's. It has no result if its rounding shows in the last value.
fn accurate_svd<T: Real, W: Real>(
    z: &dyn Operator<W>,
    count: usize,
    watch: &dyn Fn(Progress) -> ControlFlow<()>,
) -> Result<Option<TruncatedSvd<W>>, decomp::Error> {
    let (tolerance, finest) = (gram::tolerance::<T>(), 32.0 * W::EPSILON.to_f64());
    let within = |tolerance: f64| {
        let options = TruncatedSvd::options().method(TruncatedMethod::Lanczos);
        options.progress(watch).tolerance(tolerance)
    };
    let found = within(finest.max(1e-3 * tolerance)).compute(z, count)?;
    let is_within = |(r, s): (&W, &W)| 2.0 * r.to_f64() <= tolerance * s.to_f64();
    let last = found.s[count - 1].to_f64() / found.s[0].to_f64();
    if is_single::<W>() {
        Ok((4.0 * W::EPSILON.to_f64() <= tolerance * last).then_some(found))
    } else if found.residuals.iter().zip(&found.s).all(is_within) {
        Ok(Some(found))
    } else {
        let finer = within(finest.max(0.5 * tolerance * last));
        Ok(Some(finer.start(found.v.view()).compute(z, count)?))
    }
}

/// Zᵀ, in the type `W`.
fn transposed<T: Real, W: Real>(x: Table<'_, T>, columns: &Columns) -> Result<Mat<W>, Error> {
    let ((n, p), z) = (x.shape(), x.standardized::<W>(&columns.by)?);
    let mut copy = matrix(p, n)?;
    let strips = copy.view_mut().col_strips(tile_shape().0);
    threads::try_for_each(
        threads::work([n, p, threads::PASS]),
        strips,
        |(top, mut strip)| {
            let rows = top..top + strip.ncols();
            z.for_sources((rows, 0..p), n, &mut |_, tile| {
                tile.write(strip.reborrow());
                Ok(())
            })
        },
    )?;
    Ok(copy)
}

/// The observations and variables in a tile that stays in the second-level cache.
fn tile_shape() -> (usize, usize) {
    let depth = tuning::get().tile;
    ((depth * 3 / 16).max(1), 2 * depth)
}

/// Z as an operator that standardizes it anew for each product.
struct Streamed<'a, T: Real> {
    z: Standardized<'a, T, f64>,
    /// Why a product failed, if one did. It then gave NaN, which ends the search.
    failure: Cell<Option<Error>>,
}

impl<T: Real> Streamed<'_, T> {
    fn product(
        &self,
        mut y: MatMut<'_, f64>,
        x: MatRef<'_, f64>,
        height: usize,
        add: AddStrip<'_>,
    ) {
        if let Err(error) = transposed_product(y.reborrow(), x, height, add) {
            self.failure.set(Some(error));
            y.fill(f64::NAN);
        }
    }
}

/// Both products are formed transposed. The tile is then the operand that is read where it lies.
impl<T: Real> Operator<f64> for Streamed<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.z.table.shape()
    }

    fn apply(&self, y: MatMut<'_, f64>, x: MatRef<'_, f64>) {
        let ((height, width), p, z) = (tile_shape(), x.nrows(), &self.z);
        self.product(y, x, 4 * height, &|top, mut sum, x| {
            for cols in pieces(0..p, width) {
                z.for_tiles(
                    (top..top + sum.ncols(), cols.clone()),
                    height,
                    &mut |rows, tile| {
                        let sum = sum.block_mut(.., rows.start - top..rows.end - top);
                        multiply_add(sum, 1.0, x.cols(cols.clone()), tile.view());
                    },
                )?;
            }
            Ok(())
        });
    }

    fn apply_transposed(&self, y: MatMut<'_, f64>, x: MatRef<'_, f64>) {
        let ((height, width), (n, p), z) = (tile_shape(), self.shape(), &self.z);
        let width = p.div_ceil(p.div_ceil(width).next_multiple_of(2));
        self.product(y, x, width, &|first, mut sum, x| {
            z.for_tiles(
                (0..n, first..first + sum.ncols()),
                height,
                &mut |rows, tile| {
                    multiply_add(sum.reborrow(), 1.0, x.cols(rows), tile.view().t());
                },
            )
        });
    }
}

/// Adds to the transpose of the rows of a product from the given one on, given Xᵀ.
type AddStrip<'a> =
    &'a (dyn Fn(usize, MatMut<'_, f64>, MatRef<'_, f64>) -> Result<(), Error> + Sync);

/// Sets Y to the product with X that `add` forms, in strips of this height.
fn transposed_product(
    y: MatMut<'_, f64>,
    x: MatRef<'_, f64>,
    height: usize,
    add: AddStrip<'_>,
) -> Result<(), Error> {
    let (len, count) = x.shape();
    let mut memory = matrix_buffer(count, len)?;
    let mut transposed = memory.matrix(count, len);
    transposed.copy_from(x.t());
    let (x, work) = (
        transposed.view(),
        threads::work([y.nrows(), len, count + threads::PASS]),
    );
    threads::try_for_each(work, y.row_strips(height), |(top, mut strip)| {
        let mut memory = matrix_buffer(count, strip.nrows())?;
        let mut sum = memory.matrix(count, strip.nrows());
        sum.fill(0.0);
        add(top, sum.reborrow(), x)?;
        strip.copy_from(sum.view().t());
        Ok(())
    })
}
