//! The dense solvers, in NumPy's terms: eigenvalues ascend, and only an exact zero pivot is singular.
//!
//! Each function takes one matrix or a stack, and returns the parts of [`Found`] that it has.

use decomp::batch::stack::{Job, Places};
use decomp::core_mat::Complex;
use decomp::core_mat::buffer::try_collect;
use decomp::core_mat::kernels::{multiply_add, norm};
use decomp::core_mat::threads;
use decomp::qr::packed;
use decomp::{
    Cholesky, Cutoff, Error, Mat, MatRef, Real, Scalar, Svd, SymmetricEigen, Triangle, Vectors,
};
use numpy::Element;
use numpy::prelude::*;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Held, Number, Object, Operand, array, copy, scalar, vector, zeros};
use crate::errors::{LinAlgError, Raise};
use crate::stacks::{Call, Found};

type Outcome<'py> = PyResult<Object<'py>>;

/// U, s and Vᴴ.
#[pyfunction]
pub fn svd<'py>(a: Operand<'py>, full: bool) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>, full: bool) -> Outcome<'_> {
        let a = &held.stack();
        let ((m, n), k) = (a.shape, a.shape.0.min(a.shape.1));
        let s = [k];
        let (u, v) = if full {
            ([m, m], [n, n])
        } else {
            ([m, k], [n, k])
        };
        let solver = |i| {
            let mut f = match full && m != n {
                true => Svd::options().vectors(Vectors::Full).compute(a.get(i))?,
                false => decomp::svd(a.get(i))?,
            };
            f.v.view_mut().conjugate();
            Ok(Found {
                first: f.u,
                reals: f.s,
                second: f.v,
            })
        };
        let call = Call::new(a, [Some(&u), Some(&s), Some(&v)]).transposing(2);
        let job = (!full || m == n).then_some(Job::Svd);
        call.iterative().batched(job).run(&held, &solver)
    }
    with_type!(run(a, full))
}

/// s.
#[pyfunction]
pub fn svdvals<'py>(a: Operand<'py>) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.stack();
        let k = [a.shape.0.min(a.shape.1)];
        let call = Call::new(a, [None, Some(&k), None]).iterative();
        call.batched(Some(Job::SingularValues)).run(&held, &|i| {
            decomp::singular_values(a.get(i)).map(Found::reals)
        })
    }
    with_type!(run(a))
}

/// The eigenvalues and eigenvectors.
#[pyfunction]
pub fn eigh<'py>(a: Operand<'py>, upper: bool) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>, triangle: Triangle) -> Outcome<'_> {
        let a = &held.squares()?;
        let n = a.shape.0;
        let solver = |i| {
            let mut e = by_columns(a.get(i), triangle, |a, triangle| {
                SymmetricEigen::options().triangle(triangle).compute(a)
            })?;
            e.values.reverse();
            let (left, right) = e.vectors.as_mut_slice().split_at_mut(n / 2 * n);
            let pairs = left.chunks_mut(n.max(1)).zip(right.rchunks_mut(n.max(1)));
            threads::for_each(threads::work([n, n, threads::PASS]), pairs, |(x, y)| {
                x.swap_with_slice(y)
            });
            Ok(Found {
                second: e.vectors,
                ..Found::reals(e.values)
            })
        };
        let shapes = ([n], [n, n]);
        let call = Call::new(a, [None, Some(&shapes.0), Some(&shapes.1)]).iterative();
        call.batched(Some(Job::Eigen(triangle))).run(&held, &solver)
    }
    with_type!(run(a, triangle(upper)))
}

/// The eigenvalues.
#[pyfunction]
pub fn eigvalsh<'py>(a: Operand<'py>, upper: bool) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>, triangle: Triangle) -> Outcome<'_> {
        let a = &held.squares()?;
        let solver = |i| {
            let mut e = by_columns(a.get(i), triangle, |a, triangle| {
                SymmetricEigen::options().triangle(triangle).values(a)
            })?;
            e.values.reverse();
            Ok(Found::reals(e.values))
        };
        let n = [a.shape.0];
        let call = Call::new(a, [None, Some(&n), None]).iterative();
        call.batched(Some(Job::Eigen(triangle))).run(&held, &solver)
    }
    with_type!(run(a, triangle(upper)))
}

/// The eigenvalues and right eigenvectors.
#[pyfunction]
pub fn eig<'py>(a: Operand<'py>) -> Outcome<'py> {
    with_type!(general_eigen(a, true))
}

/// The eigenvalues.
#[pyfunction]
pub fn eigvals<'py>(a: Operand<'py>) -> Outcome<'py> {
    with_type!(general_eigen(a, false))
}

