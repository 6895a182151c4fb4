//! A caller's own inverse, extreme scales, bad requests, progress and threads.

use super::{Solver, grid, symmetric};
use crate::sweep::{hold_switches, pairs};
use crate::{Opaque, assert_same_on_any_threads};
use core_mat::{Mat, Operator, SparseMat};
use decomp::TruncatedMethod::{Lanczos, ShiftInvert};
use decomp::Which::{Largest, Near, Smallest};
use decomp::{Error, TruncatedEigen, TruncatedError};
use scree_tests::soak::spectrum::error_of;
use scree_tests::yardstick::{LIMIT, orthogonality};
use std::cell::RefCell;
use std::ops::ControlFlow;

#[test]
fn an_operator_brings_its_own_inverse() {
    let _switches = hold_switches();
    for unit in [1.0, 2.0_f64.powi(200)] {
        let (a, exact) = grid::<f64>(&[100, 50], false, 0.0);
        let (a, mass) = (
            &a * unit,
            symmetric::<f64>(5000, (0..5000).map(|i| (i, i, 4.0))),
        );
        let (bare, options) = (Opaque(&mass), TruncatedEigen::options());
        for (which, shift) in [(Smallest, 0.0), (Near(0.125 * unit), 0.125 * unit)] {
            let inverse = Solver::of(&(&a - &(&mass * shift)));
            let e = options
                .which(which)
                .mass(&bare)
                .inverse(shift, &inverse)
                .compute(Opaque(&a), 6)
                .unwrap();
            let exact = Vec::from_iter(exact.iter().map(|value| value * unit / 4.0));
            assert!(error_of(&e.values, &exact, which) < 1e-14 * unit && !e.is_certified);
        }
        let error = options.which(Near(1.0)).compute(Opaque(&a), 6).unwrap_err();
        assert!(error.to_string().contains("`inverse`"));
        let inside = Solver::of(&(&a - &(&mass * (0.125 * unit))));
        let error = options
            .which(Smallest)
            .inverse(0.5 * unit, &inside)
            .compute(Opaque(&a), 6)
            .unwrap_err();
        assert!(error.to_string().contains("below the smallest value"));
    }
}

#[test]
fn extreme_scales_change_nothing_else() {
    let _switches = hold_switches();
    let (a, mass) = (
        grid::<f64>(&[12, 9], true, 0.0).0,
        grid::<f64>(&[108], false, 1.0).0,
    );
    for (which, (up, down)) in pairs(
        [Smallest, Near(0.5), Largest],
        [(900, 800), (-900, -100), (-400, 400)],
    ) {
        let plain = TruncatedEigen::options()
            .which(which)
            .mass(&mass)
            .compute(&a, 4)
            .unwrap();
        let (heavy, ratio) = (&mass * 2.0_f64.powi(down), 2.0_f64.powi(up - down));
        let which = if let Near(centre) = which {
            Near(centre * ratio)
        } else {
            which
        };
        let e = TruncatedEigen::options()
            .which(which)
            .mass(&heavy)
            .compute(&a * 2.0_f64.powi(up), 4)
            .unwrap();
        assert!((0..4).all(|i| (e.values[i] / ratio - plain.values[i]).abs() < 1e-13));
        assert!((e.vectors.t() * (&heavy * &e.vectors) - Mat::identity(4, 4)).norm_max() < 1e-13);
    }
}

#[test]
fn bad_requests_are_named() {
    let _switches = hold_switches();
    let (a, options) = (
        grid::<f64>(&[40], false, 0.0).0,
        TruncatedEigen::options().which(Smallest),
    );
    let with = |mass: &dyn Operator<f64>, which, k| {
        Error::from(
            TruncatedEigen::options()
                .which(which)
                .mass(mass)
                .compute(&a, k)
                .unwrap_err(),
        )
    };
    let changed = |entry| {
        SparseMat::from_triplets(40, 40, Vec::from_iter(a.entries().chain([entry]))).unwrap()
    };
    let (name, row, col) = ("mass", 7, 2);
    assert_eq!(
        with(&changed((7, 2, f64::NAN)), Smallest, 2),
        Error::ArgumentNotFinite { name, row, col }
    );
    assert_eq!(
        with(&changed((7, 2, 0.1)), Smallest, 2),
        Error::ArgumentNotSymmetric { name, row, col }
    );
    assert!(matches!(
        with(&Mat::identity(3, 3), Smallest, 2),
        Error::WrongShape { name: "mass", .. }
    ));
    for offset in [-0.01, -3.0] {
        assert_eq!(
            with(&grid::<f64>(&[40], false, offset).0, Smallest, 2),
            Error::NotSemidefinite
        );
    }
    let three = symmetric::<f64>(40, [4, 9, 20].map(|i| (i, i, 1.0)));
    assert_eq!(
        with(&three, Smallest, 4),
        Error::TooMany {
            asked: 4,
            available: 3
        }
    );
    assert_eq!(
        options
            .mass(&three)
            .compute(a.to_dense(), 3)
            .unwrap()
            .method,
        ShiftInvert
    );
    assert!(matches!(
        with(&three, Largest, 1),
        Error::NotPositiveDefinite { .. }
    ));
    let unbounded = options.mass(&three).compute(&a * -1.0, 1).unwrap_err();
    assert!(unbounded.to_string().contains("where the mass is zero"));
    for bad in [
        options.which(Near(f64::NAN)),
        options.which(Near(1.0)).method(Lanczos),
        options.which(Largest).method(ShiftInvert),
        options.which(Largest).inverse(0.0, &a),
        options.which(Near(1.0)).inverse(2.0, &a),
    ] {
        assert!(matches!(
            bad.compute(&a, 2),
            Err(TruncatedError::Failed(Error::InvalidOption { .. }))
        ));
    }
    assert_eq!(options.compute(&a, 0).unwrap().vectors.shape(), (40, 0));
    let Err(TruncatedError::NotConverged(rough)) = options.max_iterations(2).compute(&a, 12) else {
        panic!("two iterations are too few");
    };
    assert!(
        !rough.is_certified && rough.iterations == 2 && orthogonality(rough.vectors.view()) < LIMIT
    );
}

#[test]
fn every_phase_reports_and_can_be_cancelled() {
    let _switches = hold_switches();
    let (a, seen) = (
        grid::<f64>(&[20, 20], false, 0.0).0,
        RefCell::new(Vec::new()),
    );
    let watch = |progress: decomp::Progress| {
        seen.borrow_mut().push(progress.phase);
        ControlFlow::Continue(())
    };
    let options = TruncatedEigen::options().which(Smallest);
    options.progress(&watch).compute(&a, 5).unwrap();
    for phase in ["analysing", "factoring", "iterate", "count"] {
        assert!(seen.borrow().contains(&phase), "{phase}");
        let stop = |progress: decomp::Progress| {
            if progress.phase == phase {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        assert_eq!(
            options.progress(&stop).compute(&a, 5),
            Err(TruncatedError::Failed(Error::Cancelled))
        );
    }
}

#[test]
fn the_threads_change_no_mode() {
    let (a, mass) = (
        grid::<f64>(&[25, 20], true, 0.0).0,
        grid::<f64>(&[500], false, 1.0).0,
    );
    assert_same_on_any_threads(|| {
        TruncatedEigen::options()
            .which(Smallest)
            .mass(&mass)
            .compute(&a, 3)
            .unwrap()
    });
}
