//! The commands. Each is a module with an `Args` and a `run`.

mod approx;
mod categories;
mod eigen;
mod extent;
mod impute;
mod input;
mod model;
mod new_rows;
mod operand;
mod pca;
mod predict;
mod project;
mod regress;
mod scores;
mod solve;
mod spectrum;
mod svd;
mod text;

use std::num::NonZeroUsize;

use crate::Result;
use crate::output::Outputs;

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
    /// Find the eigenvalues and eigenvectors of a square matrix
    #[command(after_help = eigen::EXAMPLES)]
    Eigen(eigen::Args),
    /// Solve A·X = B, exactly or by least squares
    #[command(after_help = solve::EXAMPLES)]
    Solve(solve::Args),
    /// Fill the gaps in a table, and leave the rest of the file as it is
    #[command(after_help = impute::EXAMPLES)]
    Impute(impute::Args),
    /// Predict one column from the others, by least squares or on principal components
    #[command(after_help = regress::EXAMPLES)]
    Regress(regress::Args),
    /// Apply a saved regression to new rows
    #[command(after_help = predict::EXAMPLES)]
    Predict(predict::Args),
    /// Compress or denoise a table or a PNG image with a low-rank approximation
    #[command(after_help = approx::EXAMPLES)]
    Approx(approx::Args),
    /// Find the themes of a set of documents, and search them by meaning
    #[command(after_help = text::lsa::EXAMPLES)]
    Lsa(text::lsa::Args),
    /// Find the topics of a set of documents, and each document's mixture of them
    #[command(after_help = text::topics::EXAMPLES)]
    Topics(text::topics::Args),
}

impl Command {
    /// Runs the command and prints its result. An error about its input names that input.
    pub fn run(&self, json: bool) -> Result {
        match self {
            Self::Pca(args) => args.input.run(pca::run, args, json),
            Self::Project(args) => args.rows.input.run(project::run, args, json),
            Self::Svd(args) => args.request.input.run(svd::run, args, json),
            Self::Eigen(args) => args.request.input.run(eigen::run, args, json),
            Self::Solve(args) => args.input.run(solve::run, args, json),
            Self::Impute(args) => args.input.run(impute::run, args, json),
            Self::Regress(args) => args.input.run(regress::run, args, json),
            Self::Predict(args) => args.rows.input.run(predict::run, args, json),
            Self::Approx(args) => args.input.run(approx::run, args, json),
            Self::Lsa(args) => text::lsa::run(args, Outputs::new(None, json)),
            Self::Topics(args) => text::topics::run(args, Outputs::new(None, json)),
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
