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
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use rayon::prelude::*;
use stats::MatRef;
use stats::core_mat::buffer::try_with_capacity;

use self::column::Column;
use self::kind::Kind;
use self::pages::Shared;
use super::guard::guarded;
use super::{Content, Error, Field, copy_by_rows};
use crate::memory;
use crate::source::{Source, check_growth};

const KIND: &str = "Parquet file";
const REMEDY: &str = "write it again with no compression and plain encoding";
/// A run of equal values takes a few bytes however long it is, so the limit on unpacked size counts
/// one byte for this many cells.
const CELLS_PER_BYTE: u64 = 2;
/// Labels are read this many rows at a time.
const LABEL_ROWS: usize = 1024;

/// Of more columns than this, so many numbers are decoded ahead. A column then finishes its pages
/// and frees them before the next begins, where all would hold one at once in fresh memory. The
/// benchmark's `program` row for 400 columns of Parquet pays for this.
const NARROW: usize = 100;
const AHEAD: usize = 1 << 24;

/// Some rows that a pass has decoded, column after column.
#[derive(Default)]
pub struct Decoded {
    rows: Range<usize>,
    numbers: Vec<f64>,
}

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
        let file = Arc::new(Shared::new(source)?);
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
            shape: check_size(&footer, source.length())?,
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

    /// Puts `rows` of the `wanted` columns into `out`, one row after another. A pass keeps the same
    /// columns, and the same `decoded`.
    pub fn read_rows(
        &self,
        rows: Range<usize>,
        wanted: &[usize],
        decoded: &mut Decoded,
        out: &mut [f64],
    ) -> Result<(), Error> {
        let (m, n) = (rows.len(), wanted.len());
        if n == 0 {
            return Ok(());
        }
        if rows.start < decoded.rows.start || rows.end > decoded.rows.end {
            let has_room = n > NARROW && memory::require(&[(AHEAD, 16)], String::new).is_ok();
            let blocks = if has_room {
                (AHEAD / (m * n)).max(1)
            } else {
                1
            };
            self.decode(
                rows.start..self.shape.0.min(rows.start + blocks * m),
                wanted,
                decoded,
            )?;
        }
        let columns = MatRef::from_col_major(&decoded.numbers, decoded.rows.len(), n);
        let (columns, band) = (
            columns.rows(rows.start - decoded.rows.start..),
            m.div_ceil(8),
        );
        (out.par_chunks_mut(band * n).enumerate()).for_each(|(k, out)| {
            copy_by_rows(columns.rows(k * band..m.min((k + 1) * band)), out, n);
        });
        Ok(())
    }

    fn decode(
        &self,
        rows: Range<usize>,
        wanted: &[usize],
        decoded: &mut Decoded,
    ) -> Result<(), Error> {
        let (first, height, length) = (rows.start, rows.len(), rows.len() * wanted.len());
        if decoded.numbers.capacity() < length {
            decoded.numbers = try_with_capacity(length).unwrap_or_default();
        }
        let more = length.saturating_sub(decoded.numbers.len());
        decoded.numbers.par_extend(rayon::iter::repeat_n(0.0, more));
        decoded.numbers.truncate(length);
        decoded.rows = rows;
        let read = |(out, &j): (&mut [f64], &usize)| {
            guarded(KIND, || {
                self.progress(j).numbers.numbers(self, j, first, out)
            })
            .err()
        };
        let columns = decoded.numbers.par_chunks_mut(height).zip(wanted);
        columns
            .with_max_len(1)
            .find_map_first(read)
            .map_or(Ok(()), Err)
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
            let name = match chunk.compression_codec() {
                CompressionCodec::BROTLI => "Parquet compressed with Brotli",
                CompressionCodec::LZO => "Parquet compressed with LZO",
                _ => continue,
            };
            return Err(Error::Foreign(
                name,
                "write it with Snappy, zstd, gzip or LZ4",
            ));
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
