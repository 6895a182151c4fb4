//! The dense solvers, in NumPy's terms: eigenvalues ascend, and only an exact zero pivot is singular.
//!
//! Each function takes one matrix or a stack, and returns the parts of [`Found`] that it has.

use decomp::core_mat::Complex;
use decomp::core_mat::buffer::try_collect;
use decomp::core_mat::kernels::{multiply, multiply_add, norm};
use decomp::qr::packed;
use decomp::{
    Cholesky, Cutoff, Error, Mat, MatRef, Real, Scalar, Svd, SymmetricEigen, Triangle, Vectors,
};
use numpy::Element;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Array, Held, Number, Object, copy, matrix, vector, zeros};
use crate::batched::{Batch, Job};
use crate::errors::Raise;
use crate::stacks::{Call, Found};

type Outcome<'py> = PyResult<Object<'py>>;

/// U, s and the transpose of Vᴴ.
#[pyfunction]
pub fn svd<'py>(a: &Array<'py>, full: bool) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>, full: bool) -> Outcome<'_> {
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
        let call = Call::new(a, [Some(&u), Some(&s), Some(&v)]).batched(Job::Svd);
        call.run(held.py(), &solver)
    }
    with_type!(run(a, full))
}

/// s.
#[pyfunction]
pub fn svdvals<'py>(a: &Array<'py>) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.stack();
        let k = [a.shape.0.min(a.shape.1)];
        let call = Call::new(a, [None, Some(&k), None]).batched(Job::Svd);
        call.run(held.py(), &|i| {
            decomp::singular_values(a.get(i)).map(Found::reals)
        })
    }
    with_type!(run(a))
}

/// The eigenvalues and eigenvectors.
#[pyfunction]
pub fn eigh<'py>(a: &Array<'py>, upper: bool) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>, triangle: Triangle) -> Outcome<'_> {
        let a = &held.squares()?;
        let n = a.shape.0;
        let solver = |i| {
            let mut e = by_columns(a.get(i), triangle, |a, triangle| {
                SymmetricEigen::options().triangle(triangle).compute(a)
            })?;
            e.values.reverse();
            (0..n / 2).for_each(|j| e.vectors.swap_cols(j, n - 1 - j));
            Ok(Found {
                second: e.vectors,
                ..Found::reals(e.values)
            })
        };
        let shapes = ([n], [n, n]);
        let call = Call::new(a, [None, Some(&shapes.0), Some(&shapes.1)]);
        call.batched(Job::Eigh(triangle)).run(held.py(), &solver)
    }
    with_type!(run(a, triangle(upper)))
}

/// The eigenvalues.
#[pyfunction]
pub fn eigvalsh<'py>(a: &Array<'py>, upper: bool) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>, triangle: Triangle) -> Outcome<'_> {
        let a = &held.squares()?;
        let solver = |i| {
            let mut e = by_columns(a.get(i), triangle, |a, triangle| {
                SymmetricEigen::options().triangle(triangle).values(a)
            })?;
            e.values.reverse();
            Ok(Found::reals(e.values))
        };
        let n = [a.shape.0];
        let call = Call::new(a, [None, Some(&n), None]).batched(Job::Eigh(triangle));
        call.run(held.py(), &solver)
    }
    with_type!(run(a, triangle(upper)))
}

/// The eigenvalues and right eigenvectors.
#[pyfunction]
pub fn eig<'py>(a: &Array<'py>) -> Outcome<'py> {
    with_type!(general_eigen(a, true))
}

/// The eigenvalues.
#[pyfunction]
pub fn eigvals<'py>(a: &Array<'py>) -> Outcome<'py> {
    with_type!(general_eigen(a, false))
}

