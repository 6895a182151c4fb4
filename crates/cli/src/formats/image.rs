//! A PNG image as a matrix: a row for each row of pixels, with the colours side by side.
//!
//! ```text
//! R R R R  G G G G  B B B B
//! R R R R  G G G G  B B B B
//! ```
//!
//! The colours are alike, so they can share their left singular vectors. Transparency is no part
//! of the matrix, and is written back as it was. So are the chunks that say how to show the
//! pixels, such as the colour space and the orientation.

use std::io::{self, BufReader, Read, Write};
use std::ops::Range;

use png::chunk::{self, ChunkType};
use png::{ColorType, Decoder, Encoder, Info, Transformations};
use stats::MatRef;

use super::{Error, copy_by_rows, require_dense, shape};
use crate::source::{Source, Store};

/// Deflate packs at most 1032 bytes into one, and a byte holds at most 8 pixels.
const PIXELS_PER_BYTE: u64 = 1032 * 8;

/// The chunks about colour. PNG marks them as depending on the pixels, but they hold for any samples.
const COLOUR: [&[u8; 4]; 7] = [
    b"cHRM", b"cICP", b"cLLI", b"gAMA", b"iCCP", b"mDCV", b"sRGB",
];

/// A decoded image. Its samples go from 0 to 255, or to 65535 if it has 16 bits.
pub struct Image {
    /// Its size and type.
    info: Info<'static>,
    bytes: Vec<u8>,
    /// The chunks to write back before the pixels, and after them.
    chunks: [Vec<Chunk>; 2],
}

type Chunk = (ChunkType, Vec<u8>);

impl Image {
    /// Reads an image of any type, unless it is animated.
    pub fn read(source: &Source) -> Result<Self, Error> {
        let file = source.contents()?;
        let mut decoder = Decoder::new(BufReader::new(file.from(0)));
        decoder.set_transformations(Transformations::EXPAND);
        let (width, height) = decoder.read_header_info()?.size();
        let (m, n) = shape(height.into(), width.into())?;
        let pixels = u64::from(height) * u64::from(width);
        if pixels / PIXELS_PER_BYTE > file.length() {
            return Err(Error::TooShort {
                entries: pixels,
                bytes: file.length(),
            });
        }
        let mut reader = decoder.read_info()?;
        if reader.info().animation_control.is_some() {
            let advice =
                "this PNG is animated; save the frame that you want as an image of its own";
            return Err(io::Error::other(advice).into());
        }
        let mut info = Info::with_size(width, height);
        (info.color_type, info.bit_depth) = reader.output_color_type();
        require_dense((m, n * colours(&info)))?;

        let mut bytes = vec![0; m * n * info.bytes_per_pixel()];
        reader.next_frame(&mut bytes)?;
        let chunks = lasting_chunks(file, reader.info())?;
        Ok(Self {
            info,
            bytes,
            chunks,
        })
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
        encode(out, self.info, &self.bytes, &self.chunks)
    }
}

/// Writes 8-bit red, green, blue and opacity, row after row.
pub fn write_rgba(out: impl Write, width: usize, pixels: &[[u8; 4]]) -> io::Result<()> {
    let mut info = Info::with_size(width as u32, (pixels.len() / width) as u32);
    info.color_type = ColorType::Rgba;
    encode(out, info, pixels.as_flattened(), &Default::default())
}

fn encode(
    out: impl Write,
    info: Info,
    bytes: &[u8],
    [before, after]: &[Vec<Chunk>; 2],
) -> io::Result<()> {
    let write = || {
        let mut writer = Encoder::with_info(out, info)?.write_header()?;
        before
            .iter()
            .try_for_each(|(kind, data)| writer.write_chunk(*kind, data))?;
        writer.write_image_data(bytes)?;
        after
            .iter()
            .try_for_each(|(kind, data)| writer.write_chunk(*kind, data))?;
        writer.finish()
    };
    // The failure of the file itself, so that a closed pipe is still known as one.
    write().map_err(|error| match error {
        png::EncodingError::IoError(cause) => cause,
        other => other.into(),
    })
}

/// The chunks that stay true when the samples change: those that PNG marks as safe to copy, and
/// those about colour. A decoder keeps only the ones that it knows, so they are read here.
fn lasting_chunks(file: &Store, read: &Info) -> io::Result<[Vec<Chunk>; 2]> {
    const SIGNATURE_BYTES: i64 = 8;
    const CHECKSUM_BYTES: i64 = 4;
    let (mut file, mut head) = (BufReader::new(file.from(0)), [[0; 4]; 2]);
    let (mut chunks, mut side) = ([Vec::new(), Vec::new()], 0);
    file.seek_relative(SIGNATURE_BYTES)?;
    while file.read_exact(head.as_flattened_mut()).is_ok() && head[1] != chunk::IEND.0 {
        let (length, kind) = (u32::from_be_bytes(head[0]), ChunkType(head[1]));
        let mut unread = i64::from(length) + CHECKSUM_BYTES;
        if chunk::safe_to_copy(kind) || COLOUR.contains(&&kind.0) {
            let mut data = Vec::new();
            unread -= file.by_ref().take(length.into()).read_to_end(&mut data)? as i64;
            chunks[side].push((kind, data));
        } else if kind == chunk::IDAT {
            side = 1;
        }
        file.seek_relative(unread)?;
    }
    chunks[0].extend(background(read).map(|colour| (chunk::bKGD, colour)));
    Ok(chunks)
}

/// The colour to show behind the image, once a palette is looked up and few bits are made 8.
fn background(read: &Info) -> Option<Vec<u8>> {
    match (read.bkgd.as_deref()?, read.bit_depth as u8) {
        (&[index], _) => {
            let colour = read.palette.as_deref()?.chunks_exact(3).nth(index.into())?;
            Some(colour.iter().flat_map(|&level| [0, level]).collect())
        }
        (&[_, grey], bits @ ..8) => Some(vec![0, grey.wrapping_mul(255 / ((1 << bits) - 1))]),
        (colour, _) => Some(colour.into()),
    }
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
