//! The files that the program reads.

use super::input::sparse;
use crate::Number;
use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use parquet::data_type::DoubleType;
use parquet::file::{properties::WriterProperties, writer::SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use scree_bench_harness::{cases::Case, tasks::Data};
use scree_bench_peers::{Op, Problem};
use std::io::{BufWriter, Write};
use tempfile::{NamedTempFile, TempPath};

/// The file for a case.
pub fn write<T: Number>(case: Case, problem: &Problem<T>) -> Result<TempPath> {
    let mut file = NamedTempFile::new()?;
    match case.data {
        Some(Data::Parquet) => {
            let entry = |i, j| problem.entry(&problem.a, i, j).to_f64();
            write_parquet(file.as_file_mut(), (problem.rows, problem.cols), &entry)?;
        }
        Some(Data::Gzip) => {
            let mut packer = GzEncoder::new(file.as_file_mut(), Compression::new(3));
            write_plain(&mut packer, case.op, problem)?;
            packer.finish()?;
        }
        _ => write_plain(file.as_file_mut(), case.op, problem)?,
    }
    Ok(file.into_temp_path())
}

/// Columns that may have nulls, in the row groups of 2¹⁸ that polars writes.
fn write_parquet(
    out: &mut std::fs::File,
    (m, n): (usize, usize),
    entry: &dyn Fn(usize, usize) -> f64,
) -> Result<()> {
    const GROUP: usize = 1 << 18;
    let columns = String::from_iter((1..=n).map(|j| format!("optional double x{j};")));
    let schema = parse_message_type(&format!("message table {{ {columns} }}"))?;
    let settings = WriterProperties::builder()
        .set_compression(parquet::basic::Compression::SNAPPY)
        .set_dictionary_enabled(false);
    let mut writer = SerializedFileWriter::new(out, schema.into(), settings.build().into())?;
    for top in (0..m).step_by(GROUP) {
        let (mut group, mut j) = (writer.next_row_group()?, 0);
        while let Some(mut column) = group.next_column()? {
            let values = Vec::from_iter((top..m.min(top + GROUP)).map(|i| entry(i, j)));
            (column.typed::<DoubleType>()).write_batch(
                &values,
                Some(&vec![1; values.len()]),
                None,
            )?;
            column.close()?;
            j += 1;
        }
        group.close()?;
    }
    writer.close()?;
    Ok(())
}

/// The problem's matrix as CSV for a PCA, and otherwise as Matrix Market if it is sparse or else `.npy`.
fn write_plain<T: Number>(out: &mut dyn Write, op: Op, problem: &Problem<T>) -> Result<()> {
    let (m, n, sparse) = (problem.rows, problem.cols, sparse(problem));
    let mut out = BufWriter::new(out);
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
    Ok(out.flush()?)
}
