//! `scree eigen`: the eigenvalues of a symmetric matrix, and its eigenvectors to a file.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;
use stats::core_mat::Operator;
use stats::decomp::{self, EigenMethod, SymmetricEigen, TruncatedEigen};
use stats::{Mat, MatRef};

use super::input::{Input, Missing};
use super::parse_count;
use super::spectrum::{self, Conditioning, Operand, Size};
use crate::output::{Outputs, Printed};
use crate::source::Source;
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

    /// Find only the K largest values; a sparse file then stays sparse
    #[arg(long, value_name = "K", value_parser = parse_count, conflicts_with = "full")]
    rank: Option<usize>,

    /// Find every value and print them all
    #[arg(long)]
    full: bool,

    /// Write the eigenvalues
    #[arg(long, value_name = "OUT")]
    values: Option<PathBuf>,

    /// Write the eigenvectors
    #[arg(long, value_name = "OUT")]
    vectors: Option<PathBuf>,

    /// Print one JSON object, at full precision
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    Auto,
    ImplicitQr,
    DivideConquer,
    Jacobi,
}

/// What `scree eigen` found. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    size: Size,
    #[serde(flatten)]
    found: Found,
    #[serde(skip)]
    chosen: bool,
}

#[derive(Serialize)]
struct Found {
    method: &'static str,
    #[serde(flatten)]
    conditioning: Conditioning,
    eigenvalues: Vec<f64>,
    #[serde(skip)]
    vectors: Option<Mat<f64>>,
}

/// Reads the matrix, decomposes it, writes the files and prints the values.
pub fn run(args: &Args, source: &Source) -> Result {
    let mut outputs = Outputs::new(&[source]);
    let (values, vectors) = (
        outputs.claim_sheet(&args.values)?,
        outputs.claim_sheet(&args.vectors)?,
    );

    let leading = args.rank.filter(|_| args.method == Method::Auto);
    let (a, size) = spectrum::read(source, &args.input.options, args.missing, leading)?;
    size.check_rank(args.rank.unwrap_or(0))?;
    let mut found = match (&a, leading) {
        (Operand::Dense(a), None) => dense(a.view(), args)?,
        (Operand::Dense(a), Some(k)) => truncated(a.view(), k)?,
        (Operand::Sparse(a), k) => truncated(a, k.unwrap_or(0))?,
    };
    found.eigenvalues.truncate(args.rank.unwrap_or(usize::MAX));

    if let Some(all) = &found.vectors {
        outputs.write_matrix(vectors.as_ref(), all.cols(..found.eigenvalues.len()))?;
    }
    outputs.write_matrix(values.as_ref(), spectrum::column(&found.eigenvalues))?;
    let chosen = args.rank.is_some() || args.full;
    outputs.finish(
        &Summary {
            size,
            found,
            chosen,
        },
        args.json,
    )
}

/// The whole spectrum, with the vectors only if they are to be written.
fn dense(a: MatRef<f64>, args: &Args) -> Result<Found> {
    let (m, n) = a.shape();
    let copies = if args.vectors.is_some() { 4 } else { 2 };
    memory::require(&vec![(m, n); copies], || {
        format!("the eigenproblem of a {m}×{n} matrix")
    })?;
    let options = SymmetricEigen::options().method(args.method.into());
    let found = |method, conditioning, eigenvalues, vectors| Found {
        method: name(method),
        conditioning,
        eigenvalues,
        vectors,
    };
    progress::waiting("decomposing", || {
        Ok(if args.vectors.is_some() {
            let e = options.compute(a)?;
            let conditioning = Conditioning::new(e.rank(), e.condition_number());
            found(e.method, conditioning, e.values, Some(e.vectors))
        } else {
            let e = options.values(a)?;
            let conditioning = Conditioning::new(e.rank(), e.condition_number());
            found(e.method, conditioning, e.values, None)
        })
    })
}

fn truncated(a: impl Operator<f64>, k: usize) -> Result<Found> {
    let e = progress::following(|bar| TruncatedEigen::options().progress(bar).compute(a, k));
    let e = e.map_err(decomp::Error::from)?;
    Ok(Found {
        method: "truncated",
        conditioning: Conditioning::default(),
        eigenvalues: e.values,
        vectors: Some(e.vectors),
    })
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

fn name(method: EigenMethod) -> &'static str {
    match method {
        EigenMethod::ImplicitQr => "implicit-qr",
        EigenMethod::DivideConquer => "divide-conquer",
        EigenMethod::Jacobi => "jacobi",
        _ => "auto",
    }
}

impl Printed for Summary {
    fn text(&self) -> Vec<String> {
        let mut lines = self.size.heading("Eigenvalues", self.found.method);
        lines.extend(self.found.conditioning.line());
        let values = spectrum::listing("Eigenvalue", &self.found.eigenvalues, self.chosen);
        [lines, values].join(&String::new())
    }
}
