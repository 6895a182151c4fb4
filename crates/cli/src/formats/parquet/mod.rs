//! Parquet files, which stay on disk and are read a row group at a time.
//!
//! Each column is stored apart, so only those in use are read, side by side on the threads. A
//! [`column`](mod@column) holds one of its [`pages`] at a time, and its [`kind`] says what its
//! values mean.

mod column;
mod kind;
mod pages;

use std::fmt::Display;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use parquet::basic::CompressionCodec;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use rayon::prelude::*;
use stats::Mat;

use self::column::Column;
use self::kind::Kind;
use self::pages::Shared;
use super::guard::guarded;
use super::{Content, Error, Field};
use crate::source::{Source, check_growth};

const KIND: &str = "Parquet file";
const REMEDY: &str = "write it again with no compression and plain encoding";
/// A run of equal values takes a few bytes however long it is, so the limit on unpacked size counts
/// one byte for this many cells.
const CELLS_PER_BYTE: u64 = 2;
/// Labels are read this many rows at a time.
const LABEL_ROWS: usize = 1024;

/// A test of a column's numbers, made while they are in cache.
type Test<'a> = &'a (dyn Fn(&[f64]) -> bool + Sync);

/// A file whose footer has been checked.
pub struct Parquet {
    /// The numbers of rows and columns.
    pub shape: (usize, usize),
    /// What each column is.
    pub fields: Vec<Field>,
    file: Arc<Shared>,
    footer: ParquetMetaData,
    kinds: Vec<Kind>,
    columns: Vec<Mutex<Progress>>,
}

/// How far one column has been read, for its numbers and for its text.
#[derive(Default)]
struct Progress {
    numbers: Column,
    texts: Column,
    /// The last cells that were read as text.
    cells: Vec<String>,
}

impl Parquet {
    /// Reads the footer.
    pub fn open(source: &Source) -> Result<Self, Error> {
        let file = Arc::new(Shared(source.contents()?.clone()));
        let read = || (ParquetMetaDataReader::new().parse_and_finish(&*file)).map_err(unreadable);
        let footer = guarded(KIND, read)?;
        let schema = footer.file_metadata().schema_descr().columns();
        let kinds = Vec::from_iter(schema.iter().map(|column| Kind::of(column)));
        let field =
            |(column, kind): (&Arc<parquet::schema::types::ColumnDescriptor>, &Kind)| Field {
                name: match kind.content() {
                    Content::Nested => column.path().parts().first().cloned().unwrap_or_default(),
                    _ => column.path().string(),
                },
                content: kind.content(),
            };
        Ok(Self {
            shape: check_size(&footer, file.0.length())?,
            fields: schema.iter().zip(&kinds).map(field).collect(),
            columns: kinds.iter().map(|_| Mutex::default()).collect(),
            file,
            footer,
            kinds,
        })
    }

    /// Whether column `j` is stored in single or half precision.
    pub fn is_single(&self, j: usize) -> bool {
        matches!(self.kinds[j], Kind::Single | Kind::Half)
    }

    /// Puts `rows` into `out`, one after another.
    pub fn read_rows(&self, rows: Range<usize>, out: &mut [f64]) -> Result<(), Error> {
        let mut columns = Mat::zeros(rows.len(), self.shape.1);
        self.decode(
            rows,
            &Vec::from_iter(0..self.shape.1),
            columns.as_mut_slice(),
            &|_| true,
        )?;
        columns.view().copy_to_row_major(out);
        Ok(())
    }

    /// The whole of the `wanted` columns, unless one has a null or does not `suit`.
    pub fn columns(&self, wanted: &[usize], suit: Test) -> Result<Option<Mat<f64>>, Error> {
        let has_nulls = |group: &RowGroupMetaData| {
            let mut nulls = wanted
                .iter()
                .filter_map(|&j| group.column(j).statistics()?.null_count_opt());
            nulls.any(|count| count > 0)
        };
        if self.footer.row_groups().iter().any(has_nulls) {
            return Ok(None);
        }
        let mut all = Mat::zeros(self.shape.0, wanted.len());
        Ok((self.decode(0..self.shape.0, wanted, all.as_mut_slice(), suit)?).then_some(all))
    }

    /// Puts `rows` of the `wanted` columns into `out`, one column after another, while they `suit`.
    pub fn decode(
        &self,
        rows: Range<usize>,
        wanted: &[usize],
        out: &mut [f64],
        suit: Test,
    ) -> Result<bool, Error> {
        let reason_to_stop = |(out, &j): (&mut [f64], &usize)| match guarded(KIND, || {
            self.progress(j).numbers.numbers(self, j, rows.start, out)
        }) {
            Ok(()) if suit(out) => None,
            outcome => Some(outcome.map(|()| false)),
        };
        let columns = out.par_chunks_mut(rows.len()).zip(wanted).with_max_len(1);
        columns.find_map_first(reason_to_stop).unwrap_or(Ok(true))
    }

    /// The cell at `(i, j)` as text, which is empty for a null. It is quick if the rows ascend.
    pub fn text(&self, (i, j): (usize, usize)) -> Result<String, Error> {
        let Progress { texts, cells, .. } = &mut *self.progress(j);
        if !(texts.row - cells.len()..texts.row).contains(&i) {
            let rows = i..self.shape.0.min(i + LABEL_ROWS);
            cells.clear();
            *cells = guarded(KIND, || texts.texts(self, j, rows))?;
        }
        Ok(cells[i + cells.len() - texts.row].clone())
    }

    fn progress(&self, j: usize) -> MutexGuard<'_, Progress> {
        self.columns[j]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}

/// The shape, if the file is within the limits and is compressed in a way that can be undone.
fn check_size(footer: &ParquetMetaData, length: u64) -> Result<(usize, usize), Error> {
    let (mut rows, mut bytes) = (0_u64, 0_u64);
    for group in footer.row_groups() {
        rows = rows.saturating_add(group.num_rows() as u64);
        for chunk in group.columns() {
            bytes = bytes.saturating_add(chunk.uncompressed_size() as u64);
            if chunk.compression_codec() == CompressionCodec::LZO {
                let remedy = "write it with Snappy, zstd, gzip, Brotli or LZ4";
                return Err(Error::Foreign("Parquet compressed with LZO", remedy));
            }
        }
    }
    let columns = footer.file_metadata().schema_descr().num_columns();
    let cells = rows.saturating_mul(columns as u64);
    check_growth(length, bytes.max(cells / CELLS_PER_BYTE), REMEDY)?;
    match cells {
        0 => Err(unreadable("it has no rows")),
        _ => Ok((rows as usize, columns)),
    }
}

fn unreadable(cause: impl Display) -> Error {
    let cause = cause.to_string();
    Error::Unreadable(KIND, cause.trim_start_matches("Parquet error: ").into())
}
