//! A sparse analysis predicts the memory of a factorization, and one that cannot fit does not start.

use decomp::sparse::Analysis;
use decomp::{Error, Monitor};
use scree_tests::allocator::{peak, refusing};
use scree_tests::sparse::grid;
use std::cell::Cell;
use std::ops::ControlFlow;

#[test]
fn the_predicted_memory_is_enough_and_is_asked_for_first() {
    let _alone = crate::alone();
    for a in [grid(&[150, 150]), grid(&[24, 24, 24])] {
        let analysis = Analysis::new(&a).unwrap();
        // The request that only tries for room is given back before the first report.
        let (bytes, most) = peak(2, || {
            || {
                let reset = |progress: decomp::Progress| {
                    if progress.done == 0 {
                        scree_tests::allocator::forget_peak();
                    }
                    ControlFlow::Continue(())
                };
                analysis
                    .monitored(Monitor::new(&reset))
                    .cholesky(&a)
                    .unwrap();
                analysis.bytes::<f64>() as usize
            }
        });
        assert!(bytes / 2 < most && most <= bytes, "{most} of {bytes}");

        let (outcome, _) = refusing(bytes / 4 * 3, 0..usize::MAX, 2, || {
            let has_started = Cell::new(false);
            let watch = |_| {
                has_started.set(true);
                ControlFlow::Continue(())
            };
            let f = analysis.monitored(Monitor::new(&watch)).cholesky(&a);
            (f.err(), has_started.get())
        });
        assert_eq!(outcome, (Some(Error::OutOfMemory), false));
    }
}
