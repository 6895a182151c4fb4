//! The first seeds of `cargo xtask soak`, under every setting.

use crate::sweep::{Sweep, everywhere, run};

#[test]
fn structured_matrices_have_every_property() {
    fn check(sweep: &mut Sweep) {
        sweep.each(0..400, |&seed, report| {
            let verdict = scree_tests::soak::check(seed);
            check!(report, verdict.is_ok(), "{verdict:?}");
        });
    }
    run(everywhere(), &[("both types", check)]);
}
