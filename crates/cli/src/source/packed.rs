//! Inputs that are packed: gzip round any format, and the limit on what a small file may become.

use std::io::{self, BufReader, Read, Take};

use flate2::bufread::MultiGzDecoder;
use indicatif::DecimalBytes;

/// How a gzip file begins.
pub const GZIP: [u8; 2] = [0x1f, 0x8b];
/// Most tables of numbers grow by less.
pub const USUAL_GROWTH: u64 = 4;

/// Any file may unpack to this many bytes, and a larger one to [`MOST_GROWTH`] times its size.
/// Tables of numbers grow 2 to 10 times, tables of nearly all zeros 100 times, and bombs 1000.
const ALWAYS_ALLOWED: u64 = 256 << 20;
const MOST_GROWTH: u64 = 200;
const BUFFER_BYTES: usize = 1 << 17;

/// How many bytes `packed` ones may become.
pub fn most_unpacked(packed: u64) -> u64 {
    ALWAYS_ALLOWED.max(packed.saturating_mul(MOST_GROWTH))
}

/// Checks that `packed` bytes may become `unpacked` ones. `remedy` says how to get past the limit.
pub fn check_growth(packed: u64, unpacked: u64, remedy: &str) -> io::Result<()> {
    if unpacked <= most_unpacked(packed) {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "it unpacks to over {}, and over {MOST_GROWTH} times its size; if that is meant, {remedy}",
        DecimalBytes(ALWAYS_ALLOWED)
    )))
}

/// What is in a gzip file. It ends in an error as soon as the part read so far has grown too much.
pub struct Unpacked<R> {
    /// The `Take` counts the packed bytes.
    decoder: MultiGzDecoder<BufReader<Take<R>>>,
    length: u64,
}

impl<R: Read> Unpacked<R> {
    /// The contents of `packed`, whose members follow each other.
    pub fn new(packed: R) -> Self {
        let counted = BufReader::with_capacity(BUFFER_BYTES, packed.take(u64::MAX));
        Self {
            decoder: MultiGzDecoder::new(counted),
            length: 0,
        }
    }
}

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |cause| io::Error::other(format!("this gzip file is damaged: {cause}"));
        let read = self.decoder.read(buffer).map_err(damaged)?;
        self.length += read as u64;
        let packed = u64::MAX - self.decoder.get_ref().get_ref().limit();
        check_growth(packed, self.length, "pipe it in through gunzip")?;
        Ok(read)
    }
}
