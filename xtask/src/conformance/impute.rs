//! Imputation on public tables: R's fills of the ozone table, and the quality of the default.
//!
//! For quality, 15% of the cells of each table are hidden, in five ways. Our error over that of the
//! better of scikit-learn's two imputers must be at most 0.9 as a geometric mean, and never over
//! 1.02. Over that of the best of the R packages and other linear methods, where it is listed, the
//! geometric mean must be at most 1.03. No error may exceed that of the column means, and the
//! held-out error must be near the true one.

#[path = "../../../tests/impute/reference.rs"]
mod reference;

use anyhow::{Context, Result, ensure};
use core_mat::{Mat, Real};
use scree_tests::matrices::rounded;
use scree_tests::yardstick::worse;
use serde_json::Value;
use stats::impute::{ImputeOptions, Imputer, Method};
use std::ops::RangeInclusive;
use std::path::Path;

const OZONE: &str = include_str!("../../../tests/fixtures/impute_ozone.json");
const QUALITY: &str = include_str!("../../../tests/fixtures/impute_quality.json");
const SKLEARN: &str = include_str!("../../../tests/fixtures/impute_sklearn.json");
const AIRQUALITY: &[u8] = include_bytes!("../../../tests/fixtures/airquality.csv");
const SWISS: &[u8] = include_bytes!("../../../data/swiss.csv");
const USARRESTS: &[u8] = include_bytes!("../../../tests/fixtures/usarrests.csv");

const MASKS: u64 = 5;
const MEAN_BAR: f64 = 0.9;
const WORST_BAR: f64 = 1.02;
const LINEAR_BAR: f64 = 1.03;

/// The bounds on the geometric mean of the held-out error over the true one.
const FORECAST: RangeInclusive<f64> = 0.9..=1.15;

/// The variable that names the folder to which `impute_sklearn.py` wrote scikit-learn's own tables.
const BUNDLED_FOLDER: &str = "SCREE_SKLEARN_TABLES";
const BUNDLED: [&str; 6] = [
    "iris",
    "wine",
    "breast_cancer",
    "diabetes",
    "digits",
    "linnerud",
];

pub fn run(dir: &Path) -> Result<()> {
    let dir = dir.join("tables");
    let ozone = parse(&read(&dir, "ozoneNA")?, b';', 1, 1..12)?;
    fixed_points::<f64>(&ozone)?;
    fixed_points::<f32>(&ozone)?;
    let (mut tables, sklearn) = (
        complete_tables(&dir)?,
        serde_json::from_str::<Value>(SKLEARN)?,
    );
    if let Some(folder) = std::env::var_os(BUNDLED_FOLDER) {
        for name in BUNDLED {
            let cols = sklearn["tables"][name]["columns"]
                .as_u64()
                .context("no such table")?;
            tables.push((
                name,
                parse(&read(folder.as_ref(), name)?, b',', 0, 0..cols as usize)?,
            ));
        }
    } else {
        println!("{BUNDLED_FOLDER} is not set, so scikit-learn's own tables are left out.");
    }
    quality::<f64>(&tables, &sklearn)?;
    quality::<f32>(&tables, &sklearn)
}

fn fixed_points<T: Real>(ozone: &Mat<f64>) -> Result<()> {
    let errors = reference::errors::<T>(ozone, &serde_json::from_str(OZONE)?)?;
    let (limit, scalar) = (reference::limit::<T>(), std::any::type_name::<T>());
    println!("Errors against R on the ozone table, in {scalar} (limit {limit:e}):");
    for (name, error) in &errors {
        println!("  {name:25}{error:9.1e}");
    }
    ensure!(errors.len() == 10, "the ozone reference is incomplete");
    ensure!(
        errors.iter().all(|(_, e)| *e < limit),
        "a fixed point differs from R's"
    );
    Ok(())
}

fn quality<T: Real>(tables: &[(&str, Mat<f64>)], sklearn: &Value) -> Result<()> {
    let (linear, scalar) = (serde_json::from_str(QUALITY)?, std::any::type_name::<T>());
    println!("The default's error on hidden cells, in {scalar}:");
    println!("  table                   means iterative    KNN    ours   ratio  held out");
    let (mut ratios, mut linear_ratios, mut forecasts, mut losses) = (vec![], vec![], vec![], 0);
    for (name, x) in tables {
        let means = scores::<T>(x, Imputer::options().method(Method::Means))?;
        let ours = scores::<T>(x, Imputer::options())?;
        losses += (ours.iter().zip(&means))
            .filter(|(ours, means)| ours.0 > means.0)
            .count();
        let average = |scores: &[(f64, f64)]| {
            let share =
                |of: fn(&(f64, f64)) -> f64| scores.iter().map(of).sum::<f64>() / MASKS as f64;
            (share(|score| score.0), share(|score| score.1))
        };
        let ((means, _), (ours, held_out)) = (average(&means), average(&ours));
        let listed = |key| {
            sklearn["tables"][name][key]
                .as_f64()
                .context("no error is listed")
        };
        // This shows that the table and the masks are those of the list.
        ensure!(
            (means / listed("column_means")? - 1.0).abs() < 1e-5,
            "{name} is not the listed table"
        );
        let (iterative, knn) = (listed("iterative")?, listed("knn")?);
        let ratio = ours / iterative.min(knn);
        println!(
            "  {name:21}{means:8.3}{iterative:9.3}{knn:8.3}{ours:8.3}{ratio:8.3}{held_out:10.3}"
        );
        ratios.push(ratio);
        forecasts.push(held_out / ours);
        linear_ratios.extend(best_linear(&linear, name).map(|best| ours / best));
    }
    let worst = ratios.iter().copied().fold(0.0, worse);
    let [mean, linear, forecast] = [&ratios, &linear_ratios, &forecasts]
        .map(|all| all.iter().product::<f64>().powf(1.0 / all.len() as f64));
    println!(
        "  against scikit-learn: geometric mean {mean:.3} (limit {MEAN_BAR}), worst {worst:.3} (limit {WORST_BAR})"
    );
    println!(
        "  against the best linear method on {} tables: {linear:.3} (limit {LINEAR_BAR})",
        linear_ratios.len()
    );
    println!(
        "  held-out over true error {forecast:.3} (within {FORECAST:?}); {losses} masks worse than the means"
    );
    ensure!(
        mean <= MEAN_BAR && worst <= WORST_BAR && linear <= LINEAR_BAR && losses == 0,
        "the default falls short"
    );
    ensure!(FORECAST.contains(&forecast), "the held-out error misleads");
    Ok(())
}

