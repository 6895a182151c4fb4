//! Files that a command writes: whole or not at all, and never over an input.
//!
//! Each is claimed before the work begins, so that a bad path costs no time. It is then written as
//! a [`draft`], and all are put in their places together once all are complete.

mod draft;
mod sheet;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::Serialize;
use stats::MatRef;

use self::draft::Draft;
pub use self::sheet::{Field, Kind, Sheet};
use crate::error::Error;
use crate::source::Source;
use crate::{system, terminal};

const BUFFER_BYTES: usize = 1 << 18;
/// A longer chain of links is taken for a loop.
const MOST_LINKS: usize = 40;

/// Somewhere to write.
pub type Writer<'a> = &'a mut (dyn Write + Send);

/// A place that [`Outputs::claim`] has checked.
pub struct Output {
    path: PathBuf,
    target: Target,
}

enum Target {
    /// The path is `-`.
    Standard,
    /// A device or a named pipe, which cannot be replaced.
    Stream,
    /// A file that was open when the program started, such as `/dev/stderr`.
    Inherited(File),
    /// A file, with every link followed.
    File(PathBuf),
}

impl Output {
    /// The extension, in lower case.
    pub fn extension(&self) -> String {
        let extension = self.path.extension().unwrap_or_default();
        extension.to_string_lossy().to_lowercase()
    }

    /// Whether this is standard output.
    pub fn is_standard(&self) -> bool {
        matches!(self.target, Target::Standard)
    }

    /// An error about this output.
    pub fn blame(&self, cause: io::Error) -> Error {
        if self.is_standard() {
            return Error::Output(cause);
        }
        let path = self.path.display().to_string();
        Error::File { path, cause }
    }
}

/// The outputs of one command.
pub struct Outputs<'a> {
    /// Whether the result is to be printed as JSON.
    pub json: bool,
    input: Option<&'a Source>,
    /// The other files that are read.
    spared: Vec<PathBuf>,
    claimed: Vec<PathBuf>,
    complete: Vec<Draft>,
    /// Whether the reader of standard output left before it had all of an output.
    is_cut_short: bool,
}

impl<'a> Outputs<'a> {
    /// Outputs that must not be `input`.
    pub fn new(input: Option<&'a Source>, json: bool) -> Self {
        Self {
            json,
            input,
            spared: Vec::new(),
            claimed: Vec::new(),
            complete: Vec::new(),
            is_cut_short: false,
        }
    }

    /// Keeps one more input from being claimed.
    pub fn spare(&mut self, input: &Path) {
        self.spared.push(input.into());
    }

    /// Checks that `path` can be written. `-` is standard output.
    pub fn claim(&mut self, path: &Path) -> Result<Output, Error> {
        let target = self.target(path).map_err(|cause| Error::File {
            path: path.display().to_string(),
            cause,
        })?;
        let path = path.into();
        Ok(Output { path, target })
    }

    /// The same for an option that may be absent.
    pub fn claim_any(&mut self, path: &Option<PathBuf>) -> Result<Option<Output>, Error> {
        path.as_deref().map(|path| self.claim(path)).transpose()
    }

    /// The same for rows of numbers, whose format the extension gives.
    pub fn claim_sheet(&mut self, path: &Option<PathBuf>) -> Result<Option<Output>, Error> {
        let output = self.claim_any(path)?;
        output.as_ref().map(Kind::of).transpose()?;
        Ok(output)
    }

    /// Has `fill` write the whole of `output`, which appears when the command finishes.
    pub fn write(
        &mut self,
        output: &Output,
        fill: impl FnOnce(Writer) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let buffered = |out: Writer| {
            let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
            fill(&mut out)?;
            Ok(out.flush()?)
        };
        let write = || match &output.target {
            Target::Standard => buffered(&mut io::stdout()),
            Target::Stream => buffered(&mut File::options().write(true).open(&output.path)?),
            Target::Inherited(file) => buffered(&mut &*file),
            Target::File(place) => {
                let mut draft = Draft::new(place)?;
                buffered(&mut draft.file)?;
                draft.file.sync_all()?;
                self.complete.push(draft);
                Ok(())
            }
        };
        match write() {
            // The reader has all that it wants, and the other outputs are still to be written.
            Err(Error::Output(cause))
                if output.is_standard() && cause.kind() == io::ErrorKind::BrokenPipe =>
            {
                self.is_cut_short = true;
                Ok(())
            }
            Err(Error::Output(cause)) => Err(output.blame(cause)),
            other => other,
        }
    }

    /// Writes the numbers of `a` alone, if `output` was asked for.
    pub fn write_matrix(&mut self, output: Option<&Output>, a: MatRef<f64>) -> Result<(), Error> {
        let Some(output) = output else { return Ok(()) };
        self.write(output, |out| {
            let mut sheet = Sheet::new(out, output, a.shape())?;
            sheet.rows(a, |_| std::iter::empty::<&[u8]>())?;
            Ok(sheet.finish()?)
        })
    }

