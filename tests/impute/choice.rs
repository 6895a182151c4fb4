//! What the search chooses, and what it says of its choice.

use scree_tests::matrices::rounded;
use scree_tests::random::Random;
use stats::impute::{Family, Imputer, Method, impute};

use crate::{distance, score, table, with_gaps};

#[test]
fn the_default_is_near_the_true_model_and_knows_its_error() {
    // The last is too wide for Gaussian EM, and the one before so tall that rows are sampled.
    for (seed, shape) in (0..).zip([(200, 12), (30, 80), (60_000, 8), (30, 900)]) {
        let full = table(shape, 3, 0.5, seed);
        let x = with_gaps(&full, 10, seed);
        let (result, true_rank) = (impute(&x).unwrap(), Method::Regularized { rank: 3 });
        let informed = Imputer::options().method(true_rank).fit(&x).unwrap();
        let (error, held_out) = (score(&result.filled, &x, &full), result.held_out.unwrap());
        let case = format!("{shape:?}, {}: {error}, {held_out:?}", result.method);
        assert!(result.converged, "{case}");
        assert!(error < 1.08 * score(&informed.filled, &x, &full), "{case}");
        assert!((0.85..1.25).contains(&(held_out.error / error)), "{case}");
        assert!((held_out.means_error - 1.0).abs() < 0.08, "{case}");
        assert!(
            held_out.trials.contains(&(result.method, held_out.error)),
            "{case}"
        );
    }
}

#[test]
fn a_family_finds_the_true_rank() {
    let x = with_gaps(&table((150, 30), 4, 0.3, 4), 10, 4);
    let chosen = |family| Imputer::options().search(family).fit(&x).unwrap().method;
    assert_eq!(chosen(Family::LowRank), Method::LowRank { rank: 4 });
    assert_eq!(chosen(Family::Regularized), Method::Regularized { rank: 4 });
    assert!(matches!(chosen(Family::Gaussian), Method::Gaussian { .. }));
}

#[test]
fn the_choice_can_be_given_back_in_any_units() {
    let full = table((80, 10), 2, 0.5, 5) * 1e6;
    let x = with_gaps(&full, 15, 5);
    for (center, scale) in [(true, true), (true, false), (false, true), (false, false)] {
        let options = Imputer::options().center(center).scale(scale);
        let found = options.search(Family::SoftThreshold).fit(&x).unwrap();
        assert!(matches!(found.method, Method::SoftThreshold { .. }));
        assert!(score(&found.filled, &x, &full) < 0.8);
        let given = options.method(found.method).validate(true).fit(&x).unwrap();
        assert!(distance(&found.filled, &given.filled) < 1e-3 * 1e6);
        let ratio = given.held_out.unwrap().error / found.held_out.unwrap().error;
        assert!((ratio - 1.0).abs() < 0.02, "{ratio}");
        assert_eq!(options.method(found.method).fit(&x).unwrap().held_out, None);
    }
}

#[test]
fn noise_gets_the_column_means() {
    let mut others = 0;
    for seed in 0..12 {
        let full = Random::new(seed).normal_matrix(60, 6);
        let x = with_gaps(&full, 15, seed);
        let means = Imputer::options().method(Method::Means).fit(&x).unwrap();
        let result = impute(&x).unwrap();
        others += usize::from(result.method != Method::Means);
        assert!(score(&result.filled, &x, &full) < 1.05 * score(&means.filled, &x, &full));
    }
    assert!(others <= 2, "{others} of 12 found a model in noise");
}

#[test]
fn new_rows_are_filled_as_well_as_the_fitted_ones() {
    let full = table((900, 10), 2, 0.3, 6);
    let x = with_gaps(&full, 15, 6);
    let imputer = impute(x.rows(..400)).unwrap().imputer;
    let (new, truth) = (x.rows(400..).to_mat(), full.rows(400..).to_mat());
    let filled = imputer.fill(&new).unwrap();
    let refitted = impute(&new).unwrap().filled;
    assert!(score(&filled, &new, &truth) < 1.05 * score(&refitted, &new, &truth));
    for i in 0..20 {
        let alone = imputer.fill(new.rows(i..=i)).unwrap();
        assert_eq!(alone.view(), filled.rows(i..=i));
    }
    let single = imputer.fill(&rounded::<f32>(new.view())).unwrap();
    assert!(distance(&single, &filled) < 1e-4);
}

#[test]
fn threads_change_no_bit() {
    let x = with_gaps(&table((3000, 40), 4, 0.5, 7), 10, 7);
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let given = |method| Imputer::options().method(method).fit(&x).unwrap();
        pool.unwrap()
            .install(|| (impute(&x).unwrap(), crate::METHODS.map(given)))
    };
    assert!(on(1) == on(3));
}
