//! Fitting a table: centre it, then take its SVD.
//!
//! That definition is in `svd`, suits any table, and takes n·p·min(n, p) multiply-adds at a low rate.
//! The rest are shortcuts. Each checks its own result, and gives up if that is not accurate enough.
//!
//! | Shortcut | Suits | Multiply-adds | Rows of the benchmark that pay for it |
//! |---|---|---|---|
//! | `truncated` | a few components of a large table | some 10·n·p·k | `pca` 10000×5000 |
//! | `gram`, of the columns | a tall table whose variances do not span too wide a range | n·p²/2 | `pca` 1000000×20, 100000×100 and 60000×784 |
//! | the same with products in `f32` | such a table in `f32` | the same, at twice the rate | the same rows in `f32` |
//! | `gram`, of the rows | a wide one | n²·p/2, and n·p·k | `pca` 500×20000 |
//! | `cholesky` | a tall table with any units | p³/6 beyond the Gram matrix | `program`, by way of `summary` |
//!
//! Two variants have no row. `truncated` copies a table of middling size, which makes it two to four
//! times as fast on 1600×1000. And `sparse` forms the products without the zeros, so that their cost
//! follows the entries that are stored.

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::simd::MAX_LANES;
use core_mat::{Mat, Real, SparseMat};

use super::columns::{Columns, Sample, scale_both_sides};
use super::model::Axes;
use super::moments::{Moments, Pass};
use super::noise::noise_of_svd;
use super::sparse::Centred;
use super::table::{Data, Table, Weights};
use super::{Pca, PcaOptions, cholesky, gram, sparse, svd};
use crate::Error;
use crate::numbers::is_single;

pub(super) fn fit<T: Real>(options: PcaOptions<'_>, data: Data<'_, T>) -> Result<Pca<T>, Error> {
    let (n, p) = data.shape();
    let weights = &Weights::new(options.weights, n)?;
    let job = Job::new(options, weights.rows as u64, weights.total, p)?;
    let x = Table { data, weights };
    let (columns, shortcut) = match data {
        Data::Dense(_) => centre_dense(job, x)?,
        Data::Sparse(matrix) => centre_sparse(job, x, matrix)?,
    };
    let axes = match shortcut {
        Some(axes) => axes,
        None => svd::axes(job, x, &columns)?,
    };
    Pca::new(options, job.sample, columns, axes)
}

/// How to centre and scale the table, and its axes if a shortcut found them. The two come together
/// because one pass over the table finds both its means and its Gram matrix.
type Centring<T> = (Columns, Option<Axes<T>>);

fn centre_dense<T: Real>(job: Job<'_>, x: Table<'_, T>) -> Result<Centring<T>, Error> {
    let (n, p) = x.shape();
    #[cfg(feature = "rand")]
    if let Some(search) = super::truncated::Search::of_dense(job, (n, p)) {
        let columns = dense_columns::<T, f64>(job, x, false)?.0;
        if let Some(axes) = search.run_dense(x, &columns)? {
            return Ok((columns, Some(axes)));
        }
    }
    if n > p && suits_single::<T>((n, p)) {
        let (columns, products) = dense_columns::<T, T>(job, x, true)?;
        if let Some(axes) = by_gram_of_columns::<T, T>(job, n, &columns, products)? {
            return Ok((columns, Some(axes)));
        }
    }
    by_dense_gram(job, x)
}

/// The shortcuts that find every variance, with products in `f64`.
fn by_dense_gram<T: Real>(job: Job<'_>, x: Table<'_, T>) -> Result<Centring<T>, Error> {
    let (n, p) = x.shape();
    let (columns, products) = dense_columns::<T, f64>(job, x, n > p)?;
    let axes = if n > p {
        by_gram_of_columns::<T, f64>(job, n, &columns, products)?
    } else {
        gram::of_rows(job, &x.standardized::<f64>(&columns.by)?, &columns)?
    };
    Ok((columns, axes))
}

/// The axes from the lower triangle of ZᵀZ, formed from this many `rows` in the type `W`: its
/// eigenvectors, or else the SVD of its Cholesky factor.
fn by_gram_of_columns<T: Real, W: Real>(
    job: Job<'_>,
    rows: usize,
    columns: &Columns,
    products: Mat<f64>,
) -> Result<Option<Axes<T>>, Error> {
    if let Some(axes) = gram::of_columns::<T, W>(job, &products, columns)? {
        return Ok(Some(axes));
    }
    let r = cholesky::factor::<T, W>(products, rows)?;
    r.map(|r| svd::of_rows(job, r.view(), columns)).transpose()
}

fn dense_columns<T: Real, W: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    products: bool,
) -> Result<(Columns, Mat<f64>), Error> {
    let pass = Pass::new(job.options, products);
    job.columns(phase("gram", || Moments::of::<T, W>(x, pass))?, x.weights)
}

/// The same shortcuts, with products that skip the zeros if that is quicker.
fn centre_sparse<T: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    matrix: &SparseMat<T>,
) -> Result<Centring<T>, Error> {
    let ((n, p), monitor) = (x.shape(), job.options.monitor);
    x.data.check_finite()?;
    monitor.report("sums", 0, Some(n))?;
    let moments = phase("sums", || {
        sparse::moments(matrix, x.weights, job.options.center)
    })?;
    let columns = job.columns(moments, x.weights)?.0;
    let z = phase("centre", || {
        Centred::of_columns(matrix, x.weights, &columns)
    })?;
    #[cfg(feature = "rand")]
    if let Some(search) = super::truncated::Search::of_sparse(job, &z)?
        && let Some(axes) = search.run(&z, &columns)?
    {
        return Ok((columns, Some(axes)));
    }
    let axes = if z.gram_work()? > dense_gram_work(n, p) {
        drop(z);
        return by_dense_gram(job, x);
    } else if n > p {
        let products = phase("gram", || z.gram_of_columns(monitor))?;
        by_gram_of_columns::<T, f64>(job, n, &columns, products)?
    } else {
        gram::of_rows(job, &z, &columns)?
    };
    Ok((columns, axes))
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
        let keep = self.options.keep;
        keep.count::<T>(deviations, self.sample, columns.deviations.len())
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

    /// The columns that `moments` describe, and the lower triangle of ZᵀZ if they hold it.
    fn columns(self, moments: Moments, weights: &Weights) -> Result<(Columns, Mat<f64>), Error> {
        let denominator = self.sample.denominator() / weights.unit;
        let Moments {
            centring,
            squares,
            mut products,
        } = moments;
        let columns = Columns::new(centring, &squares, denominator, self.options.scale)?;
        scale_both_sides(&mut products, &columns.by.after);
        Ok((columns, products))
    }
}
