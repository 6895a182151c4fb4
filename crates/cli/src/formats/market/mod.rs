//! Matrix Market files.
//!
//! ```text
//! %%MatrixMarket matrix coordinate real symmetric     the banner
//! % any comments
//! 3 3 2                                               rows, columns, entries
//! 1 1 4.5                                             row and column from 1, value
//! 3 1 -1
//! ```
//!
//! An `array` lists values alone, column after column. A symmetric matrix stores one triangle, and
//! a `pattern` has no values, so each entry is 1. Entries that repeat are added. A `complex` value is
//! two numbers, and a `hermitian` matrix has the conjugates in its other triangle.

mod lines;

use std::io::{self, BufRead, BufReader, Write};

use stats::core_mat::buffer::try_with_capacity;
use stats::core_mat::{Scalar, SparseError, SparseMat};
use stats::{Mat, MatRef};

use self::lines::{Lines, Words};
use super::complex::{Complex, Held};
use super::{Error, require_dense, require_length, shape};
use crate::memory;
use crate::source::{self, Source};
use crate::wording::quoted;

/// How every such file begins.
const BANNER: &str = "%%MatrixMarket";

/// What is wrong with a line.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(
        "the banner must go on with matrix; coordinate or array; real, complex, integer or \
         (with coordinate) pattern; and general, symmetric, skew-symmetric or hermitian"
    )]
    Banner,

    #[error("a symmetric matrix must be square")]
    NotSquare,
    #[error("expected {expected}, but found {}", quoted(.text))]
    Fields {
        expected: &'static str,
        text: String,
    },
    #[error("row {0}, column {1} is outside the matrix; both count from 1")]
    Outside(u64, u64),
    #[error("a symmetric file lists one triangle, but this one has entries in both")]
    BothTriangles,
    #[error("a skew-symmetric matrix has only zeros on its diagonal")]
    SkewDiagonal,
    #[error("the file ends where {0} should follow")]
    Ended(&'static str),
    #[error("there are more entries than the header claims")]
    Surplus,
}

struct Banner {
    is_sparse: bool,
    is_pattern: bool,
    /// What an entry is multiplied by to give its mirror image, if that is left out.
    mirror: Option<f64>,
    is_complex: bool,
    is_hermitian: bool,
}

/// What an entry can be.
trait Value: Scalar<Real = f64> {
    /// What a line of a sparse file holds, and one of a dense file.
    const EXPECTED: [&str; 2];

    fn parse(words: &mut Words) -> Option<Self>;
}

impl Value for f64 {
    const EXPECTED: [&str; 2] = ["a row, a column and a finite number", "one finite number"];

    #[inline(always)]
    fn parse(words: &mut Words) -> Option<Self> {
        words.value()
    }
}

impl Value for Complex {
    const EXPECTED: [&str; 2] = [
        "a row, a column and two finite numbers",
        "two finite numbers",
    ];

    fn parse(words: &mut Words) -> Option<Self> {
        Some(Self::new(words.next_value()?, words.value()?))
    }
}

/// What follows the first word of the banner, if `text` opens with it. Programs slip in its spaces
/// and in its percent signs, two of which make one in C's `printf`.
pub fn after_banner(text: &[u8]) -> Option<&[u8]> {
    let text = text.trim_ascii_start().strip_prefix(b"%")?;
    let start = text.iter().position(|byte| !b"% ".contains(byte))?;
    let name = BANNER.trim_start_matches('%').as_bytes();
    let (word, rest) = text[start..].split_at_checked(name.len())?;
    word.eq_ignore_ascii_case(name).then_some(rest)
}

/// Reads a whole file of real numbers.
pub fn read(source: &Source) -> Result<Held<f64>, Error> {
    match open(source)? {
        (_, banner) if banner.is_complex => Err(Error::Complex),
        (lines, banner) => read_rest(source, lines, &banner),
    }
}

/// Reads a whole file, if its numbers are complex.
pub fn read_if_complex(source: &Source) -> Result<Option<Held<Complex>>, Error> {
    let (lines, banner) = open(source)?;
    banner
        .is_complex
        .then(|| read_rest(source, lines, &banner))
        .transpose()
}

