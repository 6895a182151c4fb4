//! Saved models and accumulators. The version-1 fixtures must open in every release: never edit them.

use crate::common::{Reference, factors, same_model, swiss, table};
use crate::reference::SWISS;
use crate::streaming::streamed;
use crate::structured::{power_of_two, structured};
use crate::sweep::{Sweep, default_setting, hold_switches};
use core_mat::{MatRef, Real};
use scree_tests::random::Random;
use scree_tests::seeds;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_str, json, to_string};
use stats::{Accumulator, Divisor, Folds, Keep, Pca, Pcr, QLimit};

/// swiss without Fertility: scaled, three components.
const MODEL: &str = include_str!("../fixtures/saved/pca-v1.json");
/// The first 20 rows of the same.
const ACCUMULATOR: &str = include_str!("../fixtures/saved/accumulator-v1.json");
/// Fertility on at most four scaled components, by leaving one out.
const REGRESSION: &str = include_str!("../fixtures/saved/pcr-v1.json");

fn reloaded<A: Serialize, B: DeserializeOwned>(value: &A) -> B {
    from_str(&to_string(value).unwrap()).unwrap()
}

#[test]
fn version_1_files_open_whole() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let ((x, _), r, report) = (swiss::<T>(), Reference::new(SWISS, ""), &mut sweep.report);
        let pca: Pca<T> = from_str(MODEL).unwrap();
        let fitted = Pca::options()
            .scale(true)
            .keep(Keep::Count(3))
            .fit(&x)
            .unwrap();
        same_model(report, &pca, &fitted);
        r.list(
            report,
            "prcomp/variances",
            &[pca.variance(), pca.discarded_variance().unwrap()].concat(),
        );
        check!(
            report,
            pca.nrows() == 47 && pca.q_limit(QLimit::Box, 0.95).is_ok()
        );

        let mut rows: Accumulator<T> = from_str(ACCUMULATOR).unwrap();
        rows.merge(&streamed(x.rows(20..), 1, 1)).unwrap();
        let merged = Pca::options().scale(true).fit_accumulated(&rows).unwrap();
        r.matrix(
            report,
            "prcomp/scores",
            merged.transform(&x).unwrap().view(),
        );

        let pcr: Pcr<T> = from_str(REGRESSION).unwrap();
        r.list(report, "regression/k4/coefficients", pcr.coefficients());
        r.number(report, "regression/k4/intercept", pcr.intercept());
        r.number(report, "regression/k4/r_squared", pcr.r_squared());
        r.number(
            report,
            "leave_one_out/rmse_refit/4",
            pcr.cross_validation().unwrap()[4],
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn version_1_files_are_written_back_unchanged() {
    fn check<V: Serialize + DeserializeOwned>(file: &str) {
        let written = serde_json::to_string_pretty(&from_str::<V>(file).unwrap()).unwrap();
        assert!(written.lines().eq(file.lines()));
    }
    let _switches = hold_switches();
    check::<Pca>(MODEL);
    check::<Accumulator>(ACCUMULATOR);
    check::<Pcr>(REGRESSION);
}

#[test]
fn what_is_loaded_is_what_was_saved() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let tables = [
            table::<T>((50, 6), 0.1, 1e3),
            table((5, 9), 0.1, 0.0),
            factors((3000, 9), (3, 0.9), 1.0, 5.0),
        ];
        let (plain, report) = (Pca::options(), &mut sweep.report);
        for x in &tables {
            let weights = Vec::from_iter((0..x.nrows()).map(|i| 0.1 * i as f64));
            let rows = streamed(x.view(), 2, 2);
            for pca in [
                plain.fit(x),
                plain.keep(Keep::Count(0)).fit(x),
                plain.scale(true).whiten(true).keep(Keep::Count(2)).fit(x),
                plain
                    .center(false)
                    .divisor(Divisor::N)
                    .weights(&weights)
                    .fit(x),
                plain.fit_covariance(&stats::covariance(x).unwrap(), None, x.nrows()),
                plain.fit_accumulated(&rows),
            ] {
                let pca = pca.unwrap();
                check!(report, reloaded::<_, Pca<T>>(&pca) == pca);
                same_model(report, &reloaded(&reloaded::<_, Pca<f64>>(&pca)), &pca);
                check!(
                    report,
                    reloaded::<_, Pca<f32>>(&pca).components() == pca.components()
                );
            }
            check!(
                report,
                plain.fit_accumulated::<T>(&reloaded(&rows)) == plain.fit_accumulated(&rows)
            );
            let pcr = Pcr::options()
                .cross_validate(Folds::Interleaved(2))
                .fit(x.cols(1..), x.col(0))
                .unwrap();
            check!(report, reloaded::<_, Pcr<T>>(&pcr) == pcr);
        }
        let few = plain
            .keep(Keep::Count(1))
            .fit(&factors::<T>((800, 700), (2, 0.5), 0.1, 0.0))
            .unwrap();
        check!(
            report,
            few.discarded_variance().is_none() && reloaded::<_, Pca<T>>(&few) == few
        );
        let empty: Accumulator<T> = reloaded(&Accumulator::<T>::new(4));
        check!(report, (empty.nrows(), empty.ncols()) == (0, 4));
    }
    sweep!(default_setting(), check);
}