/// As in NumPy, the results of real matrices are real if every value is.
fn general_eigen<T: Number + Batch>(held: Held<'_, T>, with_vectors: bool) -> Outcome<'_>
where
    Complex<T::Real>: Element,
{
    let (py, a) = (held.py(), &held.squares()?);
    let shapes = ([a.shape.0], [a.shape.0; 2]);
    let call = Call::new(
        a,
        [Some(&shapes.0), None, with_vectors.then_some(&shapes.1)],
    );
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
    let (values, none, vectors) = call.entries(py, &|_, _| None, &solver)?;
    if T::IS_COMPLEX || values.iter().any(|x| x.im != T::Real::ZERO) {
        return call.arrays::<Complex<T::Real>>(py, (values, none, vectors));
    }
    let real = |all: Vec<Complex<T::Real>>| {
        try_collect(all.iter().map(|x| x.re)).ok_or_else(|| Error::OutOfMemory.raised())
    };
    call.arrays::<T::Real>(py, (real(values)?, none, real(vectors)?))
}

/// Q and R.
#[pyfunction]
pub fn qr<'py>(a: &Array<'py>, complete: bool) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>, complete: bool) -> Outcome<'_> {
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
        Call::new(a, [Some(&[m, k]), None, Some(&[k, n])]).run(held.py(), &solver)
    }
    with_type!(run(a, complete))
}

/// R.
#[pyfunction]
pub fn qr_triangle<'py>(a: &Array<'py>) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.stack();
        let shape = [a.shape.0.min(a.shape.1), a.shape.1];
        let solver = |i| packed::triangle(a.get(i)).map(Found::matrix);
        Call::new(a, [Some(&shape), None, None]).run(held.py(), &solver)
    }
    with_type!(run(a))
}

/// R with the reflectors below it, and their factors, as LAPACK stores them.
#[pyfunction]
pub fn qr_raw<'py>(a: &Array<'py>) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.stack();
        let (m, n) = a.shape;
        let solver = |i| {
            let (packed, reals) = packed::packed(a.get(i))?;
            Ok(Found {
                reals,
                ..Found::matrix(packed)
            })
        };
        Call::new(a, [Some(&[m, n]), Some(&[m.min(n)]), None]).run(held.py(), &solver)
    }
    with_type!(run(a))
}

/// L from the lower triangle, or Lᴴ from the upper.
#[pyfunction]
pub fn cholesky<'py>(a: &Array<'py>, upper: bool) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>, triangle: Triangle) -> Outcome<'_> {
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
        let call = Call::new(a, [Some(&shape), None, None]).batched(Job::Cholesky(triangle));
        call.run(held.py(), &solver)
    }
    with_type!(run(a, triangle(upper)))
}

/// X. Both arguments have the same type, and count their matrices alike.
#[pyfunction]
pub fn solve<'py>(a: &Array<'py>, b: &Object<'py>, is_vector: bool) -> Outcome<'py> {
    fn run<'py, T: Number + Batch>(
        held: Held<'py, T>,
        b: &Object<'py>,
        is_vector: bool,
    ) -> Outcome<'py> {
        let b = Held::<T>::new(b)?;
        let (a, b) = (&held.squares()?, &b.stack());
        if a.lengths != b.lengths || a.shape.0 != b.shape.0 || (is_vector && b.shape.1 != 1) {
            return Err(PyValueError::new_err(format!(
                "solve: `a` has order {}, and `b` has {} rows",
                a.shape.0, b.shape.0
            )));
        }
        let shape = &[b.shape.0, b.shape.1][..2 - usize::from(is_vector)];
        let call = Call::new(a, [Some(shape), None, None]).batched(Job::Solve(b));
        call.run(held.py(), &|i| {
            decomp::lu(a.get(i))?.solve(b.get(i)).map(Found::matrix)
        })
    }
    with_type!(run(a, b, is_vector))
}

/// The inverse. That of a singular matrix is an error, or if `or_infinite` is all infinities.
#[pyfunction]
pub fn inv<'py>(a: &Array<'py>, or_infinite: bool) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>, or_infinite: bool) -> Outcome<'_> {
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
        let call = Call::new(a, [Some(&shape), None, None]).batched(Job::Inverse);
        call.run(held.py(), &solver)
    }
    with_type!(run(a, or_infinite))
}

