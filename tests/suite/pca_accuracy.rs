//! PCA's default is right: each kept variance is within 1e-9 of itself in f64, or as good as an SVD
//! of the centred data, however large the means and however the rows are ordered.

use crate::layouts::{Layout, Stored};
use crate::sweep::{Report, Shape, Sweep, default_setting, everywhere, pairs, run};
use core_mat::{Mat, MatRef, Real};
use decomp::{Svd, SvdMethod};
use scree_tests::matrices::{Kind, geometric, rounded, with_singular_values};
use scree_tests::solvers::first_wrong_sign;
use scree_tests::yardstick::{LIMIT, orthogonality, relative_error, widened};
use stats::{Keep, Pca};

/// The relative error allowed in a variance. In f32 it is the same share of the digits.
fn promise<T: Real>() -> f64 {
    if size_of::<T>() == 4 { 1e-4 } else { 1e-9 }
}

/// The means, as multiples of the spread, that still leave half the digits of the data.
fn offsets<T: Real>() -> [f64; 3] {
    if size_of::<T>() == 4 {
        [0.0, 30.0, 3e3]
    } else {
        [0.0, 1e4, 1e8]
    }
}

/// The data centred in f64, over √(rows − 1). Subtracting the first row is exact when the mean is
/// large, and what remains is small enough for an ordinary mean.
fn centred<T: Real>(x: MatRef<T>, scale: bool) -> Mat<f64> {
    let (mut z, m) = (widened(x), x.nrows());
    for column in z.as_mut_slice().chunks_mut(m) {
        let first = column[0];
        column.iter_mut().for_each(|x| *x -= first);
        for _ in 0..2 {
            let mean = column.iter().sum::<f64>() / m as f64;
            column.iter_mut().for_each(|x| *x -= mean);
        }
        let squares = if scale {
            column.iter().map(|x| x * x).sum()
        } else {
            (m - 1) as f64
        };
        column.iter_mut().for_each(|x| *x /= squares.sqrt());
    }
    z
}

/// Fits in both layouts with several numbers of components, and compares with Jacobi's SVD in f64.
fn check_fit<T: Real>(x: &Mat<T>, scale: bool, report: &mut Report) {
    let z = centred(x.view(), scale);
    let exact = Svd::options()
        .method(SvdMethod::Jacobi)
        .values(&z)
        .unwrap()
        .s;
    let all = x.ncols().min(x.nrows() - 1);
    let eps = T::EPSILON.to_f64();
    // How far an SVD of the centred data may move a singular value.
    let shift = LIMIT * all as f64 * eps * exact[0];
    for (layout, k) in pairs([Layout::ColMajor, Layout::RowMajor], [1, all / 2, all]) {
        let x = Stored::new(x.view(), layout, 0);
        let pca = Pca::options()
            .scale(scale)
            .keep(Keep::Count(k))
            .fit(x.view())
            .unwrap();
        let (case, axes) = (format!("{layout:?}, {k} kept"), pca.loadings());
        let scores = &z * &widened(axes);
        for (j, s) in exact[..k].iter().enumerate() {
            let allowed = f64::max(promise::<T>() * s * s, shift * (2.0 * s + shift));
            let error = (pca.variance()[j].to_f64() - s * s).abs();
            report.under(format_args!("{case}, variance {j}"), error, allowed);
            let error = (scores.col(j).iter().map(|x| x * x).sum::<f64>() - s * s).abs();
            report.under(
                format_args!("{case}, variance along axis {j}"),
                error,
                allowed,
            );
        }
        report.under(
            format_args!("{case}, orthogonality"),
            orthogonality(axes),
            LIMIT,
        );
        check!(
            report,
            first_wrong_sign(axes).is_none(),
            "{case}: wrong sign"
        );
    }
}

/// Data with a spread of about one, standard deviations down to `smallest`, and means near `offset`.
fn table((m, n): Shape, smallest: f64, offset: f64) -> Mat<f64> {
    let x = with_singular_values::<f64>(m, n, &geometric(m.min(n), smallest), smallest.to_bits());
    let size = (m.max(n) as f64).sqrt();
    Mat::from_fn(m, n, |i, j| {
        size * x[(i, j)] + offset * (1.0 + 0.1 * (j % 7) as f64)
    })
}

