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

use png::{BitDepth, ColorType, Decoder, Encoder, Info, Transformations};
use stats::{Mat, MatRef};

use super::{Error, require_dense, require_length, shape};
use crate::source::Source;

/// Deflate packs at most 1032 bytes into one, and a byte holds at most 8 pixels.
const PIXELS_PER_BYTE: u64 = 1032 * 8;

/// A decoded image.
pub struct Image {
    /// The samples, from 0 to 255, or to 65535 in a 16-bit image.
    pub samples: Mat<f64>,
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
        if require_length(source, pixels / PIXELS_PER_BYTE, 1).is_err() {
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
        let samples = Mat::from_fn(m, n * colours(&info), |i, j| {
            let digits = bytes[sample_at(&info, i, j)].iter();
            digits.fold(0.0, |sum, &byte| 256.0 * sum + f64::from(byte))
        });
        Ok(Self {
            samples,
            info,
            bytes,
        })
    }

    /// Writes the image with other samples, each rounded to the nearest that it can hold.
    pub fn write_with(mut self, samples: MatRef<f64>, out: impl Write) -> io::Result<()> {
        for j in 0..samples.ncols() {
            for i in 0..samples.nrows() {
                let level = samples[(i, j)].round();
                match &mut self.bytes[sample_at(&self.info, i, j)] {
                    [byte] => *byte = level as u8,
                    pair => pair.copy_from_slice(&(level as u16).to_be_bytes()),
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

/// Where the bytes of an entry of the matrix are among those of the image.
fn sample_at(info: &Info, i: usize, j: usize) -> std::ops::Range<usize> {
    let (width, size) = (info.width as usize, info.bit_depth as usize / 8);
    let start = (i * width + j % width) * info.bytes_per_pixel() + j / width * size;
    start..start + size
}
