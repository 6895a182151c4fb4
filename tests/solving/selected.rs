//! Parts of the spectrum of a dense matrix.

use crate::sweep::{Sweep, Tuning, both_ways, default_setting, every_set, hold_switches, pairs};
use core_mat::{Mat, MatRef, Real, Scalar};
use decomp::{EigenMethod, Error, Select, Svd, SvdMethod, SymmetricEigen, Vectors};
use scree_tests::matrices::{Kind, Spectrum};
use scree_tests::selected::{check_eigen, check_svd};

/// The ends, the middle, one value, none and nearly all.
fn ranges(n: usize) -> [std::ops::Range<usize>; 6] {
    [
        0..n.div_ceil(5),
        n - n.div_ceil(5)..n,
        n / 3..n / 2 + 1,
        n / 2..n / 2 + 1,
        1..1,
        n / 6..n,
    ]
}

fn check_kinds<T: Scalar>(sweep: &mut Sweep, shapes: &[(usize, usize)]) {
    sweep.each(
        pairs(Kind::all(), both_ways(shapes)),
        |&(kind, (m, n)), report| {
            let verdict = check_svd(kind.matrix::<T>(m, n, 3).view(), &ranges(m.min(n)));
            check!(report, verdict.is_ok(), "SVD: {verdict:?}");
            if m == n {
                let verdict = check_eigen(kind.symmetric::<T>(n, 3).view(), &ranges(n));
                check!(report, verdict.is_ok(), "eigen: {verdict:?}");
            }
        },
    );
}

#[test]
fn every_kind_and_range() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        match sweep.tuning {
            Tuning::Normal => check_kinds::<T>(sweep, &[(7, 7), (90, 90), (170, 41)]),
            Tuning::Shrunk => {
                check_kinds::<T>(sweep, &[(1, 1), (4, 4), (31, 31), (15, 11), (60, 9)])
            }
        }
    }
    sweep!(
        [default_setting(), every_set(Tuning::Shrunk)].concat(),
        check
    );
    let shrunk = default_setting()
        .into_iter()
        .map(|(set, _)| (set, Tuning::Shrunk));
    sweep_complex!(shrunk.collect(), check);
}

/// The second differences of n points have the eigenvalues 4·sin²(kπ/(2n + 2)).
#[test]
fn a_string_has_its_known_modes() {
    let _switches = crate::sweep::hold_switches();
    let n = 300;
    let a = Mat::from_fn(n, n, |i, j| [2.0, -1.0, 0.0][i.abs_diff(j).min(2)]);
    let exact = |k: usize| {
        4.0 * (k as f64 * std::f64::consts::PI / (2 * n + 2) as f64)
            .sin()
            .powi(2)
    };
    let selections = [
        (Select::Smallest(3), 1..4),
        (Select::Largest(2), n - 1..n + 1),
        (Select::Indices(10..12), n - 11..n - 9),
        (Select::Between(exact(40) - 1e-9, exact(44) + 1e-9), 40..45),
        (Select::Between(f64::NEG_INFINITY, exact(2) + 1e-9), 1..3),
        (Select::Between(5.0, f64::INFINITY), 0..0),
    ];
    for (select, modes) in selections {
        let values = Vec::from_iter(modes.rev().map(exact));
        let e = SymmetricEigen::options()
            .select(select.clone())
            .compute(&a)
            .unwrap();
        let f = Svd::options().select(select.clone()).compute(&a).unwrap();
        assert_eq!(
            [e.vectors.shape(), f.u.shape(), f.v.shape()],
            [(n, values.len()); 3]
        );
        for found in [e.values, f.s] {
            assert!(
                (MatRef::from(&found) - &values).norm_max() < 1e-14,
                "{select:?}"
            );
        }
    }
}

/// A cluster elsewhere in the spectrum does not slow the values that are apart.
#[test]
fn only_a_wanted_cluster_takes_divide_and_conquer() {
    let _switches = crate::sweep::hold_switches();
    let a = Kind::Rotated(Spectrum::LowRank).symmetric::<f64>(100, 1)
        + Kind::Uniform.symmetric::<f64>(100, 1) * 1e-13;
    let method = |select| {
        SymmetricEigen::options()
            .select(select)
            .compute(&a)
            .unwrap()
            .method
    };
    assert_eq!(method(Select::Largest(3)), EigenMethod::InverseIteration);
    assert_eq!(method(Select::Indices(40..50)), EigenMethod::DivideConquer);
}

#[test]
fn a_named_method_is_used() {
    let _switches = crate::sweep::hold_switches();
    let (a, options) = (
        Kind::Uniform.matrix::<f32>(50, 45, 1),
        Svd::options().method(SvdMethod::Jacobi),
    );
    let (whole, part) = (
        options.compute(&a).unwrap(),
        options.select(Select::Indices(7..9)).compute(&a).unwrap(),
    );
    assert!(part.method == SvdMethod::Jacobi && part.s == whole.s[7..9]);
    assert!(part.u == whole.u.cols(7..9) && part.v == whole.v.cols(7..9));
}

#[test]
fn the_same_bits_on_any_threads() {
    for kind in [Kind::Uniform, Kind::Rotated(Spectrum::Clustered)] {
        let a = kind.symmetric::<f64>(150, 1);
        crate::assert_same_on_any_threads(|| {
            let select = Select::Indices(20..90);
            let e = SymmetricEigen::options().select(select.clone()).compute(&a);
            (
                e.unwrap(),
                Svd::options().select(select).compute(&a).unwrap(),
            )
        });
    }
}

#[test]
fn a_selection_out_of_range_is_an_error() {
    let _switches = crate::sweep::hold_switches();
    for n in [0, 3, 50] {
        let a = Mat::<f64>::identity(n, n);
        let errors = |select: Select| {
            let eigen = SymmetricEigen::options()
                .select(select.clone())
                .compute(&a)
                .unwrap_err();
            assert_eq!(
                Svd::options().select(select).compute(&a).unwrap_err(),
                eigen
            );
            eigen
        };
        for select in [
            Select::Largest(n + 1),
            Select::Smallest(n + 1),
            Select::Indices(0..n + 1),
        ] {
            assert_eq!(
                errors(select),
                Error::TooMany {
                    asked: n + 1,
                    available: n
                }
            );
        }
        for select in [
            Select::Indices(n + 1..n),
            Select::Between(1.0, 0.0),
            Select::Between(f64::NAN, 1.0),
        ] {
            assert!(matches!(errors(select), Error::InvalidOption { .. }));
        }
        let full = Svd::options()
            .vectors(Vectors::Full)
            .select(Select::Largest(0));
        assert!(matches!(full.compute(&a), Err(Error::InvalidOption { .. })));
    }
    let mut wide = Kind::Uniform.matrix::<f64>(45, 200, 1);
    wide[(2, 70)] = Real::from_f64(f64::NAN);
    let error = Svd::options()
        .select(Select::Largest(2))
        .compute(&wide)
        .unwrap_err();
    assert_eq!(error, Error::NotFinite { row: 2, col: 70 });
}

#[test]
fn an_interval_includes_both_of_its_ends() {
    let _switches = hold_switches();
    for n in [6, 50] {
        let a = Mat::from_diagonal(&Vec::from_iter((0..n).map(f64::from)));
        let e = SymmetricEigen::options().select(Select::Between(2.0, 4.0));
        assert_eq!(e.compute(&a).unwrap().values, [4.0, 3.0, 2.0]);
        let f = Svd::options().select(Select::Between(2.0, 4.0));
        assert_eq!(f.compute(&a).unwrap().s, [4.0, 3.0, 2.0]);
    }
}
