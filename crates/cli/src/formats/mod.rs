//! Inputs that are not text tables: Matrix Market, NumPy, PNG and Parquet, which have no layout to
//! work out, and workbooks, whose sheets become text.
//!
//! The first bytes say which it is, so a pipe or an odd extension makes no difference.

pub mod complex;
mod foreign;
mod guard;
pub mod image;
pub mod market;
pub mod npy;
mod parquet;
pub mod workbook;

use std::io::{self, Read};
use std::ops::Range;

use stats::core_mat::{MatMut, SparseMat};
use stats::{Mat, MatRef};

use self::complex::Held;
use self::image::Image;
use self::npy::Npy;
use self::parquet::Parquet;
use crate::memory::{self, TooLarge};
use crate::source::{Source, decode};

/// The most rows, or columns, that a header may claim.
const LONGEST_SIDE: u64 = 100_000_000;

/// In a file that goes by columns, each column of a block takes a read of its own, which so many
/// rows repay: from the disk, and from a page of Parquet that is in memory.
const FORTRAN_ROWS: usize = 2048;
const PARQUET_ROWS: usize = 512;

/// From here on, not every integer is an `f64`.
pub const LONG: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A format shows itself within this many bytes.
const SIGNATURE_BYTES: u64 = 512;

/// Why a matrix could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The matrix does not fit in memory.
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
    /// The header claims no rows or columns, or too many.
    #[error(
        "the header claims {rows} rows and {cols} columns; \
         each must be from 1 to {LONGEST_SIDE}"
    )]
    Size { rows: u64, cols: u64 },
    /// The header claims more than the file could hold.
    #[error("the header claims {entries} entries, but the file has only {bytes} bytes")]
    TooShort { entries: u64, bytes: u64 },
    /// A line of a Matrix Market file is wrong.
    #[error("line {line}: {fault}")]
    Market { line: u64, fault: market::Fault },
    /// The entries do not make a sparse matrix.
    #[error(transparent)]
    Sparse(#[from] stats::core_mat::SparseError),
    /// The start of a NumPy file is damaged.
    #[error("its .npy header is damaged")]
    NpyHeader,
    /// A NumPy array is not a matrix.
    #[error("the array has {0} dimensions; reshape it to 1 or 2")]
    Dimensions(usize),
    /// A NumPy array does not hold real numbers.
    #[error("the array's type is {0}; save it as float32, float64, integers or booleans")]
    DataType(String),
    /// A command that takes real numbers was given complex ones.
    #[error("the matrix is complex, which only scree svd, eigen and solve take")]
    Complex,
    /// An image is damaged.
    #[error("this PNG cannot be read: {0}")]
    Png(#[from] png::DecodingError),
    /// The format is one that is not read, and this is what to do.
    #[error("this is {0}, which is not read; {1}")]
    Foreign(&'static str, &'static str),
    /// The library that reads this kind of file gave up.
    #[error("this {0} cannot be read: {1}")]
    Unreadable(&'static str, String),
}

/// The kinds of input.
#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// Anything else.
    Text,
    /// Matrix Market.
    Market,
    /// NumPy's `.npy`.
    Npy,
    /// A PNG image.
    Png,
    /// Apache Parquet.
    Parquet,
    /// A zip archive, as an .xlsx workbook is.
    Workbook,
}

impl Format {
    /// The format that the first bytes of `source` announce.
    pub fn of(source: &Source) -> Result<Self, Error> {
        let mut head = Vec::new();
        let mut text = decode(source.start(), None).take(SIGNATURE_BYTES);
        text.read_to_end(&mut head)?;
        foreign::refuse(&head)?;
        Ok(match &head[..] {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [b'P', b'K', 3, 4, ..] => Self::Workbook,
            // A name such as PAR1 may open a text, where no control character follows it.
            [b'P', b'A', b'R', b'1', 0x15 | 0x16, ..] => Self::Parquet,
            head if market::after_banner(head).is_some() => Self::Market,
            _ => Self::Text,
        })
    }
}

/// A column of a table whose file gives its type.
pub struct Field {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub content: Content,
}

/// What such a column holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Numbers,
    WholeNumbers,
    Text,
    Dates,
    RowNames,
    /// Lists or maps.
    Nested,
}

/// A table that was put together in memory.
pub struct Rearranged {
    /// Its columns: the labels, if it has any, and then the numbers.
    pub fields: Vec<Field>,
    /// A name for each row.
    pub labels: Option<Vec<String>>,
    /// The other columns, with NaN for a gap.
    pub numbers: Mat<f64>,
    /// Whether they came from single precision.
    pub is_single: bool,
}

/// A matrix as its file stores it. Neither side is zero.
pub enum Array {
    /// Every entry of a Matrix Market file.
    Dense(Mat<f64>),
    /// The entries that are not zero.
    Sparse(SparseMat<f64>),
    /// NumPy's.
    Npy(Npy),
    /// The samples of a PNG.
    Image(Box<Image>),
    /// Named columns on disk.
    Parquet(Box<Parquet>),
    /// Named columns in memory.
    Rearranged(Box<Rearranged>),
}

