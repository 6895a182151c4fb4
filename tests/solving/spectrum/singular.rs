//! The smallest and the nearest singular values of sparse matrices.

use super::{Solver, eps, examine_triplets, examine_values, grid, wanted, widen};
use crate::Opaque;
use crate::sparse::scattered;
use crate::sweep::{Sweep, both_ways, default_setting, hold_switches, pairs};
use core_mat::{Real, Scalar, SparseMat};
use decomp::TruncatedMethod::ShiftInvert;
use decomp::TruncatedSvd;
use decomp::Which::{Near, Smallest};
use scree_tests::soak::spectrum::error_of;
use scree_tests::yardstick::LIMIT;

/// The differences of `n` points with a zero beyond each end, or with `is_free`, only of the points.
/// Its singular values are the roots of the chain's.
fn differences<T: Scalar>(n: usize, is_free: bool) -> (SparseMat<T>, Vec<f64>) {
    let turned = T::from_parts(
        T::Real::from_usize(usize::from(!T::IS_COMPLEX)),
        T::Real::ONE,
    );
    let entries = (0..n).flat_map(|j| [(j, j, T::ONE), (j + 1, j, -turned)]);
    let kept = entries.filter(|&(i, ..)| !is_free || (i > 0 && i < n));
    let values = grid::<T>(&[n], is_free, 0.0).1.into_iter().map(f64::sqrt);
    (
        SparseMat::from_triplets(n + 1, n, Vec::from_iter(kept)).unwrap(),
        values.collect(),
    )
}

#[test]
fn the_smallest_and_the_nearest_singular_values() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let cases = pairs(
            pairs([false, true], [false, true]),
            [Smallest, Near(0.05), Near(1.5)],
        );
        sweep.each(cases, |&((is_free, is_wide), which), report| {
            let (a, exact) = differences::<T>(500, is_free);
            let a = if is_wide { a.adjoint().unwrap() } else { a };
            let f = TruncatedSvd::options().which(which).compute(&a, 6).unwrap();
            check!(report, f.method == ShiftInvert && f.is_certified);
            examine_values::<T>(report, &f.s, &wanted(&exact, which, 6), 1.0);
            examine_triplets(report, &a, &f, 2.0);
        });
        sweep.each([false, true], |&is_wide, report| {
            let (a, exact) = differences::<T>(60, false);
            let inverse = Solver::of(&(&a.adjoint().unwrap() * &a));
            let a = if is_wide { a.adjoint().unwrap() } else { a };
            let options = TruncatedSvd::options().which(Smallest);
            let found = [
                options.compute(a.to_dense(), 4),
                options.inverse(0.0, &inverse).compute(Opaque(&a), 4),
            ];
            for f in found.map(Result::unwrap) {
                report.under(
                    "a value",
                    error_of(&widen(&f.s), &exact, Smallest),
                    LIMIT * eps::<T>(),
                );
                examine_triplets(report, &a, &f, 2.0);
            }
        });
    }
    sweep!(default_setting(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn singular_values_that_squaring_would_lose() {
    let _switches = hold_switches();
    // The beam is symmetric, with a condition of 10¹⁰.
    let (root, values) = grid::<f64>(&[500], false, 0.0);
    let f = TruncatedSvd::options()
        .which(Smallest)
        .compute(&root * &root, 4)
        .unwrap();
    assert!(
        (0..4).all(|i| (f.s[3 - i] / values[i].powi(2) - 1.0).abs() < 1e-11),
        "{:?}",
        f.s
    );
    // The rounding errors of this one's inverse are larger than its second value.
    let steep = [
        (0, 0, 2.0_f64.powi(224)),
        (0, 1, 524_288.0),
        (1, 1, 2.0_f64.powi(322)),
    ];
    let steep = SparseMat::from_triplets(10, 2, steep).unwrap();
    let f = TruncatedSvd::options()
        .which(Smallest)
        .compute(&steep, 1)
        .unwrap();
    assert!(f.s[0] < 2.0_f64.powi(322) * 1e-15);
    for shape in both_ways(&[(260, 200)]) {
        let a = scattered::<f64>(shape, 900, 2);
        let f = TruncatedSvd::options()
            .which(Smallest)
            .compute(&a, 12)
            .unwrap();
        let exact = decomp::singular_values(&a.to_dense()).unwrap();
        assert!(error_of(&f.s, &exact, Smallest) < 1e-13);
    }
}
