//! NumPy arrays of one or two dimensions. One dimension is a column.

use std::io::{self, BufReader, Read, Write};

use npyz::{DType, Deserialize, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};
use stats::Mat;

use super::{Array, Entries, Error, require_dense, require_length, shape};
use crate::source::Source;

const BUFFER_BYTES: usize = 1 << 18;

/// Reads the header, and the entries too unless they can be read by rows later.
pub fn open(source: &Source) -> Result<Array<'_>, Error> {
    let file = NpyFile::new(BufReader::new(source.start()?))?;
    let (m, n) = match *file.shape() {
        [rows] => shape(rows, 1)?,
        [rows, cols] => shape(rows, cols)?,
        ref sides => return Err(Error::Dimensions(sides.len())),
    };
    let (order, size) = (file.order(), file.dtype().num_bytes());
    let entries = entries(source)?;
    require_length(source, file.len(), size.unwrap_or(1) as u64)?;
    if order == Order::C {
        return Ok(Array::OnDisk(source, (m, n)));
    }
    require_dense((m, n))?;
    let mut a = Mat::zeros(m, n);
    for (to, x) in a.as_mut_slice().iter_mut().zip(entries) {
        *to = x?;
    }
    Ok(Array::Held(a))
}

/// The entries, in the order of the file.
pub fn entries(source: &Source) -> Result<Entries<'_>, Error> {
    let file = NpyFile::new(BufReader::with_capacity(BUFFER_BYTES, source.pass()?))?;
    let DType::Plain(kind) = file.dtype() else {
        return Err(Error::DataType("a record".into()));
    };
    let entries = match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => widened(file, |x: f64| x),
        (TypeChar::Float, 4) => widened::<f32>(file, f64::from),
        (TypeChar::Int, 8) => widened(file, |x: i64| x as f64),
        (TypeChar::Int, 4) => widened::<i32>(file, f64::from),
        (TypeChar::Int, 2) => widened::<i16>(file, f64::from),
        (TypeChar::Int, 1) => widened::<i8>(file, f64::from),
        (TypeChar::Uint, 8) => widened(file, |x: u64| x as f64),
        (TypeChar::Uint, 4) => widened::<u32>(file, f64::from),
        (TypeChar::Uint, 2) => widened::<u16>(file, f64::from),
        (TypeChar::Uint, 1) => widened::<u8>(file, f64::from),
        (TypeChar::Bool, 1) => widened::<bool>(file, f64::from),
        _ => None,
    };
    entries.ok_or_else(|| Error::DataType(kind.to_string()))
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

fn widened<'a, T: Deserialize + 'a>(
    file: NpyFile<impl Read + 'a>,
    widen: impl Fn(T) -> f64 + 'a,
) -> Option<Entries<'a>> {
    let explain = |cause: io::Error| match cause.kind() {
        io::ErrorKind::UnexpectedEof => io::Error::other("the file ends before its last entry"),
        _ => cause,
    };
    let entries = file.data::<T>().ok()?;
    Some(Box::new(
        entries.map(move |x| x.map(&widen).map_err(explain)),
    ))
}
