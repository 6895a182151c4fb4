//! Fitting a table: trying the routes from the fastest on, until one proves accurate.
//!
//! | Route | Suits | Cost in multiply-adds |
//! |---|---|---|
//! | `truncated` | a few components of a large table | some 10·n·p·k |
//! | `gram` | variances that do not span too wide a range | n·p·min(n, p)/2 |
//! | `cholesky` | tall data with any units, and with some columns that depend on others | up to n·p² more |
//! | `low_rank` | tall data whose columns all depend on r of them | 2·n·p·r more |
//! | `factor` | anything | n·p·min(n, p), at a lower rate |

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::simd::MAX_LANES;
use core_mat::{Mat, Real, SparseMat};

use super::cholesky::Cosines;
use super::columns::{Columns, Sample, scale_both_sides};
use super::gram::Wide;
use super::model::Axes;
use super::moments::{Moments, Pass};
use super::noise::noise_of_svd;
use super::sparse::Centred;
use super::table::{Data, Table, Weights};
use super::{Pca, PcaOptions, factor, gram, sparse};
use crate::Error;

/// Whether data of this type and shape has its products formed in `f32`. With few rows or columns
/// they take little of the time, and `f64` gives more digits for nothing.
pub(super) fn suits_single<T>((n, p): (usize, usize)) -> bool {
    size_of::<T>() == 4 && n >= 2048 && p >= MAX_LANES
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

pub(super) fn fit<T: Real>(options: PcaOptions<'_>, data: Data<'_, T>) -> Result<Pca<T>, Error> {
    let (n, p) = data.shape();
    let weights = &Weights::new(options.weights, n)?;
    let job = Job::new(options, weights.rows as u64, weights.total, p)?;
    let x = Table { data, weights };
    let (columns, axes) = match data {
        Data::Dense(_) => of_dense(job, x)?,
        Data::Sparse(matrix) => of_sparse(job, x, matrix)?,
    };
    Pca::new(options, job.sample, columns, axes)
}

fn of_dense<T: Real>(job: Job<'_>, x: Table<'_, T>) -> Result<(Columns, Axes<T>), Error> {
    let (n, p) = x.shape();
    #[cfg(feature = "rand")]
    if let Some(search) = super::truncated::Search::of_dense(job, (n, p)) {
        let columns = dense_columns::<T, f64>(job, x, false)?.0;
        if let Some(axes) = search.run_dense(x, &columns)? {
            return Ok((columns, axes));
        }
    }
    if n > p && suits_single::<T>((n, p)) {
        let (columns, products) = dense_columns::<T, T>(job, x, true)?;
        if let Some(axes) = of_single_products(job, &columns, products)? {
            return Ok((columns, axes));
        }
    }
    by_dense_products(job, x)
}

/// The routes that find every variance, with products in `f64`.
fn by_dense_products<T: Real>(job: Job<'_>, x: Table<'_, T>) -> Result<(Columns, Axes<T>), Error> {
    let (n, p) = x.shape();
    let (columns, products) = dense_columns::<T, f64>(job, x, n > p)?;
    let axes = if n > p {
        of_tall(job, x, &columns, products)?
    } else {
        of_wide(job, x, &columns, &x.standardized::<f64>(&columns.by)?)?
    };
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
    matrix: &SparseMat<T>,
) -> Result<(Columns, Axes<T>), Error> {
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
        return Ok((columns, axes));
    }
    let axes = if z.gram_work()? > dense_gram_work(n, p) {
        drop(z);
        return by_dense_products(job, x);
    } else if n > p {
        of_tall(
            job,
            x,
            &columns,
            phase("gram", || z.gram_of_columns(monitor))?,
        )?
    } else {
        of_wide(job, x, &columns, &z)?
    };
    Ok((columns, axes))
}

/// The multiply-adds in the smaller Gram matrix of an n×p table.
pub(super) fn dense_gram_work(n: usize, p: usize) -> f64 {
    n as f64 * p as f64 * n.min(p) as f64 / 2.0
}

/// The axes from a ZᵀZ that was formed in `f32`, if it is accurate enough.
fn of_single_products<T: Real>(
    job: Job<'_>,
    columns: &Columns,
    products: Mat<f64>,
) -> Result<Option<Axes<T>>, Error> {
    if let Some(axes) = gram::of_columns::<T, f32>(job, &products, columns)? {
        return Ok(Some(axes));
    }
    let r = Cosines::new::<T, f32>(products)?.factor()?;
    r.map(|r| factor::of_rows(job, r.view(), columns))
        .transpose()
}

fn of_tall<T: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    columns: &Columns,
    products: Mat<f64>,
) -> Result<Axes<T>, Error> {
    if let Some(axes) = gram::of_columns::<T, f64>(job, &products, columns)? {
        return Ok(axes);
    }
    let cosines = Cosines::new::<T, f64>(products)?;
    let r = match size_of::<T>() {
        4 => cosines.coarse_factor(x.shape().0)?,
        _ => cosines.refined_factor(x, &columns.by, job.options.monitor)?,
    };
    drop(cosines);
    match r {
        Some(r) => factor::of_rows(job, r.view(), columns),
        None => factor::axes(job, x, columns),
    }
}

fn of_wide<T: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    columns: &Columns,
    z: &dyn Wide<T>,
) -> Result<Axes<T>, Error> {
    gram::of_rows(job, z, columns)?.map_or_else(|| factor::axes(job, x, columns), Ok)
}
