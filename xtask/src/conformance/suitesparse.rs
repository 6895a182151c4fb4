//! Reads the SuiteSparse matrices that have reference values, from Matrix Market files.

use super::{Case, read};
use anyhow::{Context, Result, bail, ensure};
use core_mat::Mat;
use scree_tests::SUITESPARSE_REFERENCE;
use scree_tests::solvers::Known;
use serde_json::Value;
use std::path::Path;

/// Every matrix that the reference names, or why it could not be read.
pub(super) fn load(dir: &Path) -> Vec<Result<Case>> {
    let root: Value = serde_json::from_str(SUITESPARSE_REFERENCE).expect("the fixture is JSON");
    let matrices = root["matrices"]
        .as_object()
        .expect("the fixture lists matrices");
    matrices
        .iter()
        .map(|(name, reference)| case(dir, name, reference))
        .collect()
}

fn case(dir: &Path, name: &str, reference: &Value) -> Result<Case> {
    let path = dir.join(name);
    let shape = ["rows", "columns"].map(|key| serde_json::from_value(reference[key].clone()));
    let [rows, cols] = shape;
    let a =
        matrix_market(&read(&path)?, rows?, cols?).with_context(|| path.display().to_string())?;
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

/// An m×n matrix: a general array, or general or symmetric coordinates with values or without.
fn matrix_market(text: &str, m: usize, n: usize) -> Result<Mat<f64>> {
    let banner = Vec::from_iter(text.lines().take(1).flat_map(str::split_whitespace));
    let ["%%MatrixMarket", "matrix", format, field, symmetry] = banner[..] else {
        bail!("line 1 is not a Matrix Market banner");
    };
    let lines = number_lines(text)?;
    let ((_, size), entries) = lines.split_first().context("no size line")?;
    let (mut expected, mut a) = (vec![m as f64, n as f64], Mat::zeros(m, n));
    match (format, symmetry) {
        ("array", "general") => ensure!(entries.len() == m * n, "expected {} entries", m * n),
        ("coordinate", "general") => expected.push(entries.len() as f64),
        ("coordinate", "symmetric") if m == n => expected.push(entries.len() as f64),
        _ => bail!("cannot read {symmetry} {format} storage as {m}×{n}"),
    }
    ensure!(
        *size == expected,
        "the size line is {size:?}, expected {expected:?}"
    );
    for (k, (line, numbers)) in entries.iter().enumerate() {
        let (i, j, x) = match (format, field, &numbers[..]) {
            ("array", _, &[x]) => (k % m + 1, k / m + 1, x),
            ("coordinate", "pattern", &[i, j]) => (i as usize, j as usize, 1.0),
            ("coordinate", "real" | "integer", &[i, j, x]) => (i as usize, j as usize, x),
            _ => bail!("line {line} is not a {field} {format} entry"),
        };
        ensure!(
            (1..=m).contains(&i) && (1..=n).contains(&j),
            "line {line} is outside the matrix"
        );
        a[(i - 1, j - 1)] = x;
        if symmetry == "symmetric" {
            a[(j - 1, i - 1)] = x;
        }
    }
    Ok(a)
}

/// The numbers on each line that is neither blank nor a comment, with the line's number.
fn number_lines(text: &str) -> Result<Vec<(usize, Vec<f64>)>> {
    let lines = (1..).zip(text.lines());
    let lines = lines.filter(|(_, line)| !line.starts_with('%') && !line.trim().is_empty());
    lines
        .map(|(number, line)| {
            let numbers: Result<_, _> = line.split_whitespace().map(str::parse::<f64>).collect();
            Ok((number, numbers.with_context(|| format!("line {number}"))?))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(kind: &str, body: &str) -> Result<Mat<f64>> {
        matrix_market(
            &format!("%%MatrixMarket matrix {kind}\n% a note\n{body}"),
            2,
            2,
        )
    }

    #[test]
    fn each_storage_is_read() {
        let array = parse("array real general", "2 2\n 1\n2\n3\n4\n").unwrap();
        assert!(array == Mat::from([[1.0, 3.0], [2.0, 4.0]]));
        let pattern = parse("coordinate pattern symmetric", "2 2 1\n2 1\n").unwrap();
        assert!(pattern == Mat::from([[0.0, 1.0], [1.0, 0.0]]));
    }

    #[test]
    fn a_damaged_file_is_refused_with_its_place() {
        let error = |body| {
            parse("coordinate real general", body)
                .err()
                .unwrap()
                .to_string()
        };
        assert!(error("2 2 2\n1 1 5\n").contains("size line"));
        assert!(error("2 2 1\n3 1 5\n").contains("line 4"));
        assert!(error("2 2 1\n1 1 x\n").contains("line 4"));
    }
}
