//! The `scree` program: reads a file, calls the libraries and prints. It holds no mathematics.
//!
//! - [`table`] turns a file into named columns of numbers.
//! - [`commands`] has one module per command, each with its arguments and its output.
//! - [`terminal`] is the only code that writes to standard output or standard error.

#![forbid(unsafe_code)]

mod commands;
mod error;
mod table;
mod terminal;
mod wording;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::error::Error;

/// The exit status for a mistake on the command line.
const USAGE: u8 = 2;

/// Principal component analysis of a table
#[derive(Parser)]
#[command(name = "scree", version)]
#[command(after_help = "Example:\n  scree pca measurements.csv --scale")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => cli.command.run(),
        Err(mistake) if mistake.use_stderr() => {
            terminal::usage(&mistake.to_string());
            return ExitCode::from(USAGE);
        }
        Err(help) => help.print().map_err(Error::Output),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(&error);
            ExitCode::FAILURE
        }
    }
}
