//! The commands. Each is a module with an `Args` and a `run`.

mod approx;
mod eigen;
mod extent;
mod impute;
mod input;
mod lsa;
mod model;
mod pca;
mod project;
mod regress;
mod scores;
mod spectrum;
mod svd;

use std::num::NonZeroUsize;
use std::path::Path;

use crate::output::Outputs;
use crate::source::{self, Source};
use crate::{Result, table};

/// What the user asked for.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the principal components of a table's numeric columns
    #[command(after_help = pca::EXAMPLES)]
    Pca(pca::Args),
    /// Score new rows against a saved PCA, and measure how unusual each is
    #[command(after_help = project::EXAMPLES)]
    Project(project::Args),
    /// Find the singular values and vectors of a matrix
    #[command(after_help = svd::EXAMPLES)]
    Svd(svd::Args),
    /// Find the eigenvalues and eigenvectors of a symmetric matrix
    #[command(after_help = eigen::EXAMPLES)]
    Eigen(eigen::Args),
    /// Fill the gaps in a table, and leave the rest of the file as it is
    #[command(after_help = impute::EXAMPLES)]
    Impute(impute::Args),
    /// Predict one column from the others, by least squares or on principal components
    #[command(after_help = regress::EXAMPLES)]
    Regress(regress::Args),
    /// Compress or denoise a table or a PNG image with a low-rank approximation
    #[command(after_help = approx::EXAMPLES)]
    Approx(approx::Args),
    /// Find the themes of a set of documents, and search them by meaning
    #[command(after_help = lsa::EXAMPLES)]
    Lsa(lsa::Args),
}

impl Command {
    /// Runs the command and prints its result. An error about its input names that input.
    pub fn run(&self, json: bool) -> Result {
        let source = Source::open(self.input()).map_err(|cause| table::Error::Io(cause).into());
        let outcome = source.and_then(|source| self.run_on(&source, Outputs::new(&source, json)));
        outcome.map_err(|error| error.about(source::name(self.input())))
    }

    fn input(&self) -> Option<&Path> {
        match self {
            Self::Pca(args) => args.input.path(),
            Self::Project(args) => args.input.path(),
            Self::Svd(args) => args.request.input.path(),
            Self::Eigen(args) => args.request.input.path(),
            Self::Impute(args) => args.input.path(),
            Self::Regress(args) => args.input.path(),
            Self::Approx(args) => args.input.path(),
            Self::Lsa(args) => args.file.as_deref(),
        }
    }

    fn run_on(&self, source: &Source, outputs: Outputs) -> Result {
        match self {
            Self::Pca(args) => pca::run(args, source, outputs),
            Self::Project(args) => project::run(args, source, outputs),
            Self::Svd(args) => svd::run(args, source, outputs),
            Self::Eigen(args) => eigen::run(args, source, outputs),
            Self::Impute(args) => impute::run(args, source, outputs),
            Self::Regress(args) => regress::run(args, source, outputs),
            Self::Approx(args) => approx::run(args, source, outputs),
            Self::Lsa(args) => lsa::run(args, source, outputs),
        }
    }
}

fn parse_count(text: &str) -> Result<usize, &'static str> {
    text.parse()
        .map(NonZeroUsize::get)
        .map_err(|_| "give a whole number, 1 or more")
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&share| share > 0.0 && share <= 1.0)
        .ok_or("give a share above 0 and at most 1, such as 0.9 for 90%")
}