/// The lines after the banner, and what it says.
fn open(source: &Source) -> Result<(Lines<impl BufRead + Send>, Banner), Error> {
    let mut lines = Lines::new(BufReader::new(source::lines(source.pass(), None)));
    let mut first = lines.advance()?;
    while !first.is_empty() && first.trim_ascii().is_empty() {
        first = lines.advance()?;
    }
    let banner = Banner::parse(&first).map_err(|fault| lines.blame(fault))?;
    Ok((lines, banner))
}

fn read_rest<T: Value>(
    source: &Source,
    mut lines: Lines<impl BufRead + Send>,
    banner: &Banner,
) -> Result<Held<T>, Error> {
    let sides = |words: &mut Words| Some((words.whole()?, words.whole()?));
    let ((rows, cols), listed) = if banner.is_sparse {
        let size = |words: &mut Words| Some((sides(words)?, Some(words.whole()?)));
        lines.one("rows, columns and entries", size)?
    } else {
        (lines.one("rows and columns", sides)?, None)
    };
    let shape = shape(rows, cols)?;
    if banner.mirror.is_some() && rows != cols {
        return Err(lines.blame(Fault::NotSquare));
    }
    if let Some(entries) = listed {
        require_length(source, entries, 4)?;
        return Ok(Held::Sparse(coordinates(lines, banner, shape, entries)?));
    }
    let entries = match banner.mirror {
        None => rows * cols,
        Some(sign) if sign < 0.0 => rows * (rows - 1) / 2,
        Some(_) => rows * (rows + 1) / 2,
    };
    require_length(source, entries, 2)?;
    Ok(Held::Dense(array(lines, banner, shape, entries)?))
}

/// Writes `a` as a general array.
pub fn write(mut out: impl Write, a: MatRef<f64>) -> io::Result<()> {
    write_header(&mut out, "real", a.shape())?;
    let mut digits = zmij::Buffer::new();
    a.entries()
        .try_for_each(|x| writeln!(out, "{}", digits.format(x)))
}

/// Starts a general array, whose entries are to follow one to a line, column after column.
pub fn write_header(mut out: impl Write, field: &str, (m, n): (usize, usize)) -> io::Result<()> {
    writeln!(out, "{BANNER} matrix array {field} general\n{m} {n}")
}

impl Banner {
    fn parse(line: &[u8]) -> Result<Self, Fault> {
        let line = String::from_utf8_lossy(after_banner(line).ok_or(Fault::Banner)?).to_lowercase();
        let words: Vec<_> = line.split_whitespace().collect();
        let ["matrix", storage, field, symmetry] = words[..] else {
            return Err(Fault::Banner);
        };
        let (is_sparse, is_pattern) = match (storage, field) {
            ("coordinate", "pattern") => (true, true),
            (
                "coordinate" | "array",
                "real" | "double" | "complex" | "integer" | "unsigned-integer",
            ) => (storage == "coordinate", false),
            _ => return Err(Fault::Banner),
        };
        let mirror = match symmetry {
            "general" => None,
            "symmetric" | "hermitian" => Some(1.0),
            "skew-symmetric" => Some(-1.0),
            _ => return Err(Fault::Banner),
        };
        Ok(Self {
            is_sparse,
            is_pattern,
            mirror,
            is_complex: field == "complex",
            is_hermitian: symmetry == "hermitian",
        })
    }

    /// The mirror image of `x`, which has this `sign`.
    fn image<T: Value>(&self, x: T, sign: f64) -> T {
        if self.is_hermitian {
            x.conj()
        } else {
            x.times(sign)
        }
    }
}

