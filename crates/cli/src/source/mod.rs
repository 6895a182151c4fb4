//! A command's input, which can be read from its start any number of times.
//!
//! Its bytes are in a [`store`]. If they are [`packed`], each pass unpacks them as it goes, so
//! that other threads can parse meanwhile and nothing is kept. Only a format that is not read in
//! order needs a copy of the contents.

mod packed;
mod store;
mod text;

use std::fs::File;
use std::io::{self, BufReader, IsTerminal, Read, Seek};
use std::path::Path;
use std::sync::OnceLock;

use same_file::Handle;

pub use self::packed::check_growth;
use self::packed::{GZIP, USUAL_GROWTH, Unpacked, most_unpacked};
pub use self::store::{Cursor, Store};
pub use self::text::{Transcript, decode, lines, parse_encoding};
use crate::progress;

/// An open input.
pub struct Source {
    /// The bytes as they came.
    given: Store,
    /// The same, unless they are packed; and then their contents, once those have been asked for.
    contents: OnceLock<Store>,
    identity: Option<Handle>,
    is_composed: bool,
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
        let given = match opened.as_ref().or(identity.as_ref().map(Handle::as_file)) {
            Some(file) if is_whole_file(file) => Store::in_file(file.try_clone()?),
            Some(pipe) if opened.is_some() => Store::copy_of(pipe),
            _ => Store::copy_of(io::stdin()),
        }?;
        let mut head = [0; GZIP.len()];
        let is_packed = given.from(0).read_exact(&mut head).is_ok() && head == GZIP;
        Ok(Self {
            contents: match is_packed {
                true => OnceLock::new(),
                false => given.clone().into(),
            },
            given,
            identity,
            is_composed: false,
        })
    }

    /// Has the input stand for `text`, which the program made of it: CSV, in UTF-8.
    pub fn stand_for(&mut self, text: Vec<u8>) {
        (self.contents, self.is_composed) = (Store::in_memory(text).into(), true);
    }

    /// Whether it stands for such a text.
    pub fn is_composed(&self) -> bool {
        self.is_composed
    }

    /// Whether `file` is this input, under any name.
    pub fn is(&self, file: &Handle) -> bool {
        self.identity.as_ref() == Some(file)
    }

    /// The contents, to be read in any order.
    pub fn contents(&self) -> io::Result<&Store> {
        if let Some(contents) = self.contents.get() {
            return Ok(contents);
        }
        let unpacked = Store::copy_of(self.pass())?;
        Ok(self.contents.get_or_init(|| unpacked))
    }

    /// About how many bytes they are, found without unpacking them.
    pub fn likely_length(&self) -> u64 {
        (self.contents.get()).map_or(USUAL_GROWTH * self.given.length(), Store::length)
    }

    /// The most that they may be, likewise.
    pub fn greatest_length(&self) -> u64 {
        (self.contents.get()).map_or(most_unpacked(self.given.length()), Store::length)
    }

    /// The contents from their start, for a short look.
    pub fn start(&self) -> Box<dyn Read + Send> {
        self.in_order(|store| store.from(0))
    }

    /// The same for a whole pass, which a progress bar follows.
    pub fn pass(&self) -> Box<dyn Read + Send> {
        self.in_order(|store| progress::reading(store.length()).wrap_read(store.from(0)))
    }

    fn in_order<R: Read + Send + 'static>(&self, open: fn(&Store) -> R) -> Box<dyn Read + Send> {
        match self.contents.get() {
            Some(contents) => Box::new(BufReader::new(open(contents))),
            None => Box::new(Unpacked::new(open(&self.given))),
        }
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