    /// Writes the rows of `a`, each after its labels, under a `heading` that names both.
    pub fn write_labelled<L: IntoIterator<Item: AsRef<[u8]>>>(
        &mut self,
        output: Option<&Output>,
        heading: impl IntoIterator<Item = String>,
        a: MatRef<f64>,
        labels: impl Fn(usize) -> L + Sync,
    ) -> Result<(), Error> {
        let Some(output) = output else { return Ok(()) };
        self.write(output, |out| {
            let mut sheet = Sheet::new(out, output, a.shape())?;
            sheet.line(heading)?;
            sheet.rows(a, labels)?;
            Ok(sheet.finish()?)
        })
    }

    /// Puts the files in their places.
    fn commit(&mut self) -> Result<(), Error> {
        // A failure drops the drafts, and so their hidden names, before a signal can stop that.
        let mut drafts = std::mem::take(&mut self.complete);
        system::without_interruption(move || {
            for step in [Draft::prepare, Draft::install] {
                for draft in &mut drafts {
                    step(draft).map_err(|cause| Error::File {
                        path: draft.place.display().to_string(),
                        cause,
                    })?;
                }
            }
            Ok(())
        })
    }

    /// Commits, and prints the result: on standard error if an output has taken standard output.
    pub fn finish(mut self, result: &impl Printed) -> Result<(), Error> {
        self.commit()?;
        if self.is_cut_short {
            return Ok(());
        }
        let print = |out: &mut dyn Write| match self.json {
            true => terminal::write_json(out, result),
            false => terminal::write_lines(out, result.text()),
        };
        if self.claimed.iter().any(|path| path == Path::new("-")) {
            // If standard error is closed, there is nowhere left to say so.
            let _ = print(&mut io::stderr().lock());
            return Ok(());
        }
        Ok(print(&mut io::stdout().lock())?)
    }

    fn target(&mut self, path: &Path) -> io::Result<Target> {
        let target = match path == Path::new("-") {
            true => Target::Standard,
            false => self.examine(follow(path)?)?,
        };
        match &target {
            Target::Standard => self.take(Path::new("-"))?,
            Target::File(place) => self
                .take(place)
                .and_then(|()| Draft::new(place).map(drop))?,
            Target::Stream | Target::Inherited(_) => {}
        }
        Ok(target)
    }

    /// Checks what is at the end of a path, and finds the way to write it.
    fn examine(&self, target: Target) -> io::Result<Target> {
        let file = match &target {
            Target::Inherited(file) if file.metadata()?.is_file() => file.try_clone()?,
            Target::File(place) => match fs::metadata(place) {
                Ok(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
                Ok(found) if !found.is_file() => return Ok(Target::Stream),
                Ok(found) if found.permissions().readonly() => {
                    return Err(io::Error::other("it is read-only"));
                }
                Ok(_) => File::options().write(true).open(place)?,
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(target),
                Err(cause) => return Err(cause),
            },
            _ => return Ok(target),
        };
        let file = Handle::from_file(file)?;
        let is = |other: io::Result<Handle>| other.is_ok_and(|other| other == file);
        // Opening a named pipe again would wait for another writer.
        let is_spared = |path: &PathBuf| match path == Path::new("-") {
            true => is(Handle::stdin()),
            false => path.is_file() && is(Handle::from_path(path)),
        };
        if self.input.is_some_and(|input| input.is(&file)) || self.spared.iter().any(is_spared) {
            Err(io::Error::other("it is an input; choose another name"))
        } else if is(Handle::stdout()) {
            Ok(Target::Standard)
        } else if is(Handle::stderr()) {
            system::inherited(2).map(Target::Inherited)
        } else {
            Ok(target)
        }
    }

    fn take(&mut self, place: &Path) -> io::Result<()> {
        if self.claimed.iter().any(|claimed| claimed == place) {
            return Err(io::Error::other("it is named for two outputs"));
        }
        self.claimed.push(place.into());
        Ok(())
    }
}

/// A command's result. Its fields are the keys of `--json`.
pub trait Printed: Serialize {
    /// The lines for a person to read.
    fn text(&self) -> Vec<String>;
}

/// Follows the links in `path` to an open descriptor, or to a place where there may be no file yet.
fn follow(path: &Path) -> io::Result<Target> {
    let descriptors = ["/dev/fd", "/proc/self/fd"].map(Path::new);
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        let parts = path.parent().zip(path.file_name()).filter(|_| !is_folder);
        let (written, name) = parts.ok_or(io::Error::other("it is a folder"))?;
        let folder = fs::canonicalize(written).unwrap_or(written.into());
        let is_same = |other: &&Path| fs::canonicalize(other).unwrap_or(other.into()) == folder;
        let number = match name.to_str() {
            Some("stdout") if written == Path::new("/dev") => Some(1),
            Some("stderr") if written == Path::new("/dev") => Some(2),
            name => name
                .and_then(|name| name.parse().ok())
                .filter(|_| descriptors.iter().any(is_same)),
        };
        match number {
            Some(1) => return Ok(Target::Standard),
            Some(number) => return system::inherited(number).map(Target::Inherited),
            None => {}
        }
        // A link to a pipe need not spell a path.
        let place = folder.join(name);
        match fs::read_link(&place) {
            Ok(next) if place.is_file() || !place.exists() || next.is_absolute() => {
                path = folder.join(next)
            }
            _ => return Ok(Target::File(place)),
        }
    }
    Err(io::Error::other("its links go round in a circle"))
}
