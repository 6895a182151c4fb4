//! The `scree` program on untidy public tables, against what pandas and R make of them.

use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};
use scree_tests::yardstick::worse;
use serde_json::Value;

use super::read;
use crate::toolchain::cargo;

/// Of the largest variance.
const TOLERANCE: f64 = 1e-12;

/// Checks each table that `reference/tables.json`, beside `dir`, has answers for.
pub fn run(dir: &Path) -> Result<()> {
    let reference = read(&dir.join("../reference/tables.json"))?;
    let reference: serde_json::Map<String, Value> = serde_json::from_str(&reference)?;
    ensure!(!reference.is_empty(), "tables.json lists no table");
    let program = program()?;
    println!(
        "{:24}{:>7}{:>9}{:>7}{:>16}",
        "table", "rows", "columns", "gaps", "variance error"
    );
    for (name, expected) in &reference {
        let path = dir.join("tables").join(name);
        let error = check(&program, &path, expected).with_context(|| name.clone())?;
        let (rows, gaps) = (
            expected["rows"].to_string(),
            expected["missing"].to_string(),
        );
        let columns = items(&expected["columns"])?.len();
        println!("{name:24}{rows:>7}{columns:>9}{gaps:>7}{error:16.1e}");
    }
    Ok(())
}

/// The path of the program: the one at `SCREE_PROGRAM`, or else one that is built now.
pub(super) fn program() -> Result<String> {
    if let Ok(path) = std::env::var("SCREE_PROGRAM") {
        return Ok(path);
    }
    let arguments = "build --quiet --package scree-cli --message-format json-render-diagnostics";
    let built = cargo().args(arguments.split(' ')).output()?;
    let messages = serde_json::Deserializer::from_slice(succeeded(&built)?).into_iter::<Value>();
    let mut programs =
        messages.filter_map(|message| Some(message.ok()?["executable"].as_str()?.into()));
    programs.next().context("Cargo built no program")
}

/// Returns the largest error of a variance.
fn check(program: &str, path: &Path, expected: &Value) -> Result<f64> {
    let extra = items(&expected["args"])?.iter().filter_map(Value::as_str);
    let scree = |words: &[&str]| {
        Command::new(program)
            .args(words)
            .arg(path)
            .args(extra.clone())
            .output()
    };

    let fitted = scree(&["pca", "--scale", "--missing", "drop", "--json"])?;
    let found: Value = serde_json::from_slice(succeeded(&fitted)?)?;
    for key in ["rows", "columns"] {
        ensure!(
            found[key] == expected[key],
            "{key} is {}, not {}",
            found[key],
            expected[key]
        );
    }
    let all_rows = found["rows"].as_u64().zip(found["dropped_rows"].as_u64());
    let all_rows = all_rows.map(|(used, dropped)| used + dropped);
    ensure!(
        all_rows == expected["all_rows"].as_u64(),
        "there are {all_rows:?} rows in all"
    );

    let strict = scree(&["pca"])?;
    let complaint = String::from_utf8_lossy(&strict.stderr);
    let counts_gaps = complaint.contains(&format!(" {} ", expected["missing"]));
    match expected["missing"].as_u64() {
        Some(0) => ensure!(strict.status.success(), "{complaint}"),
        _ => ensure!(
            !strict.status.success() && counts_gaps,
            "gaps are miscounted: {complaint}"
        ),
    }

    let (found, expected) = (
        numbers(&found["variance"])?,
        numbers(&expected["variance"])?,
    );
    ensure!(
        found.len() == expected.len(),
        "there are {} variances",
        found.len()
    );
    let errors = found
        .iter()
        .zip(&expected)
        .map(|(a, b)| (a - b).abs() / expected[0]);
    let error = errors.fold(0.0, worse);
    ensure!(
        error <= TOLERANCE,
        "a variance is off by {error:e} of the largest"
    );
    Ok(error)
}

/// What a command printed, or its complaint if it failed.
pub(super) fn succeeded(output: &Output) -> Result<&[u8]> {
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(&output.stdout)
}

fn items(list: &Value) -> Result<&Vec<Value>> {
    list.as_array().context("a list is missing")
}

fn numbers(list: &Value) -> Result<Vec<f64>> {
    let number = |item: &Value| {
        item.as_f64()
            .context("a list has something other than a number")
    };
    items(list)?.iter().map(number).collect()
}
