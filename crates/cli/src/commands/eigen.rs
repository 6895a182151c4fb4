//! `scree eigen`: the eigenvalues of a symmetric matrix, and its eigenvectors to a file.

use std::path::PathBuf;

use clap::ValueEnum;
use stats::MatRef;
use stats::core_mat::Operator;
use stats::decomp::{self, EigenMethod, SymmetricEigen, TruncatedEigen};

use super::spectrum::{Found, Problem, Request, name_of};
use crate::output::Outputs;
use crate::source::Source;
use crate::table::Values;
use crate::{Result, memory, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Files of numbers may be .csv, .tsv, .npy or .mtx. Values descend, and vectors are columns.

Examples:
  scree eigen covariance.csv --vectors axes.csv
  scree eigen stiffness.mtx --rank 10 --json";

/// The arguments of `scree eigen`.
#[derive(clap::Args)]
pub struct Args {
    /// The algorithm; jacobi is slower, but finds tiny values of a definite matrix accurately
    #[arg(long, default_value = "auto")]
    method: Method,

    /// Find every value and print them all
    #[arg(long)]
    full: bool,

    /// Write the eigenvalues
    #[arg(long, value_name = "OUT")]
    values: Option<PathBuf>,

    /// Write the eigenvectors
    #[arg(long, value_name = "OUT")]
    vectors: Option<PathBuf>,

    #[command(flatten)]
    pub request: Request,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    Auto,
    ImplicitQr,
    DivideConquer,
    Jacobi,
}

/// Reads the matrix, decomposes it, writes the files and prints the values.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let values = outputs.claim_sheet(&args.values)?;
    let vectors = outputs.claim_sheet(&args.vectors)?;
    args.request.run(args, source, outputs, values, &[vectors])
}

impl Problem for Args {
    const WORDS: [&str; 3] = ["Eigenvalues", "Eigenvalue", "eigenvalues"];

    fn may_iterate(&self) -> bool {
        self.method == Method::Auto
    }

    fn lists_all(&self) -> bool {
        self.full
    }

    /// The solver allows mirror images to differ by 16·√n·ε of the largest entry, for the ε of an
    /// `f64`. Those that are as close by the file's own ε are averaged here.
    fn prepare(values: &mut Values, epsilon: f64) {
        let (m, n) = values.view().shape();
        if m != n || epsilon <= f64::EPSILON {
            return;
        }
        let tolerance = 16.0 * (n as f64).sqrt() * epsilon * values.view().norm_max();
        let a = values.as_mut_slice();
        for (lower, upper) in (0..n).flat_map(|i| (0..i).map(move |j| (i * n + j, j * n + i))) {
            if (a[lower] - a[upper]).abs() <= tolerance {
                a[lower] = a[lower].midpoint(a[upper]);
                a[upper] = a[lower];
            }
        }
    }

    fn dense(&self, a: MatRef<f64>) -> Result<Found> {
        let (m, n) = a.shape();
        let copies = if self.vectors.is_some() { 4 } else { 2 };
        memory::require(&[(m, n * copies)], || {
            format!("the eigenproblem of a {m}×{n} matrix")
        })?;
        let options = SymmetricEigen::options().method(self.method.into());
        let found = |method: EigenMethod, conditioning, values, vectors| Found {
            method: name_of::<Method, _>(method),
            conditioning: Some(conditioning),
            values,
            factors: vec![vectors],
        };
        Ok(if self.vectors.is_some() {
            let e = options.compute(a)?;
            found(
                e.method,
                (e.rank(), e.condition_number()),
                e.values,
                Some(e.vectors),
            )
        } else {
            let e = options.values(a)?;
            found(e.method, (e.rank(), e.condition_number()), e.values, None)
        })
    }

    fn leading(a: &dyn Operator<f64>, k: usize) -> Result<Found> {
        let e = progress::following(|bar| TruncatedEigen::options().progress(bar).compute(a, k));
        let e = e.map_err(decomp::Error::from)?;
        Ok(Found::leading(e.values, [e.vectors]))
    }
}

impl From<Method> for EigenMethod {
    fn from(method: Method) -> Self {
        match method {
            Method::Auto => Self::Auto,
            Method::ImplicitQr => Self::ImplicitQr,
            Method::DivideConquer => Self::DivideConquer,
            Method::Jacobi => Self::Jacobi,
        }
    }
}