#[test]
fn an_accumulator_of_few_rows_loads_however_it_was_made() {
    let _switches = hold_switches();
    for seed in seeds(2000) {
        let mut random = Random::new(seed);
        let (n, p) = (1 + random.below(9), 1 + random.below(20));
        let mut x = structured::<f64>(&mut random, (n, p));
        for j in 0..p {
            let unit = [1.0, 1.0, 1e100, 1e-160, 1e-300, 1e-318][random.below(6)];
            x.col_mut(j).iter_mut().for_each(|x| *x *= unit);
        }
        let (mut all, range) = (Accumulator::new(p), [0, 30, 1000][random.below(3)]);
        for rows in x.t().to_mat().as_slice().chunks(p * (1 + random.below(3))) {
            let (mut shard, count) = (Accumulator::<f64>::new(p), rows.len() / p);
            let weights = Vec::from_iter((0..count).map(|_| power_of_two(&mut random, range)));
            shard
                .push_weighted(MatRef::from_row_major(rows, count, p), &weights)
                .unwrap();
            all.merge(&shard).unwrap();
            let loaded = from_str::<Accumulator>(&to_string(&all).unwrap());
            assert!(loaded.is_ok(), "seed {seed}: {loaded:?}");
        }
    }
}

fn altered<V: DeserializeOwned>(file: &str, pointer: &str, value: &Value) -> Result<V, String> {
    let mut root: Value = from_str(file).unwrap();
    *root.pointer_mut(pointer).expect(pointer) = value.clone();
    V::deserialize(root).map_err(|error| error.to_string())
}

fn assert_refused<V: DeserializeOwned>(file: &str, faults: &[(&str, Value, &str)]) {
    for (pointer, value, named) in faults {
        let error = altered::<V>(file, pointer, value).err().expect(pointer);
        assert!(error.contains(named), "{pointer}: {error}");
    }
}

