//! The arguments that name a command's table, and opening it.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::table::{self, Table};
use crate::terminal;

/// A table to read, and how to read it.
#[derive(clap::Args)]
pub struct Input {
    /// A CSV, TSV or whitespace-separated table; without it, or with -, standard input
    file: Option<PathBuf>,

    #[command(flatten)]
    options: table::Options,
}

impl Input {
    /// Reads the table, and notes whatever about it was not plain.
    pub fn read(&self) -> Result<Table, Error> {
        self.read_table().map_err(|cause| Error::Table {
            input: match self.path() {
                Some(path) => path.display().to_string(),
                None => "standard input".into(),
            },
            cause,
        })
    }

    fn read_table(&self) -> Result<Table, table::Error> {
        let notes = &mut terminal::note;
        match self.path() {
            Some(path) => table::read(File::open(path)?, &self.options, notes),
            None if self.file.is_none() && io::stdin().is_terminal() => Err(table::Error::NoInput),
            None => table::read(io::stdin(), &self.options, notes),
        }
    }

    fn path(&self) -> Option<&Path> {
        self.file.as_deref().filter(|path| *path != Path::new("-"))
    }
}
