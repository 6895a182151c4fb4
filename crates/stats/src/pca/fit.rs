//! Fitting: by the covariance matrix when that is accurate, and by an SVD when it is not.
//!
//! The eigenvalues of XᵀX are the fastest route, but each has an error of some ε times their
//! *sum*. The eigenvalues themselves show whether that is small beside the last one kept. If it is
//! not, a second pass finds the R of X = Q·R, whose SVD is as accurate as that of X.

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::{Call, Mat, MatMut, MatRef, Real};
use decomp::internal::{Noise, matrix, triangular_factor};
use decomp::{Svd, SymmetricEigen, Triangle};

use super::moments::{Data, Moments};
use super::standardize::Standardizer;
use super::{Keep, Pca, PcaOptions};
use crate::Error;

/// A generous bound on the error of an eigenvalue of XᵀX, as a multiple of their sum.
const GRAM_ERROR: f64 = 64.0 * f64::EPSILON;

/// The sums of squares along the principal axes, in descending order, and those axes.
struct Axes {
    squares: Vec<f64>,
    vectors: Mat<f64>,
}

pub(super) fn fit<T: Real>(options: PcaOptions, x: MatRef<'_, T>) -> Result<Pca<T>, Error> {
    let (n, p) = x.shape();
    let available = check(options, n, p)?;
    let data = as_data(x);
    let Moments {
        centring: mut by,
        squares,
        products,
    } = phase("gram", || Moments::of(data, options))?;
    let unit = choose_scaling(&mut by, &squares, n, options.scale)?;
    let total = squares
        .iter()
        .zip(&by.after)
        .map(|(squares, after)| squares * after * after)
        .sum::<f64>();
    let count = |axes: &Axes| components::<T>(options.keep, &axes.squares[..available], total);

    let tolerance = if size_of::<T>() == 4 { 5e-7 } else { 1e-9 };
    let accurate = |axes: &Axes| {
        axes.squares[..count(axes)]
            .iter()
            .all(|squares| tolerance * squares >= GRAM_ERROR * total)
    };
    let axes = match products
        .map(|products| by_covariance(products, &by.after))
        .transpose()?
    {
        Some(axes) if accurate(&axes) => axes,
        _ => by_svd(data, &by)?,
    };

    let kept = &axes.squares[..count(&axes)];
    let running = kept.iter().scan(0.0, |sum, squares| {
        *sum += squares;
        Some(Real::min(*sum / total, 1.0))
    });
    let mean: Vec<T> = rounded((0..p).map(|j| (by.shift[j] + by.remainder[j]) / by.before[j]))?;
    let left_out =
        |j: usize| (by.shift[j] - mean[j].to_f64() * by.before[j] + by.remainder[j]) / by.before[j];
    Ok(Pca {
        mean_remainder: rounded((0..p).map(left_out))?,
        scale: options
            .scale
            .then(|| rounded((0..p).map(|j| 1.0 / by.after[j] / by.before[j])))
            .transpose()?,
        loadings: loadings(axes.vectors.cols(..kept.len()))?,
        variance: rounded(
            kept.iter()
                .map(|squares| squares / (n - 1) as f64 * unit * unit),
        )?,
        variance_ratio: rounded(kept.iter().map(|squares| Real::min(squares / total, 1.0)))?,
        cumulative_variance_ratio: rounded(running)?,
        mean,
    })
}

/// Checks the options against the shape, and returns the number of components that there are.
fn check(options: PcaOptions, n: usize, p: usize) -> Result<usize, Error> {
    let available = p.min(n.saturating_sub(usize::from(options.center)));
    match options.keep {
        _ if n < 2 => Err(Error::TooFewRows { rows: n }),
        _ if p == 0 => Err(Error::NoVariance),
        Keep::Count(asked) if asked > available => {
            Err(Error::TooManyComponents { asked, available })
        }
        Keep::Variance(share) if !(share > 0.0 && share <= 1.0) => {
            Err(Error::InvalidShare { share })
        }
        _ => Ok(available),
    }
}

fn as_data<'a, T: Real>(x: MatRef<'a, T>) -> Data<'a> {
    struct View<'a>(core::marker::PhantomData<&'a ()>);
    impl<'a> Call for View<'a> {
        type Input<'b, T: Real> = MatRef<'a, T>;
        type Output<T: Real> = Data<'a>;
    }
    T::switch::<View<'a>>(x, Data::Single, Data::Double)
}

