//! The files that the program reads.

use super::input::sparse;
use crate::Number;
use anyhow::Result;
use scree_bench_peers::{Op, Problem};
use std::io::{BufWriter, Write};
use tempfile::{NamedTempFile, TempPath};

/// The problem's matrix as CSV for a PCA, and otherwise as Matrix Market if it is sparse or else `.npy`.
pub fn write<T: Number>(op: Op, problem: &Problem<T>) -> Result<TempPath> {
    let (m, n, sparse) = (problem.rows, problem.cols, sparse(problem));
    let mut out = BufWriter::new(NamedTempFile::new()?);
    let places = (0..m).flat_map(|i| (0..n).map(move |j| (i, j)));
    let by_rows = places.map(|(i, j)| (j, problem.entry(&problem.a, i, j).to_f64()));
    if let Some(a) = sparse {
        writeln!(
            out,
            "%%MatrixMarket matrix coordinate real general\n{m} {n} {}",
            a.nnz()
        )?;
        for (i, j, x) in a.entries() {
            writeln!(out, "{} {} {:e}", i + 1, j + 1, x.to_f64())?;
        }
    } else if op == Op::Pca {
        writeln!(
            out,
            "{}",
            Vec::from_iter((1..=n).map(|j| format!("x{j}"))).join(",")
        )?;
        for (j, x) in by_rows {
            // Six decimals, written as whole numbers because that is several times faster.
            let (sign, millionths) = (
                if x < 0.0 { "-" } else { "" },
                (x.abs() * 1e6).round() as u64,
            );
            let end = if j + 1 == n { '\n' } else { ',' };
            write!(
                out,
                "{sign}{}.{:06}{end}",
                millionths / 1_000_000,
                millionths % 1_000_000
            )?;
        }
    } else {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({m}, {n}), }}");
        out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
        writeln!(out, "{header:117}")?;
        for (_, x) in by_rows {
            out.write_all(&x.to_le_bytes())?;
        }
    }
    Ok(out.into_inner()?.into_temp_path())
}
