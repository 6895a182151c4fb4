//! The largest values and the low-rank approximations of complex matrices.

use super::{both_tunings, diagonal, eps, examine_pairs, examine_triplets, times, widen};
use crate::Opaque;
use crate::sweep::{Sweep, both_ways, default_setting, pairs};
use core_mat::{Operator, Real, Scalar, SparseMat};
use decomp::TruncatedMethod::{Dense, Lanczos, Randomized};
use decomp::Which::{Largest, Magnitude};
use decomp::{Rank, TruncatedEigen, TruncatedSvd};
use scree_tests::matrices::Kind;
use scree_tests::soak::spectrum::error_of;
use scree_tests::yardstick::{LIMIT, worse};

#[test]
fn the_largest_values_of_complex_matrices() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let (shapes, n) = sweep.pick((both_ways(&[(400, 70)]), 520), (both_ways(&[(50, 31)]), 45));
        sweep.each(
            pairs(shapes, [Lanczos, Dense]),
            |&((m, n), method), report| {
                let by_columns = Kind::Uniform.matrix::<T>(m, n, 5);
                let (by_rows, sparse) = (
                    by_columns.t().to_mat(),
                    SparseMat::from_dense(&by_columns).unwrap(),
                );
                let exact = widen(&decomp::singular_values(&by_columns).unwrap());
                let given: [&dyn Operator<T>; 4] =
                    [&by_columns, &by_rows.t(), &sparse, &Opaque(&sparse)];
                let limit = TruncatedSvd::<T>::options().tolerance_for((m, n)) * exact[0];
                for a in given {
                    let f = TruncatedSvd::options()
                        .method(method)
                        .compute(a, 5)
                        .unwrap();
                    report.under("a value", error_of(&widen(&f.s), &exact, Largest), limit);
                    examine_triplets(report, &sparse, &f, exact[0]);
                    report.under(
                        "the norm",
                        (decomp::norm_2(a).unwrap().to_f64() - exact[0]).abs(),
                        limit,
                    );
                }
            },
        );
        sweep.each(
            pairs([Lanczos, Randomized], [Largest, Magnitude]),
            |&(method, which), report| {
                let (z, values) = (
                    Kind::Uniform.matrix::<T>(n, 6, 1),
                    [9.0, -8.0, 7.0, -6.0, 5.0, 4.0],
                );
                let q = decomp::qr(&z).unwrap().q;
                let a = &q * diagonal::<T>(&values.map(T::Real::from_f64)) * q.view().adjoint();
                let (a, by_rows) = (
                    &a + a.view().adjoint().to_mat(),
                    (&a + a.view().adjoint().to_mat()).t().to_mat(),
                );
                for given in [a.view(), by_rows.t()] {
                    let options = TruncatedEigen::options().method(method).which(which);
                    let e = options.compute(given, 3).unwrap();
                    let error =
                        error_of(&widen(&e.values), &values.map(|value| 2.0 * value), which);
                    report.under("a value", error, 18.0 * options.tolerance_for((n, n)));
                    examine_pairs(report, &a, None, &e, 18.0);
                }
            },
        );
    }
    sweep_complex!(both_tunings(), check);
}

#[test]
fn complex_matrices_of_low_rank() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each([0.3, 0.01], |&noise, report| {
            let factor = |m, n, seed| Kind::Uniform.matrix::<T>(m, n, seed);
            let a = factor(300, 3, 1) * factor(3, 250, 2)
                + factor(300, 250, 3) * T::from_real(T::Real::from_f64(noise));
            let (sparse, x, y) = (
                SparseMat::from_dense(&a).unwrap(),
                factor(250, 2, 4),
                factor(300, 2, 5),
            );
            let all = widen(&decomp::singular_values(&a).unwrap());
            let rest = all[3..].iter().map(|s| s * s).sum::<f64>().sqrt();
            for given in [&a as &dyn Operator<T>, &sparse] {
                let f = decomp::low_rank(given, Rank::Count(3)).unwrap();
                let (whole, mut turned) = (f.to_dense().unwrap(), x.clone());
                f.apply_transposed(turned.view_mut(), y.view());
                let errors = [
                    f.times(&x).unwrap() - &whole * &x,
                    times(&f, &x) - &whole * &x,
                    turned - whole.t() * &y,
                ];
                let errors = errors.map(|errors| errors.norm_max().to_f64());
                let misses = [f.error, (&a - &whole).norm_frobenius()]
                    .map(|error| (error.to_f64() - rest).abs());
                let tolerance = TruncatedSvd::<T>::options().tolerance_for(a.shape());
                report.under(
                    "a product",
                    errors.into_iter().fold(0.0, worse) / all[0],
                    LIMIT * eps::<T>(),
                );
                report.under("the error", worse(misses[0], misses[1]) / all[0], tolerance);
            }
        });
    }
    sweep_complex!(default_setting(), check);
}
