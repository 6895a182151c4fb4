//! The matrices that `svd`, `eigen` and `solve` work on: real or complex, dense or sparse.
//!
//! Each command's work is written once, for any [`Entry`]. If one of two matrices is complex, the
//! other is made so.

use std::path::Path;

use serde::Serialize;
use stats::core_mat::{Mat, MatRef, Operator, Scalar, SparseMat};

use super::input::{Missing, with_source};
use crate::formats::complex::{self, Complex, Held};
use crate::output::{Kind, Output, Outputs};
use crate::source::Source;
use crate::table::{self, Options, Reader, Table, Unused, Values, Wanted};
use crate::{Error, Result, memory};

/// A matrix that has been read.
pub struct Operand {
    /// What part of its file it is.
    pub origin: Origin,
    /// The relative precision with which the file stores it.
    pub epsilon: f64,
    numbers: Numbers,
}

/// The field names are keys of `--json`.
#[derive(Default, Serialize)]
pub struct Origin {
    pub shape: (usize, usize),
    dropped_rows: usize,
    imputed_cells: usize,
    pub unused_columns: Vec<Unused>,
}

enum Numbers {
    Dense(Values),
    Sparse(SparseMat<f64>),
    Complex(Held<Complex>),
}

/// A matrix of one type.
#[derive(Clone, Copy)]
pub enum View<'a, T: Scalar> {
    Dense(MatRef<'a, T>),
    Sparse(&'a SparseMat<T>),
}

/// A result of either type.
pub enum Matrix {
    Real(Mat<f64>),
    Complex(Mat<Complex>),
}

/// `f64` or [`Complex`].
pub trait Entry: Scalar<Real = f64> {
    /// A result of this type.
    fn result(a: Mat<Self>) -> Matrix;
}

impl Entry for f64 {
    fn result(a: Mat<Self>) -> Matrix {
        Matrix::Real(a)
    }
}

impl Entry for Complex {
    fn result(a: Mat<Self>) -> Matrix {
        Matrix::Complex(a)
    }
}

/// Work on a matrix, and perhaps a second.
pub trait Task {
    /// What it gives.
    type Outcome;

    /// Does it.
    fn on<T: Entry>(&self, a: View<T>, second: Option<View<T>>) -> Result<Self::Outcome>;
}

impl Operand {
    /// Reads `source`. A sparse file stays sparse if it `may`, and has no gaps to fill.
    pub fn read(
        source: &Source,
        options: &Options,
        missing: Missing,
        may_be_sparse: bool,
    ) -> Result<Self> {
        if let Some((a, epsilon)) = complex::read(source)? {
            if !options.take_everything() {
                return Err(Error::other(
                    "a complex matrix is read whole, with no --columns, --drop, --na, --log, --transpose or --pivot",
                ));
            }
            let origin = Origin {
                shape: View::of(&a).shape(),
                ..Origin::default()
            };
            return Ok(Self {
                origin,
                epsilon,
                numbers: Numbers::Complex(a),
            });
        }
        let options = Options {
            is_matrix: true,
            ..options.clone()
        };
        let reader = Reader::open(source, &options)?;
        let origin = |table: &Table| Origin {
            shape: (table.nrows(), table.names().len()),
            dropped_rows: table.dropped_rows(),
            imputed_cells: table.kept_gaps(),
            unused_columns: table.unused(),
        };
        let (origin, epsilon, numbers) = if may_be_sparse && missing.keeps_sparse(&reader) {
            let table = missing.sparse(reader)?;
            (
                origin(&table),
                table.epsilon(),
                Numbers::Sparse(table.into_sparse()?),
            )
        } else {
            let (table, values) = missing.read(reader)?;
            (origin(&table), table.epsilon(), Numbers::Dense(values))
        };
        Ok(Self {
            origin,
            epsilon,
            numbers,
        })
    }

    /// Reads the whole of a command's second file, laid out as the `first` is said to be. No output
    /// may then replace it.
    pub fn read_second(
        path: &Path,
        first: &Options,
        may_be_sparse: bool,
        outputs: &mut Outputs,
    ) -> Result<Self> {
        outputs.spare(path);
        let options = Options {
            sheet: None,
            encoding: None,
            na: Vec::new(),
            ..first.before_reshaping()
        };
        with_source(Some(path), |mut source| {
            table::open_sheet(&mut source, &options, Wanted::Numbers)?;
            Self::read(&source, &options, Missing::STOP, may_be_sparse)
        })
    }

    /// The solvers allow mirror images to differ by 16·√n·ε of the largest entry, for the ε of an
    /// `f64`. If all are as close by the file's own ε, they are averaged here.
    pub fn undo_rounded_symmetry(&mut self) {
        fn average<T: Entry>(a: &mut [T], n: usize, epsilon: f64) {
            let tolerance = 16.0 * (n as f64).sqrt() * epsilon * MatRef::from(&*a).norm_max();
            let pairs = || (0..n).flat_map(|i| (0..=i).map(move |j| (i * n + j, j * n + i)));
            if pairs().all(|(lower, upper)| (a[lower] - a[upper].conj()).abs() <= tolerance) {
                for (lower, upper) in pairs() {
                    a[lower] = a[lower].times(0.5) + a[upper].conj().times(0.5);
                    a[upper] = a[lower].conj();
                }
            }
        }
        let (m, n) = self.origin.shape;
        match &mut self.numbers {
            _ if m != n || self.epsilon <= f64::EPSILON => {}
            Numbers::Dense(values) => average(values.as_mut_slice(), n, self.epsilon),
            Numbers::Complex(Held::Dense(a)) => average(a.as_mut_slice(), n, self.epsilon),
            _ => {}
        }
    }

    /// Does `task` on it, and on any `second`.
    pub fn run<K: Task>(&self, task: &K, second: Option<&Self>) -> Result<K::Outcome> {
        if let (Ok(a), Ok(second)) = (self.real(), second.map(Self::real).transpose()) {
            return task.on(a, second);
        }
        let (mut widened, mut widened_second) = (None, None);
        let second = second
            .map(|second| second.complex(&mut widened_second))
            .transpose()?;
        task.on(self.complex(&mut widened)?, second)
    }

    /// Its view if it is real, and otherwise what holds it.
    fn real(&self) -> Result<View<'_, f64>, &Held<Complex>> {
        match &self.numbers {
            Numbers::Dense(values) => Ok(View::Dense(values.view())),
            Numbers::Sparse(a) => Ok(View::Sparse(a)),
            Numbers::Complex(a) => Err(a),
        }
    }

    fn complex<'a>(&'a self, copy: &'a mut Option<Held<Complex>>) -> Result<View<'a, Complex>> {
        Ok(View::of(match self.real() {
            Err(a) => a,
            Ok(View::Sparse(a)) => copy.insert(Held::Sparse(a.map_values(Complex::from))),
            Ok(View::Dense(a)) => {
                require_dense::<Complex>(a.shape(), 2)?;
                copy.insert(Held::Dense(Mat::from_fn(a.nrows(), a.ncols(), |i, j| {
                    a[(i, j)].into()
                })))
            }
        }))
    }
}

