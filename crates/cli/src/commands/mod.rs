//! The commands. Each is a module with an `Args` and a `run`.

mod input;
mod pca;

use crate::error::Error;

/// What the user asked for.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the principal components of a table's numeric columns
    #[command(after_help = pca::EXAMPLES)]
    Pca(pca::Args),
}

impl Command {
    /// Runs the command and prints its result.
    pub fn run(&self) -> Result<(), Error> {
        match self {
            Self::Pca(args) => pca::run(args),
        }
    }
}
