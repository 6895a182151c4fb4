//! Refusals, progress and cancelling.

use std::cell::RefCell;
use std::ops::ControlFlow;

use core_mat::{Mat, MatRef};
use decomp::Progress;
use stats::impute::{Error, Imputer, Method, impute};

use crate::{soft, table, with_gaps};

fn sample() -> Mat<f64> {
    with_gaps(&table((30, 5), 2, 0.3, 1), 15, 1)
}

#[test]
fn bad_cells_are_named() {
    let (mut x, imputer) = (sample(), impute(&sample()).unwrap().imputer);
    x.col_mut(3).fill(f64::NAN);
    let error = impute(&x).unwrap_err();
    assert_eq!(error, Error::EmptyColumn { col: 3 });
    assert_eq!(error.to_string(), "column 3 has no observed value");
    assert!(imputer.fill(&x).is_ok());

    x[(7, 2)] = f64::NEG_INFINITY;
    assert_eq!(impute(&x), Err(Error::Infinite { row: 7, col: 2 }));
    assert_eq!(imputer.fill(&x), Err(Error::Infinite { row: 7, col: 2 }));
    let (expected, given) = (5, 2);
    assert_eq!(
        imputer.fill(x.cols(..2)),
        Err(Error::WrongColumns { expected, given })
    );
}

#[test]
fn bad_settings_are_named() {
    let (x, options) = (sample(), Imputer::options());
    let too_high = options.method(Method::Regularized { rank: 5 }).fit(&x);
    assert_eq!(too_high, Err(Error::RankTooHigh { asked: 5, most: 4 }));
    for (options, word) in [
        (options.method(soft(0.0)), "lambda"),
        (options.method(soft(f64::NAN)), "lambda"),
        (
            options.method(Method::Gaussian { shrinkage: 1.5 }),
            "shrinkage",
        ),
        (options.tolerance(-1.0), "tolerance"),
        (options.tolerance(f64::NAN), "tolerance"),
        (options.max_iterations(0), "iterations"),
    ] {
        let error = options.fit(&x).unwrap_err();
        assert!(matches!(error, Error::InvalidSetting { name, .. } if name.contains(word)));
    }
}

#[test]
fn gaussian_em_refuses_what_it_cannot_invert() {
    let unshrunk = Imputer::options().method(Method::Gaussian { shrinkage: 0.0 });
    for cols in [12, 150] {
        let x = with_gaps(&table((8, cols), 2, 0.3, 2), 10, 2);
        assert_eq!(unshrunk.fit(&x), Err(Error::SingularCovariance));
    }
    let (cols, most) = (4097, 4096);
    let wide = table((3, cols), 1, 0.3, 3);
    assert_eq!(unshrunk.fit(&wide), Err(Error::TooWide { cols, most }));
}

#[test]
fn what_does_not_fit_the_type_or_the_memory_is_an_error() {
    let x = Mat::from([[1.0, 1e38], [2.0, 2e38], [3.0, 3e38], [5.0, f32::NAN]]);
    let line = Imputer::options().method(Method::LowRank { rank: 1 });
    assert_eq!(line.fit(&x), Err(decomp::Error::Overflow.into()));
    let huge = MatRef::from_strides(&[1.0], usize::MAX >> 12, 1 << 8, 0, 0);
    assert_eq!(impute(huge), Err(decomp::Error::OutOfMemory.into()));
}

#[test]
fn a_table_with_no_cells_takes_no_memory() {
    let (tall, wide) = (Mat::<f64>::zeros(1 << 30, 0), Mat::<f64>::zeros(0, 1 << 30));
    assert_eq!(impute(&tall).unwrap().filled.shape(), tall.shape());
    assert_eq!(impute(&wide), Err(Error::EmptyColumn { col: 0 }));
}

#[test]
fn progress_is_reported_and_can_cancel() {
    let (x, seen) = (sample(), RefCell::new(Vec::new()));
    let watch = |progress: Progress| {
        seen.borrow_mut().push(progress);
        ControlFlow::Continue(())
    };
    let result = Imputer::options().progress(&watch).fit(&x).unwrap();
    assert_eq!(Ok(&result), impute(&x).as_ref());
    let mut seen = seen.take();
    while seen.pop_if(|p| p.phase == "blend").is_some() {}
    let (search, fit) = seen.split_at(seen.len() - result.history.len());
    assert!(!search.is_empty() && search.is_sorted_by_key(|p| p.done));
    assert!(
        search
            .iter()
            .all(|p| p.phase == "search" && Some(p.done) <= p.total)
    );
    assert!(
        fit.iter()
            .enumerate()
            .all(|(k, p)| p.phase == "impute" && p.done == k)
    );

    for phase in ["search", "impute", "blend"] {
        let cancel = |progress: Progress| match progress.phase == phase && progress.done > 0 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let outcome = Imputer::options()
            .method(Method::Blend)
            .progress(&cancel)
            .fit(&x);
        assert_eq!(outcome, Err(decomp::Error::Cancelled.into()));
    }
}
