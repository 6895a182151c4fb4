//! Reads STCollection, the hard tridiagonal and bidiagonal matrices of Marques, Demmel, Vömel,
//! Parlett and Vasconcelos.
//!
//! `index.tsv` lists name, kind (B or T), order and reference file. A matrix file holds n and then
//! `i dᵢ eᵢ` for each row; a reference file holds n and then the eigenvalues, ascending.

use super::{Case, read};
use anyhow::{Context, Result, bail, ensure};
use scree_tests::solvers::{Known, magnitudes};
use scree_tests::sturm::Diagonals;
use std::path::Path;

/// Every matrix in the index, or why it could not be read.
pub(super) fn load(dir: &Path) -> Vec<Result<Case>> {
    let path = dir.join("index.tsv");
    match read(&path) {
        Ok(index) if index.lines().count() > 1 => {
            index.lines().skip(1).map(|line| case(dir, line)).collect()
        }
        Ok(_) => vec![Err(anyhow::anyhow!("{} lists no matrix", path.display()))],
        Err(error) => vec![Err(error)],
    }
}

fn case(dir: &Path, line: &str) -> Result<Case> {
    let [name, kind @ ("B" | "T"), n, reference] = Vec::from_iter(line.split('\t'))[..] else {
        bail!("index.tsv: expected name, B or T, order and reference, not {line:?}");
    };
    let n = n
        .parse()
        .with_context(|| format!("index.tsv: bad order in {line:?}"))?;
    let rows = numbers(&dir.join(format!("{name}.dat")), n, 3)?;
    let diagonals = Diagonals {
        d: rows.chunks(3).map(|row| row[1]).collect(),
        e: rows
            .chunks(3)
            .map(|row| row[2])
            .take(n.saturating_sub(1))
            .collect(),
    };
    let (a, singular_values, eigenvalues) = if kind == "B" {
        (diagonals.bidiagonal(), diagonals.singular_values(), None)
    } else {
        let values = match reference {
            "-" => diagonals.eigenvalues(),
            file => numbers(&dir.join(file), n, 1)?.into_iter().rev().collect(),
        };
        (diagonals.tridiagonal(), magnitudes(&values), Some(values))
    };
    Ok(Case {
        name: name.to_string(),
        a,
        singular_values: Known::all(singular_values),
        eigenvalues: eigenvalues.map(Known::all),
    })
}

/// The numbers after the leading count, which must fill `n` rows of `width`.
fn numbers(path: &Path, n: usize, width: usize) -> Result<Vec<f64>> {
    let (text, file) = (read(path)?, path.display());
    let parse = |word| fortran_number(word).with_context(|| format!("{file}: bad number {word:?}"));
    let numbers = text
        .split_whitespace()
        .skip(1)
        .map(parse)
        .collect::<Result<Vec<_>>>()?;
    let (found, expected) = (numbers.len(), n * width);
    ensure!(
        found == expected,
        "{file}: {found} numbers, expected {expected}"
    );
    Ok(numbers)
}

/// Fortran drops the E before an exponent of three digits: `1.5-101`.
fn fortran_number(word: &str) -> Option<f64> {
    word.parse().ok().or_else(|| {
        let (mantissa, exponent) = word.split_at(word.rfind(['+', '-'])?);
        format!("{mantissa}e{exponent}").parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exponent_may_lack_its_letter() {
        assert_eq!(fortran_number("-1.5-101"), Some(-1.5e-101));
        assert_eq!(fortran_number("2.5E+001"), Some(25.0));
        assert_eq!(fortran_number("1.5-"), None);
    }

    #[test]
    fn a_missing_file_fails_by_name() {
        let error = case(Path::new("absent"), "B_03\tB\t3\t-").err().unwrap();
        assert!(error.to_string().contains("B_03.dat"), "{error}");
        assert!(super::super::run(Path::new("absent"), &["solvers".into()]).is_err());
    }
}
