//! `scree svd`: singular values, and singular vectors to files.

use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;
use stats::core_mat::Operator;
use stats::decomp::{Svd, SvdMethod, TruncatedSvd, Vectors};
use stats::{Mat, MatRef};

use super::input::{Input, Missing};
use super::parse_count;
use super::spectrum::{self, Conditioning, Operand, Size};
use crate::output::{Outputs, Printed};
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

    /// Find only the K largest values; a sparse file then stays sparse
    #[arg(long, value_name = "K", value_parser = parse_count, conflicts_with = "full")]
    rank: Option<usize>,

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
    GolubKahan,
    DivideConquer,
    Jacobi,
}

/// What `scree svd` found. The field names are the keys of `--json`.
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
    singular_values: Vec<f64>,
    #[serde(skip)]
    factors: [Option<Mat<f64>>; 2],
}

/// Reads the matrix, decomposes it, writes the files and prints the values.
pub fn run(args: &Args, source: &Source) -> Result {
    let mut outputs = Outputs::new(&[source]);
    let files = [
        outputs.claim_sheet(&args.left)?,
        outputs.claim_sheet(&args.right)?,
    ];
    let values = outputs.claim_sheet(&args.values)?;

    let leading = args.rank.filter(|_| args.method == Method::Auto);
    let (a, size) = spectrum::read(source, &args.input.options, args.missing, leading)?;
    size.check_rank(args.rank.unwrap_or(0))?;
    let mut found = match (&a, leading) {
        (Operand::Dense(a), None) => dense(a.view(), args)?,
        (Operand::Dense(a), Some(k)) => truncated(a.view(), k)?,
        (Operand::Sparse(a), k) => truncated(a, k.unwrap_or(0))?,
    };
    found
        .singular_values
        .truncate(args.rank.unwrap_or(usize::MAX));

    for (file, factor) in files.iter().zip(found.factors.iter()) {
        if let Some(factor) = factor {
            let kept = factor.cols(..args.rank.unwrap_or(factor.ncols()));
            outputs.write_matrix(file.as_ref(), kept)?;
        }
    }
    outputs.write_matrix(values.as_ref(), spectrum::column(&found.singular_values))?;
    let chosen = args.rank.is_some();
    outputs.finish(
        &Summary {
            size,
            found,
            chosen,
        },
        args.json,
    )
}

/// The whole spectrum, with only the factors that are to be written.
fn dense(a: MatRef<f64>, args: &Args) -> Result<Found> {
    let (m, n) = a.shape();
    let factor = |file: &Option<PathBuf>, side| match file {
        Some(_) if args.full => (side, side),
        Some(_) => (side, m.min(n)),
        None => (0, 0),
    };
    let v = factor(
        if args.left.is_some() {
            &args.left
        } else {
            &args.right
        },
        n,
    );
    memory::require(&[(m, n), (m, n), factor(&args.left, m), v], || {
        format!("this SVD of a {m}×{n} matrix")
    })?;
    let options = Svd::options()
        .method(args.method.into())
        .vectors(if args.full {
            Vectors::Full
        } else {
            Vectors::Thin
        });
    let found = |method, conditioning, singular_values, factors| Found {
        method: name(method),
        conditioning,
        singular_values,
        factors,
    };
    progress::waiting("decomposing", || {
        if args.left.is_some() {
            let f = options.compute(a)?;
            let conditioning = Conditioning::new(f.rank(), f.condition_number());
            return Ok(found(f.method, conditioning, f.s, [Some(f.u), Some(f.v)]));
        }
        let f = options.values(a)?;
        let conditioning = Conditioning::new(f.rank(), f.condition_number());
        let right = args.right.as_ref().map(|_| options.right_vectors(a));
        let v = right.transpose()?.map(|right| right.v);
        Ok(found(f.method, conditioning, f.s, [None, v]))
    })
}

fn truncated(a: impl Operator<f64>, k: usize) -> Result<Found> {
    let f = progress::following(|bar| TruncatedSvd::options().progress(bar).compute(a, k));
    let f = f.map_err(stats::decomp::Error::from)?;
    Ok(Found {
        method: "truncated",
        conditioning: Conditioning::default(),
        singular_values: f.s,
        factors: [Some(f.u), Some(f.v)],
    })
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

fn name(method: SvdMethod) -> &'static str {
    match method {
        SvdMethod::GolubKahan => "golub-kahan",
        SvdMethod::DivideConquer => "divide-conquer",
        SvdMethod::Jacobi => "jacobi",
        _ => "auto",
    }
}

impl Printed for Summary {
    fn text(&self) -> Vec<String> {
        let mut lines = self.size.heading("SVD", self.found.method);
        lines.extend(self.found.conditioning.line());
        let values = spectrum::listing("Singular value", &self.found.singular_values, self.chosen);
        [lines, values].join(&String::new())
    }
}