#[test]
fn ten_nineteenths_at_any_offset() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let offsets = (0..16).map(|k| 10.0_f64.powi(k));
        sweep.each(
            offsets.filter(|c| c * T::EPSILON.to_f64() < 0.5),
            |&c, report| {
                let x = Mat::from_fn(20, 2, |i, j| T::from_f64(c + f64::from(i % 2 == j)));
                let pca = Pca::options().fit(&x).unwrap();
                let error = relative_error(&pca.variance()[..1], &[10.0 / 19.0]);
                report.under("first variance", error, LIMIT * T::EPSILON.to_f64());
                report.under(
                    "second variance",
                    pca.variance()[1].abs().to_f64(),
                    T::EPSILON.to_f64(),
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn each_variance_across_spectra_and_means() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = sweep.pick(
            [(2003, 12), (30, 29), (16, 300)],
            [(150, 8), (20, 19), (9, 50)],
        );
        let spectra = (0..=20)
            .chain([24, 30])
            .map(|k| 10.0_f64.powf(-f64::from(k) / 2.0));
        let cases = pairs(pairs(shapes, spectra), pairs(offsets::<T>(), [false, true]));
        sweep.each(cases, |&((shape, smallest), (offset, scale)), report| {
            check_fit(
                &rounded::<T>(table(shape, smallest, offset).view()),
                scale,
                report,
            );
        });
    }
    sweep!(everywhere(), check);
}

/// A one-pass method that centres on its first rows is at its worst when those are not typical.
#[test]
fn sorted_drifting_and_outlying_rows() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (m, n) = sweep.pick((12_001, 6), (301, 6));
        let orders = [
            "sorted",
            "drift",
            "jump",
            "first row",
            "first rows",
            "last row",
        ];
        let cases = pairs(pairs(orders, [1.0, 30.0, 1e3, 1e6]), offsets::<T>());
        sweep.each(cases, |&((order, size), offset), report| {
            let mut x = table((m, n), 0.3, offset);
            if order == "sorted" {
                x.as_mut_slice()[..m].sort_by(f64::total_cmp);
            }
            let trend = |i: usize| match order {
                "drift" => i as f64 / m as f64,
                "jump" => f64::from(i > m / 2),
                "first row" => f64::from(i == 0),
                "first rows" => f64::from(i < 64),
                "last row" => f64::from(i == m - 1),
                _ => x[(i, 0)] - x[(0, 0)],
            };
            let x = Mat::from_fn(m, n, |i, j| T::from_f64(x[(i, j)] + size * trend(i)));
            check_fit(&x, false, report);
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn large_tables_with_large_means() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs([(200_000, 8), (5000, 120), (70, 4000)], [0.5, 2e-3, 1e-5]);
        sweep.each(cases, |&(shape, smallest), report| {
            let x = table(shape, smallest, offsets::<T>()[2]);
            check_fit(&rounded::<T>(x.view()), false, report);
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn collinear_columns_have_no_negative_variance() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs([(400, 9), (12, 40)], [false, true]),
            |&((m, n), scale), report| {
                let x = Kind::Repeated.matrix::<T>(m, n, 1);
                check_fit(&x, scale, report);
                let pca = Pca::options().scale(scale).fit(&x).unwrap();
                check!(report, pca.variance().iter().all(|&v| v >= T::ZERO));
            },
        );
    }
    sweep!(everywhere(), check);
}

/// Scaling makes the units irrelevant, even those whose squares are out of range.
#[test]
fn scaled_pca_ignores_the_units_of_each_column() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (huge, tiny) = (T::MAX * T::EPSILON, T::MIN_POSITIVE / T::EPSILON);
        let units = [[huge; 3], [tiny; 3], [huge, T::ONE, tiny]];
        sweep.each(
            pairs([(300, 6), (6, 20)], units),
            |&((m, n), units), report| {
                let x = rounded::<T>(table((m, n), 0.5, 2.0).view());
                let in_units = Mat::from_fn(m, n, |i, j| x[(i, j)] * units[j % 3]);
                let [plain, pca] =
                    [x, in_units].map(|x| Pca::options().scale(true).fit(&x).unwrap());
                let expected = Vec::from_iter(plain.variance().iter().map(|v| v.to_f64()));
                report.under(
                    "variance",
                    relative_error(pca.variance(), &expected),
                    promise::<T>(),
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

/// Unscaled variances here are in range, but their sum over the rows is not, or barely is.
#[test]
fn variances_near_the_ends_of_the_range() {
    fn check(sweep: &mut Sweep) {
        sweep.each(
            pairs([(3000, 6), (6, 20)], [1e153, 1e-152]),
            |&(shape, unit), report| {
                let x = table(shape, 0.5, 2.0);
                let [plain, pca] =
                    [1.0, unit].map(|unit| Pca::options().fit(&(&x * unit)).unwrap());
                let expected = Vec::from_iter(plain.variance().iter().map(|v| v * unit * unit));
                report.under("variance", relative_error(pca.variance(), &expected), 1e-9);
                report.under(
                    "share",
                    relative_error(pca.variance_ratio(), plain.variance_ratio()),
                    1e-9,
                );
            },
        );
    }
    run(everywhere(), &[("f64", check)]);
}
