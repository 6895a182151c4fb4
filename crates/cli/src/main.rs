//! The `scree` program: reads a file, calls the libraries and prints. It holds no mathematics.
//!
//! - [`source`] opens a file or a pipe, and [`table`] and [`formats`] turn it into numbers.
//! - [`commands`] has one module per command, each with its arguments and its result.
//! - [`output`] writes files, [`report`] draws pages, and [`terminal`] prints.
//! - [`system`] deals with memory, threads and signals.

#![deny(unsafe_code)]

mod commands;
mod decimal;
mod distances;
mod error;
mod formats;
mod memory;
mod output;
mod progress;
mod report;
mod source;
mod system;
mod table;
mod terminal;
mod wording;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::error::{Error, Result};

/// The exit status for a mistake on the command line.
const USAGE: u8 = 2;

/// PCA, SVD, imputation and regression of your own files
#[derive(Parser)]
#[command(name = "scree", version)]
#[command(
    after_help = "Examples:\n  scree pca measurements.csv --scale --report measurements.html\n  scree help impute"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print the result as one JSON object, at full precision
    #[arg(long, global = true, display_order = 100)]
    json: bool,
}

fn main() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => {
            system::start();
            cli.command.run(cli.json)
        }
        Err(mistake) if mistake.use_stderr() => {
            terminal::usage(&mistake.to_string());
            return ExitCode::from(USAGE);
        }
        Err(help) => help.print().map_err(Error::Output),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The files are all written before the result is printed.
        Err(Error::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(&error);
            ExitCode::FAILURE
        }
    }
}
