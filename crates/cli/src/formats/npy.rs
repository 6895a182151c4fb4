//! NumPy arrays of one or two dimensions, which stay on disk. One dimension is a column.

use std::io::{self, BufReader, Read, Write};
use std::ops::Range;

use npyz::{
    DType, Deserialize, Endianness, NpyHeader, Order, TypeChar, TypeRead, TypeStr, WriteOptions,
    WriterBuilder,
};
use stats::{Mat, MatRef};

use super::complex::Complex;
use super::{Error, LONG, copy_by_rows, market, require_dense, require_length, shape};
use crate::source::{Source, Store};
use crate::system::Mapped;
use crate::terminal::note;

/// NumPy itself refuses a longer header.
const LONGEST_HEADER: usize = 10_000;

const ROUNDED: &str = "the new numbers are rounded to integers, since float64 would round the long \
                       integers that stay; a .csv holds both exactly";

/// Turns the bytes of some entries into numbers.
type Widen = Box<dyn Fn(&[u8], &mut [f64]) -> io::Result<()> + Sync>;

/// An array whose header has been checked.
pub struct Npy {
    /// The numbers of rows and columns.
    pub shape: (usize, usize),
    file: Store,
    kind: TypeStr,
    order: Order,
    /// Where the entries begin.
    start: usize,
    /// The bytes in each or, if they are complex, in each of their two parts.
    size: usize,
    is_complex: bool,
    widen: Widen,
}

impl Npy {
    /// Reads the header of a real array.
    pub fn open(source: &Source) -> Result<Self, Error> {
        Some(Self::open_any(source)?)
            .filter(|file| !file.is_complex)
            .ok_or(Error::Complex)
    }

    /// The same for one that may be complex.
    pub fn open_any(source: &Source) -> Result<Self, Error> {
        let file = source.contents()?.clone();
        let (start, text) = header_text(&file)?;
        let text = in_usual_spelling(&text).ok_or(Error::NpyHeader)?;
        let length = (text.len() as u32).to_le_bytes();
        let bytes = [b"\x93NUMPY\x03\x00", &length[..], text.as_bytes()].concat();
        let header = NpyHeader::from_reader(&bytes[..]).map_err(|_| Error::NpyHeader)?;
        let (m, n) = match *header.shape() {
            [rows] => shape(rows, 1)?,
            [rows, cols] => shape(rows, cols)?,
            ref sides => return Err(Error::Dimensions(sides.len())),
        };
        let DType::Plain(kind) = header.dtype() else {
            return Err(Error::DataType("a record".into()));
        };
        let is_complex =
            kind.type_char() == TypeChar::Complex && matches!(kind.size_field(), 8 | 16);

        let part = || format!("{}f{}", kind.endianness().to_str(), kind.size_field() / 2).parse();
        let kind = if is_complex {
            part().map_err(|_| Error::NpyHeader)?
        } else {
            kind
        };
        let (size, widen) = entry_type(&kind)?;
        require_length(
            source,
            header.len(),
            (size << usize::from(is_complex)) as u64,
        )?;
        Ok(Self {
            shape: (m, n),
            kind,
            file,
            order: header.order(),
            start,
            size,
            is_complex,
            widen,
        })
    }

    /// All the entries, if they are complex.
    pub fn read_if_complex(&self) -> Result<Option<Mat<Complex>>, Error> {
        const AT_ONCE: usize = 1 << 14;
        if !self.is_complex {
            return Ok(None);
        }
        let (m, n) = self.shape;
        require_dense((m, 2 * n))?;
        let (mut a, mut places, mut parts) =
            (Mat::zeros(m, n), self.places(self.order), Vec::new());
        for first in (0..m * n).step_by(AT_ONCE) {
            parts.resize(2 * AT_ONCE.min(m * n - first), 0.0);
            self.read_entries(2 * first, &mut parts)?;
            for (z, place) in parts.chunks_exact(2).zip(&mut places) {
                a[place] = Complex::new(z[0], z[1]);
            }
        }
        Ok(Some(a))
    }

