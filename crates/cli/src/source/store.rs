//! Bytes that can be read from any place, by any number of threads at once.
//!
//! A file is read where it lies. Anything else is first copied: to memory if it is short, and
//! otherwise to a temporary file that has no name, so that nothing is left behind.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

/// A stream with more than this goes to disk.
const HELD_BYTES: u64 = 16 << 20;
const COPY_BYTES: u64 = 1 << 20;

/// Some bytes. A clone shares them.
#[derive(Clone)]
pub struct Store {
    holder: Arc<Holder>,
    length: u64,
}

enum Holder {
    Memory(Vec<u8>),
    File(File),
}

impl Store {
    /// These `bytes`.
    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self {
            length: bytes.len() as u64,
            holder: Holder::Memory(bytes).into(),
        }
    }

    /// Those of a `file` on a disk.
    pub fn in_file(file: File) -> io::Result<Self> {
        Ok(Self {
            length: file.metadata()?.len(),
            holder: Holder::File(file).into(),
        })
    }

    /// A copy of what is left of `stream`.
    pub fn copy_of(mut stream: impl Read) -> io::Result<Self> {
        let mut head = Vec::new();
        if (stream.by_ref().take(HELD_BYTES).read_to_end(&mut head)? as u64) < HELD_BYTES {
            return Ok(Self::in_memory(head));
        }
        let no_room = |cause: io::Error| {
            io::Error::other(format!(
                "cannot keep a copy in {} ({cause}); name a file that is not packed, or set TMPDIR",
                std::env::temp_dir().display()
            ))
        };
        let (mut file, mut piece) = (tempfile::tempfile().map_err(no_room)?, head);
        while !piece.is_empty() {
            file.write_all(&piece).map_err(no_room)?;
            piece.clear();
            stream.by_ref().take(COPY_BYTES).read_to_end(&mut piece)?;
        }
        Self::in_file(file)
    }

    /// How many there are.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The file that holds them, unless they are in memory.
    pub fn file(&self) -> Option<&File> {
        match &*self.holder {
            Holder::Memory(_) => None,
            Holder::File(file) => Some(file),
        }
    }

    /// A reader of those from `place` on.
    pub fn from(&self, place: u64) -> Cursor {
        let store = self.clone();
        Cursor { store, place }
    }
}

/// A place in a [`Store`], which moves as it is read.
pub struct Cursor {
    store: Store,
    place: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match &*self.store.holder {
            Holder::Memory(all) => {
                (&all[self.place.min(self.store.length) as usize..]).read(buffer)
            }
            #[cfg(unix)]
            Holder::File(file) => std::os::unix::fs::FileExt::read_at(file, buffer, self.place),
            #[cfg(windows)]
            Holder::File(file) => {
                std::os::windows::fs::FileExt::seek_read(file, buffer, self.place)
            }
        }?;
        self.place += read as u64;
        Ok(read)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let place = match to {
            SeekFrom::Start(place) => Some(place),
            SeekFrom::Current(step) => self.place.checked_add_signed(step),
            SeekFrom::End(step) => self.store.length.checked_add_signed(step),
        };
        self.place = place.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.place)
    }
}