/// As in NumPy, the results of real matrices are real if every value is.
fn general_eigen<T: Number>(held: Held<'_, T>, with_vectors: bool) -> Outcome<'_>
where
    Complex<T::Real>: Element,
{
    let (py, a) = (held.py(), &held.squares()?);
    let shapes = ([a.shape.0], [a.shape.0; 2]);
    let call = Call::new(
        a,
        [Some(&shapes.0), None, with_vectors.then_some(&shapes.1)],
    )
    .iterative();
    let solver = |i| {
        let (values, second) = match with_vectors {
            true => decomp::eigen(a.get(i)).map(|e| (e.values, e.vectors))?,
            false => (decomp::eigenvalues(a.get(i))?, Mat::zeros(0, 0)),
        };
        let first = Mat::from_col_major(values, a.shape.0, 1);
        Ok(Found {
            second,
            ..Found::matrix(first)
        })
    };
    // A number is its own eigenvalue.
    let of_numbers = |run, to: &mut Places<'_, Complex<T::Real>>| {
        let all = (a.shape.0 == 1).then(|| a.entries(run))??;
        (to.first.iter_mut().zip(&*all)).for_each(|(to, x)| *to = x.converted());
        to.second.fill(Scalar::ONE);
        try_collect((0..all.len()).filter(|&k| !all[k].is_finite()))
    };
    let (values, none, vectors) = call.entries(py, &of_numbers, &solver)?;
    if T::IS_COMPLEX || values.iter().any(|x| x.im != T::Real::ZERO) {
        return call.arrays::<Complex<T::Real>>(&held, (values, none, vectors));
    }
    let real = |all: Vec<Complex<T::Real>>| {
        try_collect(all.iter().map(|x| x.re)).ok_or_else(|| Error::OutOfMemory.raised())
    };
    call.arrays::<T::Real>(&held, (real(values)?, none, real(vectors)?))
}

/// Q and R.
#[pyfunction]
pub fn qr<'py>(a: Operand<'py>, complete: bool) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>, complete: bool) -> Outcome<'_> {
        let a = &held.stack();
        let (m, n) = a.shape;
        let k = if complete { m } else { m.min(n) };
        let solver = |i| {
            let (q, r) = if k > n {
                let (mut q, mut r) = (zeros(m, m)?, zeros(m, n)?);
                let mut scratch = zeros(decomp::qr::scratch_len(m, n), 1)?;
                decomp::qr::qr_into(a.get(i), q.view_mut(), r.view_mut(), scratch.as_mut_slice())?;
                (q, r)
            } else {
                decomp::qr(a.get(i)).map(|f| (f.q, f.r))?
            };
            Ok(Found {
                second: r,
                ..Found::matrix(q)
            })
        };
        let shapes = ([m, k], [k, n]);
        let call = Call::new(a, [Some(&shapes.0), None, Some(&shapes.1)]);
        call.batched(Some(Job::Qr(k))).run(&held, &solver)
    }
    with_type!(run(a, complete))
}

/// R.
#[pyfunction]
pub fn qr_triangle<'py>(a: Operand<'py>) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.stack();
        let shape = [a.shape.0.min(a.shape.1), a.shape.1];
        let solver = |i| packed::triangle(a.get(i)).map(Found::matrix);
        let call = Call::new(a, [Some(&shape), None, None]);
        call.batched(Some(Job::Triangle)).run(&held, &solver)
    }
    with_type!(run(a))
}

/// The transpose of R with the reflectors below it, and their factors, as LAPACK stores them.
#[pyfunction]
pub fn qr_raw<'py>(a: Operand<'py>) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.stack();
        let (m, n) = a.shape;
        let solver = |i| {
            let (packed, taus) = packed::packed(a.get(i))?;
            let taus = try_collect(taus.into_iter().map(T::from_real)).ok_or(Error::OutOfMemory)?;
            Ok(Found {
                second: Mat::from_col_major(taus, m.min(n), 1),
                ..Found::matrix(packed)
            })
        };
        let shapes = ([m, n], [m.min(n)]);
        let call = Call::new(a, [Some(&shapes.0), None, Some(&shapes.1)]).transposing(0);
        call.batched(Some(Job::Reflectors)).run(&held, &solver)
    }
    with_type!(run(a))
}

