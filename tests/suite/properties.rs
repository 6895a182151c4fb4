//! The first seeds of `cargo xtask soak`, under every setting.

use crate::sweep::{Sweep, everywhere, run};

/// Least squares with a value just above the cut-off, with graded rows, and with no gap at the cut-off; four vectors on the edge of a
/// tie; a secular equation on which the model alone does not converge; and a large Gram matrix.
const HARD: [u64; 12] = [
    9264, 10_939, 52_233, 91_783, 142_009, 144_909, 311_002, 711_816, 830_008, 950_610, 1_668_476,
    2_258_533,
];

#[test]
fn problems_with_known_answers_get_them() {
    fn check(sweep: &mut Sweep) {
        // The last two ask in `f32` for the values nearest to a centre that is one of them.
        sweep.each((0..360).chain([391_119, 700_679]), |&seed, report| {
            let verdict = scree_tests::soak::check_known(seed);
            check!(report, verdict.is_ok(), "{verdict:?}");
        });
    }
    run(everywhere(), &[("both types", check)]);
}

/// Rounding leaves this table's covariance matrix indefinite, with columns 10⁸⁵ apart in size.
#[test]
fn a_variance_that_jacobi_gets_wrong_is_not_whitened() {
    let _switches = crate::sweep::hold_switches();
    let random = &mut scree_tests::random::Random::new(33876);
    assert_eq!(scree_tests::soak::whitening::check::<f64>(random), Ok(()));
}

/// Each has a singular mass and a centre far above its values, so every few steps pollute the basis.
#[test]
fn restarts_after_pollution_keep_their_progress() {
    fn check(sweep: &mut Sweep) {
        sweep.each([120, 883, 947, 34_558], |&seed, report| {
            let random = &mut scree_tests::random::Random::new(seed);
            let verdict = scree_tests::soak::spectrum::check::<f64>(random);
            check!(report, verdict.is_ok(), "{verdict:?}");
        });
    }
    run(everywhere(), &[("f64", check)]);
}

#[test]
fn structured_matrices_have_every_property() {
    fn check(sweep: &mut Sweep) {
        sweep.each((0..400).chain(HARD), |&seed, report| {
            let verdict = scree_tests::soak::check(seed);
            check!(report, verdict.is_ok(), "{verdict:?}");
        });
    }
    run(everywhere(), &[("both types", check)]);
}
