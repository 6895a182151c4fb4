//! A command's input, which can be read from its start any number of times.
//!
//! A file is read where it lies, even as standard input. A pipe is first copied: to memory if it is short, and otherwise
//! to a temporary file that has no name, so that nothing is left behind.

mod text;

use std::fs::File;
use std::io::{self, BufReader, Cursor, IsTerminal, Read, Seek, Write};
use std::path::Path;

use same_file::Handle;

pub use self::text::{Transcript, decode, lines, parse_encoding};
use crate::progress;

/// A pipe with more than this goes to disk.
const HELD_BYTES: u64 = 16 << 20;
const COPY_BYTES: usize = 1 << 20;

/// Bytes that can be read again.
pub trait Bytes: Read + Seek + Send {}

impl<R: Read + Seek + Send> Bytes for R {}

/// An open input.
pub struct Source {
    store: Store,
    length: u64,
    identity: Option<Handle>,
}

enum Store {
    Memory(Vec<u8>),
    File(File),
}

impl Source {
    /// Opens a file; without one, or with `-`, standard input.
    pub fn open(path: Option<&Path>) -> io::Result<Self> {
        if path.is_none() && io::stdin().is_terminal() {
            return Err(io::Error::other(
                "nothing to read; name a file, or pipe one in",
            ));
        }
        let opened = named(path).map(File::open).transpose()?;
        let identity = match &opened {
            Some(file) => Handle::from_file(file.try_clone()?).ok(),
            None => Handle::stdin().ok(),
        };
        let store = match opened.as_ref().or(identity.as_ref().map(Handle::as_file)) {
            Some(file) if is_whole_file(file) => Store::File(file.try_clone()?),
            Some(pipe) if opened.is_some() => spool(pipe)?,
            _ => spool(io::stdin())?,
        };
        let length = match &store {
            Store::Memory(bytes) => bytes.len() as u64,
            Store::File(file) => file.metadata()?.len(),
        };
        Ok(Self {
            store,
            length,
            identity,
        })
    }

    /// The size in bytes.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The file that holds it, unless it is in memory.
    pub fn file(&self) -> Option<&File> {
        match &self.store {
            Store::Memory(_) => None,
            Store::File(file) => Some(file),
        }
    }

    /// Whether `file` is this input, under any name.
    pub fn is(&self, file: &Handle) -> bool {
        self.identity.as_ref() == Some(file)
    }

    /// The bytes from the start, for a short look. Any earlier reader must be finished with.
    pub fn start(&self) -> io::Result<Box<dyn Bytes + '_>> {
        let mut bytes: Box<dyn Bytes> = match &self.store {
            Store::Memory(bytes) => Box::new(Cursor::new(bytes)),
            Store::File(file) => Box::new(file),
        };
        bytes.rewind()?;
        Ok(bytes)
    }

    /// All the bytes at once.
    pub fn whole(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.start()?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The bytes from the start for a whole pass, which a progress bar follows.
    pub fn pass(&self) -> io::Result<impl Bytes + '_> {
        Ok(progress::reading(self.length).wrap_read(self.start()?))
    }
}

/// What to call the input at `path` in a message.
pub fn name(path: Option<&Path>) -> String {
    named(path).map_or("standard input".into(), |path| path.display().to_string())
}

fn named(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| *path != Path::new("-"))
}

/// Whether `file` is on a disk, with none of it read yet.
fn is_whole_file(mut file: &File) -> bool {
    file.metadata().is_ok_and(|found| found.is_file()) && matches!(file.stream_position(), Ok(0))
}

fn spool(mut pipe: impl Read) -> io::Result<Store> {
    let mut head = Vec::new();
    if (pipe.by_ref().take(HELD_BYTES).read_to_end(&mut head)? as u64) < HELD_BYTES {
        return Ok(Store::Memory(head));
    }
    let copy = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(&head)?;
        io::copy(&mut BufReader::with_capacity(COPY_BYTES, pipe), &mut file)?;
        Ok(Store::File(file))
    };
    copy().map_err(|cause: io::Error| {
        io::Error::other(format!(
            "cannot keep a copy in {} ({cause}); name a file, or set TMPDIR",
            std::env::temp_dir().display()
        ))
    })
}
