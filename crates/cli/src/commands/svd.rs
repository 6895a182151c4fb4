//! `scree svd`: singular values, and singular vectors to files.

use std::path::PathBuf;

use clap::ValueEnum;
use stats::decomp::{Svd, SvdMethod, TruncatedSvd, Vectors};
use stats::{Mat, MatRef};

use super::operand::{Entry, Task, View, in_reals};
use super::spectrum::{Found, Presentation, Request, Spectrum, name_of};
use crate::output::Outputs;
use crate::source::Source;
use crate::{Result, memory, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Files of numbers may be .csv, .tsv, .npy or .mtx. A = U·diag(s)·Vᴴ, and vectors are columns.
A .npy or .mtx may be complex.

Examples:
  scree svd matrix.npy --left u.npy --values s.npy --right v.npy
  scree svd sparse.mtx --rank 20 --json
  scree svd sparse.mtx --rank 3 --smallest";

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
    let a = args.request.read(source, args.method == Method::Auto)?;
    let how = Presentation {
        words: ["SVD", "Singular value", "singular_values"],
        lists_all: false,
        values,
        factors: &factors,
    };
    args.request.finish(&a, a.run(args, None)?, how, outputs)
}

impl Task for Args {
    type Outcome = Found;

    fn on<T: Entry>(&self, a: View<T>, _: Option<View<T>>) -> Result<Found> {
        if let (Method::Auto, Some(k)) = (self.method, self.request.few::<T>(a.shape())?) {
            let which = self.request.which();
            let f = progress::following(|bar| {
                TruncatedSvd::options()
                    .which(which)
                    .progress(bar)
                    .compute(a.operator(), k)
            });
            let f = f.map_err(stats::decomp::Error::from)?;
            return Ok(Found::partial(f.s, [f.u, f.v].map(T::result)));
        }
        self.require_room::<T>(a.shape())?;
        progress::waiting("decomposing", || self.whole(a.dense(&mut None)?))
    }
}

impl Args {
    /// The whole spectrum, with only the factors that are to be written.
    fn whole<T: Entry>(&self, a: MatRef<T>) -> Result<Found> {
        let vectors = if self.full {
            Vectors::Full
        } else {
            Vectors::Thin
        };
        let options = Svd::options().method(self.method.into()).vectors(vectors);
        let found = |method: SvdMethod, conditioning, values, factors: [Option<Mat<T>>; 2]| Found {
            method: name_of::<Method, _>(method),
            conditioning: Some(conditioning),
            values: Spectrum::Real(values),
            factors: factors.map(|factor| factor.map(T::result)).into(),
        };
        Ok(if self.left.is_some() {
            let f = options.compute(a)?;
            found(
                f.method,
                (f.rank(), f.condition_number()),
                f.s,
                [Some(f.u), Some(f.v)],
            )
        } else if self.right.is_some() {
            let f = options.right_vectors(a)?;
            found(
                f.method,
                (f.rank(), f.condition_number()),
                f.s,
                [None, Some(f.v)],
            )
        } else {
            let f = options.values(a)?;
            found(
                f.method,
                (f.rank(), f.condition_number()),
                f.s,
                [None, None],
            )
        })
    }

    /// Checks that the matrix, a copy of it and the factors fit in memory. U brings V with it.
    fn require_room<T: Entry>(&self, (m, n): (usize, usize)) -> Result {
        let factor = |is_found, side| match is_found {
            true if self.full => (side, side),
            true => (side, m.min(n)),
            false => (0, 0),
        };
        let u = factor(self.left.is_some(), m);
        let v = factor(self.left.is_some() || self.right.is_some(), n);
        Ok(memory::require(
            &[(m, n), (m, n), u, v].map(in_reals::<T>),
            || format!("this SVD of a {m}×{n} matrix"),
        )?)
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