/// Sets the factors that give each column unit variance, or else one common unit that brings the
/// largest standard deviation near 1. Returns that unit.
fn choose_scaling(
    by: &mut Standardizer<f64>,
    squares: &[f64],
    n: usize,
    scale: bool,
) -> Result<f64, Error> {
    let deviations: Vec<f64> = squares
        .iter()
        .map(|squares| Real::sqrt(Real::max(*squares, 0.0) / (n - 1) as f64))
        .collect();
    if scale {
        by.after = deviations.iter().map(|deviation| 1.0 / deviation).collect();
        return deviations
            .iter()
            .position(|&deviation| deviation == 0.0)
            .map_or(Ok(1.0), |col| Err(Error::ConstantColumn { col }));
    }
    if deviations.iter().all(|&deviation| deviation == 0.0) {
        return Err(Error::NoVariance);
    }
    let largest = deviations
        .iter()
        .zip(&by.before)
        .map(|(deviation, before)| deviation / before)
        .fold(0.0, Real::max);
    let unit = Real::min(largest, f64::MAX).binade();
    by.after = deviations
        .iter()
        .zip(&by.before)
        .map(|(&deviation, before)| {
            if deviation > 0.0 {
                1.0 / before / unit
            } else {
                0.0
            }
        })
        .collect();
    Ok(unit)
}

/// The number of components to keep.
fn components<T: Real>(keep: Keep, squares: &[f64], total: f64) -> usize {
    match keep {
        Keep::All => squares.len(),
        Keep::Count(count) => count,
        Keep::Variance(share) => {
            // A share that is met exactly must not be missed by rounding.
            let mut missing = share * total * (1.0 - GRAM_ERROR - T::EPSILON.to_f64());
            let reached = squares.iter().position(|squares| {
                missing -= squares;
                missing <= 0.0
            });
            reached.map_or(squares.len(), |last| last + 1)
        }
    }
}

fn by_covariance(mut products: Mat<f64>, factors: &[f64]) -> Result<Axes, Error> {
    for (j, &factor) in factors.iter().enumerate() {
        products
            .col_mut(j)
            .iter_mut()
            .zip(factors)
            .for_each(|(x, other)| *x = *x * factor * other);
    }
    let found = SymmetricEigen::options()
        .triangle(Triangle::Lower)
        .compute(&products)?;
    Ok(Axes {
        squares: found.values,
        vectors: found.vectors,
    })
}

fn by_svd(x: Data<'_>, by: &Standardizer<f64>) -> Result<Axes, Error> {
    let (n, p) = x.shape();
    let rows = |first: usize, mut out: MatMut<'_, f64>| {
        x.for_blocks(first..first + out.nrows(), by, |top, block| {
            out.block_mut(top - first..top - first + block.ncols(), ..)
                .copy_from(block.t());
        });
    };
    let reduced = if n > p {
        phase("qr", || triangular_factor(n, p, Noise::Keep, &rows))?
    } else {
        let mut copy = matrix(n, p)?;
        rows(0, copy.view_mut());
        copy
    };
    let found = Svd::options().right_vectors(&reduced)?;
    Ok(Axes {
        squares: found.s.iter().map(|s| s * s).collect(),
        vectors: found.v,
    })
}

/// The axes in the data's type, signed by that type's rule for ties.
fn loadings<T: Real>(axes: MatRef<'_, f64>) -> Result<Mat<T>, Error> {
    let mut loadings = matrix(axes.nrows(), axes.ncols())?;
    for j in 0..axes.ncols() {
        loadings
            .col_mut(j)
            .iter_mut()
            .zip(axes.col(j))
            .for_each(|(to, &x)| *to = T::from_f64(x));
    }
    decomp::internal::fix_column_signs(loadings.view_mut());
    Ok(loadings)
}

/// `values` in the data's type, unless one overflows it.
fn rounded<T: Real>(values: impl Iterator<Item = f64>) -> Result<Vec<T>, Error> {
    values
        .map(T::from_f64)
        .map(|x| {
            if x.is_finite() {
                Ok(x)
            } else {
                Err(decomp::Error::Overflow.into())
            }
        })
        .collect()
}
