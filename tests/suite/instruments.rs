//! The yardstick rejects wrong answers, and the test matrices and references are what they claim.

use crate::sweep::{Sweep, default_setting, hold_switches, pairs};
use core_mat::{Mat, Real};
use decomp::SvdMethod;
use scree_tests::matrices::{Kind, Spectrum, diagonal, geometric, rounded};
use scree_tests::random::Random;
use scree_tests::solvers::{Answer, Fault, Job, Solver, first_wrong_sign};
use scree_tests::sturm::Diagonals;
use scree_tests::yardstick::*;
use std::f64::consts::PI;

const M: usize = 9;
const N: usize = 6;

/// A matrix and its SVD, built from the factors.
fn built<T: Real>(m: usize, scale: f64) -> (Mat<T>, Answer<T>, Vec<f64>) {
    let random = &mut Random::new(1);
    let mut v = random.rotate(Mat::identity(N, N));
    while let Some(j) = first_wrong_sign(v.view()) {
        (0..N).for_each(|i| v[(i, j)] = -v[(i, j)]);
    }
    let u = if m == N {
        v.clone()
    } else {
        random.rotate(Mat::identity(m, N))
    };
    let s = Vec::from_iter(geometric(N, 0.1).iter().map(|x| x * scale));
    let a = &(&u * &diagonal(N, N, &s)) * v.t();
    let answer = Answer {
        solver: Solver::Svd(SvdMethod::Jacobi),
        left: Some(rounded(u.view())),
        values: s.iter().map(|&x| T::from_f64(x)).collect(),
        right: Some(rounded(v.view())),
    };
    (rounded(a.view()), answer, s)
}

/// The thin, right-only and eigen ratios of a symmetric positive definite matrix.
fn all_ratios<T: Real>(a: &Mat<T>, s: &[T], z: &Mat<T>) -> [Ratios; 3] {
    let (a, z) = (a.view(), z.view());
    [
        svd_ratios(a, z, s, z),
        right_svd_ratios(a, s, z),
        eigen_ratios(a, s, z),
    ]
}

