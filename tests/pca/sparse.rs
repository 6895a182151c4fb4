//! Sparse data gives the fit of the same data written out.

use crate::common::{Truth, agree, by_type, same_model};
use crate::sweep::{Shape, Sweep, default_setting, everywhere, hold_switches, pairs};
use core_mat::{Real, SparseMat};
use scree_tests::random::Random;
use scree_tests::yardstick::widened;
use stats::{Error, Keep, Pca};

/// A few entries in each row, which shrink from column to column. Column 1 is full, with this mean.
fn scattered<T: Real>((m, n): Shape, per_row: usize, mean: f64) -> SparseMat<T> {
    let (mut random, mut entries) = (Random::new(5), Vec::new());
    for i in 0..m {
        entries.push((i, 1, T::from_f64(mean + random.normal())));
        for k in 0..per_row {
            let j = if k == 0 { i % n } else { random.below(n) };
            entries.push((
                i,
                j,
                T::from_f64((2.0 + random.normal()) * 30.0 / (1 + j) as f64),
            ));
        }
    }
    SparseMat::from_triplets(m, n, entries).unwrap()
}

#[test]
fn every_option_and_route_gives_the_dense_fit() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [((300, 40), 2), ((100, 6), 5), ((25, 40), 30)];
        let cases = pairs(shapes, pairs([true, false], [true, false]));
        sweep.each(cases, |&((shape, per_row), (center, scale)), report| {
            let x = scattered::<T>(shape, per_row, 5.0);
            let options = Pca::options()
                .center(center)
                .scale(scale)
                .whiten(scale)
                .keep(Keep::Count(4));
            let (pca, dense) = (options.fit_sparse(&x).unwrap(), x.to_dense());
            same_model(report, &pca, &options.fit(&dense).unwrap());
            let scores = widened(pca.transform(&dense).unwrap().view());
            agree(
                report,
                "scores",
                pca.transform_sparse(&x).unwrap().view(),
                scores.view(),
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_full_column_with_a_huge_mean_costs_no_accuracy() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = [
            ((4000, 50), Keep::All),
            ((1200, 600), Keep::Count(3)),
            ((600, 1200), Keep::Count(3)),
        ];
        sweep.each(cases, |&(shape, keep), report| {
            let x = scattered::<T>(shape, 3, by_type::<T, _>(1e5, 1e12));
            let (pca, dense) = (
                Pca::options().keep(keep).fit_sparse(&x).unwrap(),
                x.to_dense(),
            );
            check!(
                report,
                pca.discarded_variance().is_some() == (keep == Keep::All)
            );
            Truth::of(dense.view()).check(report, &pca);
            let scores = widened(pca.transform(&dense).unwrap().view());
            agree(
                report,
                "scores",
                pca.transform_sparse(&x).unwrap().view(),
                scores.view(),
            );
        });
    }
    sweep!(default_setting(), check);
}

/// Written out, this table would take 20 GB.
#[test]
fn a_table_too_large_to_write_out() {
    let _switches = hold_switches();
    let x = scattered::<f64>((50_000, 50_000), 3, 5.0);
    let pca = Pca::options()
        .keep(Keep::Variance(0.9))
        .fit_sparse(&x)
        .unwrap();
    let (k, running) = (pca.components(), pca.cumulative_variance_ratio());
    assert!(running[k - 1] >= 0.9 && running[..k - 1].iter().all(|&share| share < 0.9));
    let covariance = stats::covariance(&pca.transform_sparse(&x).unwrap()).unwrap();
    assert!((covariance - core_mat::Mat::from_diagonal(pca.variance())).norm_max() < 1e-11);
}

#[test]
fn bad_sparse_data_is_named() {
    let _switches = hold_switches();
    let fit = |entries: &[_]| {
        let x = SparseMat::from_triplets(3, 2, entries.to_vec()).unwrap();
        Pca::options().scale(true).fit_sparse(&x).unwrap_err()
    };
    let not_finite = decomp::Error::NotFinite { row: 2, col: 1 };
    assert_eq!(fit(&[(0, 0, 1.0), (2, 1, f64::NAN)]), not_finite.into());
    assert_eq!(fit(&[(0, 0, 1.0)]), Error::ConstantColumn { col: 1 });
    let tenths = [(0, 0, 0.1), (1, 0, 0.1), (2, 0, 0.1), (0, 1, 1.0)];
    assert_eq!(fit(&tenths), Error::ConstantColumn { col: 0 });
}