/// The determinant.
#[pyfunction]
pub fn det<'py>(a: &Array<'py>) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>) -> Outcome<'_> {
        let a = &held.squares()?;
        let call = Call::new(a, [Some(&[]), None, None]).batched(Job::Determinant);
        call.run(held.py(), &|i| match decomp::lu(a.get(i)) {
            Err(Error::Singular { .. }) => Ok(number(T::ZERO)),
            f => Ok(number(f?.determinant())),
        })
    }
    with_type!(run(a))
}

/// The determinant's sign, and the logarithm of its magnitude.
#[pyfunction]
pub fn slogdet<'py>(a: &Array<'py>) -> Outcome<'py> {
    fn run<T: Number + Batch>(held: Held<'_, T>) -> Outcome<'_> {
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
        let call = Call::new(a, [Some(&[]), Some(&[]), None]).batched(Job::LogDeterminant);
        call.run(held.py(), &solver)
    }
    with_type!(run(a))
}

/// The pseudo-inverse, with one relative cut-off for all the matrices or one for each.
#[pyfunction]
pub fn pinv<'py>(a: &Array<'py>, cutoffs: Vec<f64>) -> Outcome<'py> {
    fn run<'py, T: Number + Batch>(held: Held<'py, T>, cutoffs: &[f64]) -> Outcome<'py> {
        let a = &held.stack();
        let cutoff = |i: usize| Cutoff::Relative(cutoffs[i % cutoffs.len()]);
        let solver = |i| cutoff(i).pseudo_inverse(a.get(i)).map(Found::matrix);
        Call::new(a, [Some(&[a.shape.1, a.shape.0]), None, None]).run(held.py(), &solver)
    }
    with_type!(double, run(a, &cutoffs))
}

/// X, the squared length of each residual, the rank, and the singular values.
///
/// NumPy judges the rank by the singular values of A as it is given, which `least_squares` does not.
#[pyfunction]
pub fn lstsq<'py>(a: &Array<'py>, b: &Object<'py>, cutoff: f64) -> Outcome<'py> {
    fn run<'py, T: Number>(held: Held<'py, T>, b: &Object<'py>, cutoff: f64) -> Outcome<'py> {
        let (py, b) = (held.py(), Held::<T>::new(b)?);
        let (a, b) = (held.matrix()?, b.matrix()?);
        let solve = || {
            let (f, mut residual) = (decomp::svd(a)?, copy(b)?);
            if let Some(at) = residual.iter().position(|x| !x.is_finite()) {
                let (name, row, col) = ("b", at % b.nrows(), at / b.nrows());
                return Err(Error::ArgumentNotFinite { name, row, col });
            }
            let rank =
                f.s.partition_point(|s| s.to_f64() > cutoff * f.s[0].to_f64());
            let (mut y, mut x) = (zeros(rank, b.ncols())?, zeros(a.ncols(), b.ncols())?);
            multiply(y.view_mut(), f.u.cols(..rank).adjoint(), b);
            (y.iter_mut().zip(f.s[..rank].iter().cycle())).for_each(|(y, &s)| *y = y.over(s));
            multiply(x.view_mut(), f.v.cols(..rank), y.view());
            multiply_add(residual.view_mut(), -T::ONE, a, x.view());
            let squares = (0..b.ncols()).map(|j| norm(residual.col(j)).abs_squared());
            match x.iter().all(|x| x.is_finite()) {
                true => Ok((x, squares.collect::<Vec<_>>(), rank, f.s)),
                false => Err(Error::Overflow),
            }
        };
        let (x, squares, rank, s) = py.detach(solve).map_err(Raise::raised)?;
        let all = (matrix(py, x)?, vector(py, &squares), rank, vector(py, &s));
        Ok(all.into_pyobject(py)?.into_any())
    }
    with_type!(double, run(a, b, cutoff))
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
