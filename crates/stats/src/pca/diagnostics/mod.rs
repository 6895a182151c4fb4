//! How the variables and the rows stand to the components.
//!
//! A standardized row z has scores t = Vᵀ·z. Hotelling's T² = Σ t²/λ says how unusual it is within
//! the kept components, and Q = ‖z − V·t‖² how far it lies outside them.

mod sparse;

use alloc::vec::Vec;

use core_mat::kernels::{self, multiply, multiply_add};
use core_mat::{Entries, MappedMat, Mat, MatMut, MatRef, Operator, Real, precompiled};

use super::Pca;
use crate::Error;
use crate::error::{check_columns, check_finite};
use crate::numbers::{matrix, matrix_buffer};

impl<T: Real> Pca<T> {
    /// The correlation of each variable (row) with each component (column). It is zero for a
    /// constant variable. Without centring, it is the cosine between the two.
    ///
    /// ```
    /// let pca = stats::Pca::options().fit(&[[1.0, -20.0], [2.0, -40.0]])?;
    /// assert!(f64::abs(pca.correlations()[(0, 0)] + 1.0) < 1e-14);
    /// # Ok::<(), stats::Error>(())
    /// ```
    pub fn correlations(&self) -> Mat<T> {
        self.of_variables(correlation)
    }

    /// The loadings times their components' standard deviations: the arrows of a biplot. If the
    /// model scales, they equal the [`correlations`](Self::correlations).
    pub fn variable_coordinates(&self) -> Mat<T> {
        self.of_variables(|loading, component, _| loading * component)
    }

    /// The share of each variable's variance that each component holds: the squared correlations.
    /// Over all the components that there are, a row adds up to 1.
    pub fn variable_cos2(&self) -> Mat<T> {
        self.of_variables(|loading, component, variable| {
            square(correlation(loading, component, variable))
        })
    }

    /// Each variable's share in each component: the squared loadings. A column adds up to 1.
    pub fn variable_contributions(&self) -> Mat<T> {
        self.of_variables(|loading, _, _| square(loading))
    }

    /// Applies `entry` to each loading and the deviations of its component and its variable.
    fn of_variables(&self, entry: fn(f64, f64, f64) -> f64) -> Mat<T> {
        let parts = &self.parts;
        Mat::from_fn(self.ncols(), self.components(), |j, k| {
            let loading = parts.loadings[(j, k)].to_f64();
            T::from_f64(entry(
                loading,
                parts.deviations[k],
                parts.column_deviations[j],
            ))
        })
    }

    /// The share of each row's squared distance from the centre that each component holds. It is
    /// zero for a row at the centre.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn row_cos2<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        self.of_rows(x.into(), Measure::Cos2)
    }

    /// Each row's share in each component's sum of squares. Over the rows that were fitted, a
    /// column adds up to 1. A row counts once, so for a weighted fit multiply it by its weight.
    ///
    /// # Errors
    /// As for [`t_squared`](Self::t_squared).
    pub fn row_contributions<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        self.check_none_empty()?;
        self.of_rows(x.into(), Measure::Contribution)
    }

    /// Hotelling's T² for each row: the sum of its squared scores, each over its variance. Compare
    /// it with [`t_squared_limit`](Self::t_squared_limit).
    ///
    /// ```
    /// use stats::{Keep, Pca};
    ///
    /// let x = [[-1.0, 0.0], [0.0, 0.0], [1.0, 0.0]];
    /// let pca = Pca::options().keep(Keep::Count(1)).fit(&x)?;
    /// assert!(f64::abs(pca.t_squared(&[[2.0, 3.0]])?[0] - 4.0) < 1e-14);
    /// assert!(f64::abs(pca.q_residuals(&[[2.0, 3.0]])?[0] - 9.0) < 1e-14);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`transform`](Self::transform); or if a kept component is only rounding error, or
    /// too small to divide by.
    #[doc(alias = "hotelling", alias = "mahalanobis")]
    pub fn t_squared<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Vec<T>, Error> {
        self.check_none_empty()?;
        self.of_rows(x.into(), Measure::TSquared).map(Mat::into_vec)
    }

    /// Q for each row: its squared distance from its reconstruction, after any scaling. Compare it
    /// with [`q_limit`](Self::q_limit).
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    #[doc(alias = "spe")]
    pub fn q_residuals<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Vec<T>, Error> {
        self.of_rows(x.into(), Measure::Q).map(Mat::into_vec)
    }

    fn of_rows(&self, x: MatRef<'_, T>, measure: Measure) -> Result<Mat<T>, Error> {
        let (pca, x) = (self, x.as_rows(self.ncols()));
        precompiled!(measured(pca: &'a Pca<T>, x: MatRef<'a, T>, measure: Measure) -> Result<Mat<T>, Error>)
    }
}

