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
//! a `pattern` has no values, so each entry is 1. Entries that repeat are added.

use std::io::{self, BufRead, BufReader, Write};

use stats::core_mat::SparseMat;
use stats::{Mat, MatRef};

use super::{Error, Matrix, require_dense, require_length, shape};
use crate::source::{Source, decode};
use crate::wording::quoted;

/// How every such file begins.
pub const BANNER: &str = "%%MatrixMarket";

/// What is wrong with a line.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(
        "the banner must go on with matrix; coordinate or array; real, integer or (with \
         coordinate) pattern; and general, symmetric or skew-symmetric"
    )]
    Banner,
    #[error("the matrix is complex, and only real ones are supported")]
    Complex,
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
}

/// Reads a whole file.
pub fn read(source: &Source) -> Result<Matrix, Error> {
    let mut lines = Lines {
        reader: BufReader::new(decode(source.pass()?, None)),
        text: Vec::new(),
        line: 0,
    };
    lines.advance()?;
    let banner = Banner::parse(&lines.text).map_err(|fault| lines.blame(fault))?;
    let [rows, cols, entries] = if banner.is_sparse {
        lines.fields("rows, columns and entries", 3, false)?.0
    } else {
        lines.fields("rows and columns", 2, false)?.0
    };
    let shape = shape(rows, cols)?;
    if banner.mirror.is_some() && rows != cols {
        return Err(lines.blame(Fault::NotSquare));
    }
    let matrix = if banner.is_sparse {
        require_length(source, entries, 4)?;
        Matrix::Sparse(coordinates(&mut lines, &banner, shape, entries)?)
    } else {
        let least = banner.mirror.map_or(rows * cols, |_| rows * (rows - 1) / 2);
        require_length(source, least, 2)?;
        Matrix::Dense(array(&mut lines, &banner, shape)?)
    };
    if lines.advance_to_data()? {
        return Err(lines.blame(Fault::Surplus));
    }
    Ok(matrix)
}

/// Writes `a` as a general array.
pub fn write(mut out: impl Write, a: MatRef<f64>) -> io::Result<()> {
    writeln!(out, "{BANNER} matrix array real general")?;
    writeln!(out, "{} {}", a.nrows(), a.ncols())?;
    let mut digits = ryu::Buffer::new();
    a.entries()
        .try_for_each(|x| writeln!(out, "{}", digits.format(x)))
}

impl Banner {
    fn parse(line: &[u8]) -> Result<Self, Fault> {
        let line = String::from_utf8_lossy(line).to_lowercase();
        let words: Vec<_> = line.split_whitespace().collect();
        let [_, "matrix", storage, field, symmetry] = words[..] else {
            return Err(Fault::Banner);
        };
        let (is_sparse, is_pattern) = match (storage, field) {
            (_, "complex") => return Err(Fault::Complex),
            ("coordinate", "pattern") => (true, true),
            ("coordinate", "real" | "double" | "integer") => (true, false),
            ("array", "real" | "double" | "integer") => (false, false),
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
        })
    }
}

fn coordinates(
    lines: &mut Lines<impl BufRead>,
    banner: &Banner,
    (m, n): (usize, usize),
    entries: u64,
) -> Result<SparseMat<f64>, Error> {
    let expected = if banner.is_pattern {
        "a row and a column"
    } else {
        "a row, a column and a finite number"
    };
    let mut triplets = Vec::new();
    let mut is_lower = None;
    for _ in 0..entries {
        let ([row, col, _], x) = lines.fields(expected, 2, !banner.is_pattern)?;
        if !(1..=m as u64).contains(&row) || !(1..=n as u64).contains(&col) {
            return Err(lines.blame(Fault::Outside(row, col)));
        }
        let (i, j) = (row as u32 - 1, col as u32 - 1);
        triplets.push((i, j, x));
        match banner.mirror {
            Some(sign) if i == j && sign < 0.0 && x != 0.0 => {
                return Err(lines.blame(Fault::SkewDiagonal));
            }
            Some(_) if i != j && *is_lower.get_or_insert(i > j) != (i > j) => {
                return Err(lines.blame(Fault::BothTriangles));
            }
            Some(sign) if i != j => triplets.push((j, i, sign * x)),
            _ => {}
        }
    }
    let triplets = triplets.into_iter();
    let widened = triplets.map(|(i, j, x)| (i as usize, j as usize, x));
    Ok(SparseMat::from_triplets(m, n, widened)?)
}

fn array(
    lines: &mut Lines<impl BufRead>,
    banner: &Banner,
    (m, n): (usize, usize),
) -> Result<Mat<f64>, Error> {
    require_dense((m, n))?;
    let mut a = Mat::zeros(m, n);
    for j in 0..n {
        let first = banner.mirror.map_or(0, |sign| j + usize::from(sign < 0.0));
        for i in first..m {
            a[(i, j)] = lines.fields("one finite number", 0, true)?.1;
            if let Some(sign) = banner.mirror {
                a[(j, i)] = sign * a[(i, j)];
            }
        }
    }
    Ok(a)
}

/// A file, and the line that was last read from it.
struct Lines<R> {
    reader: R,
    text: Vec<u8>,
    line: u64,
}

impl<R: BufRead> Lines<R> {
    /// Returns false at the end.
    fn advance(&mut self) -> io::Result<bool> {
        self.text.clear();
        self.line += 1;
        Ok(self.reader.read_until(b'\n', &mut self.text)? > 0)
    }

    /// The same, passing over blank lines and comments.
    fn advance_to_data(&mut self) -> io::Result<bool> {
        while self.advance()? {
            if !matches!(self.text.trim_ascii_start(), [] | [b'%', ..]) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Reads a line of up to three whole numbers and then perhaps a value, which is otherwise 1.
    fn fields(
        &mut self,
        expected: &'static str,
        counts: usize,
        has_value: bool,
    ) -> Result<([u64; 3], f64), Error> {
        if !self.advance_to_data()? {
            return Err(self.blame(Fault::Ended(expected)));
        }
        let parse = || {
            let mut words = str::from_utf8(&self.text).ok()?.split_ascii_whitespace();
            let mut whole = [0; 3];
            for count in &mut whole[..counts] {
                *count = words.next()?.parse().ok()?;
            }
            let x = if has_value {
                value(words.next()?)?
            } else {
                1.0
            };
            words.next().is_none().then_some((whole, x))
        };
        parse().ok_or_else(|| {
            let text = String::from_utf8_lossy(self.text.trim_ascii()).into();
            self.blame(Fault::Fields { expected, text })
        })
    }

    fn blame(&self, fault: Fault) -> Error {
        let line = self.line;
        Error::Market { line, fault }
    }
}

/// A finite number, or NaN for a gap. Fortran writes a `D` before the exponent.
fn value(word: &str) -> Option<f64> {
    let x = fast_float2::parse(word).or_else(|_| fast_float2::parse(word.replace(['D', 'd'], "e")));
    x.ok().filter(|x: &f64| !x.is_infinite())
}