/// The least error that `impute_quality.json` lists for a table.
fn best_linear(listed: &Value, name: &str) -> Option<f64> {
    let methods = [
        &listed["tables"][name]["results"],
        &listed["more_tables"][name]["mean"],
    ];
    let methods = methods.into_iter().find_map(Value::as_object)?;
    let error = |method: &Value| method.as_f64().or(method["mean"].as_f64());
    methods.values().filter_map(error).reduce(f64::min)
}

/// For each mask, the root mean square error on its cells, in standard deviations, and the held-out
/// error that was reported.
fn scores<T: Real>(full: &Mat<f64>, options: ImputeOptions) -> Result<Vec<(f64, f64)>> {
    let (n, p) = full.shape();
    let score = |mask| {
        let x = Mat::from_fn(n, p, |i, j| {
            if is_hidden(mask, i, j) {
                f64::NAN
            } else {
                full[(i, j)]
            }
        });
        let result = options.fit(&rounded::<T>(x.view()))?;
        ensure!(result.converged, "{} did not converge", result.method);
        let mut squares = 0.0;
        for j in 0..p {
            let deviation = reference::mean_and_deviation(full.col(j)).1;
            for i in (0..n).filter(|&i| is_hidden(mask, i, j)) {
                squares += ((result.filled[(i, j)].to_f64() - full[(i, j)]) / deviation).powi(2);
            }
        }
        let held_out = result.held_out.map_or(f64::NAN, |held_out| held_out.error);
        Ok(((squares / result.gaps as f64).sqrt(), held_out))
    };
    (0..MASKS).map(score).collect()
}

/// The rule of the list, which hashes the mask and the place with SplitMix64.
fn is_hidden(mask: u64, i: usize, j: usize) -> bool {
    let z = (mask << 48 | (i as u64) << 24 | j as u64).wrapping_add(0x9E37_79B9_7F4A_7C15);
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    (z ^ z >> 31) % 100 < 15
}

/// The numeric columns and complete rows of each table.
fn complete_tables(dir: &Path) -> Result<Vec<(&'static str, Mat<f64>)>> {
    let file = |name| read(dir, name);
    let tables = [
        ("decathlon", parse(&file("decathlon")?, b';', 1, 1..13)?),
        (
            "winequality-red",
            parse(&file("winequality-red")?, b';', 1, 0..12)?,
        ),
        (
            "nutrimouse_gene",
            parse(&file("nutrimouse_gene")?, b',', 1, 0..120)?,
        ),
        (
            "decathlon_ten_events",
            parse(&file("decathlon")?, b';', 1, 1..11)?,
        ),
        ("swiss", parse(SWISS, b',', 1, 1..7)?),
        ("usarrests", parse(USARRESTS, b',', 1, 1..5)?),
        (
            "penguins",
            parse(&file("penguins")?, b',', 1, [2, 3, 4, 5, 7])?,
        ),
        (
            "temp_tunisie",
            parse(&file("temp_tunisie")?, b';', 1, 1..15)?,
        ),
        (
            "gistemp_global",
            parse(&file("gistemp_global")?, b',', 2, 0..19)?,
        ),
        ("airquality", parse(AIRQUALITY, b',', 1, 1..7)?),
        (
            "stock_prices",
            parse(&file("stock_prices")?, b',', 1, 1..21)?,
        ),
    ];
    let complete = |x: Mat<f64>| {
        let is_complete = |&i: &usize| x.rows(i..=i).entries().all(f64::is_finite);
        let rows = Vec::from_iter((0..x.nrows()).filter(is_complete));
        Mat::from_fn(rows.len(), x.ncols(), |i, j| x[(rows[i], j)])
    };
    Ok(tables
        .into_iter()
        .map(|(name, x)| (name, complete(x)))
        .collect())
}

fn read(dir: &Path, name: &str) -> Result<Vec<u8>> {
    let path = dir.join(name).with_extension("csv");
    std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
}

/// These columns of the lines after the `headers`. A cell that is not a number is a gap.
fn parse(
    text: &[u8],
    separator: u8,
    headers: usize,
    cols: impl IntoIterator<Item = usize>,
) -> Result<Mat<f64>> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(separator)
        .has_headers(false)
        .flexible(true);
    let records = builder.from_reader(text).into_byte_records().skip(headers);
    let (rows, cols) = (
        records.collect::<Result<Vec<_>, _>>()?,
        Vec::from_iter(cols),
    );
    Ok(Mat::from_fn(rows.len(), cols.len(), |i, j| {
        let cell = String::from_utf8_lossy(rows[i].get(cols[j]).unwrap_or_default());
        cell.replace(',', ".").parse().unwrap_or(f64::NAN)
    }))
}