#[test]
fn damaged_files_are_refused_with_the_reason() {
    let _switches = hold_switches();
    assert_refused::<Pca>(
        MODEL,
        &[
            ("/version", json!(2), "version is 2"),
            ("/rows", json!(1), "2 rows"),
            ("/weight", json!(-4), "weights"),
            ("/mean", json!([1.0]), "`mean`"),
            ("/mean_remainder/0", json!(1.0), "`mean_remainder`"),
            ("/scale/1", json!(0.0), "`scale`"),
            ("/column_deviations", json!([]), "`column_deviations`"),
            ("/deviations/1", json!(9.0), "descend"),
            ("/deviations/0", json!(9.0), "add up"),
            ("/deviations", json!([1.0]), "number of `deviations`"),
            ("/axes/2", json!([1.0]), "`axes`"),
            ("/axes/0/0", json!(0.5), "orthonormal"),
            ("/axes/0/0", json!(1e300), "orthonormal"),
            ("/noise", json!(-1.0), "`noise`"),
        ],
    );
    assert_refused::<Pca<f32>>(MODEL, &[("/mean/0", json!(1e300), "too large")]);
    assert_refused::<Accumulator>(
        ACCUMULATOR,
        &[
            ("/version", json!(0), "version is 0"),
            ("/rows", json!(0), "`weight`"),
            ("/weight", json!(0.0), "`weight`"),
            ("/rows", json!(1), "higher rank"),
            ("/rows", json!(5), "higher rank"),
            ("/factor", json!([]), "height"),
            ("/factor/4", json!([1.0, 2.0]), "each row"),
        ],
    );
    assert_refused::<Pcr>(
        REGRESSION,
        &[
            ("/coefficients", json!([1.0]), "coefficient"),
            ("/r_squared", json!(1.5), "`r_squared`"),
            ("/rank", json!(5), "`rank`"),
            ("/cross_validation", json!([1.0]), "`cross_validation`"),
            ("/pca/axes/0/0", json!(0.5), "orthonormal"),
        ],
    );
    let error = from_str::<Pca>(ACCUMULATOR).unwrap_err().to_string();
    assert!(
        error.contains("\"scree-accumulator\", not \"scree-pca\""),
        "{error}"
    );
    assert!(from_str::<Pca>(&MODEL[..MODEL.len() / 2]).is_err());
}

/// The pointer to every value in a file.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, v)| (key.clone(), v)).collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(i, v)| (i.to_string(), v))
            .collect(),
        _ => Vec::new(),
    };
    let below = children
        .iter()
        .flat_map(|(key, child)| pointers(child, &format!("{at}/{key}")));
    below.chain([at.to_string()]).collect()
}

#[test]
fn whatever_loads_can_be_used_without_a_panic() {
    let _switches = hold_switches();
    let odd = [
        json!(0),
        json!(2),
        json!(-1),
        json!(1e308),
        json!(5e-324),
        json!(u64::MAX),
        json!([]),
        json!(null),
        json!(true),
        json!(false),
    ];
    let (x, mut loaded) = (swiss::<f64>().0, 0);
    let cases = |file| crate::sweep::pairs(pointers(&from_str(file).unwrap(), ""), &odd);
    for (pointer, value) in cases(MODEL) {
        let Ok(pca) = altered::<Pca>(MODEL, &pointer, value) else {
            continue;
        };
        loaded += 1;
        let measures = [
            pca.t_squared(&x),
            pca.q_residuals(&x),
            pca.reconstruct(&x).map(|x| x.into_vec()),
        ];
        let limits = [
            pca.q_limit(QLimit::JacksonMudholkar, 0.9),
            pca.t_squared_limit(stats::TSquaredLimit::FittedRow, 0.9),
        ];
        assert!(
            measures
                .iter()
                .flatten()
                .flatten()
                .chain(limits.iter().flatten())
                .all(|x| x.is_finite())
        );
        assert!(
            pca.truncated(Keep::GavishDonoho)
                .map_or(true, |cut| cut.components() <= 3)
        );
    }
    for (pointer, value) in cases(ACCUMULATOR) {
        let Ok(mut rows) = altered::<Accumulator>(ACCUMULATOR, &pointer, value) else {
            continue;
        };
        loaded += 1;
        for center in [true, false] {
            match Pca::options().center(center).fit_accumulated(&rows) {
                Ok(pca) => assert!(pca.variance().iter().all(|x| x.is_finite())),
                Err(error) => assert!(crate::common::blames_the_data(error), "{pointer}: {error}"),
            }
            let _ = rows.push(&x).and(rows.merge(&rows.clone()));
        }
    }
    assert!(loaded > 100, "{loaded}");
}
