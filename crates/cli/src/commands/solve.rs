//! `scree solve`: the solution of A·X = B, exact or by least squares.

use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use stats::core_mat::{Mat, MatRef};
use stats::decomp::{self, LeastSquares};

use super::input::{Input, Missing};
use super::operand::{Entry, Matrix, Operand, Origin, Task, View, require_dense};
use crate::output::{Outputs, Printed};
use crate::source::Source;
use crate::wording::{count, list};
use crate::{Error, Result, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
B has a row for each row of A, and a column for each right-hand side. If A is not square, X is the
shortest solution by least squares. Options for the layout apply to both files, and the others to A.

Examples:
  scree solve a.csv b.csv
  scree solve stiffness.mtx loads.npy -o displacements.npy";

/// Up to this order a sparse matrix is written out, since the dense solver also refines its answer.
const LARGEST_WRITTEN_OUT: usize = 500;

/// The arguments of `scree solve`.
#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.index(1).required(true).value_name("A").help("The matrix; - is standard input")))]
pub struct Args {
    #[command(flatten)]
    pub input: Input,

    /// The right-hand sides
    #[arg(index = 2)]
    b: PathBuf,

    /// Write X to a .csv, .tsv, .npy or .mtx [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// Find the shortest solution by least squares even if A is square, as when it is singular
    #[arg(long)]
    least_squares: bool,
}

/// What a solver gives. The field names are keys of `--json`.
#[derive(Serialize)]
pub struct Solved {
    method: &'static str,
    rank: usize,
    /// ‖B − A·X‖/‖B‖.
    relative_residual: f64,
    #[serde(serialize_with = "by_rows")]
    solution: Matrix,
}

#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    origin: &'a Origin,
    #[serde(flatten)]
    solved: Solved,
}

/// The problem, with the precision of its matrix.
struct System<'a>(&'a Args, f64);

/// Reads both files, solves, and writes X.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let b = Operand::read_second(&args.b, &args.input.options, false, &mut outputs)?;
    let by_default = (!outputs.json).then(|| Path::new("-").into());
    let output = outputs.claim_sheet(&args.output.clone().or(by_default))?;
    let a = Operand::read(source, &args.input.options, Missing::STOP, true)?;
    let (rows, given) = (a.origin.shape.0, b.origin.shape.0);
    if rows != given {
        return Err(Error::other(format_args!(
            "A has {}, and B has {given}; B needs a row for each, and a column for each right-hand side",
            count(rows, "row")
        )));
    }
    let solved = progress::waiting("solving", || a.run(&System(args, a.epsilon), Some(&b)))?;
    solved.solution.write(&mut outputs, output.as_ref())?;
    outputs.finish(&Summary {
        origin: &a.origin,
        solved,
    })
}

impl Task for System<'_> {
    type Outcome = Solved;

    fn on<T: Entry>(&self, a: View<T>, b: Option<View<T>>) -> Result<Solved> {
        let (&Self(args, epsilon), (m, n)) = (self, a.shape());
        let (mut copy, mut copy_of_b) = (None, None);
        let b = b.expect("there are two operands").dense(&mut copy_of_b)?;
        require_dense::<T>((m.max(n), b.ncols()), 4)?;
        let (method, rank, x) = if m != n || args.least_squares {
            require_dense::<T>((m, n), 3)?;
            let found = LeastSquares::options()
                .precision(epsilon)
                .compute(a.dense(&mut copy)?, b)?;
            ("least-squares", found.rank, found.x)
        } else if let Some(x) = by_sparse_factors(a, b).map_err(advised)? {
            ("sparse-ldlt", n, x)
        } else {
            require_dense::<T>((m, n), 2)?;
            (
                "dense",
                n,
                decomp::solve(a.dense(&mut copy)?, b).map_err(advised)?,
            )
        };
        let mut product = Mat::zeros(m, b.ncols());
        a.operator().apply(product.view_mut(), x.view());
        let residual = (product - b).norm_frobenius();
        Ok(Solved {
            method,
            rank,
            relative_residual: if residual == 0.0 {
                0.0
            } else {
                residual / b.norm_frobenius()
            },
            solution: T::result(x),
        })
    }
}

/// X, if A is large, sparse and symmetric.
fn by_sparse_factors<T: Entry>(a: View<T>, b: MatRef<T>) -> Result<Option<Mat<T>>, decomp::Error> {
    let (View::Sparse(a), true) = (a, b.nrows() > LARGEST_WRITTEN_OUT) else {
        return Ok(None);
    };
    match decomp::sparse::ldlt(a) {
        Err(decomp::Error::NotSymmetric { .. }) => Ok(None),
        // A pivot of this size is what rounding leaves of zero.
        Ok(factors) if factors.smallest_pivot() <= f64::EPSILON * a.nrows() as f64 => {
            Err(decomp::Error::Singular { col: 0 })
        }
        factors => factors?.solve(b).map(Some),
    }
}

fn advised(error: decomp::Error) -> Error {
    match error {
        decomp::Error::Singular { .. } => Error::other(
            "A is singular to working precision; --least-squares gives the shortest X that fits best",
        ),
        other => other.into(),
    }
}

/// A complex entry is a pair.
fn by_rows<S: Serializer>(x: &Matrix, serializer: S) -> Result<S::Ok, S::Error> {
    match x {
        Matrix::Real(x) => {
            serializer.collect_seq((0..x.nrows()).map(|i| Vec::from_iter(x.rows(i..=i).entries())))
        }
        Matrix::Complex(x) => {
            let row = |i| Vec::from_iter(x.rows(i..=i).entries().map(|z| [z.re, z.im]));
            serializer.collect_seq((0..x.nrows()).map(row))
        }
    }
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let (
            Solved {
                method,
                rank,
                relative_residual,
                ..
            },
            (m, n),
        ) = (&self.solved, self.origin.shape);
        let mut lines = vec![format!(
            "Solved a {m}×{n} system of rank {rank}, by the {method} method"
        )];
        if !self.origin.unused_columns.is_empty() {
            lines.push(format!("Not used: {}", list(&self.origin.unused_columns)));
        }
        lines.push(format!(
            "Residual: {relative_residual:.2e} of the norm of B"
        ));
        lines
    }
}
