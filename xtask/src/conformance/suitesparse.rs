//! The SuiteSparse matrices that have reference values.
//!
//! The `scree` program reads their Matrix Market files, so the reference checks its reader too.

use super::Case;
use super::cli::{program, succeeded};
use anyhow::{Context, Result, anyhow, ensure};
use core_mat::Mat;
use scree_tests::SUITESPARSE_REFERENCE;
use scree_tests::solvers::Known;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

/// Every matrix that the reference names, or why it could not be read.
pub(super) fn load(dir: &Path) -> Vec<Result<Case>> {
    // Building the program takes minutes, so a wrong path is reported first.
    if !dir.is_dir() {
        return vec![Err(anyhow!("{} is not a folder", dir.display()))];
    }
    let program = match program() {
        Ok(program) => program,
        Err(error) => return vec![Err(error)],
    };
    let root: Value = serde_json::from_str(SUITESPARSE_REFERENCE).expect("the fixture is JSON");
    let matrices = root["matrices"]
        .as_object()
        .expect("the fixture lists matrices");
    matrices
        .iter()
        .map(|(name, reference)| case(&program, dir, name, reference))
        .collect()
}

fn case(program: &str, dir: &Path, name: &str, reference: &Value) -> Result<Case> {
    let path = dir.join(name);
    let shape = ["rows", "columns"].map(|key| serde_json::from_value(reference[key].clone()));
    let [rows, cols] = shape;
    let a = matrix(program, &path, rows?, cols?).with_context(|| path.display().to_string())?;
    Ok(Case {
        name: name.to_string(),
        a,
        singular_values: known(reference, "singular").context("no reference values")?,
        eigenvalues: known(reference, "eigen"),
    })
}

fn known(reference: &Value, kind: &str) -> Option<Known> {
    let list = |end| serde_json::from_value(reference[format!("{kind}_{end}")].clone()).ok();
    Some(Known {
        first: list("first")?,
        last: list("last")?,
    })
}

/// The m×n matrix in a file. Since it has no gaps, `scree impute` writes it out as it is, in full.
fn matrix(program: &str, path: &Path, m: usize, n: usize) -> Result<Mat<f64>> {
    let arguments = ["impute", "--method", "means", "--output", "-"];
    let output = Command::new(program).args(arguments).arg(path).output()?;
    let mut table = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(succeeded(&output)?);
    let rows: Vec<Vec<f64>> = table.deserialize().collect::<Result<_, _>>()?;
    let (height, width) = (rows.len(), rows.first().map_or(0, Vec::len));
    ensure!(
        (height, width) == (m, n),
        "the matrix is {height}×{width}, not {m}×{n}"
    );
    Ok(Mat::from_fn(m, n, |i, j| rows[i][j]))
}
