//! Imputation on public tables: R's fills of the ozone table, and the quality of the default.
//!
//! For quality, 15% of the cells of nine tables are hidden, in five ways. The geometric mean of our
//! error over that of each table's best other method must be at most 1.03, and no error may exceed
//! that of the column means.

#[path = "../../../tests/impute/reference.rs"]
mod reference;

use anyhow::{Context, Result, ensure};
use core_mat::{Mat, Real};
use scree_tests::matrices::rounded;
use serde_json::Value;
use stats::impute::{ImputeOptions, Imputer, Method};
use std::path::Path;

const OZONE: &str = include_str!("../../../tests/fixtures/impute_ozone.json");
const QUALITY: &str = include_str!("../../../tests/fixtures/impute_quality.json");
const SWISS: &[u8] = include_bytes!("../../../data/swiss.csv");
const USARRESTS: &[u8] = include_bytes!("../../../tests/fixtures/usarrests.csv");

const MASKS: u64 = 5;
const BAR: f64 = 1.03;

pub fn run(dir: &Path) -> Result<()> {
    let dir = dir.join("tables");
    let ozone = parse(&read(&dir, "ozoneNA")?, b';', 1, 1..12)?;
    fixed_points::<f64>(&ozone)?;
    fixed_points::<f32>(&ozone)?;
    let tables = complete_tables(&dir)?;
    quality::<f64>(&tables)?;
    quality::<f32>(&tables)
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

fn quality<T: Real>(tables: &[(&str, Mat<f64>)]) -> Result<()> {
    let bars: Value = serde_json::from_str(QUALITY)?;
    let scalar = std::any::type_name::<T>();
    println!("The default's error on hidden cells, in {scalar}:");
    println!(
        "  {:22}{:>8}{:>8}{:>8}{:>8}",
        "table", "means", "best", "ours", "ratio"
    );
    let (mut product, mut losses) = (1.0, 0);
    for (name, x) in tables {
        let means = scores::<T>(x, Imputer::options().method(Method::Means))?;
        let ours = scores::<T>(x, Imputer::options())?;
        losses += ours
            .iter()
            .zip(&means)
            .filter(|(ours, means)| ours > means)
            .count();
        let average = |scores: Vec<f64>| scores.iter().sum::<f64>() / MASKS as f64;
        let (means, ours, (listed_means, best)) =
            (average(means), average(ours), listed(&bars, name)?);
        // This shows that the table and the masks are those of the list.
        ensure!(
            (means / listed_means - 1.0).abs() < 1e-5,
            "{name} is not the listed table"
        );
        println!(
            "  {name:22}{means:8.4}{best:8.4}{ours:8.4}{:8.3}",
            ours / best
        );
        product *= ours / best;
    }
    let ratio = product.powf(1.0 / tables.len() as f64);
    println!("  geometric mean {ratio:.3} (limit {BAR}); {losses} masks worse than the means");
    ensure!(ratio <= BAR && losses == 0, "the default falls short");
    Ok(())
}

/// The listed errors of the column means and of the best method.
fn listed(bars: &Value, name: &str) -> Result<(f64, f64)> {
    let methods = [
        &bars["tables"][name]["results"],
        &bars["more_tables"][name]["mean"],
    ];
    let methods = methods
        .into_iter()
        .find_map(Value::as_object)
        .context("no such table")?;
    let error = |method: &Value| method.as_f64().or(method["mean"].as_f64());
    let best = methods.values().filter_map(error).reduce(f64::min);
    error(&methods["column_means"])
        .zip(best)
        .context("no errors are listed")
}

/// For each mask, the root mean square error on its cells, in standard deviations.
fn scores<T: Real>(full: &Mat<f64>, options: ImputeOptions) -> Result<Vec<f64>> {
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
        Ok((squares / result.gaps as f64).sqrt())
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
