//! MKL and OpenBLAS as contenders: each routine that could win, on the matrix either way up.
//!
//! LAPACK sees a row-major matrix as its transpose, whose SVD is the same with U and V exchanged.
//! It is much slower on a wide matrix than on a tall one, so it also gets the chance to transpose
//! while making the copy that it needs anyway.

mod complex;
mod drivers;
mod general;
mod least_squares;
mod library;
mod systems;

pub use library::Lapack;

use crate::cases::{Case, Suite, Trial};
use anyhow::{Result, anyhow};
use drivers::{Arrays, Driver, Routine};
use scree_bench_peers::{Answer, Contender, Layout, Op, Problem, Scalar};

/// Beyond this shorter side, gesvd and syevr are slower than gesdd and syevd with vectors, and no
/// faster without.
const SECOND_DRIVER_REACH: usize = 128;

/// From this order the two-stage driver, which gives no vectors, can beat syevd.
const TWO_STAGE_START: usize = 700;

/// Beyond this many entries, a matrix twice as wide as it is tall is faster transposed.
const WIDE_REACH: usize = 100_000;

#[rustfmt::skip]
type Gemm<T> = unsafe extern "C" fn(
    &u8, &u8, &i32, &i32, &i32, *const T, *const T, &i32, *const T, &i32, *const T, *mut T, &i32, usize, usize);

/// How the input is copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Orientation {
    AsStored,
    Transposed,
}

