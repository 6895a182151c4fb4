//! `scree eigen`: the eigenvalues of a square matrix, and its eigenvectors to a file.

use std::path::PathBuf;

use clap::ValueEnum;

use stats::decomp::{self, EigenMethod, SymmetricEigen, TruncatedEigen};

use super::operand::{Entry, Matrix, Operand, Task, View, in_reals, require_dense};
use super::spectrum::{Found, Presentation, Request, Spectrum, name_of};
use crate::output::Outputs;
use crate::source::Source;

use crate::{Error, Result, memory, progress, terminal};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Files of numbers may be .csv, .tsv, .npy or .mtx. Values descend, and vectors are columns.
A .npy or .mtx may be complex. The values of a matrix that is not symmetric descend by modulus.

Examples:
  scree eigen covariance.csv --vectors axes.csv
  scree eigen transitions.csv --json
  scree eigen stiffness.mtx --mass mass.mtx --rank 10 --smallest --vectors modes.npy";

/// The arguments of `scree eigen`.
#[derive(clap::Args)]
pub struct Args {
    /// The algorithm for a symmetric matrix; jacobi is slower, but finds tiny values of a definite matrix accurately
    #[arg(long, default_value = "auto")]
    method: Method,

    /// Solve A·x = λ·M·x, with the symmetric matrix M in this file
    #[arg(long, value_name = "FILE", conflicts_with = "method")]
    mass: Option<PathBuf>,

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
    let (options, may_iterate) = (&args.request.input.options, args.method == Method::Auto);
    let read = |path| Operand::read_second(path, options, true, &mut outputs);
    let mut mass = args.mass.as_deref().map(read).transpose()?;
    let how = Presentation {
        words: ["Eigenvalues", "Eigenvalue", "eigenvalues"],
        lists_all: args.full,
        values: outputs.claim_sheet(&args.values)?,
        factors: &[outputs.claim_sheet(&args.vectors)?],
    };
    let mut a = args.request.read(source, may_iterate)?;
    mass.iter_mut()
        .chain([&mut a])
        .for_each(Operand::undo_rounded_symmetry);
    if let Some((m, n)) = mass
        .as_ref()
        .map(|mass| mass.origin.shape)
        .filter(|&shape| shape != a.origin.shape)
    {
        let (rows, cols) = a.origin.shape;
        return Err(Error::other(format_args!(
            "the matrix is {rows}×{cols}, and the mass matrix is {m}×{n}"
        )));
    }
    args.request
        .finish(&a, a.run(args, mass.as_ref())?, how, outputs)
}

impl Task for Args {
    type Outcome = Found;

    fn on<T: Entry>(&self, a: View<T>, mass: Option<View<T>>) -> Result<Found> {
        let found = match (self.request.few::<T>(a.shape())?, mass) {
            (Some(k), _) if self.method == Method::Auto => self.few(a, mass, k),
            (_, Some(mass)) => progress::waiting("decomposing", || with_mass(a, mass)),
            (_, None) => progress::waiting("decomposing", || self.symmetric(a)),
        };
        match found {
            Err(asymmetry @ Error::NotSymmetric { .. })
                if mass.is_some() || self.method != Method::Auto =>
            {
                Err(Error::other(format_args!(
                    "{asymmetry}; --mass and --method are for symmetric matrices"
                )))
            }
            Err(asymmetry @ Error::NotSymmetric { .. }) => {
                terminal::note(format_args!(
                    "{asymmetry}; its eigenvalues may be complex, and go by their moduli"
                ));
                progress::waiting("decomposing", || self.general(a))
            }
            found => found,
        }
    }
}

impl Args {
    fn few<T: Entry>(&self, a: View<T>, mass: Option<View<T>>, k: usize) -> Result<Found> {
        let e = progress::following(|bar| {
            let options = TruncatedEigen::options()
                .which(self.request.which())
                .progress(bar);
            let options = mass
                .as_ref()
                .map_or(options, |mass| options.mass(mass.operator()));
            options.compute(a.operator(), k)
        });
        let e = e.map_err(|error| about_mass(error.into()))?;
        Ok(Found::partial(e.values, [T::result(e.vectors)]))
    }

    fn symmetric<T: Entry>(&self, a: View<T>) -> Result<Found> {
        let (m, n) = a.shape();
        let copies = if self.vectors.is_some() { 4 } else { 2 };
        memory::require(&[in_reals::<T>((m, n * copies))], || {
            format!("the eigenproblem of a {m}×{n} matrix")
        })?;
        let (options, mut copy) = (SymmetricEigen::options().method(self.method.into()), None);
        let found = |method: EigenMethod, conditioning, values, vectors| Found {
            method: name_of::<Method, _>(method),
            conditioning: Some(conditioning),
            values: Spectrum::Real(values),
            factors: vec![vectors],
        };
        Ok(if self.vectors.is_some() {
            let e = options.compute(a.dense(&mut copy)?)?;
            found(
                e.method,
                (e.rank(), e.condition_number()),
                e.values,
                Some(T::result(e.vectors)),
            )
        } else {
            let e = options.values(a.dense(&mut copy)?)?;
            found(e.method, (e.rank(), e.condition_number()), e.values, None)
        })
    }

    /// The whole spectrum of any square matrix, from which any part that is wanted is then taken.
    fn general<T: Entry>(&self, a: View<T>) -> Result<Found> {
        require_dense::<T>(a.shape(), if self.vectors.is_some() { 7 } else { 3 })?;
        let mut copy = None;
        let (values, vectors) = match (a.dense(&mut copy)?, &self.vectors) {
            (a, Some(_)) => {
                decomp::eigen(a).map(|e| (e.values, Some(Matrix::narrowed(e.vectors))))?
            }
            (a, None) => (decomp::eigenvalues(a)?, None),
        };
        Ok(Found {
            method: "francis".into(),
            values: Spectrum::Complex(values.iter().map(|z| [z.re, z.im]).collect()),
            conditioning: None,
            factors: vec![vectors],
        })
    }
}

fn with_mass<T: Entry>(a: View<T>, mass: View<T>) -> Result<Found> {
    require_dense::<T>(a.shape(), 8)?;
    let e = decomp::generalized_eigen(a.dense(&mut None)?, mass.dense(&mut None)?)
        .map_err(about_mass)?;
    Ok(Found {
        method: "generalized".into(),
        ..Found::partial(e.values, [T::result(e.vectors)])
    })
}

/// Restates the errors that only a mass matrix can cause.
fn about_mass(error: decomp::Error) -> Error {
    use decomp::Error::*;
    Error::Other(match error {
        NotPositiveDefinite { .. } => {
            "the mass matrix is not positive definite; with --rank K it may be semidefinite".into()
        }
        NotSemidefinite => "the mass matrix has a negative eigenvalue".into(),
        ArgumentNotSymmetric { row, col, .. } => {
            format!(
                "the mass matrix is not symmetric at row {}, column {}",
                row + 1,
                col + 1
            )
        }
        ArgumentNotFinite { row, col, .. } => {
            format!(
                "the mass matrix is not finite at row {}, column {}",
                row + 1,
                col + 1
            )
        }
        TooMany { asked, available } => {
            return Error::RankTooHigh {
                asked,
                most: available,
            };
        }
        other => return other.into(),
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
