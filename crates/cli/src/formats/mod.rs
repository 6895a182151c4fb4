//! Inputs that are plain matrices, with no layout to work out: Matrix Market, NumPy and PNG.
//!
//! The first bytes say which it is, so a pipe or an odd extension makes no difference.

pub mod image;
pub mod market;
pub mod npy;

use std::io::{self, Read};

use stats::Mat;
use stats::core_mat::SparseMat;

use crate::memory::{self, TooLarge};
use crate::source::{Source, decode};

/// The most rows, or columns, that a header may claim.
const LONGEST_SIDE: u64 = 100_000_000;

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
    /// A NumPy array is not a matrix.
    #[error("the array has {0} dimensions; reshape it to 1 or 2")]
    Dimensions(usize),
    /// A NumPy array does not hold real numbers.
    #[error("the array's type is {0}; save it as float32, float64, integers or booleans")]
    DataType(String),
    /// An image is damaged.
    #[error("this PNG cannot be read: {0}")]
    Png(#[from] png::DecodingError),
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
}

impl Format {
    /// The format that the first bytes of `source` announce.
    pub fn of(source: &Source) -> Result<Self, Error> {
        let mut head = Vec::new();
        let mut text = decode(source.start()?, None).take(market::BANNER.len() as u64);
        text.read_to_end(&mut head)?;
        Ok(match &head[..] {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            head if head.eq_ignore_ascii_case(market::BANNER.as_bytes()) => Self::Market,
            _ => Self::Text,
        })
    }
}

/// A matrix as its file stores it.
pub enum Matrix {
    /// Every entry.
    Dense(Mat<f64>),
    /// The entries that are not zero.
    Sparse(SparseMat<f64>),
}

impl Matrix {
    /// Every entry, if they fit in memory.
    pub fn into_dense(self) -> Result<Mat<f64>, Error> {
        match self {
            Self::Dense(a) => Ok(a),
            Self::Sparse(a) => {
                require_dense(a.shape())?;
                Ok(a.to_dense())
            }
        }
    }
}

/// The entries of a matrix, one after another.
pub type Entries<'a> = Box<dyn Iterator<Item = io::Result<f64>> + 'a>;

/// A dense matrix to read by rows.
pub enum Array<'a> {
    /// One whose file is not in that order.
    Held(Mat<f64>),
    /// A NumPy array in C's order, which stays on disk.
    OnDisk(&'a Source, (usize, usize)),
}

impl<'a> Array<'a> {
    /// Opens `source`, unless it is a text table.
    pub fn open(source: &'a Source) -> Result<Option<Self>, Error> {
        Ok(Some(match Format::of(source)? {
            Format::Text => return Ok(None),
            Format::Market => Self::Held(market::read(source)?.into_dense()?),
            Format::Npy => npy::open(source)?,
            Format::Png => Self::Held(image::Image::read(source)?.samples),
        }))
    }

    /// The numbers of rows and columns, neither of which is zero.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::Held(a) => a.shape(),
            Self::OnDisk(_, shape) => *shape,
        }
    }

    /// The entries, row after row.
    pub fn entries(&self) -> Result<Entries<'_>, Error> {
        match self {
            Self::Held(a) => Ok(Box::new(a.t().entries().map(Ok))),
            Self::OnDisk(source, _) => npy::entries(source),
        }
    }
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
    let bytes = source.length();
    if entries > bytes / bytes_each {
        return Err(Error::TooShort { entries, bytes });
    }
    Ok(())
}

fn require_dense((m, n): (usize, usize)) -> Result<(), TooLarge> {
    memory::require(&[(m, n)], || format!("a dense {m}×{n} matrix"))
}