fn coordinates<T: Value>(
    lines: Lines<impl BufRead + Send>,
    banner: &Banner,
    (m, n): (usize, usize),
    entries: u64,
) -> Result<SparseMat<T>, Error> {
    let stored = entries as usize * banner.mirror.map_or(1, |_| 2);
    memory::require(
        &[(m + n, 2), (stored, if T::IS_COMPLEX { 9 } else { 6 })],
        || format!("a sparse {m}×{n} matrix"),
    )?;
    let expected = if banner.is_pattern {
        "a row and a column"
    } else {
        T::EXPECTED[0]
    };
    let parse = |words: &mut Words| {
        let (row, col) = (words.whole()?, words.whole()?);
        Some((
            row,
            col,
            if banner.is_pattern {
                T::ONE
            } else {
                T::parse(words)?
            },
        ))
    };
    let too_large = SparseError::TooLarge { rows: m, cols: n };
    let mut all = Entries::with_room(stored).ok_or(too_large)?;
    let mut is_lower = None;
    lines.rest(entries, expected, parse, |(row, col, x)| {
        if !(1..=m as u64).contains(&row) || !(1..=n as u64).contains(&col) {
            return Err(Fault::Outside(row, col));
        }
        let (i, j) = (row as u32 - 1, col as u32 - 1);
        all.push(i, j, x);
        match banner.mirror {
            Some(sign) if i == j && sign < 0.0 && x != T::ZERO => return Err(Fault::SkewDiagonal),
            Some(_) if i != j && *is_lower.get_or_insert(i > j) != (i > j) => {
                return Err(Fault::BothTriangles);
            }
            Some(sign) if i != j => all.push(j, i, banner.image(x, sign)),
            _ => {}
        }
        Ok(())
    })?;
    Ok(all.into_matrix(m, n)?)
}

/// The rows, columns and values of a file's entries.
struct Entries<T>(Vec<u32>, Vec<u32>, Vec<T>);

impl<T: Value> Entries<T> {
    fn with_room(count: usize) -> Option<Self> {
        Some(Self(
            try_with_capacity(count)?,
            try_with_capacity(count)?,
            try_with_capacity(count)?,
        ))
    }

    #[inline(always)]
    fn push(&mut self, i: u32, j: u32, x: T) {
        self.0.push(i);
        self.1.push(j);
        self.2.push(x);
    }

    /// Most files go row by row or column by column, and are then compressed where they lie.
    fn into_matrix(self, m: usize, n: usize) -> Result<SparseMat<T>, SparseError> {
        let Self(rows, cols, values) = self;
        let offsets = |sorted: Vec<u32>, side: usize| {
            let mut end = 0;
            let mut after = |k| {
                end += sorted[end..]
                    .iter()
                    .take_while(|&&index| index as usize == k)
                    .count();
                end
            };
            Vec::from_iter(std::iter::once(0).chain((0..side).map(&mut after)))
        };
        if rows.is_sorted() {
            SparseMat::from_csr(m, n, offsets(rows, m), cols, values)
        } else if cols.is_sorted() {
            SparseMat::from_csr(n, m, offsets(cols, n), rows, values)?.transpose()
        } else {
            let places = rows.into_iter().zip(cols);
            SparseMat::from_triplets(
                m,
                n,
                places
                    .zip(values)
                    .map(|((i, j), x)| (i as usize, j as usize, x)),
            )
        }
    }
}

fn array<T: Value>(
    lines: Lines<impl BufRead + Send>,
    banner: &Banner,
    (m, n): (usize, usize),
    entries: u64,
) -> Result<Mat<T>, Error> {
    require_dense((m, n << usize::from(T::IS_COMPLEX)))?;
    let mut a = Mat::zeros(m, n);
    let top = |j| banner.mirror.map_or(0, |sign| j + usize::from(sign < 0.0));
    let mut places = (0..n).flat_map(|j| (top(j)..m).map(move |i| (i, j)));
    lines.rest(entries, T::EXPECTED[1], T::parse, |x| {
        let (i, j) = places.next().ok_or(Fault::Surplus)?;
        a[(i, j)] = x;
        if let Some(sign) = banner.mirror.filter(|_| i != j) {
            a[(j, i)] = banner.image(x, sign);
        }
        Ok(())
    })?;
    Ok(a)
}