impl Array {
    /// Opens `source`, unless it is a text table.
    pub fn open(source: &Source) -> Result<Option<Self>, Error> {
        Ok(Some(match Format::of(source)? {
            Format::Text | Format::Workbook => return Ok(None),
            Format::Parquet => Self::Parquet(Box::new(Parquet::open(source)?)),
            Format::Market => match market::read(source)? {
                Held::Dense(a) => Self::Dense(a),
                Held::Sparse(a) => Self::Sparse(a),
            },
            Format::Npy => Self::Npy(Npy::open(source)?),
            Format::Png => Self::Image(Box::new(Image::read(source)?)),
        }))
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Dense(a) => a.shape(),
            Self::Sparse(a) => a.shape(),
            Self::Npy(file) => file.shape,
            Self::Image(image) => image.shape(),
            Self::Parquet(file) => file.shape,
            Self::Rearranged(table) => (table.numbers.nrows(), table.fields.len()),
        }
    }

    /// The names and types of the columns, if it has them.
    pub fn fields(&self) -> Option<&[Field]> {
        match self {
            Self::Parquet(file) => Some(&file.fields),
            Self::Rearranged(table) => Some(&table.fields),
            _ => None,
        }
    }

    /// Whether the file stores column `j` in single precision.
    pub fn is_single(&self, j: usize) -> bool {
        match self {
            Self::Npy(file) => file.is_single(),
            Self::Parquet(file) => file.is_single(j),
            Self::Rearranged(table) => table.is_single,
            _ => false,
        }
    }

    /// The entry at `place`, which was read as `x`, with the digits that the file gives it.
    pub fn spell(&self, place @ (i, j): (usize, usize), x: f64) -> Result<String, Error> {
        Ok(match self {
            Self::Parquet(file) => file.text(place)?,
            Self::Rearranged(table) => match (&table.labels, j) {
                (Some(labels), 0) => labels[i].clone(),
                _ if x.is_nan() => String::new(),
                _ if table.is_single => (x as f32).to_string(),
                _ => x.to_string(),
            },
            Self::Npy(file) if file.is_single() => (x as f32).to_string(),
            Self::Npy(file) => (file.rounded(place, x)).map_or(x.to_string(), |n| n.to_string()),
            _ => x.to_string(),
        })
    }

    /// How many rows to read at a time, for one who would like `rows`.
    ///
    /// A short file can claim a sparse matrix with more zeros than any pass could get through, so
    /// that is refused if its dense form would not fit in memory.
    pub fn block_height(&self, rows: usize) -> Result<usize, Error> {
        let (m, n) = self.shape();
        let height = match self {
            Self::Sparse(_) => require_dense((m, n)).map(|()| rows)?,
            Self::Npy(file) if file.is_by_columns() => rows.max(FORTRAN_ROWS),
            Self::Parquet(_) => rows.max(PARQUET_ROWS),
            _ => rows,
        };
        require_dense((height.min(m), n))?;
        Ok(height.min(m))
    }

    /// Puts `rows` into `out`, one after another.
    pub fn read_rows(&self, rows: Range<usize>, out: &mut [f64]) -> Result<(), Error> {
        match self {
            Self::Dense(a) => copy_by_rows(a.rows(rows), out, a.ncols()),
            Self::Sparse(a) => {
                out.fill(0.0);
                for (i, out) in rows.zip(out.chunks_exact_mut(a.ncols())) {
                    let (columns, values) = a.row(i);
                    let entries = columns.iter().zip(values);
                    entries.for_each(|(&j, &x)| out[j as usize] = x);
                }
            }
            Self::Npy(file) => file.read_rows(rows, out)?,
            Self::Image(image) => image.read_rows(rows, out),
            Self::Parquet(file) => file.read_rows(rows, out)?,
            Self::Rearranged(table) => {
                let labels = usize::from(table.labels.is_some());
                copy_by_rows(
                    table.numbers.rows(rows),
                    &mut out[labels..],
                    table.fields.len(),
                );
            }
        }
        Ok(())
    }
}

/// Copies the rows of `a` into `out`, where they begin `stride` apart.
pub fn copy_by_rows(a: MatRef<f64>, out: &mut [f64], stride: usize) {
    MatMut::from_col_stride(out, a.ncols(), a.nrows(), stride).copy_from(a.t());
}

/// The shape that a header claims, if it is within the limits.
fn shape(rows: u64, cols: u64) -> Result<(usize, usize), Error> {
    let sides = 1..=LONGEST_SIDE;
    if sides.contains(&rows) && sides.contains(&cols) {
        Ok((rows as usize, cols as usize))
    } else {
        Err(Error::Size { rows, cols })
    }
}

/// Checks that `source` is long enough for `entries` of at least `bytes_each`.
fn require_length(source: &Source, entries: u64, bytes_each: u64) -> Result<(), Error> {
    if entries > source.greatest_length() / bytes_each {
        let bytes = source.contents()?.length();
        return Err(Error::TooShort { entries, bytes });
    }
    Ok(())
}

/// Checks that a matrix of this shape fits in memory.
pub fn require_dense((m, n): (usize, usize)) -> Result<(), TooLarge> {
    memory::require(&[(m, n)], || format!("a dense {m}×{n} matrix"))
}