    /// The entries where they lie, if they are this machine's `f64` in a file.
    pub fn map(&self) -> Option<Mapped> {
        let is_double = self.kind.type_char() == TypeChar::Float && self.size == 8;
        let is_native = is_double && self.kind.endianness() == Endianness::of_machine();
        let count = self.shape.0 * self.shape.1;
        Mapped::new(self.file.file().filter(|_| is_native)?, self.start, count)
    }

    /// Whether they go column after column, in Fortran's order.
    pub fn is_by_columns(&self) -> bool {
        self.order == Order::Fortran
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

    /// Whether the entries are `float32`.
    pub fn is_single(&self) -> bool {
        self.kind.type_char() == TypeChar::Float && self.size == 4
    }

    /// The entry at `(i, j)`, if it is an integer that may be too long for an `f64`, and is read as `x`.
    pub fn rounded(&self, (i, j): (usize, usize), x: f64) -> Option<i128> {
        if !self.has_long_integers() || x.abs() < LONG {
            return None;
        }
        let at = match self.order {
            Order::C => i * self.shape.1 + j,
            Order::Fortran => j * self.shape.0 + i,
        };
        let mut bytes = [0; 8];
        self.file_at(at).read_exact(&mut bytes).ok()?;
        self.swap(&mut bytes);
        let entry = match self.kind.type_char() {
            TypeChar::Int => i64::from_le_bytes(bytes).into(),
            _ => u64::from_le_bytes(bytes).into(),
        };
        (entry as f64 == x).then_some(entry)
    }

    /// Whether `all`, the array with some entries changed, may have lost digits of one that is not.
    pub fn is_rounded_in(&self, all: MatRef<f64>) -> bool {
        self.has_long_integers()
            && (self.places(self.order)).any(|place| self.rounded(place, all[place]).is_some())
    }

    /// Writes the file again with the entries of `all`, in its own type, which is `float32` or an
    /// integer of 64 bits. An entry that has not changed keeps its bytes.
    pub fn write_with(&self, all: MatRef<f64>, mut out: impl Write) -> io::Result<()> {
        let mut file = BufReader::new(self.file.from(0));
        io::copy(&mut (&mut file).take(self.start as u64), &mut out)?;
        let (entry, mut old, mut is_noted) = (&mut [0; 8][..self.size], [0.0], self.is_single());
        for (i, j) in self.places(self.order) {
            file.read_exact(entry)?;
            (self.widen)(entry, &mut old)?;
            let x = all[(i, j)];
            if x != old[0] && !x.is_nan() {
                let whole = x.round() as i128;
                match self.kind.type_char() {
                    TypeChar::Float if (x as f32).is_finite() => {
                        entry.copy_from_slice(&(x as f32).to_le_bytes());
                    }
                    TypeChar::Int if i64::try_from(whole).is_ok() => {
                        entry.copy_from_slice(&(whole as i64).to_le_bytes());
                    }
                    TypeChar::Uint if u64::try_from(whole).is_ok() => {
                        entry.copy_from_slice(&(whole as u64).to_le_bytes());
                    }
                    _ => {
                        let (row, column, kind) = (i + 1, j + 1, &self.kind);
                        return Err(io::Error::other(format!(
                            "row {row}, column {column} becomes {x:e}, which the array's type \
                             {kind} cannot hold; write a .csv"
                        )));
                    }
                }
                self.swap(entry);
                if !std::mem::replace(&mut is_noted, true) {
                    note(ROUNDED);
                }
            }
            out.write_all(entry)?;
        }
        Ok(())
    }

    /// Writes `all` with every digit of the integers that have not changed: as rows of text with
    /// this `separator`, or else as a Matrix Market file.
    pub fn write_text(
        &self,
        all: MatRef<f64>,
        separator: Option<u8>,
        mut out: impl Write,
    ) -> io::Result<()> {
        if separator.is_none() {
            market::write_header(&mut out, "real", self.shape)?;
        }
        for (i, j) in self.places(separator.map_or(Order::Fortran, |_| Order::C)) {
            match self.rounded((i, j), all[(i, j)]) {
                Some(entry) => write!(out, "{entry}")?,
                None => out.write_all(zmij::Buffer::new().format(all[(i, j)]).as_bytes())?,
            }
            out.write_all(&[separator.filter(|_| j + 1 < self.shape.1).unwrap_or(b'\n')])?;
        }
        Ok(())
    }

    fn has_long_integers(&self) -> bool {
        self.kind.type_char() != TypeChar::Float && self.size == 8
    }

    /// The place of every entry, in `order`.
    fn places(&self, order: Order) -> impl Iterator<Item = (usize, usize)> {
        let (m, n) = self.shape;
        (0..m * n).map(move |at| match order {
            Order::C => (at / n, at % n),
            Order::Fortran => (at % m, at / m),
        })
    }

    /// Turns the bytes of an entry from the file's order to little-endian, or back.
    fn swap(&self, entry: &mut [u8]) {
        if self.kind.endianness() == Endianness::Big {
            entry.reverse();
        }
    }

    /// The file from entry `first` on.
    fn file_at(&self, first: usize) -> impl Read {
        self.file.from((self.start + first * self.size) as u64)
    }

    /// Fills `out` from entry `first` on, in the order of the file.
    fn read_entries(&self, first: usize, out: &mut [f64]) -> io::Result<()> {
        const AT_ONCE: usize = 1 << 14;
        let mut file = self.file_at(first);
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

/// Starts an array of a `kind` such as `<f8`, whose entries are to follow row after row.
pub fn write_header(out: impl Write, kind: &str, (m, n): (usize, usize)) -> io::Result<()> {
    let kind = kind.parse().map_err(io::Error::other)?;
    WriteOptions::new_header_only()
        .dtype(DType::Plain(kind))
        .shape(&[m as u64, n as u64])
        .writer(out)
        .write_header_only()
        .map(drop)
}

/// Where the entries begin, and the header if it is safe to parse. The parser would allocate any length
/// that is claimed, and takes exponential time over nested brackets, of which a matrix has two.
fn header_text(file: &Store) -> Result<(usize, String), Error> {
    let mut bytes = Vec::new();
    let mut head = file.from(0).take(LONGEST_HEADER as u64);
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
    Ok((before + text.len(), String::from_utf8_lossy(text).into()))
}

/// `header` as NumPy writes it today, which is all that the parser takes. NumPy itself also reads
/// Python 2's `(7L, 3L)`, and a type by any of its names.
fn in_usual_spelling(header: &str) -> Option<String> {
    let header = header.replace('"', "'");
    let (before, rest) = header.split_once("'descr'")?;
    let [colon, kind, after] = Vec::from_iter(rest.splitn(3, '\''))[..] else {
        return None;
    };
    let name = kind.trim_start_matches(['<', '>', '=', '|']);
    let sized = |stem, letter| {
        let bits: u32 = name.strip_prefix(stem)?.parse().ok()?;
        Some(format!("{letter}{}", bits / 8))
    };
    let long_name = (sized("float", 'f').or(sized("int", 'i')))
        .or(sized("uint", 'u'))
        .or(sized("complex", 'c'));
    let name = match long_name.as_deref().unwrap_or(name) {
        "d" | "double" | "float" => "f8",
        "f" | "single" => "f4",
        "?" | "bool" => "b1",
        "D" | "complex" => "c16",
        "F" => "c8",
        name => name,
    };
    let order = match kind.chars().next() {
        Some(order @ ('<' | '>')) => order.to_string(),
        _ if name == "O" || name.ends_with('1') => "|".into(),
        _ => Endianness::of_machine().to_str().into(),
    };
    let [before, after] = [before, after].map(|text| text.replace('L', ""));
    Some(format!("{before}'descr'{colon}'{order}{name}'{after}"))
}

/// The bytes in an entry, and what reads them.
fn entry_type(kind: &TypeStr) -> Result<(usize, Widen), Error> {
    let dtype = &DType::Plain(kind.clone());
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
