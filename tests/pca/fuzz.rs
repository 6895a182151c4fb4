//! Saved files with random damage: each is refused, or gives a model that can be used in every way
//! with no panic and no number that is not finite. A failure names its seed.

use crate::common::{factors, table};
use crate::sweep::{Report, Sweep, default_setting};
use core_mat::{Mat, Real, SparseMat};
use scree_tests::random::Random;
use scree_tests::seeds;
use serde_json::{Value, from_slice, json, to_value};
use stats::impute::Imputer;
use stats::{Accumulator, Divisor, Keep, Pca, Pcr, QLimit, TSquaredLimit};

const KEEPS: [Keep; 5] = [
    Keep::All,
    Keep::Count(0),
    Keep::Count(1),
    Keep::Variance(0.9),
    Keep::GavishDonoho,
];

/// The fixtures, and files of the kinds that they do not cover.
fn files() -> Vec<Value> {
    let fixtures = [
        include_str!("../fixtures/saved/pca-v1.json"),
        include_str!("../fixtures/saved/accumulator-v1.json"),
        include_str!("../fixtures/saved/pcr-v1.json"),
    ];
    let (wide, single) = (
        table::<f64>((3, 5), 0.1, 1e9),
        factors::<f32>((9, 2), (1, 1.0), 0.1, 0.0),
    );
    let mut rows = Accumulator::new(5);
    let mut files = vec![to_value(&rows).unwrap()];
    rows.push(&wide).unwrap();
    let options = Pca::options().keep(Keep::Count(1)).divisor(Divisor::N);
    files.extend([
        to_value(rows).unwrap(),
        to_value(options.center(false).fit(&wide).unwrap()).unwrap(),
        to_value(options.whiten(true).fit(&single).unwrap()).unwrap(),
        to_value(Pca::options().fit(single.cols(..1)).unwrap()).unwrap(),
    ]);
    files.extend(fixtures.map(|file| serde_json::from_str(file).unwrap()));
    files
}

fn odd_number(random: &mut Random) -> f64 {
    let odd = [
        0.0,
        1.0,
        2.0,
        2.5,
        -1.0,
        5e-324,
        1e-310,
        1e-160,
        1e-45,
        1e15,
        3e38,
        1e154,
        1e300,
        f64::MAX,
    ];
    odd[random.below(odd.len())]
}

fn scale_numbers(value: &mut Value, factor: f64) {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| scale_numbers(item, factor)),
        Value::Number(x) => *value = json!(x.as_f64().unwrap() * factor),
        _ => {}
    }
}

/// Changes one value, mostly to another of its type, so that many files pass the first checks.
fn damage_value(random: &mut Random, value: &mut Value) {
    match (random.below(12), value) {
        (0, value @ (Value::Number(_) | Value::Array(_))) => *value = Value::Null,
        (1..3, Value::Object(fields)) if fields.contains_key("deviations") => {
            let factor = odd_number(random);
            for name in ["deviations", "column_deviations"] {
                scale_numbers(&mut fields[name], factor);
            }
        }
        (_, Value::Object(fields)) => {
            let field = random.below(fields.len());
            damage_value(random, fields.values_mut().nth(field).unwrap());
        }
        (1..4, Value::Array(items)) => items.truncate(random.below(items.len() + 1)),
        (4, Value::Array(items)) => items.push(items.last().cloned().unwrap_or(json!(1.0))),
        (5..8, list @ Value::Array(_)) => scale_numbers(list, odd_number(random)),
        (_, Value::Array(items)) if !items.is_empty() => {
            let item = random.below(items.len());
            damage_value(random, &mut items[item]);
        }
        (_, Value::Bool(flag)) => *flag = !*flag,
        (_, Value::String(word)) => *word = ["n", "n-1", "f32", "f64"][random.below(4)].into(),
        (_, value) if value.is_u64() => {
            *value = json!([0, 1, 2, 3, 5, 1 << 32, u64::MAX][random.below(7)])
        }
        (_, value) => *value = json!(odd_number(random)),
    }
}

fn damage_bytes(random: &mut Random, bytes: &mut Vec<u8>) {
    let (at, symbols) = (random.below(bytes.len()), b"0123456789e-.,[]");
    match random.below(8) {
        0 => bytes[at] ^= 1 << random.below(8),
        1 | 2 => drop(bytes.drain(at..bytes.len().min(at + 1 + random.below(20)))),
        3 | 4 => bytes[at] = symbols[random.below(symbols.len())],
        _ => bytes.insert(at, symbols[random.below(symbols.len())]),
    }
}

fn finite<T: Real, E>(report: &mut Report, what: &str, values: Result<Vec<T>, E>) {
    let values = values.unwrap_or_default();
    check!(
        report,
        values.iter().all(|x| x.is_finite()),
        "{what}: {values:?}"
    );
}

