//! Tables, and ways to compare models.

use crate::sweep::{Report, Shape, distance, from_rows};
use core_mat::{Mat, MatRef, Real};
use decomp::{Svd, SvdMethod};
use scree_tests::matrices::{geometric, rounded, with_singular_values};
use scree_tests::random::Random;
use scree_tests::yardstick::{LIMIT, orthogonality, widened};
use serde_json::Value;
use stats::{Error, Pca};

/// A file of reference values.
pub struct Reference(Value);

impl Reference {
    pub fn new(json: &str, pointer: &str) -> Self {
        let root: Value = serde_json::from_str(json).unwrap();
        Self(root.pointer(pointer).expect(pointer).clone())
    }

    pub fn get<V: serde::de::DeserializeOwned>(&self, key: &str) -> V {
        V::deserialize(self.0.pointer(&format!("/{key}")).expect(key)).unwrap()
    }

    pub fn number<T: Real>(&self, report: &mut Report, key: &str, computed: T) {
        agree(report, key, column(&[computed]), column(&[self.get(key)]));
    }

    pub fn list<T: Real>(&self, report: &mut Report, key: &str, computed: &[T]) {
        agree(
            report,
            key,
            column(computed),
            column(&self.get::<Vec<f64>>(key)),
        );
    }

    pub fn matrix<T: Real>(&self, report: &mut Report, key: &str, computed: MatRef<T>) {
        agree(
            report,
            key,
            computed,
            from_rows(&self.get::<Vec<_>>(key)).view(),
        );
    }
}

/// The numeric columns of a table whose first column holds names.
fn read<T: Real>(csv: &str) -> Mat<T> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let numbers = |row: csv::StringRecord| row.iter().skip(1).map(|x| x.parse().unwrap()).collect();
    let rows = Vec::from_iter(reader.records().map(|row| numbers(row.unwrap())));
    rounded(from_rows(&rows).view())
}

/// From R's `datasets` package: McNeil (1977), *Interactive Data Analysis*.
pub fn usarrests<T: Real>() -> Mat<T> {
    read(include_str!("../fixtures/usarrests.csv"))
}

/// The other columns of swiss, and Fertility.
pub fn swiss<T: Real>() -> (Mat<T>, Vec<T>) {
    let all = read(include_str!("../../data/swiss.csv"));
    (all.cols(1..).to_mat(), all.col(0).to_vec())
}

pub fn column<T: Real>(values: &[T]) -> MatRef<'_, T> {
    MatRef::from_col_major(values, values.len(), 1)
}

/// Whether odd numbers, and not a solver, can be the cause of a failed fit.
pub fn blames_the_data(error: Error) -> bool {
    matches!(
        error,
        Error::ConstantColumn { .. }
            | Error::NoVariance
            | Error::TooFewRows { .. }
            | Error::TooManyComponents { .. }
            | Error::TooLittleWeight { .. }
            | Error::Decomposition(decomp::Error::Overflow)
    )
}

pub fn by_type<T, V>(single: V, double: V) -> V {
    if size_of::<T>() == 4 { single } else { double }
}

/// Checks to 1e-12 of the largest entry in f64, and 5e-5 in f32.
pub fn agree<T: Real>(report: &mut Report, what: &str, computed: MatRef<T>, exact: MatRef<f64>) {
    let error = distance(computed, exact) / exact.norm_max().max(f64::MIN_POSITIVE);
    report.under(what, error, by_type::<T, _>(5e-5, 1e-12));
}

/// Checks that two models of well-separated components are the same.
pub fn same_model<T: Real>(report: &mut Report, computed: &Pca<T>, exact: &Pca<T>) {
    type List<T> = fn(&Pca<T>) -> &[T];
    let lists: [(_, List<T>); 5] = [
        ("mean", Pca::mean),
        ("scale", |pca| pca.scale().unwrap_or(&[])),
        ("variance", Pca::variance),
        ("ratio", Pca::variance_ratio),
        ("running ratio", Pca::cumulative_variance_ratio),
    ];
    for (what, list) in lists {
        agree(
            report,
            what,
            column(list(computed)),
            widened(column(list(exact))).view(),
        );
    }
    let error = distance(computed.loadings(), widened(exact.loadings()).view());
    report.under("loadings", error, by_type::<T, _>(1e-3, 1e-9));
}

