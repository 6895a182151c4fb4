//! Fitting a table: centre it, then take its SVD.
//!
//! That definition is in `svd`, suits any table, and takes n·p·min(n, p) multiply-adds at a low rate.
//! The rest are shortcuts. Each checks its own result, and gives up if that is not accurate enough.
//!
//! | Shortcut | Suits | Multiply-adds | What pays for it |
//! |---|---|---|---|
//! | `truncated` | a few components of a large table | some 10·n·p·k | the benchmark's `pca` 10000×5000 |
//! | `gram`, of the columns | a tall table | n·p²/2 | `pca` 1000000×20, 100000×100, 60000×784 and 30000×610 |
//! | the same with products in `f32` | such a table in `f32` | the same, at twice the rate | the same rows in `f32` |
//! | `gram`, of the rows | a wide one | n²·p/2, and n·p·k | `pca` 500×20000 |
//! | any of them without the zeros | a sparse table | in step with its entries | `pca` of a sparse 50000×500 |

use alloc::vec::Vec;

use core_mat::simd::MAX_LANES;
use core_mat::{ColumnMap, Entries, MappedMat, MappedSparse, Mat, MatRef, Real, SparseMat};

use super::columns::{Columns, Sample};
use super::model::Axes;
use super::moments::{Moments, Products, sums_of};
use super::noise::noise_of_svd;
use super::sparse::ENTRY_WORK;
#[cfg(feature = "rand")]
use super::truncated::Search;
use super::weights::Weights;
use super::{Keep, Pca, PcaOptions, gram, sparse, svd};
use crate::Error;
use crate::numbers::{granted, is_single};

pub(super) fn fit<T: Real>(options: PcaOptions<'_>, x: Entries<'_, T>) -> Result<Pca<T>, Error> {
    let (n, p) = x.shape();
    let weights = &Weights::new(options.weights, n)?;
    let job = Job::new(options, weights.rows as u64, weights.total, p)?;
    let table = Table { job, x, weights };
    let (columns, shortcut) = match x {
        Entries::Dense(x) => table.centre_dense(x)?,
        Entries::Sparse(x) => table.centre_sparse(x)?,
    };
    let axes = match shortcut {
        Some(axes) => axes,
        None => svd::axes(job, table.view(&columns.by), &columns)?,
    };
    Pca::new(options, job.sample, columns, axes)
}

/// How to centre and scale the table, and its axes if a shortcut found them. The two come together
/// because one pass over the table finds both its means and its Gram matrix.
type Centring<T> = (Columns, Option<Axes<T>>);

/// A table to be fitted.
#[derive(Clone, Copy)]
struct Table<'a, T: Real> {
    job: Job<'a>,
    x: Entries<'a, T>,
    weights: &'a Weights,
}