fn rows_for<T: Real>(cols: usize) -> Mat<T> {
    Mat::from_fn(7, cols, |i, j| T::from_usize(i * (i + j) % 5))
}

fn use_pca<T: Real>(report: &mut Report, pca: &Pca<T>) {
    let mut x = rows_for::<T>(pca.ncols());
    let lists = [
        (
            "variances",
            Ok([
                pca.variance(),
                pca.variance_ratio(),
                pca.standard_deviation(),
            ]
            .concat()),
        ),
        ("correlations", Ok(pca.correlations().into_vec())),
        ("coordinates", Ok(pca.variable_coordinates().into_vec())),
        ("reconstruction", pca.reconstruct(&x).map(Mat::into_vec)),
        (
            "sparse scores",
            pca.transform_sparse(&SparseMat::from_dense(&x).unwrap())
                .map(Mat::into_vec),
        ),
        ("cos2", pca.row_cos2(&x).map(Mat::into_vec)),
        (
            "contributions",
            pca.row_contributions(&x).map(Mat::into_vec),
        ),
        ("T²", pca.t_squared(&x)),
        ("Q", pca.q_residuals(&x)),
    ];
    lists
        .into_iter()
        .for_each(|(what, list)| finite(report, what, list));
    check!(report, pca.singular_values().iter().all(|&s| s >= T::ZERO));
    for formula in [TSquaredLimit::FittedRow, TSquaredLimit::NewRow] {
        finite(
            report,
            "limit of T²",
            pca.t_squared_limit(formula, 0.9).map(|x| vec![x]),
        );
    }
    for formula in [QLimit::Box, QLimit::JacksonMudholkar] {
        finite(
            report,
            "limit of Q",
            pca.q_limit(formula, 0.9).map(|x| vec![x]),
        );
    }
    for cut in KEEPS.iter().flat_map(|&keep| pca.truncated(keep)) {
        check!(report, cut.components() <= pca.components());
    }
    x[(1, 0)] = T::from_f64(f64::NAN);
    finite(
        report,
        "fills",
        Imputer::from_pca(pca).unwrap().fill(&x).map(Mat::into_vec),
    );
}

fn use_and_save<T: Real>(report: &mut Report, pca: &Pca<T>) {
    use_pca(report, pca);
    let again = serde_json::from_value::<Pca<T>>(to_value(pca).unwrap());
    check!(
        report,
        again.as_ref().is_ok_and(|again| again == pca),
        "saved again: {:?}",
        again.as_ref().err()
    );
}

fn use_accumulator<T: Real>(report: &mut Report, mut rows: Accumulator<T>, random: &mut Random) {
    for _ in 0..2 {
        let options = Pca::options()
            .center(random.below(3) > 0)
            .scale(random.below(2) == 0);
        match options
            .keep(KEEPS[random.below(KEEPS.len())])
            .fit_accumulated(&rows)
        {
            // A count that damage has lowered hides components, and such a model is refused.
            Ok(pca) if rows.nrows() > rows.ncols() as u64 => use_and_save(report, &pca),
            Ok(pca) => use_pca(report, &pca),
            Err(error) => check!(report, crate::common::blames_the_data(error), "{error}"),
        }
        let before = rows.nrows();
        let outcome = rows
            .merge(&rows.clone())
            .and(rows.push(&rows_for::<T>(rows.ncols())));
        check!(report, rows.nrows() >= before, "{outcome:?}");
    }
}

#[test]
fn whatever_loads_after_random_damage_can_be_used() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (files, loaded) = (files(), std::sync::atomic::AtomicUsize::new(0));
        let count = || loaded.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        sweep.each(seeds(4000), |&seed, report| {
            let mut random = Random::new(seed);
            let mut file = files[random.below(files.len())].clone();
            let (values, bytes) = [(1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (1, 1)][random.below(6)];
            (0..values).for_each(|_| damage_value(&mut random, &mut file));
            let mut file = file.to_string().into_bytes();
            (0..bytes).for_each(|_| damage_bytes(&mut random, &mut file));
            if let Ok(pca) = from_slice::<Pca<T>>(&file) {
                use_and_save(report, &pca);
            } else if let Ok(rows) = from_slice::<Accumulator<T>>(&file) {
                use_accumulator(report, rows, &mut random);
            } else if let Ok(pcr) = from_slice::<Pcr<T>>(&file) {
                use_and_save(report, pcr.pca());
                finite(
                    report,
                    "predictions",
                    pcr.predict(&rows_for::<T>(pcr.pca().ncols())),
                );
            } else {
                return;
            }
            count();
        });
        let loaded = count();
        check!(
            sweep.report,
            10 * loaded >= seeds(4000).count(),
            "only {loaded} files loaded"
        );
    }
    sweep!(default_setting(), check);
}