fn square<T: Real>(x: T) -> T {
    x * x
}

fn correlation(loading: f64, component: f64, variable: f64) -> f64 {
    if variable > 0.0 {
        (loading * component / variable).clamp(-1.0, 1.0)
    } else {
        0.0
    }
}

#[derive(Clone, Copy)]
enum Measure {
    Cos2,
    Contribution,
    TSquared,
    Q,
}

fn measured<T: Real>(pca: &Pca<T>, x: MatRef<'_, T>, measure: Measure) -> Result<Mat<T>, Error> {
    let k = pca.components();
    match measure {
        Measure::Contribution => pca.map_standardized(x, k, &|z, mut out| {
            relative_squares(pca, z, out.reborrow());
            let share = T::from_f64(1.0 / pca.parts.sample.denominator());
            (0..k).for_each(|k| kernels::scale(out.col_mut(k), share));
            Ok(())
        }),
        Measure::TSquared => pca.map_standardized(x, 1, &|z, mut out| {
            let mut memory = matrix_buffer(out.nrows(), k)?;
            let mut terms = memory.matrix(out.nrows(), k);
            relative_squares(pca, z, terms.reborrow());
            (0..k).for_each(|k| kernels::add_scaled(out.col_mut(0), T::ONE, terms.col(k)));
            Ok(())
        }),
        Measure::Cos2 => pca.map_standardized(x, k, &|z, mut out| {
            with_scores(pca, z, &mut |z, scores| {
                for i in 0..z.ncols() {
                    let length = kernels::norm(z.col(i)).max(T::MIN_POSITIVE);
                    (0..k).for_each(|k| out[(i, k)] = square(scores[(k, i)] / length).min(T::ONE));
                }
            })
        }),
        Measure::Q if k == pca.ncols() => {
            check_columns(k, x.ncols())?;
            Ok(check_finite(Entries::Dense(x)).and(matrix(x.nrows(), 1))?)
        }
        Measure::Q => pca.map_standardized(x, 1, &|z, mut out| {
            with_scores(pca, z, &mut |mut z, scores| {
                // ‖z‖² − ‖t‖² would cancel for the rows that fit well.
                multiply_add(z.reborrow(), -T::ONE, pca.loadings(), scores);
                (0..z.ncols()).for_each(|i| out[(i, 0)] = kernels::dot(z.col(i), z.col(i)));
            })
        }),
    }
}

/// Writes each squared score of the standardized rows `z`, over its component's variance.
fn relative_squares<T: Real>(pca: &Pca<T>, z: MappedMat<'_, T>, mut out: MatMut<'_, T>) {
    z.apply(out.reborrow(), pca.loadings());
    for (k, &deviation) in pca.standard_deviation().iter().enumerate() {
        (out.col_mut(k).iter_mut()).for_each(|t| *t = square(*t / deviation));
    }
}

/// Lends the standardized rows `z` and their scores, both transposed.
fn with_scores<T: Real>(
    pca: &Pca<T>,
    z: MappedMat<'_, T>,
    take: &mut dyn FnMut(MatMut<'_, T>, MatRef<'_, T>),
) -> Result<(), Error> {
    let ((n, p), k) = (z.shape(), pca.components());
    let (mut of_rows, mut of_scores) = (matrix_buffer(p, n)?, matrix_buffer(k, n)?);
    let (mut rows, mut scores) = (of_rows.matrix(p, n), of_scores.matrix(k, n));
    z.t().write(rows.reborrow());
    multiply(scores.reborrow(), pca.loadings().t(), rows.view());
    take(rows, scores.view());
    Ok(())
}
