//! Files that a command writes: whole or not at all, and never over an input.
//!
//! Each is claimed before the work begins, so that a bad path costs no time. It is then written
//! beside its place under another name, and all are renamed together once all are complete.

mod sheet;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use serde::Serialize;
use stats::MatRef;
use tempfile::NamedTempFile;

pub use self::sheet::{Kind, Sheet};
use crate::error::Error;
use crate::source::Source;
use crate::terminal;

const BUFFER_BYTES: usize = 1 << 18;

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

    /// An error about this output. A closed pipe stays what it is, which is no failure.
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
    inputs: Vec<&'a Source>,
    claimed: Vec<PathBuf>,
    complete: Vec<(NamedTempFile, PathBuf)>,
}

impl<'a> Outputs<'a> {
    /// Outputs that must not be `input`.
    pub fn new(input: &'a Source, json: bool) -> Self {
        Self {
            json,
            inputs: vec![input],
            claimed: Vec::new(),
            complete: Vec::new(),
        }
    }

    /// The same, with one more input to keep.
    pub fn sparing(mut self, input: &'a Source) -> Self {
        self.inputs.push(input);
        self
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
            Target::File(place) => {
                let mut file = beside(place)?;
                buffered(file.as_file_mut())?;
                file.as_file().sync_all()?;
                self.complete.push((file, place.clone()));
                Ok(())
            }
        };
        write().map_err(|error| match error {
            Error::Output(cause) => output.blame(cause),
            other => other,
        })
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

    /// Puts the files in their places.
    fn commit(&mut self) -> Result<(), Error> {
        for (file, place) in self.complete.drain(..) {
            file.persist(&place).map_err(|failure| Error::File {
                path: place.display().to_string(),
                cause: failure.error,
            })?;
        }
        Ok(())
    }

    /// Commits, and prints the result: on standard error if an output has taken standard output.
    pub fn finish(mut self, result: &impl Printed) -> Result<(), Error> {
        self.commit()?;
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
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            self.take(Path::new("-"))?;
            return Ok(Target::Standard);
        }
        let place = match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
            Ok(found) if !found.is_file() => return Ok(Target::Stream),
            Ok(found) => {
                let file = Handle::from_path(path)?;
                if self.inputs.iter().any(|input| input.is(&file)) {
                    return Err(io::Error::other("it is an input; choose another name"));
                }
                if Handle::stdout().is_ok_and(|stdout| stdout == file) {
                    return self.target(Path::new("-"));
                }
                if found.permissions().readonly() {
                    return Err(io::Error::other("it is read-only"));
                }
                fs::canonicalize(path)?
            }
            Err(cause) => {
                let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
                let name = path.file_name().filter(|_| !is_folder).ok_or(cause)?;
                fs::canonicalize(folder(&std::path::absolute(path)?))?.join(name)
            }
        };
        self.take(&place)?;
        tempfile::tempfile_in(folder(&place))?;
        Ok(Target::File(place))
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

fn folder(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}

/// A new file next to `place`, with the permissions of the file that is there, if one is.
fn beside(place: &Path) -> io::Result<NamedTempFile> {
    let file = tempfile::Builder::new()
        .prefix(".scree-")
        .make_in(folder(place), |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(place) {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}