/// L from the lower triangle, or Lᴴ from the upper.
#[pyfunction]
pub fn cholesky<'py>(a: Operand<'py>, upper: bool) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>, triangle: Triangle) -> Outcome<'_> {
        let a = &held.squares()?;
        let solver = |i| {
            let f = by_columns(a.get(i), triangle, Cholesky::new)?;
            if triangle == Triangle::Lower {
                return copy(f.l()).map(Found::matrix);
            }
            let mut upper = copy(f.l().t())?;
            upper.view_mut().conjugate();
            Ok(Found::matrix(upper))
        };
        let shape = [a.shape.0; 2];
        let call = Call::new(a, [Some(&shape), None, None]).batched(Some(Job::Cholesky(triangle)));
        call.run(&held, &solver)
    }
    with_type!(run(a, triangle(upper)))
}

/// X, or `None` unless the arguments have one type, and `b` is single or counts its matrices as `a` does.
#[pyfunction]
pub fn solve<'py>(a: Operand<'py>, b: Operand<'py>) -> PyResult<Option<Object<'py>>> {
    fn run<'py, T: Number>(held: Held<'py, T>, b: &Operand<'py>) -> PyResult<Option<Object<'py>>> {
        let (a, side) = (&held.squares()?, b.with_axes::<T>(1)?);
        let b = &side.stack().broadcast(&a.lengths);
        if a.shape.0 != b.shape.0 {
            return Err(PyValueError::new_err(format!(
                "solve: `a` has order {}, and `b` has {} rows",
                a.shape.0, b.shape.0
            )));
        } else if a.lengths != b.lengths {
            return Ok(None);
        }
        let shape = &[b.shape.0, b.shape.1][..2 - usize::from(side.is_vector())];
        let call = Call::new(a, [Some(shape), None, None]).with(b);
        let solver = |i| decomp::lu(a.get(i))?.solve(b.get(i)).map(Found::matrix);
        (call
            .batched(Some(Job::Solve(b.shape.1)))
            .run(&side, &solver))
        .map(Some)
    }
    if b.array.ndim() == 0 {
        return Err(PyValueError::new_err(
            "solve: `b` must have at least one dimension",
        ));
    } else if a.code != b.code {
        return Ok(None);
    }
    with_type!(run(a, &b))
}

/// The inverse. That of a singular matrix is an error, or if `or_infinite` is all infinities.
#[pyfunction]
pub fn inv<'py>(a: Operand<'py>, or_infinite: bool) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>, or_infinite: bool) -> Outcome<'_> {
        let a = &held.squares()?;
        let shape = [a.shape.0; 2];
        let solver = |i| match decomp::lu(a.get(i)).and_then(|f| f.inverse()) {
            Err(Error::Singular { .. } | Error::Overflow) if or_infinite => {
                let mut infinite = zeros(shape[0], shape[1])?;
                infinite.fill(T::from_real(Real::from_f64(f64::INFINITY)));
                Ok(Found::matrix(infinite))
            }
            outcome => outcome.map(Found::matrix),
        };
        let call = Call::new(a, [Some(&shape), None, None]).batched(Some(Job::Inverse));
        call.run(&held, &solver)
    }
    with_type!(run(a, or_infinite))
}

/// The determinant.
#[pyfunction]
pub fn det<'py>(a: Operand<'py>) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.squares()?;
        let call = Call::new(a, [Some(&[]), None, None]).batched(Some(Job::Determinant));
        call.run(&held, &|i| match decomp::lu(a.get(i)) {
            Err(Error::Singular { .. }) => Ok(number(T::ZERO)),
            f => Ok(number(f?.determinant())),
        })
    }
    with_type!(run(a))
}

/// The determinant's sign, and the logarithm of its magnitude.
#[pyfunction]
pub fn slogdet<'py>(a: Operand<'py>) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.squares()?;
        let solver = |i| {
            let (sign, log) = match decomp::lu(a.get(i)).map(|f| f.log_determinant()) {
                Ok(found) => (found.sign, found.log_abs),
                Err(Error::Singular { .. }) => (T::ZERO, Real::from_f64(f64::NEG_INFINITY)),
                Err(error) => return Err(error),
            };
            Ok(Found {
                reals: vec![log],
                ..number(sign)
            })
        };
        let call = Call::new(a, [Some(&[]), Some(&[]), None]).batched(Some(Job::LogDeterminant));
        call.run(&held, &solver)
    }
    with_type!(run(a))
}

