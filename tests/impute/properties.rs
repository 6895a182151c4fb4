//! What must hold of every table and method: observed cells come back bit for bit, and fills are
//! finite. A failure names its seed.

use crate::structured::{power_of_two, structured};
use crate::{distance, soft, table, with_gaps};
use core_mat::{Mat, Real};
use scree_tests::random::Random;
use scree_tests::run_cases;
use scree_tests::seeds;
use stats::impute::{Error, Family, ImputeOptions, Imputer, Method};
use stats::{Keep, Pca};

/// Settings, and the method if they give one.
fn any_options(
    random: &mut Random,
    (n, p): (usize, usize),
) -> (ImputeOptions<'static>, Option<Method>) {
    let options = Imputer::options().max_iterations(60);
    let options = options
        .center(random.below(4) > 0)
        .scale(random.below(4) > 0);
    let rank = random.below(p.min(n - 1));
    let families = [
        Family::LowRank,
        Family::Regularized,
        Family::SoftThreshold,
        Family::Gaussian,
    ];
    let method = match random.below(20) {
        0 => return (options, None),
        1 => return (options.search(families[random.below(4)]), None),
        2 => [Method::Means, Method::Blend][random.below(2)],
        3..7 => Method::LowRank { rank },
        7..11 => Method::Regularized { rank },
        11..15 => soft(power_of_two(random, 6)),
        _ => Method::Gaussian {
            shrinkage: 0.1f64.powi(random.below(7) as i32),
        },
    };
    (options.method(method), Some(method))
}

fn assert_filled<T: Real>(filled: &Mat<T>, x: &Mat<T>) {
    for (filled, x) in filled.as_slice().iter().zip(x.as_slice()) {
        let (filled, x) = (filled.to_f64(), x.to_f64());
        assert!(filled.is_finite() && (x.is_nan() || x.to_bits() == filled.to_bits()));
    }
}

fn check<T: Real>(seed: u64) {
    let mut random = Random::new(seed);
    let most = if seed.is_multiple_of(50) {
        (120, 60)
    } else {
        (25, 9)
    };
    let (n, p) = (2 + random.below(most.0), 1 + random.below(most.1));
    let (mut x, percent) = (structured::<T>(&mut random, (n, p)), 5 + random.below(60));
    let pca = Pca::options()
        .scale(random.below(2) == 0)
        .keep(Keep::Variance(0.99))
        .fit(&x);
    for cell in x
        .as_mut_slice()
        .iter_mut()
        .filter(|_| random.below(100) < percent)
    {
        *cell = T::from_f64(f64::NAN);
    }
    let empty = (0..p).find(|&j| x.col(j).iter().all(|x| !x.is_finite()));
    let (options, given) = any_options(&mut random, (n, p));
    match options.fit(&x) {
        Ok(result) => {
            assert_filled(&result.filled, &x);
            assert_filled(&result.imputer.fill(&x).unwrap(), &x);
            // A blend that is given is validated, and stands whatever its error.
            let held_out = result.held_out.filter(|_| given != Some(Method::Blend));
            assert!(held_out.is_none_or(|h| h.error <= h.means_error));
        }
        // These may have no fixed point near the data.
        Err(Error::Diverged { .. })
            if matches!(
                given,
                Some(Method::LowRank { .. } | Method::Regularized { .. })
            ) => {}
        Err(error) => assert_eq!(
            Some(error),
            empty.map(|col| Error::EmptyColumn { col }),
            "{options:?}"
        ),
    }
    if let Ok(pca) = pca {
        assert_filled(&Imputer::from_pca(&pca).unwrap().fill(&x).unwrap(), &x);
    }
}

#[test]
fn every_method_keeps_the_observed_cells_and_gives_finite_fills() {
    let seeds = Vec::from_iter(seeds(1500));
    let outcomes = run_cases(&seeds, |&seed| (check::<f64>(seed), check::<f32>(seed)));
    let failures = seeds
        .iter()
        .zip(outcomes)
        .filter_map(|(seed, outcome)| Some((seed, outcome.err()?)));
    assert_eq!(Vec::from_iter(failures.take(12)), []);
}

#[test]
fn a_threshold_just_under_the_first_singular_value_moves_the_fills() {
    for (rank, noise) in [(30, 0.5), (1, 8.0)] {
        let x = with_gaps(&table((300, 200), rank, noise, 1), 10, 1);
        let raw = Imputer::options().scale(false);
        let means = raw.method(Method::Means).fit(&x).unwrap().filled;
        let first = Pca::options().fit(&means).unwrap().singular_values()[0];
        for share in [0.6, 0.95] {
            let result = raw.method(soft(share * first)).fit(&x).unwrap();
            assert!(
                result.converged && distance(&result.filled, &means) > 0.1,
                "{rank} {share}"
            );
        }
    }
}

#[test]
fn a_pca_fills_a_gap_with_its_conditional_mean() {
    let x = table((200, 6), 2, 0.5, 3);
    for (k, scale) in [(0, true), (2, false), (2, true), (6, true)] {
        let pca = Pca::options()
            .scale(scale)
            .keep(Keep::Count(k))
            .fit(&x)
            .unwrap();
        let noise = pca.discarded_variance().unwrap().iter().sum::<f64>() / (6 - k).max(1) as f64;
        let (v, unit) = (pca.loadings(), |j: usize| {
            pca.scale().map_or(1.0, |scale| scale[j])
        });
        let covariance = Mat::from_fn(6, 6, |i, j| {
            let along = (0..k).map(|c| v[(i, c)] * (pca.variance()[c] - noise) * v[(j, c)]);
            (along.sum::<f64>() + noise * f64::from(i == j)) * unit(i) * unit(j)
        });
        // The first three cells of a row are missing.
        let seen = Mat::from_fn(3, 1, |j, _| x[(0, 3 + j)] - pca.mean()[3 + j]);
        let pull = decomp::least_squares(covariance.view().block(3.., 3..), &seen)
            .unwrap()
            .x;
        let step = covariance.view().block(..3, 3..) * &pull;
        let row = |fill: &dyn Fn(usize) -> f64| {
            Mat::from_fn(1, 6, |_, j| if j < 3 { fill(j) } else { x[(0, j)] })
        };
        let filled = Imputer::from_pca(&pca)
            .unwrap()
            .fill(&row(&|_| f64::NAN))
            .unwrap();
        assert!(distance(&filled, &row(&|j| pca.mean()[j] + step[(j, 0)])) < 1e-11);
    }
}
