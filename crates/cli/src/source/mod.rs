//! A command's input, which can be read from its start any number of times.
//!
//! A file is read where it lies, even as standard input. A pipe is first copied: to memory if it is short, and otherwise
//! to a temporary file that has no name, so that nothing is left behind. So are the contents of a
//! gzip file.

mod packed;
mod text;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, IsTerminal, Read, Seek, Write};
use std::path::Path;

use same_file::Handle;

pub use self::packed::check_growth;
use self::packed::{GZIP, Unpacked};
pub use self::text::{Transcript, decode, lines, parse_encoding};
use crate::progress;

/// A pipe with more than this goes to disk.
const HELD_BYTES: u64 = 16 << 20;
const COPY_BYTES: u64 = 1 << 20;

/// Bytes that can be read again.
pub trait Bytes: Read + Seek + Send {}

impl<R: Read + Seek + Send> Bytes for R {}

/// An open input.
pub struct Source {
    store: Store,
    identity: Option<Handle>,
    length: u64,
    is_composed: bool,
}

enum Store {
    Memory(Vec<u8>),
    File(File),
}

impl Store {
    fn length(&self) -> io::Result<u64> {
        Ok(match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.metadata()?.len(),
        })
    }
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
        let mut source = Self {
            length: store.length()?,
            store,
            identity,
            is_composed: false,
        };
        if BufReader::new(source.start()?)
            .fill_buf()?
            .starts_with(GZIP)
        {
            let unpacked = spool(Unpacked::new(source.pass()?))?;
            (source.length, source.store) = (unpacked.length()?, unpacked);
        }
        Ok(source)
    }

    /// Has the input stand for `text`, which the program made of it: CSV, in UTF-8.
    pub fn stand_for(&mut self, text: Vec<u8>) {
        (self.length, self.is_composed) = (text.len() as u64, true);
        self.store = Store::Memory(text);
    }

    /// Whether it stands for such a text.
    pub fn is_composed(&self) -> bool {
        self.is_composed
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

    /// The bytes, for a reader that must own them and seeks before each read.
    pub fn detached(&self) -> io::Result<Box<dyn Bytes>> {
        Ok(match &self.store {
            Store::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
            Store::File(file) => Box::new(file.try_clone()?),
        })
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
        pipe.by_ref().take(COPY_BYTES).read_to_end(&mut piece)?;
    }
    Ok(Store::File(file))
}