/// The pseudo-inverse, with one relative cut-off for all the matrices or one for each.
#[pyfunction]
pub fn pinv<'py>(a: Operand<'py>, cutoffs: Vec<f64>) -> Outcome<'py> {
    fn run<'py, T: Number>(held: Held<'py, T>, cutoffs: &[f64]) -> Outcome<'py> {
        let a = &held.stack();
        let cutoff = |i: usize| Cutoff::Relative(cutoffs[i % cutoffs.len()]);
        let solver = |i| cutoff(i).pseudo_inverse(a.get(i)).map(Found::matrix);
        let shape = [a.shape.1, a.shape.0];
        let call = Call::new(a, [Some(&shape), None, None]).iterative();
        call.batched(Some(Job::PseudoInverse(cutoffs)))
            .run(&held, &solver)
    }
    with_type!(double, run(a, &cutoffs))
}

/// The rank of one matrix, at the default cut-off.
#[pyfunction]
pub fn rank<'py>(a: Operand<'py>) -> Outcome<'py> {
    fn run<T: Number>(held: Held<'_, T>) -> Outcome<'_> {
        let (py, a) = (held.py(), held.matrix()?);
        let rank = py.detach(|| decomp::rank(a)).map_err(Raise::raised)?;
        scalar(py, rank as isize)
    }
    with_type!(run(a))
}

/// X, the squared length of each residual if A is tall and of full rank, the rank, and the singular values;
/// or `None` unless the arguments have one type, of double precision.
///
/// NumPy judges the rank by the singular values of A as it is given, which `least_squares` does not.
#[pyfunction]
pub fn lstsq<'py>(
    a: Operand<'py>,
    b: Operand<'py>,
    rcond: Option<f64>,
) -> PyResult<Option<Object<'py>>> {
    fn run<'py, T: Number>(
        held: Held<'py, T>,
        b: &Operand<'py>,
        rcond: Option<f64>,
    ) -> Outcome<'py> {
        let (py, side) = (held.py(), b.with_axes::<T>(1)?);
        let (a, b) = (held.matrix()?, side.matrix()?);
        let ((m, n), rows) = (a.shape(), b.nrows());
        if rows != m {
            let message = format!("Incompatible dimensions: `a` has {m} rows, and `b` has {rows}");
            return Err(LinAlgError::new_err(message));
        }
        let cutoff = match rcond.unwrap_or(f64::EPSILON * m.max(n) as f64) {
            share if 0.0 < share && share < 1.0 => share,
            _ => f64::EPSILON / 2.0,
        };
        let solve = || {
            let f = decomp::svd(a)?;
            let (x, mut squares) = (Cutoff::Relative(cutoff).solve(&f, b)?, Vec::new());
            let rank =
                f.s.partition_point(|s| s.to_f64() / f.s[0].to_f64() > cutoff);
            if rank == n && m > n {
                let mut residual = copy(b)?;
                multiply_add(residual.view_mut(), -T::ONE, a, x.view());
                squares.extend((0..b.ncols()).map(|j| norm(residual.col(j)).abs_squared()));
            }
            Ok::<_, Error>((x, squares, rank, f.s))
        };
        let (x, squares, rank, s) = py.detach(solve).map_err(Raise::raised)?;
        let shape = &[n, b.ncols()][..2 - usize::from(side.is_vector())];
        let x = side.like(array(py, x.into_vec(), shape, true)?)?;
        let squares = side.like(vector(py, &squares))?;
        let all = (x, squares, scalar(py, rank as i32)?, vector(py, &s));
        Ok(all.into_pyobject(py)?.into_any())
    }
    for (axes, least) in [(a.array.ndim(), 2), (b.array.ndim(), 1)] {
        if !(least..=2).contains(&axes) {
            let message = format!("{axes}-dimensional array given. Array must be two-dimensional");
            return Err(LinAlgError::new_err(message));
        }
    }
    if a.code != b.code || !b"dD".contains(&a.code) {
        return Ok(None);
    }
    with_type!(double, run(a, &b, rcond)).map(Some)
}

fn triangle(upper: bool) -> Triangle {
    if upper {
        Triangle::Upper
    } else {
        Triangle::Lower
    }
}

/// Gives `solve` a symmetric matrix by its columns, which is how it reads fastest. Any error is that of
/// the matrix as it came, so that its place is right.
pub fn by_columns<'a, T: Scalar, R>(
    a: MatRef<'a, T>,
    triangle: Triangle,
    solve: impl Fn(MatRef<'a, T>, Triangle) -> Result<R, Error>,
) -> Result<R, Error> {
    if T::IS_COMPLEX || a.is_col_major() {
        return solve(a, triangle);
    }
    solve(a.t(), self::triangle(triangle == Triangle::Lower)).map_err(|error| match error {
        Error::NotFinite { row, col } => Error::NotFinite { row: col, col: row },
        error => error,
    })
}

fn number<T: Scalar>(x: T) -> Found<T> {
    Found::matrix(Mat::from_col_major(vec![x], 1, 1))
}
