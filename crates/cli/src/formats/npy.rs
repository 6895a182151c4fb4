//! NumPy arrays of one or two dimensions, which stay on disk. One dimension is a column.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use npyz::{DType, Deserialize, NpyHeader, Order, TypeChar, TypeRead, WriteOptions, WriterBuilder};
use stats::MatRef;

use super::{Error, copy_by_rows, require_length, shape};
use crate::source::Source;

/// NumPy itself refuses a longer header.
const LONGEST_HEADER: usize = 10_000;
/// In Fortran's order each column of a block takes a read of its own, which this many rows repay.
const FORTRAN_ROWS: usize = 2048;

/// Turns the bytes of some entries into numbers.
type Widen = Box<dyn Fn(&[u8], &mut [f64]) -> io::Result<()> + Sync>;

/// An array whose header has been checked.
pub struct Npy<'a> {
    /// The numbers of rows and columns.
    pub shape: (usize, usize),
    /// Whether the entries are `float32`.
    pub is_single: bool,
    source: &'a Source,
    order: Order,
    /// Where the entries begin.
    start: usize,
    /// The bytes in each.
    size: usize,
    widen: Widen,
}

impl<'a> Npy<'a> {
    /// Reads the header.
    pub fn open(source: &'a Source) -> Result<Self, Error> {
        let bytes = header_bytes(source)?;
        let header = NpyHeader::from_reader(&bytes[..]).map_err(|_| Error::NpyHeader)?;
        let (m, n) = match *header.shape() {
            [rows] => shape(rows, 1)?,
            [rows, cols] => shape(rows, cols)?,
            ref sides => return Err(Error::Dimensions(sides.len())),
        };
        let (size, widen) = entry_type(&header.dtype())?;
        require_length(source, header.len(), size as u64)?;
        Ok(Self {
            shape: (m, n),
            is_single: header.dtype().descr().contains("f4"),
            source,
            order: header.order(),
            start: bytes.len(),
            size,
            widen,
        })
    }

    /// The fewest rows that are worth a call of [`read_rows`](Self::read_rows).
    pub fn fewest_rows(&self) -> usize {
        match self.order {
            Order::C => 1,
            Order::Fortran => FORTRAN_ROWS,
        }
    }

    /// Puts `rows` into `out`, one after another.
    pub fn read_rows(&self, rows: Range<usize>, out: &mut [f64]) -> io::Result<()> {
        let (m, n) = self.shape;
        if self.order == Order::C {
            return self.read_entries(rows.start * n, out);
        }
        // A few columns at a time stay in cache while they are turned round.
        const STRIP: usize = 32;
        let height = rows.len();
        let mut strip = vec![0.0; height * n.min(STRIP)];
        for first in (0..n).step_by(STRIP) {
            let width = STRIP.min(n - first);
            let strip = &mut strip[..height * width];
            let run = if height == m { strip.len() } else { height };
            for (column, j) in strip.chunks_mut(run).zip(first..) {
                self.read_entries(j * m + rows.start, column)?;
            }
            let strip = MatRef::from_col_major(strip, height, width);
            copy_by_rows(strip, &mut out[first..], n);
        }
        Ok(())
    }

    /// Fills `out` from entry `first` on, in the order of the file.
    fn read_entries(&self, first: usize, out: &mut [f64]) -> io::Result<()> {
        const AT_ONCE: usize = 1 << 14;
        let mut file = self.source.start()?;
        file.seek(SeekFrom::Start((self.start + first * self.size) as u64))?;
        let mut bytes = vec![0; out.len().min(AT_ONCE) * self.size];
        for out in out.chunks_mut(AT_ONCE) {
            let bytes = &mut bytes[..out.len() * self.size];
            file.read_exact(bytes).map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => {
                    io::Error::other("the file ends before its last entry")
                }
                _ => cause,
            })?;
            (self.widen)(bytes, out)?;
        }
        Ok(())
    }
}

/// Starts an array of `f64`, whose entries are to follow in little-endian order, row after row.
pub fn write_header(out: impl Write, (m, n): (usize, usize)) -> io::Result<()> {
    let kind = "<f8".parse().map_err(io::Error::other)?;
    WriteOptions::new_header_only()
        .dtype(DType::Plain(kind))
        .shape(&[m as u64, n as u64])
        .writer(out)
        .write_header_only()
        .map(drop)
}

/// All that comes before the entries, if it is safe to parse. The parser would allocate any length
/// that is claimed, and takes exponential time over nested brackets, of which a matrix has two.
fn header_bytes(source: &Source) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let mut head = source.start()?.take(LONGEST_HEADER as u64);
    head.read_to_end(&mut bytes)?;
    let (before, length) = match bytes.get(6..12) {
        Some(&[1, _, a, b, ..]) => (10, u32::from_le_bytes([a, b, 0, 0])),
        Some(&[_, _, a, b, c, d]) => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return Err(Error::NpyHeader),
    };
    let text = bytes[before..].get(..length as usize);
    let text = text.ok_or(Error::NpyHeader)?;
    if memchr::memmem::find(text, b"'descr': [").is_some() {
        return Err(Error::DataType("a record".into()));
    }
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > 2 {
        return Err(Error::NpyHeader);
    }
    bytes.truncate(before + text.len());
    Ok(bytes)
}

/// The bytes in an entry, and what reads them.
fn entry_type(dtype: &DType) -> Result<(usize, Widen), Error> {
    let DType::Plain(kind) = dtype else {
        return Err(Error::DataType("a record".into()));
    };
    let found = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => widened(dtype, |x: f64| x),
        (TypeChar::Float, 4) => widened::<f32>(dtype, f64::from),
        (TypeChar::Int, 8) => widened(dtype, |x: i64| x as f64),
        (TypeChar::Int, 4) => widened::<i32>(dtype, f64::from),
        (TypeChar::Int, 2) => widened::<i16>(dtype, f64::from),
        (TypeChar::Int, 1) => widened::<i8>(dtype, f64::from),
        (TypeChar::Uint, 8) => widened(dtype, |x: u64| x as f64),
        (TypeChar::Uint, 4) => widened::<u32>(dtype, f64::from),
        (TypeChar::Uint, 2) => widened::<u16>(dtype, f64::from),
        (TypeChar::Uint, 1) => widened::<u8>(dtype, f64::from),
        (TypeChar::Bool, 1) => widened::<bool>(dtype, f64::from),
        _ => None,
    };
    found.ok_or_else(|| Error::DataType(kind.to_string()))
}

fn widened<T: Deserialize<TypeReader: Sync + 'static>>(
    dtype: &DType,
    widen: impl Fn(T) -> f64 + Sync + 'static,
) -> Option<(usize, Widen)> {
    let reader = T::reader(dtype).ok()?;
    let all = move |bytes: &[u8], out: &mut [f64]| {
        for (to, entry) in out.iter_mut().zip(bytes.chunks_exact(size_of::<T>())) {
            *to = widen(reader.read_one(entry)?);
        }
        Ok(())
    };
    Some((size_of::<T>(), Box::new(all)))
}