#[test]
fn the_yardstick_tells_right_from_wrong_at_any_scale() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (eps, huge, tiny) = (
            T::EPSILON.to_f64(),
            T::MAX.to_f64(),
            T::MIN_POSITIVE.to_f64(),
        );
        let errors = [3000.0 * eps, 1.0, f64::NAN, f64::INFINITY];
        let scales = [1.0, huge * eps, huge / 4.0, tiny / eps, 4.0 * tiny];
        sweep.each(pairs(scales, errors), |&(scale, error), report| {
            let (a, answer, exact) = built::<T>(N, scale);
            let (s, z) = (answer.values, answer.right.unwrap());
            check!(
                report,
                all_ratios(&a, &s, &z).iter().all(|r| r.worst() < 5.0)
            );
            check!(report, value_ratio(&s, &exact, N) < 5.0);
            for k in 0..N {
                let (mut wrong_s, mut wrong_z, mut wrong_a) = (s.clone(), z.clone(), a.clone());
                wrong_s[k] = s[k] + T::from_f64(error * scale);
                wrong_z[(2, k)] = z[(2, k)] + T::from_f64(error);
                wrong_a[(2, k)] = a[(2, k)] + T::from_f64(error * scale);
                check!(
                    report,
                    !all_ratios(&a, &wrong_s, &z).iter().any(|r| r.passes())
                );
                check!(
                    report,
                    !all_ratios(&a, &s, &wrong_z).iter().any(|r| r.passes())
                );
                check!(
                    report,
                    !all_ratios(&wrong_a, &s, &z).iter().any(|r| r.passes())
                );
                let passes = value_ratio(&wrong_s, &exact, N) < LIMIT;
                check!(report, !passes);
            }
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn the_ratios_are_in_the_stated_units() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (report, eps) = (&mut sweep.report, T::EPSILON);
        let (eye, v) = (Mat::<T>::identity(8, 2), Mat::<T>::identity(2, 2));
        let off = [T::ONE, T::ONE + eps * T::from_f64(80.0)];
        check!(
            report,
            svd_ratios(eye.view(), eye.view(), &off, v.view()).residual == 10.0
        );
        check!(report, value_ratio(&off, &[1.0, 1.0], 2) == 40.0);
        check!(
            report,
            relative_error(&[T::ONE, eps], &[1.0, 2.0 * eps.to_f64()]) == 0.5
        );
        let mut skewed = eye.clone();
        skewed[(0, 1)] = eps * T::from_f64(80.0);
        report.under("skew", (orthogonality(skewed.view()) - 10.0).abs(), 1e-3);
        let zero = Mat::zeros(2, 2);
        check!(
            report,
            eigen_ratios(zero.view(), &[T::ZERO; 2], v.view()).passes()
        );
        check!(
            report,
            !eigen_ratios(zero.view(), &[T::MIN_POSITIVE; 2], v.view()).passes()
        );
        check!(
            report,
            !eigen_ratios(zero.view(), &[T::ZERO; 2], zero.view()).passes()
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn the_judge_enforces_each_convention() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let ((a, good, exact), report) = (built::<T>(M, 1.0), &mut sweep.report);
        let judge = |answer: &Answer<T>, job| answer.judge(a.view(), job, &exact);
        let both_times = |change: Mat<T>| Answer {
            left: good.left.as_ref().map(|u| u * &change),
            right: good.right.as_ref().map(|v| v * &change),
            ..good.clone()
        };
        check!(report, judge(&good, Job::Vectors).is_ok());
        check!(
            report,
            matches!(judge(&good, Job::Full), Err(Fault::WrongShape))
        );

        let flipped = both_times(rounded(diagonal(N, N, &[1., 1., -1., 1., 1., 1.]).view()));
        check!(
            report,
            matches!(judge(&flipped, Job::Vectors), Err(Fault::WrongSign(2)))
        );

        let mut ascending = both_times(Mat::from_fn(N, N, |i, j| {
            T::from_f64(f64::from(i + j == N - 1))
        }));
        ascending.values.reverse();
        let reversed = Vec::from_iter(exact.iter().rev().copied());
        let verdict = ascending.judge(a.view(), Job::Vectors, &reversed);
        check!(report, matches!(verdict, Err(Fault::WrongOrder)));
        check!(
            report,
            matches!(judge(&ascending, Job::Vectors), Err(Fault::Inaccurate(_)))
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn test_matrices_are_finite_seeded_and_symmetric_when_asked() {
    let _switches = hold_switches();
    for (kind, n) in pairs(Kind::all(), [0, 1, 2, 9, 50]) {
        let a = kind.symmetric::<f32>(n, 1);
        assert!(
            a == a.t().to_mat() && a.norm_max().is_finite(),
            "{kind:?} {n}"
        );
        assert!(
            n < 9 || kind == Kind::Zero || a.norm_max() > 0.0,
            "{kind:?} {n}"
        );
        assert!(
            kind.matrix::<f64>(n + 3, n, 1) == kind.matrix(n + 3, n, 1),
            "{kind:?} {n}"
        );
    }
    assert!(Kind::Normal.matrix::<f64>(3, 3, 1) != Kind::Normal.matrix(3, 3, 2));
}

#[test]
fn rotated_matrices_are_dense_and_keep_their_norm() {
    let _switches = hold_switches();
    let kind = Kind::Rotated(Spectrum::Even);
    let squares: f64 = Spectrum::Even.values::<f64>(40).iter().map(|x| x * x).sum();
    for a in [kind.matrix::<f64>(300, 40, 1), kind.symmetric(40, 1)] {
        assert!(a.as_slice().iter().all(|&x| x != 0.0 && x.abs() < 0.6));
        assert!((a.as_slice().iter().map(|x| x * x).sum::<f64>() / squares - 1.0).abs() < 1e-13);
    }
}

#[test]
fn bisection_finds_values_known_in_closed_form() {
    let n = 30;
    for scale in [1.0, 1e292, 1e-292] {
        let ones = Diagonals {
            d: vec![scale; n],
            e: vec![scale; n - 1],
        };
        let cosines =
            |parts: usize| (1..=n).map(move |k| 2.0 * (k as f64 * PI / parts as f64).cos());
        let eigenvalues = Vec::from_iter(cosines(n + 1).map(|c| scale * (1.0 + c)));
        let singular_values = Vec::from_iter(cosines(2 * n + 1).map(|c| scale * c));
        assert!(value_ratio(&ones.eigenvalues(), &eigenvalues, 1) < 5.0);
        assert!(value_ratio(&ones.singular_values(), &singular_values, 1) < 5.0);
    }
    let graded = Diagonals {
        d: vec![1.0, 1e-200],
        e: vec![1.0],
    };
    let exact = [2.0_f64.sqrt(), 1e-200 / 2.0_f64.sqrt()];
    assert!(relative_error(&graded.singular_values(), &exact) < 1e-15);
}