/// One way for a LAPACK to solve a trial.
#[derive(Clone, Copy)]
pub enum Entry {
    Multiply,
    General,
    LeastSquares(&'static str),
    System(&'static str),
    Complex(&'static str),
    Decomposition(Routine, Orientation),
}

impl Entry {
    /// All that could win.
    pub fn all(trial: Trial) -> Vec<Self> {
        let (case, (m, n)) = (trial.case, stored_shape(trial));
        let orientations = |&routine: &Routine| {
            let as_stored =
                m >= n || (routine != Routine::Gejsv && (n < 2 * m || m * n <= WIDE_REACH));
            let both = [
                (m < n, Orientation::Transposed),
                (as_stored, Orientation::AsStored),
            ];
            both.into_iter().filter_map(move |(enters, how)| {
                enters.then_some(Self::Decomposition(routine, how))
            })
        };
        match case.op {
            Op::Multiply => vec![Self::Multiply],
            op if op.is_general() => vec![Self::General],
            _ if case.is_complex() => complex::routines(case)
                .iter()
                .copied()
                .map(Self::Complex)
                .collect(),
            Op::LeastSquares => {
                let all = ["gelsd", "gelsy"]
                    .into_iter()
                    .chain((!case.needs_rank()).then_some("gels"));
                all.map(Self::LeastSquares).collect()
            }
            op if op.is_system() => systems::routines(op)
                .iter()
                .copied()
                .map(Self::System)
                .collect(),
            _ => routines(case).iter().flat_map(orientations).collect(),
        }
    }

    pub fn name(self) -> String {
        match self {
            Self::Multiply => "gemm".to_owned(),
            Self::General => "geev".to_owned(),
            Self::LeastSquares(routine) | Self::System(routine) | Self::Complex(routine) => {
                routine.to_owned()
            }
            Self::Decomposition(routine, Orientation::AsStored) => routine.name(),
            Self::Decomposition(routine, Orientation::Transposed) => {
                routine.name() + ", transposed"
            }
        }
    }

    /// A routine that cannot be set up takes part as a failure, so that the table shows it.
    pub fn contender<T: Scalar>(
        self,
        library: &'static Lapack,
        trial: Trial,
        threads: usize,
    ) -> Contender<T> {
        let (name, case) = (&super::on_threads(&self.name(), threads), trial.case);
        let contender = match self {
            Self::Multiply => multiply(name, library, trial, threads),
            Self::General => general::contender(name, library, case, threads),
            Self::LeastSquares(routine) => {
                least_squares::contender(name, library, routine, case, threads)
            }
            Self::System(routine) => systems::contender(name, library, routine, case, threads),
            Self::Complex(routine) => complex::contender(name, library, routine, case, threads),
            Self::Decomposition(routine, how) => {
                decomposition(name, library, trial, threads, routine, how)
            }
        };
        contender
            .unwrap_or_else(|error| Contender::new(name, move |_, _| Err(anyhow!("{error:#}"))))
    }
}

/// The answer to a workspace query. It comes as a float, which in f32 may have been rounded down.
fn queried_length<T: Scalar>(answer: T) -> usize {
    (answer.into() * (1.0 + f64::from(f32::EPSILON))) as usize
}

/// The bytes that gesdd or syevd needs for a trial, if one of them solves it.
pub fn footprint<T: Scalar>(library: &'static Lapack, trial: Trial) -> Option<usize> {
    let op = trial.case.op;
    let routine = match op {
        _ if trial.case.is_complex() || trial.case.keep.is_some() => return None,
        Op::Svd | Op::SingularValues => Routine::Gesdd,
        Op::Eigen | Op::Eigenvalues => Routine::Syevd,
        _ => return None,
    };
    let driver = Driver::<T>::new(library, routine, stored_shape(trial), !op.is_values_only());
    Some(driver.ok()?.footprint())
}

fn routines(case: Case) -> &'static [Routine] {
    let narrow = case.shape.min() <= SECOND_DRIVER_REACH;
    let two_stages = case.op == Op::Eigenvalues && case.shape.min() >= TWO_STAGE_START;
    match (case.suite, case.op.is_symmetric()) {
        (Suite::Jacobi, _) => &[Routine::Gejsv],
        (Suite::Select, _) => &[Routine::Syevr],
        (Suite::Classic, true) => &[Routine::Syev],
        (Suite::Classic, false) => &[Routine::Gesvd],
        (_, true) if narrow => &[Routine::Syevd, Routine::Syevr],
        (_, true) if two_stages => &[Routine::Syevd, Routine::SyevdTwoStage],
        (_, true) => &[Routine::Syevd],
        (_, false) if narrow => &[Routine::Gesdd, Routine::Gesvd],
        (_, false) => &[Routine::Gesdd],
    }
}

/// The size of the input's memory, read as a column-major matrix.
fn stored_shape(trial: Trial) -> (usize, usize) {
    let shape = trial.case.shape;
    match trial.layout {
        Layout::ColumnMajor => (shape.rows, shape.cols),
        Layout::RowMajor => (shape.cols, shape.rows),
    }
}

/// The copy that a driver overwrites.
fn column_major<T: Scalar>(problem: &Problem<T>) -> Vec<T> {
    match problem.layout {
        Layout::ColumnMajor => problem.a.clone(),
        Layout::RowMajor => transpose(&problem.a, problem.cols, problem.rows),
    }
}

fn decomposition<T: Scalar>(
    name: &str,
    library: &'static Lapack,
    trial: Trial,
    threads: usize,
    routine: Routine,
    orientation: Orientation,
) -> Result<Contender<T>> {
    let (op, (m, n)) = (trial.case.op, stored_shape(trial));
    let transposes = orientation == Orientation::Transposed;
    let exchanged = transposes != (trial.layout == Layout::RowMajor);
    library.use_threads(threads);
    let shape = if transposes { (n, m) } else { (m, n) };
    let driver = Driver::new(library, routine, shape, !op.is_values_only())?;
    let driver = driver.keeping(trial.case.keep);
    Ok(Contender::new(name, move |problem: &Problem<T>, sink| {
        library.use_threads(threads);
        let a = if transposes {
            transpose(&problem.a, m, n)
        } else {
            problem.a.clone()
        };
        sink.deliver(&driver.solve(a)?, |arrays| {
            let mut answer = answer(arrays, op, routine);
            if exchanged && op == Op::Svd {
                std::mem::swap(&mut answer.u, &mut answer.v);
            }
            answer
        });
        Ok(())
    }))
}

fn answer<T: Scalar>(arrays: &Arrays<T>, op: Op, routine: Routine) -> Answer<T> {
    let (values, k) = (arrays.values.clone(), arrays.values.len());
    match routine {
        _ if op.is_values_only() => Answer::values(values),
        Routine::Syev | Routine::Syevd | Routine::SyevdTwoStage => {
            Answer::factors(values, arrays.a.clone(), Vec::new())
        }
        Routine::Syevr | Routine::Gejsv => {
            Answer::factors(values, arrays.u.clone(), arrays.v.clone())
        }
        Routine::Gesdd | Routine::Gesvd => Answer::factors(
            values,
            arrays.u.clone(),
            transpose(&arrays.v, k, arrays.v.len() / k),
        ),
    }
}

fn multiply<T: Scalar>(
    name: &str,
    library: &'static Lapack,
    trial: Trial,
    threads: usize,
) -> Result<Contender<T>> {
    // SAFETY: this is the signature that the BLAS documents.
    let gemm: Gemm<T> = unsafe {
        match trial.case.is_complex() {
            true => library.complex_routine::<T, _>("gemm"),
            false => library.routine::<T, _>("gemm"),
        }
    }?;
    let parts = 1 + usize::from(trial.case.is_complex());
    let ((rows, cols), inner) = (stored_shape(trial), trial.case.shape.cols);
    let (m, n, k) = (rows.try_into()?, cols.try_into()?, inner.try_into()?);
    let row_major = trial.layout == Layout::RowMajor;
    let mut c = vec![T::default(); parts * rows * cols];
    Ok(Contender::new(name, move |problem: &Problem<T>, sink| {
        library.use_threads(threads);
        // In row-major order the memory holds Cᵀ = Bᵀ·Aᵀ.
        let (a, b) = if row_major {
            (&problem.b, &problem.a)
        } else {
            (&problem.a, &problem.b)
        };
        assert_eq!(
            (a.len(), b.len()),
            (parts * rows * inner, parts * inner * cols)
        );
        // As real numbers these are their first entries.
        let (one, zero) = ([T::nearest(1.0), T::default()], [T::default(); 2]);
        let (plain, one, zero) = (&b'N', one.as_ptr(), zero.as_ptr());
        let (a, b, product) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
        // SAFETY: the arrays are m×k, k×n and m×n.
        unsafe {
            gemm(
                plain, plain, &m, &n, &k, one, a, &m, b, &k, zero, product, &m, 1, 1,
            )
        };
        sink.deliver(&c, |c| {
            Answer::matrix(if row_major {
                transpose(c, rows, cols)
            } else {
                c.clone()
            })
        });
        Ok(())
    }))
}

/// The transpose of a column-major m×n matrix, a cache-sized strip of columns at a time.
fn transpose<T: Scalar>(a: &[T], m: usize, n: usize) -> Vec<T> {
    const STRIP: usize = 64;
    let mut transposed = bytemuck::zeroed_vec(m * n);
    for (strip, columns) in a.chunks(STRIP * m).enumerate() {
        for (i, row) in transposed.chunks_exact_mut(n).enumerate() {
            for (to, column) in row[strip * STRIP..].iter_mut().zip(columns.chunks_exact(m)) {
                *to = column[i];
            }
        }
    }
    transposed
}