/// Data with a spread of about one, standard deviations down to `smallest`, and means near `offset`.
pub fn table<T: Real>((m, n): Shape, smallest: f64, offset: f64) -> Mat<T> {
    let x = with_singular_values::<f64>(m, n, &geometric(m.min(n), smallest), smallest.to_bits());
    let size = (m.max(n) as f64).sqrt();
    Mat::from_fn(m, n, |i, j| {
        T::from_f64(size * x[(i, j)] + offset * (1.0 + 0.1 * (j % 7) as f64))
    })
}

/// Factors whose sizes fall by `decay` from one to the next, with white noise and a mean.
pub fn factors<T: Real>(
    (m, n): Shape,
    (count, decay): (usize, f64),
    noise: f64,
    offset: f64,
) -> Mat<T> {
    let mut random = Random::new((m * n) as u64);
    let sizes = Vec::from_iter((0..count).map(|k| decay.powi(k as i32)));
    let signal = random.normal_matrix(m, count)
        * Mat::from_diagonal(&sizes)
        * random.normal_matrix(count, n);
    Mat::from_fn(m, n, |i, j| {
        T::from_f64(signal[(i, j)] + noise * random.normal() + offset)
    })
}

/// The data centred in f64, over √(rows − 1).
pub fn centred<T: Real>(x: MatRef<T>) -> Mat<f64> {
    let (mut z, m) = (widened(x), x.nrows());
    for column in z.as_mut_slice().chunks_mut(m) {
        let first = column[0];
        column.iter_mut().for_each(|x| *x -= first);
        for _ in 0..2 {
            let mean = column.iter().sum::<f64>() / m as f64;
            column.iter_mut().for_each(|x| *x -= mean);
        }
        column
            .iter_mut()
            .for_each(|x| *x /= ((m - 1) as f64).sqrt());
    }
    z
}

/// Centred data and its singular values, to judge unscaled models by.
pub struct Truth {
    pub z: Mat<f64>,
    pub s: Vec<f64>,
}

impl Truth {
    pub fn of<T: Real>(x: MatRef<T>) -> Self {
        Self::of_standardized(centred(x))
    }

    /// The same with the columns scaled, to judge scaled models by. `None` if one is constant.
    pub fn of_scaled<T: Real>(x: MatRef<T>) -> Option<Self> {
        let mut z = centred(x);
        for j in 0..z.ncols() {
            let length = Some(z.cols(j..=j).norm_frobenius()).filter(|&length| length > 0.0)?;
            z.col_mut(j).iter_mut().for_each(|x| *x /= length);
        }
        Some(Self::of_standardized(z))
    }

    fn of_standardized(z: Mat<f64>) -> Self {
        let small = z.nrows().min(z.ncols()) < 100;
        let method = if small {
            SvdMethod::Jacobi
        } else {
            SvdMethod::DivideConquer
        };
        let s = Svd::options().method(method).values(&z).unwrap().s;
        Self { z, s }
    }

    /// Checks the promise: each variance within 1e-9 of itself, or 1e-4 in f32, or else its root
    /// within 50·ε of the largest. So must the variance along each axis be.
    pub fn check<T: Real>(&self, report: &mut Report, pca: &Pca<T>) {
        let shift = LIMIT * T::EPSILON.to_f64() * self.s[0];
        let scores = &self.z * &widened(pca.loadings());
        for (k, (variance, s)) in pca.variance().iter().zip(&self.s).enumerate() {
            let allowed = f64::max(
                by_type::<T, _>(1e-4, 1e-9) * s * s,
                shift * (2.0 * s + shift),
            );
            report.under(
                format_args!("variance {k}"),
                (variance.to_f64() - s * s).abs(),
                allowed,
            );
            let along = scores.col(k).iter().map(|x| x * x).sum::<f64>();
            report.under(
                format_args!("along axis {k}"),
                (along - s * s).abs(),
                allowed,
            );
        }
        report.under("orthogonality", orthogonality(pca.loadings()), LIMIT);
        let total = self.s.iter().map(|s| s * s).sum::<f64>();
        let error = (pca.total_variance().to_f64() / total - 1.0).abs();
        report.under("total", error, by_type::<T, _>(1e-5, 1e-12));
    }
}
