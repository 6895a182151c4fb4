//! Fitting a table: trying the routes from the fastest on, until one proves accurate.
//!
//! | Route | Suits | Cost in multiply-adds |
//! |---|---|---|
//! | `truncated` | a few components of a large table | some 10·n·p·k |
//! | `gram` | variances that do not span too wide a range | n·p·min(n, p)/2 |
//! | `factor` | anything | n·p·min(n, p), at a lower rate |

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::{Mat, Real};

use super::columns::{Columns, Sample};
use super::model::{Axes, noise_of_svd};
use super::moments::{Moments, Pass};
use super::table::{Data, Table, Weights};
use super::{Pca, PcaOptions, factor, gram, sparse};
use crate::Error;

/// The fewest rows for which `f32` data has its products formed in `f32`. With fewer, the
/// eigenproblem takes most of the time, and `f64` gives more digits for nothing.
const SINGLE_ROWS: usize = 2048;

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
    pub fn count<T: Real>(self, deviations: &[f64], columns: &Columns) -> usize {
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
        Columns::with_products(moments, denominator, self.options.scale)
    }
}

pub(super) fn fit<T: Real>(options: PcaOptions<'_>, data: Data<'_, T>) -> Result<Pca<T>, Error> {
    let (n, p) = data.shape();
    let weights = &Weights::new(options.weights, n)?;
    let job = Job::new(options, weights.rows as u64, weights.total, p)?;
    let x = Table { data, weights };
    let (columns, axes) = match data {
        Data::Dense(_) => of_dense(job, x)?,
        Data::Sparse(matrix) => {
            data.check_finite()?;
            of_sparse(job, x, &sparse::transposed(matrix)?)?
        }
    };
    Pca::new(options, job.sample, columns, axes)
}

fn of_dense<T: Real>(job: Job<'_>, x: Table<'_, T>) -> Result<(Columns, Axes<T>), Error> {
    let (n, p) = x.shape();
    #[cfg(feature = "rand")]
    if let Some(search) = super::truncated::Search::of_dense(job, (n, p)) {
        let columns = dense_columns::<T, f64>(job, x, false)?.0;
        if let Some(axes) = search.run(&x.standardized::<f64>(&columns.by), &columns)? {
            return Ok((columns, axes));
        }
    }
    if size_of::<T>() == 4 && n > p && n >= SINGLE_ROWS {
        let (columns, products) = dense_columns::<T, T>(job, x, true)?;
        if let Some(axes) = gram::of_columns::<T, T>(job, products, &columns)? {
            return Ok((columns, axes));
        }
    }
    let (columns, products) = dense_columns::<T, f64>(job, x, n > p)?;
    let axes = all_axes(job, x, &columns, products)?;
    Ok((columns, axes))
}

fn dense_columns<T: Real, W: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    products: bool,
) -> Result<(Columns, Mat<f64>), Error> {
    let pass = Pass::new(job.options, products);
    job.columns(phase("gram", || Moments::of::<T, W>(x, pass))?, x.weights)
}

fn of_sparse<T: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    transposed: &core_mat::SparseMat<T>,
) -> Result<(Columns, Axes<T>), Error> {
    let (n, p) = x.shape();
    job.options.monitor.report("sums", 0, Some(n))?;
    let moments = sparse::moments(transposed, x.weights, job.options.center);
    let (columns, mut products) = job.columns(moments, x.weights)?;
    let z = sparse::Centred::<f64>::of_columns(transposed, x.weights, &columns)?;
    #[cfg(feature = "rand")]
    if let Some(search) = super::truncated::Search::of_sparse(job, &z)
        && let Some(axes) = search.run(&z, &columns)?
    {
        return Ok((columns, axes));
    }
    if n > p && z.gram_work() > dense_gram_work(n, p) {
        drop(z);
        let (columns, products) = dense_columns::<T, f64>(job, x, true)?;
        return all_axes(job, x, &columns, products).map(|axes| (columns, axes));
    }
    if n > p {
        products = phase("gram", || z.gram(job.options.monitor))?;
    }
    all_axes(job, x, &columns, products).map(|axes| (columns, axes))
}

/// The multiply-adds in the smaller Gram matrix of an n×p table.
pub(super) fn dense_gram_work(n: usize, p: usize) -> f64 {
    n as f64 * p as f64 * n.min(p) as f64 / 2.0
}

/// The routes that find every variance. Tall data comes with its `products`.
fn all_axes<T: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    columns: &Columns,
    products: Mat<f64>,
) -> Result<Axes<T>, Error> {
    let (n, p) = x.shape();
    let quick = if n > p {
        gram::of_columns::<T, f64>(job, products, columns)?
    } else {
        gram::of_rows(job, x, columns)?
    };
    quick.map_or_else(|| factor::axes(job, x, columns), Ok)
}
