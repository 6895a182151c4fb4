//! `scree._native`: the libraries, on NumPy's arrays.
//!
//! The Python modules beside it give the public signatures, and convert types and shapes. This layer
//! views the arrays, releases the GIL, and turns errors into exceptions.
//!
//! | File | Job |
//! |---|---|
//! | `arrays` | arrays as views, and results as arrays |
//! | `errors`, `watch` | exceptions; long calls that Ctrl-C can stop |
//! | `linalg`, `stacks` | the dense solvers, on one matrix or many |
//! | `operator`, `truncated` | Python's operators; a few values of one |
//! | `pca`, `parts`, `estimators` | fitted models; the tasks that run on Dask |
//! | `timing` | the same calls without Python, for the benchmark |

#[macro_use]
mod arrays;
mod errors;
mod estimators;
mod linalg;
mod operator;
mod parts;
mod pca;
mod stacks;
mod timing;
mod truncated;
mod watch;

use decomp::core_mat::threads;
use pyo3::prelude::*;

/// Caps the threads that one call uses.
#[pyfunction]
fn limit_threads(most: usize) {
    threads::set_limit(most);
}

/// The threads that a large call would use.
#[pyfunction]
fn thread_count() -> usize {
    threads::count(usize::MAX)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        estimators::{Imputer, Pcr},
        limit_threads,
        linalg::{
            cholesky, det, eig, eigh, eigvals, eigvalsh, inv, lstsq, pinv, qr, qr_raw, qr_triangle,
            rank, slogdet, solve, svd, svdvals,
        },
        parts::{Accumulator, column_sums, fit_by_products, merge_column_sums, product_term},
        pca::Pca,
        thread_count,
        timing::seconds_in_rust,
        truncated::{eigsh, svds},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