impl<'a, T: Scalar> View<'a, T> {
    fn of(held: &'a Held<T>) -> Self {
        match held {
            Held::Dense(a) => Self::Dense(a.view()),
            Held::Sparse(a) => Self::Sparse(a),
        }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        self.operator().shape()
    }

    /// It, for the solvers that need only its products.
    pub fn operator(&self) -> &dyn Operator<T> {
        match self {
            Self::Dense(a) => a,
            Self::Sparse(a) => a,
        }
    }

    /// Every entry. A sparse matrix is written out into `copy`.
    pub fn dense<'b>(self, copy: &'b mut Option<Mat<T>>) -> Result<MatRef<'b, T>>
    where
        'a: 'b,
    {
        match self {
            Self::Dense(a) => Ok(a),
            Self::Sparse(a) => {
                require_dense::<T>(a.shape(), 1)?;
                Ok(copy.insert(a.to_dense()).view())
            }
        }
    }
}

/// A shape in `f64`s, for [`memory::require`].
pub fn in_reals<T: Scalar>((m, n): (usize, usize)) -> (usize, usize) {
    (m, n.saturating_mul(size_of::<T>() / size_of::<f64>()))
}

/// Checks that so many `copies` of a matrix fit in memory.
pub fn require_dense<T: Scalar>((m, n): (usize, usize), copies: usize) -> Result {
    let what = || format!("this work on a dense {m}×{n} matrix");
    Ok(memory::require(
        &[in_reals::<T>((m, n.saturating_mul(copies)))],
        what,
    )?)
}

impl Matrix {
    /// `a`, as a real matrix if it has no imaginary part.
    pub fn narrowed(a: Mat<Complex>) -> Self {
        match a.as_slice().iter().all(|z| z.im == 0.0) {
            true => Self::Real(a.view().re().to_mat()),
            false => Self::Complex(a),
        }
    }

    /// Keeps these `columns`, which ascend.
    pub fn keep(&mut self, columns: &[usize]) {
        fn chosen<T: Scalar>(a: &Mat<T>, columns: &[usize]) -> Mat<T> {
            Mat::from_fn(a.nrows(), columns.len(), |i, k| a[(i, columns[k])])
        }
        match self {
            Self::Real(a) => *a = chosen(a, columns),
            Self::Complex(a) => *a = chosen(a, columns),
        }
    }

    /// Writes it, if `output` was asked for.
    pub fn write(&self, outputs: &mut Outputs, output: Option<&Output>) -> Result {
        match (self, output) {
            (Self::Real(a), _) => outputs.write_matrix(output, a.view()),
            (Self::Complex(_), None) => Ok(()),
            (Self::Complex(a), Some(output)) => outputs.write(output, |out| {
                Ok(complex::write(out, Kind::of(output)?, a.view())?)
            }),
        }
    }
}
