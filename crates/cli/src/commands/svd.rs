//! `scree svd`: singular values, and singular vectors to files.

use std::path::PathBuf;

use clap::ValueEnum;
use stats::MatRef;
use stats::core_mat::Operator;
use stats::decomp::{Svd, SvdMethod, TruncatedSvd, Vectors};

use super::spectrum::{Found, Problem, Request, name_of};
use crate::output::Outputs;
use crate::source::Source;
use crate::{Result, memory, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Files of numbers may be .csv, .tsv, .npy or .mtx. A = U·diag(s)·Vᵀ, and vectors are columns.

Examples:
  scree svd matrix.npy --left u.npy --values s.npy --right v.npy
  scree svd sparse.mtx --rank 20 --json";

/// The arguments of `scree svd`.
#[derive(clap::Args)]
pub struct Args {
    /// The algorithm; jacobi is slower, but finds tiny values of a badly scaled matrix accurately
    #[arg(long, default_value = "auto")]
    method: Method,

    /// Make U and V square, so that they include the null spaces
    #[arg(long)]
    full: bool,

    /// Write U, the left singular vectors
    #[arg(short = 'u', long, value_name = "OUT")]
    left: Option<PathBuf>,

    /// Write s, the singular values
    #[arg(short = 's', long, value_name = "OUT")]
    values: Option<PathBuf>,

    /// Write V, the right singular vectors
    #[arg(short = 'v', long, value_name = "OUT")]
    right: Option<PathBuf>,

    #[command(flatten)]
    pub request: Request,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    Auto,
    GolubKahan,
    DivideConquer,
    Jacobi,
}

/// Reads the matrix, decomposes it, writes the files and prints the values.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let factors = [
        outputs.claim_sheet(&args.left)?,
        outputs.claim_sheet(&args.right)?,
    ];
    let values = outputs.claim_sheet(&args.values)?;
    args.request.run(args, source, outputs, values, &factors)
}

impl Problem for Args {
    const WORDS: [&str; 3] = ["SVD", "Singular value", "singular_values"];

    fn may_iterate(&self) -> bool {
        self.method == Method::Auto
    }

    fn dense(&self, a: MatRef<f64>) -> Result<Found> {
        self.require_room(a.shape())?;
        let vectors = if self.full {
            Vectors::Full
        } else {
            Vectors::Thin
        };
        let options = Svd::options().method(self.method.into()).vectors(vectors);
        let found = |method: SvdMethod, conditioning, values, factors| Found {
            method: name_of::<Method, _>(method),
            conditioning: Some(conditioning),
            values,
            factors,
        };
        Ok(if self.left.is_some() {
            let f = options.compute(a)?;
            found(
                f.method,
                (f.rank(), f.condition_number()),
                f.s,
                vec![Some(f.u), Some(f.v)],
            )
        } else if self.right.is_some() {
            let f = options.right_vectors(a)?;
            found(
                f.method,
                (f.rank(), f.condition_number()),
                f.s,
                vec![None, Some(f.v)],
            )
        } else {
            let f = options.values(a)?;
            found(f.method, (f.rank(), f.condition_number()), f.s, vec![])
        })
    }

    fn leading(a: &dyn Operator<f64>, k: usize) -> Result<Found> {
        let f = progress::following(|bar| TruncatedSvd::options().progress(bar).compute(a, k));
        let f = f.map_err(stats::decomp::Error::from)?;
        Ok(Found::leading(f.s, [f.u, f.v]))
    }
}

impl Args {
    /// Checks that the matrix, a copy of it and the factors fit in memory. U brings V with it.
    fn require_room(&self, (m, n): (usize, usize)) -> Result {
        let factor = |is_found, side| match is_found {
            true if self.full => (side, side),
            true => (side, m.min(n)),
            false => (0, 0),
        };
        let u = factor(self.left.is_some(), m);
        let v = factor(self.left.is_some() || self.right.is_some(), n);
        Ok(memory::require(&[(m, n), (m, n), u, v], || {
            format!("this SVD of a {m}×{n} matrix")
        })?)
    }
}

impl From<Method> for SvdMethod {
    fn from(method: Method) -> Self {
        match method {
            Method::Auto => Self::Auto,
            Method::GolubKahan => Self::GolubKahan,
            Method::DivideConquer => Self::DivideConquer,
            Method::Jacobi => Self::Jacobi,
        }
    }
}
