//! The blend follows curves and clusters, which no linear model can.

use core_mat::Mat;
use scree_tests::random::Random;
use stats::impute::{Family, Imputer, Method, impute};

use crate::{distance, score, with_gaps, without};

/// Rows near a closed curve in six dimensions, along which no two columns are correlated.
fn curve(n: usize, seed: u64) -> Mat<f64> {
    let mut random = Random::new(seed);
    let angles = random.uniform_matrix(n, 1) * std::f64::consts::PI;
    Mat::from_fn(n, 6, |i, j| {
        let (sine, cosine) = (angles[(i, 0)] * (1 + j / 2) as f64).sin_cos();
        [sine, cosine][j % 2] + 0.03 * random.normal()
    })
}

#[test]
fn a_curve_is_followed_in_old_rows_and_new() {
    // The second has too many rows to compare them all.
    for n in [200, 3000] {
        let (full, new) = (curve(n, 1), curve(300, 2));
        let (x, gappy) = (with_gaps(&full, 10, 1), without(&new, |i, j| i % 6 == j));
        let (result, linear) = (
            impute(&x).unwrap(),
            Imputer::options().search(Family::Gaussian),
        );
        assert_eq!(result.method, Method::Blend);
        assert!(score(&linear.fit(&x).unwrap().filled, &x, &full) > 0.95);
        let filled = result.imputer.fill(&gappy).unwrap();
        let errors = [
            score(&result.filled, &x, &full),
            score(&filled, &gappy, &new),
        ];
        assert!(errors.iter().all(|&error| error < 0.3), "{n}: {errors:?}");

        assert_eq!(result.imputer.fill(&x).unwrap(), result.filled);
        for i in 0..20 {
            assert_eq!(
                result.imputer.fill(gappy.rows(i..=i)).unwrap().view(),
                filled.rows(i..=i)
            );
        }
    }
}

#[test]
fn new_rows_may_lack_other_columns_or_lie_far_away() {
    let full = curve(300, 3);
    let imputer = impute(&without(&full, |i, j| j == 0 && i % 5 == 0))
        .unwrap()
        .imputer;
    let x = without(&full, |i, j| j == 3 && i % 5 == 1);
    assert!(score(&imputer.fill(&x).unwrap(), &x, &full) < 0.3);
    for far in [1e6, 1e200] {
        let filled = imputer
            .fill(&[[f64::NAN, far, 0.0, 0.0, 0.0, 0.0]])
            .unwrap();
        assert!(filled[(0, 0)].abs() < far);
    }
}

#[test]
fn the_blend_can_be_given_back_and_threads_change_no_bit() {
    let x = with_gaps(&curve(1200, 4), 15, 4);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| impute(&x).unwrap())
    };
    let found = on(1);
    assert!(found.method == Method::Blend && found == on(3));
    let given = Imputer::options().method(found.method).fit(&x).unwrap();
    assert_eq!(distance(&given.filled, &found.filled), 0.0);
}
