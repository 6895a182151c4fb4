//! The pages of one column in one row group, for the library to decode.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use parquet::basic::CompressionCodec;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use crate::source::{Bytes, Source};

/// The header of a page is nearly always shorter.
const HEADER_BYTES: usize = 256;

/// A file that many columns read, each from its own place.
pub struct Shared {
    bytes: Arc<Mutex<Box<dyn Bytes>>>,
    length: u64,
}

/// That file from one place on.
pub struct Place(Arc<Mutex<Box<dyn Bytes>>>, u64);

impl Shared {
    /// That of `source`.
    pub fn new(source: &Source) -> io::Result<Self> {
        Ok(Self {
            bytes: Arc::new(Mutex::new(source.detached()?)),
            length: source.length(),
        })
    }
}

impl Read for Place {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        bytes.seek(SeekFrom::Start(self.1))?;
        let read = bytes.read(buffer)?;
        self.1 += read as u64;
        Ok(read)
    }
}

impl Length for Shared {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Place>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let place = Place(self.bytes.clone(), start);
        Ok(BufReader::with_capacity(HEADER_BYTES, place))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes> {
        if start.saturating_add(length as u64) > self.length {
            return Err(ParquetError::General("it is cut short".into()));
        }
        let mut bytes = vec![0; length];
        Place(self.bytes.clone(), start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// The pages of `chunk`, which has so many `rows`, unpacked.
pub fn of(
    file: &Arc<Shared>,
    chunk: &ColumnChunkMetaData,
    rows: usize,
) -> Result<Box<dyn PageReader>> {
    let open = |chunk| SerializedPageReader::new(file.clone(), chunk, rows, None);
    if chunk.compression_codec() != CompressionCodec::ZSTD {
        return Ok(Box::new(open(chunk)?));
    }
    let as_stored = chunk.clone().into_builder();
    let as_stored = as_stored
        .set_compression_codec(CompressionCodec::UNCOMPRESSED)
        .build()?;
    Ok(Box::new(Zstandard {
        pages: open(&as_stored)?,
        room: chunk.uncompressed_size() as usize,
    }))
}

/// Pages that the library hands on as they are stored, since its own zstd needs a C compiler.
struct Zstandard {
    pages: SerializedPageReader<Shared>,
    /// How many bytes the footer leaves for the pages to come.
    room: usize,
}

impl PageReader for Zstandard {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.pages.get_next_page()?;
        let (stored, plain) = match &mut page {
            Some(Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. }) => (buf, 0),
            Some(Page::DataPageV2 {
                buf,
                def_levels_byte_len,
                rep_levels_byte_len,
                is_compressed: true,
                ..
            }) => (
                buf,
                *def_levels_byte_len as usize + *rep_levels_byte_len as usize,
            ),
            _ => return Ok(page),
        };
        let damaged = || ParquetError::General("a page is damaged".into());
        let (levels, frames) = stored.split_at_checked(plain).ok_or_else(damaged)?;
        let mut unpacked = Vec::new();
        if !frames.is_empty() {
            unpacked = zrip::decompress_with_limit(frames, self.room).map_err(|_| damaged())?;
        }
        self.room = self.room.saturating_sub(unpacked.len());
        unpacked.splice(..0, levels.iter().copied());
        *stored = unpacked.into();
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for Zstandard {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
