//! The pages of one column in one row group, for the library to decode.

use std::io::{BufReader, Read};
use std::sync::Arc;

use brotli_decompressor::Decompressor;
use parquet::basic::CompressionCodec;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use crate::source::{Cursor, Store};

/// The header of a page is nearly always shorter.
const HEADER_BYTES: usize = 256;
/// Brotli is read this far ahead.
const BROTLI_BYTES: usize = 1 << 15;

/// A file that many columns read, each from its own place.
pub struct Shared(pub Store);

impl Length for Shared {
    fn len(&self) -> u64 {
        self.0.length()
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Cursor>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        Ok(BufReader::with_capacity(HEADER_BYTES, self.0.from(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes> {
        if start.saturating_add(length as u64) > self.0.length() {
            return Err(ParquetError::General("it is cut short".into()));
        }
        let mut bytes = vec![0; length];
        self.0.from(start).read_exact(&mut bytes)?;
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
    let unpack: Unpack = match chunk.compression_codec() {
        CompressionCodec::ZSTD => {
            |packed, room| zrip_decode::decompress_with_limit(packed, room).ok()
        }
        CompressionCodec::BROTLI => from_brotli,
        _ => return Ok(Box::new(open(chunk)?)),
    };
    let as_stored = chunk.clone().into_builder();
    let as_stored = as_stored
        .set_compression_codec(CompressionCodec::UNCOMPRESSED)
        .build()?;
    Ok(Box::new(Unpacked {
        pages: open(&as_stored)?,
        unpack,
        room: chunk.uncompressed_size() as usize,
    }))
}

/// What packed bytes hold, unless they are damaged or that is longer than so many bytes.
type Unpack = fn(&[u8], usize) -> Option<Vec<u8>>;

fn from_brotli(packed: &[u8], room: usize) -> Option<Vec<u8>> {
    let (mut unpacked, decoder) = (Vec::new(), Decompressor::new(packed, BROTLI_BYTES));
    let length = decoder
        .take(room as u64 + 1)
        .read_to_end(&mut unpacked)
        .ok()?;
    (length <= room).then_some(unpacked)
}

/// Pages that the library hands on as they are stored. Its own zstd needs a C compiler, and its
/// Brotli brings a compressor that is slow to build.
struct Unpacked {
    unpack: Unpack,
    pages: SerializedPageReader<Shared>,
    /// How many bytes the footer leaves for the pages to come.
    room: usize,
}

impl PageReader for Unpacked {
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
            unpacked = (self.unpack)(frames, self.room).ok_or_else(damaged)?;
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

impl Iterator for Unpacked {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
