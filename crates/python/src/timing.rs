//! The library's calls with no Python between them, so that the benchmark can show what this layer adds.

use std::hint::black_box;
use std::time::Instant;

use decomp::{Cholesky, Error, MatRef, SymmetricEigen, Triangle};
use pyo3::prelude::*;

use crate::arrays::{Held, Object};
use crate::errors::Raise;
use crate::linalg::by_columns;
use crate::pca::unknown;

/// The time of the Rust call behind the function with this `name`, as a mean over some `repeats` of the
/// `cases`. Each is a matrix and a right-hand side.
#[pyfunction]
pub fn seconds_in_rust(name: &str, cases: Vec<[Object<'_>; 2]>, repeats: u32) -> PyResult<f64> {
    fn used<R>(result: Result<R, Error>) -> Result<(), Error> {
        black_box(result).map(drop)
    }
    let call: fn(MatRef<'_, f64>, MatRef<'_, f64>) -> Result<(), Error> = match name {
        "svd" => |a, _| used(decomp::svd(a)),
        "svdvals" => |a, _| used(decomp::singular_values(a)),
        "eigh" => |a, _| {
            used(by_columns(a, Triangle::Lower, |a, part| {
                SymmetricEigen::options().triangle(part).compute(a)
            }))
        },
        "eigvalsh" => |a, _| {
            used(by_columns(a, Triangle::Lower, |a, part| {
                SymmetricEigen::options().triangle(part).values(a)
            }))
        },
        "eig" => |a, _| used(decomp::eigen(a)),
        "eigvals" => |a, _| used(decomp::eigenvalues(a)),
        "qr" => |a, _| used(decomp::qr(a)),
        "cholesky" => {
            |a, _| used(by_columns(a, Triangle::Lower, Cholesky::new).map(|f| f.l().to_mat()))
        }
        "solve" => |a, b| used(decomp::lu(a)?.solve(b)),
        "inv" => |a, _| used(decomp::lu(a)?.inverse()),
        "det" => |a, _| used(decomp::lu(a).map(|f| f.determinant())),
        "slogdet" => |a, _| used(decomp::lu(a).map(|f| f.log_determinant())),
        "pinv" => |a, _| used(decomp::pseudo_inverse(a)),
        "matrix_rank" => |a, _| used(decomp::rank(a)),
        _ => return Err(unknown("the function", name)),
    };
    let held = cases
        .iter()
        .flatten()
        .map(Held::new)
        .collect::<PyResult<Vec<_>>>()?;
    let views = held
        .iter()
        .map(Held::matrix)
        .collect::<PyResult<Vec<_>>>()?;
    let start = Instant::now();
    for case in (0..repeats).flat_map(|_| views.chunks(2)) {
        call(case[0], case[1]).map_err(Raise::raised)?;
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(repeats) / cases.len() as f64)
}
