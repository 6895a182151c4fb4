//! Low-rank approximation, and each rule for its rank.

use crate::sparse::scattered;
use crate::sweep::{Sweep, both_ways, default_setting, hold_switches, pairs};
use crate::{Opaque, eps};
use core_mat::{Mat, Operator, Real, SparseMat};
use decomp::{Error, Rank, low_rank};
use scree_tests::matrices::{diagonal, geometric, with_singular_values};
use scree_tests::random::Random;
use scree_tests::yardstick::widened;

#[test]
fn each_rule_on_any_storage() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // With σⱼ = 0.8ʲ, the relative error at rank k is 0.8ᵏ.
        let rules = [
            (Rank::Count(0), 0),
            (Rank::Count(5), 5),
            (Rank::Energy(0.9), 6),
            (Rank::Error(0.01), 21),
            (Rank::Error(1e-4), 42),
            (Rank::Error(1.0), 0),
        ];
        sweep.each(
            pairs(both_ways(&[(90, 80), (800, 700)]), rules),
            |&((m, n), (rule, k)), report| {
                let side = m.min(n);
                let a = with_singular_values::<T>(
                    m,
                    n,
                    &geometric(side, 0.8_f64.powi(side as i32 - 1)),
                    1,
                );
                let sparse = SparseMat::from_dense(&a).unwrap();
                let given: [&dyn Operator<T>; 3] = [&a, &sparse, &Opaque(&a)];
                for f in given.map(|a| low_rank(a, rule).unwrap()) {
                    check!(report, f.rank() == k, "rank {}", f.rank());
                    check!(
                        report,
                        (f.storage(), f.dense_storage()) == (k * (m + n + 1), m * n)
                    );
                    let error = widened((f.to_dense().unwrap() - &a).view()).norm_frobenius();
                    let limit = 10.0 * eps::<T>().sqrt();
                    report.under("error", (f.error.to_f64() / error - 1.0).abs(), limit);
                    let relative = f.relative_error().to_f64() / 0.8_f64.powi(k as i32);
                    report.under("relative error", (relative - 1.0).abs(), limit);
                }
            },
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_share_that_is_met_exactly_is_enough() {
    let _switches = hold_switches();
    let a = with_singular_values::<f64>(12, 10, &[1.0; 10], 1);
    for k in 1..=10 {
        assert_eq!(
            low_rank(&a, Rank::Energy(k as f64 / 10.0)).unwrap().rank(),
            k
        );
    }
    let zero = low_rank(Mat::<f64>::zeros(4, 3), Rank::Energy(0.5)).unwrap();
    assert_eq!((zero.rank(), zero.relative_error()), (0, 0.0));
    assert_eq!(zero.to_dense().unwrap(), Mat::zeros(4, 3));
}

#[test]
fn the_threshold_is_gavish_and_donohos() {
    let _switches = hold_switches();
    // The multiple of the median, from numerical integration with SciPy.
    for (m, multiple) in [(21, 2.8583624), (42, 2.1711853), (210, 1.6087716)] {
        let mut values = vec![1.0; 21];
        (values[0], values[1]) = (multiple * 1.00001, multiple * 0.99999);
        assert_eq!(
            low_rank(diagonal(m, 21, &values), Rank::GavishDonoho)
                .unwrap()
                .rank(),
            1
        );
    }
    let mut random = Random::new(1);
    let signal = random.normal_matrix(300, 4) * random.normal_matrix(4, 120);
    let noise = random.normal_matrix(300, 120);
    let f = low_rank(&signal + &noise, Rank::GavishDonoho).unwrap();
    assert_eq!(f.rank(), 4);
    assert!((f.to_dense().unwrap() - &signal).norm_frobenius() < 0.25 * noise.norm_frobenius());
    assert_eq!(low_rank(&noise, Rank::GavishDonoho).unwrap().rank(), 0);
    assert_eq!(low_rank(&signal, Rank::GavishDonoho).unwrap().rank(), 4);
}

#[test]
fn products_and_errors() {
    let _switches = hold_switches();
    let f = low_rank(scattered::<f64>((30, 20), 200, 1), Rank::Count(4)).unwrap();
    let (dense, x) = (f.to_dense().unwrap(), Random::new(1).normal_matrix(20, 3));
    let (mut y, mut z) = (Mat::zeros(30, 3), Mat::zeros(20, 3));
    f.apply(y.view_mut(), x.view());
    f.apply_transposed(z.view_mut(), y.view());
    assert!((f.times(&x).unwrap() - &y).norm_max() < 1e-13);
    assert!((&dense * &x - &y).norm_max() < 1e-13 && (dense.t() * &y - z).norm_max() < 1e-12);
    assert_eq!(
        f.times(&y).unwrap_err().to_string(),
        "`x` is 30×3, and should be 20×3"
    );
    let (asked, available) = (21, 20);
    assert_eq!(
        low_rank(&dense, Rank::Count(21)),
        Err(Error::TooMany { asked, available })
    );
    for rule in [
        Rank::Energy(0.0),
        Rank::Energy(90.0),
        Rank::Error(-1.0),
        Rank::Error(f64::NAN),
    ] {
        assert!(matches!(
            low_rank(&dense, rule),
            Err(Error::InvalidOption { .. })
        ));
    }
    let huge = low_rank(&dense * 1e300, Rank::Energy(0.6)).unwrap();
    let usual = low_rank(&dense, Rank::Energy(0.6)).unwrap();
    assert!((huge.relative_error() - usual.relative_error()).abs() < 1e-14);
}

/// Subtracting the approximation entry by entry would take 10¹¹ operations here.
#[test]
fn a_small_error_of_a_large_sparse_matrix() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let k = if eps::<T>() < 1e-10 { 20 } else { 10 };
        sweep.each([(50_000, 1.0), (3000, 1e15)], |&(n, unit), report| {
            let entries = (0..n).map(|i| (i, i, T::from_f64(unit * 0.5_f64.powi(i as i32))));
            let a = SparseMat::from_triplets(n, n, entries).unwrap();
            let error = low_rank(&a, Rank::Count(k)).unwrap().error.to_f64() / unit;
            let exact = 0.5_f64.powi(k as i32) / 0.75_f64.sqrt();
            report.under("error", (error - exact).abs(), eps::<T>());
        });
    }
    sweep!(default_setting(), check);
}
