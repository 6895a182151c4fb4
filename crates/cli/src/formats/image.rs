//! A PNG image as a matrix: a row for each row of pixels, with the colours side by side.
//!
//! ```text
//! R R R R  G G G G  B B B B
//! R R R R  G G G G  B B B B
//! ```
//!
//! The colours are alike, so they can share their left singular vectors. Transparency is no part
//! of the matrix, and is written back as it was.

use std::io::{self, BufReader, Write};
use std::ops::Range;

use png::{BitDepth, ColorType, Decoder, Encoder, Info, Transformations};
use stats::MatRef;

use super::{Error, copy_by_rows, require_dense, shape};
use crate::source::Source;

/// Deflate packs at most 1032 bytes into one, and a byte holds at most 8 pixels.
const PIXELS_PER_BYTE: u64 = 1032 * 8;

/// A decoded image. Its samples go from 0 to 255, or to 65535 if it has 16 bits.
pub struct Image {
    /// Its size, type and colour space.
    info: Info<'static>,
    bytes: Vec<u8>,
}

impl Image {
    /// Reads an image of any type; of an animation, the first frame.
    pub fn read(source: &Source) -> Result<Self, Error> {
        let mut decoder = Decoder::new(BufReader::new(source.start()?));
        decoder.set_transformations(Transformations::EXPAND);
        let (width, height) = decoder.read_header_info()?.size();
        let (m, n) = shape(height.into(), width.into())?;
        let pixels = u64::from(height) * u64::from(width);
        if pixels / PIXELS_PER_BYTE > source.length() {
            return Err(Error::TooShort {
                entries: pixels,
                bytes: source.length(),
            });
        }
        let mut reader = decoder.read_info()?;
        let info = expanded(reader.info(), reader.output_color_type());
        require_dense((m, n * colours(&info)))?;

        let mut bytes = vec![0; m * n * info.bytes_per_pixel()];
        reader.next_frame(&mut bytes)?;
        Ok(Self { info, bytes })
    }

    /// The numbers of rows and columns of its matrix.
    pub fn shape(&self) -> (usize, usize) {
        let (width, height) = self.info.size();
        (height as usize, width as usize * colours(&self.info))
    }

    /// Puts `rows` of its matrix into `out`, one after another.
    pub fn read_rows(&self, rows: Range<usize>, out: &mut [f64]) {
        for (i, out) in rows.zip(out.chunks_exact_mut(self.shape().1)) {
            for (to, at) in out.iter_mut().zip(samples_of_row(&self.info, i)) {
                let digits = self.bytes[at].iter();
                *to = digits
                    .fold(0, |sum, &byte| sum << 8 | u32::from(byte))
                    .into();
            }
        }
    }

    /// Writes the image with other samples, each rounded to the nearest that it can hold.
    pub fn write_with(mut self, samples: MatRef<f64>, out: impl Write) -> io::Result<()> {
        const BAND: usize = 16;
        let (m, n) = samples.shape();
        let mut band = vec![0.0; BAND.min(m) * n];
        for top in (0..m).step_by(BAND) {
            let rows = top..m.min(top + BAND);
            copy_by_rows(samples.rows(rows.clone()), &mut band, n);
            for (i, row) in rows.zip(band.chunks_exact(n)) {
                for (level, at) in row.iter().zip(samples_of_row(&self.info, i)) {
                    match &mut self.bytes[at] {
                        [byte] => *byte = (level + 0.5) as u8,
                        pair => pair.copy_from_slice(&((level + 0.5) as u16).to_be_bytes()),
                    }
                }
            }
        }
        encode(out, self.info, &self.bytes)
    }
}

/// Writes 8-bit red, green, blue and opacity, row after row.
pub fn write_rgba(out: impl Write, width: usize, pixels: &[[u8; 4]]) -> io::Result<()> {
    let mut info = Info::with_size(width as u32, (pixels.len() / width) as u32);
    info.color_type = ColorType::Rgba;
    encode(out, info, pixels.as_flattened())
}

fn encode(out: impl Write, info: Info, bytes: &[u8]) -> io::Result<()> {
    let mut writer = Encoder::with_info(out, info)?.write_header()?;
    writer.write_image_data(bytes)?;
    Ok(writer.finish()?)
}

/// What describes the pixels once any palette is looked up.
fn expanded(read: &Info<'static>, kind: (ColorType, BitDepth)) -> Info<'static> {
    let mut info = Info::with_size(read.width, read.height);
    (info.color_type, info.bit_depth) = kind;
    info.pixel_dims = read.pixel_dims;
    info.srgb = read.srgb;
    info.source_gamma = read.gamma();
    info.source_chromaticities = read.chromaticities();
    info.icc_profile = read.icc_profile.clone();
    info
}

fn colours(info: &Info) -> usize {
    match info.color_type {
        ColorType::Grayscale | ColorType::GrayscaleAlpha => 1,
        _ => 3,
    }
}

/// Where the bytes of each entry in row `i` of the matrix are among those of the image.
fn samples_of_row(info: &Info, i: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let (width, size) = (info.width as usize, info.bit_depth as usize / 8);
    let pixel = info.bytes_per_pixel();
    let starts = (0..colours(info)).flat_map(move |colour| {
        (i * width..(i + 1) * width).map(move |k| k * pixel + colour * size)
    });
    starts.map(move |start| start..start + size)
}