impl<'a, T: Real> Table<'a, T> {
    fn view<W: Real>(self, by: &'a ColumnMap<W>) -> MappedMat<'a, T, W> {
        self.weights.view(self.x, by)
    }

    fn columns(self, moments: Moments) -> Result<(Columns, Mat<f64>), Error> {
        let denominator = self.job.sample.denominator() / self.weights.unit;
        moments.into_columns(denominator, self.job.options.scale)
    }

    fn centre_dense(self, x: MatRef<'_, T>) -> Result<Centring<T>, Error> {
        let ((n, p), job) = (x.shape(), self.job);
        let pass = |products| self.columns(Moments::of(x, self.weights, job.options, products)?);
        // Squaring would lose the small variances of such a table, so it goes straight to the SVD.
        let is_low_rank =
            (is_single::<T>() || job.options.keep == Keep::All) && gram::seems_of_low_rank(x)?;
        if is_low_rank && !is_single::<T>() {
            return Ok((pass(Products::None)?.0, None));
        }
        // The shortcuts, in the order of their cost: a few components; a wide table; a tall one.
        #[cfg(feature = "rand")]
        if let Some(search) = Search::of_dense(job, (n, p), is_low_rank) {
            let columns = pass(Products::None)?.0;
            let own_type = granted(columns.by.try_rounded::<T>())?;
            let axes = search.run_dense(self.view(&own_type), &self.view(&columns.by), &columns)?;
            if axes.is_some() {
                return Ok((columns, axes));
            }
        }
        if n <= p {
            let columns = pass(Products::None)?.0;
            return self.by_dense_gram(&columns).map(|axes| (columns, axes));
        }
        let by_products = |products| {
            let (columns, gram) = pass(products)?;
            let axes = gram::of_columns(job, self.view(&columns.by), &columns, gram, products);
            axes.map(|axes| (columns, axes))
        };
        if suits_single::<T>((n, p))
            && !is_low_rank
            && let found @ (_, Some(_)) = by_products(Products::Single)?
        {
            return Ok(found);
        }
        by_products(Products::Double)
    }

    /// The axes from the smaller Gram matrix, once the `columns` are known.
    fn by_dense_gram(self, columns: &Columns) -> Result<Option<Axes<T>>, Error> {
        let (z, job, (n, p)) = (self.view(&columns.by), self.job, self.x.shape());
        let tall = if n > p { z } else { z.t() };
        let gram = || Ok(sums_of(tall, n.min(p), job.options.monitor)?.0);
        if n > p {
            return gram::of_columns(job, z, columns, gram()?, Products::Double);
        }
        let own_type = granted(columns.by.try_rounded::<T>())?;
        gram::of_rows(job, (&self.view(&own_type), &z), columns, &gram)
    }

    /// The same shortcuts, with products that skip the zeros if that is quicker.
    fn centre_sparse(self, x: &SparseMat<T>) -> Result<Centring<T>, Error> {
        let ((n, p), Self { job, weights, .. }) = (x.shape(), self);
        job.options.monitor.report("sums", 0, Some(n))?;
        let (columns, _) = self.columns(sparse::moments(x, weights, job.options.center)?)?;
        let deviation = |j: usize| columns.deviations[j] / Real::sqrt(weights.mass());
        let roots = weights.roots.as_deref();
        let z = granted(MappedSparse::try_new(x, &columns.by, roots, &deviation))?;
        let work = ENTRY_WORK * granted(z.try_gram_work())?;
        #[cfg(feature = "rand")]
        if let Some(search) = Search::new(job, (n, p), ENTRY_WORK * x.nnz() as f64, work)
            && let Some(axes) = search.run((&z, &z), &columns)?
        {
            return Ok((columns, Some(axes)));
        }
        let report = |done| job.options.monitor.report("products", done, Some(n.min(p)));
        let gram = || Ok(granted(z.try_gram(report))??);
        let axes = if work > dense_gram_work(n, p) {
            self.by_dense_gram(&columns)?
        } else if n > p {
            let written_out = self.view(&columns.by);
            gram::of_columns(job, written_out, &columns, gram()?, Products::Double)?
        } else {
            gram::of_rows(job, (&z, &z), &columns, &gram)?
        };
        Ok((columns, axes))
    }
}

/// The multiply-adds in the smaller Gram matrix of an n×p table.
pub(super) fn dense_gram_work(n: usize, p: usize) -> f64 {
    n as f64 * p as f64 * n.min(p) as f64 / 2.0
}

/// Whether data of this type and shape has its products formed in `f32`. With few rows or columns
/// they take little of the time, and `f64` gives more digits for nothing.
pub(super) fn suits_single<T: Real>((n, p): (usize, usize)) -> bool {
    is_single::<T>() && n >= 2048 && p >= MAX_LANES
}

/// What is asked of a solver, checked against the shape.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub options: PcaOptions<'a>,
    pub sample: Sample,
    /// The number of components that there are.
    pub available: usize,
}

impl<'a> Job<'a> {
    pub fn new(options: PcaOptions<'a>, rows: u64, weight: f64, p: usize) -> Result<Self, Error> {
        let sample = Sample::new(options, rows, weight)?;
        if p == 0 {
            return Err(Error::NoVariance);
        }
        let available = p.min(sample.free_rows());
        options.keep.check(available)?;
        Ok(Self {
            options,
            sample,
            available,
        })
    }

    /// How many components to keep, from the deviations along all of them.
    pub fn count<T: Real>(self, deviations: &[f64], columns: &Columns) -> Result<usize, Error> {
        let shape = (self.sample.free_rows(), columns.deviations.len());
        self.options.keep.count::<T>(deviations, shape)
    }

    /// The result of a solver that worked in `f64` and found every deviation.
    pub fn all_axes<T: Real>(self, deviations: Vec<f64>, loadings: Mat<T>) -> Axes<T> {
        let shape = (self.sample.free_rows(), loadings.nrows());
        Axes {
            noise: noise_of_svd(deviations[0], shape),
            deviations,
            complete: true,
            loadings,
        }
    }
}
