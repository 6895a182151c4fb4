//! The arguments that name a command's table and say what to do about its gaps.

use std::path::{Path, PathBuf};

use stats::impute::Imputer;

use super::impute;
use crate::output::Outputs;
use crate::source::{self, Source};
use crate::table::{self, Gaps, Options, Reader, Table, Values, Wanted};
use crate::wording::count;
use crate::{Result, terminal};

/// A table to read, and how to read it.
#[derive(clap::Args)]
pub struct Input {
    /// A CSV, TSV, .xlsx, Parquet, Matrix Market or .npy file, which may be gzipped; without it, or with -, standard input
    file: Option<PathBuf>,

    #[command(flatten)]
    pub options: Options,
}

impl Input {
    /// The file, as the user gave it.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Opens it, and runs `command` on it. An error about the input names that input.
    pub fn run<A>(
        &self,
        command: fn(&A, &Source, Outputs) -> Result,
        args: &A,
        json: bool,
    ) -> Result {
        with_source(self.path(), |mut source| {
            table::open_sheet(&mut source, &self.options, Wanted::Numbers)?;
            command(args, &source, Outputs::new(Some(&source), json))
        })
    }
}

/// Opens the file at `path` for `work`. An error about the input names that input.
pub fn with_source<R>(path: Option<&Path>, work: impl FnOnce(Source) -> Result<R>) -> Result<R> {
    let source = Source::open(path).map_err(|cause| table::Error::Io(cause).into());
    source
        .and_then(work)
        .map_err(|error| error.about(source::name(path)))
}

/// The argument that says what to do about gaps.
#[derive(Clone, Copy, clap::Args)]
pub struct Missing {
    /// What to do about gaps: fail, leave their rows out, or fill them
    #[arg(long, value_name = "ACTION", default_value = "stop", help_heading = table::COLUMNS)]
    missing: Action,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Action {
    Stop,
    Drop,
    Impute,
}

impl Missing {
    /// For a matrix that must have no gaps.
    pub const STOP: Self = Self {
        missing: Action::Stop,
    };

    /// Reads a table into memory. It has no gaps left.
    pub fn read(self, reader: Reader) -> Result<(Table, Values)> {
        reader.require_room()?;
        let (table, mut values) = reader.read_values(self.gaps(Gaps::Keep))?;
        if table.kept_gaps() > 0 {
            let found = impute::fill(Imputer::options(), &table, values.view())?;
            terminal::note(format_args!(
                "filled {} by {}{}",
                count(found.gaps, "gap"),
                found.method,
                impute::accuracy(&found).map_or(String::new(), |words| format!("; {words}")),
            ));
            // A table with gaps is held by rows.
            found.filled.view().copy_to_row_major(values.as_mut_slice());
        }
        Ok((table, values))
    }

    /// Whether gaps are to be filled, which takes the whole table in memory.
    pub fn fills(self) -> bool {
        self.missing == Action::Impute
    }

    /// Whether the input is sparse, and has no gaps to fill.
    pub fn keeps_sparse(self, reader: &Reader) -> bool {
        reader.stays_sparse(self.gaps(Gaps::Keep))
    }

    /// The table of such an input.
    pub fn sparse(self, reader: Reader) -> Result<Table> {
        reader.into_sparse_table(self.gaps(Gaps::Keep))
    }

    /// What the reader is to do with gaps: `to_fill` if they are to be filled.
    pub fn gaps(self, to_fill: Gaps) -> Gaps {
        match self.missing {
            Action::Stop => Gaps::Refuse,
            Action::Drop => Gaps::Drop,
            Action::Impute => to_fill,
        }
    }
}
