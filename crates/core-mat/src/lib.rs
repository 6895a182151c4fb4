//! Dense matrices, zero-copy views and the SIMD kernels that Scree's solvers stand on.
//!
//! [`Mat`] owns its entries, column by column. [`MatRef`] reads memory of any layout without
//! copying it, and [`MatMut`] writes to column-major memory.
//!
//! ```
//! use core_mat::{Mat, MatRef};
//!
//! let data = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
//! let a = MatRef::from_row_major(&data, 2, 3);
//! assert_eq!(a * a.t(), Mat::from([[14.0, 32.0], [32.0, 77.0]]));
//! ```
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | views and [`kernels`], on memory that the caller lends |
//! | `alloc` | [`Mat`] and its arithmetic, [`SparseMat`] and [`Operator`] |
//! | `std` (default) | AVX2 and AVX-512, chosen at run time |
//! | `rayon` (default) | threads, from the current rayon pool |
//! | `complex` | matrices of `num-complex`'s `Complex<f32>` and `Complex<f64>` |
//! | `serde` | saving and loading [`Mat`], [`Matrix`] and [`SparseMat`] |
//! | `ndarray`, `nalgebra` | views of those libraries' matrices, and conversions to and from them |
//! | `precompiled` | a copy of the kernels for each type inside the library, as a build with debug assertions has |

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[macro_use]
mod macros;

#[doc(hidden)]
pub mod buffer;
pub mod compensated;
#[cfg(feature = "complex")]
mod complex;
mod display;
#[cfg(feature = "serde")]
#[doc(hidden)]
pub mod format;
#[cfg(any(feature = "nalgebra", feature = "ndarray"))]
mod interop;
pub mod kernels;
#[cfg(feature = "alloc")]
mod mapped;
#[cfg(feature = "alloc")]
mod mat;
mod matrix;
mod norms;
#[cfg(feature = "alloc")]
mod operator;
mod precompiled;
#[doc(hidden)]
pub mod profile;
mod real;
mod reductions;
mod scalar;
#[doc(hidden)]
pub mod scratch;
#[doc(hidden)]
pub mod simd;
#[cfg(feature = "alloc")]
mod sparse;
#[cfg(feature = "serde")]
mod stored;
#[doc(hidden)]
pub mod threads;
#[doc(hidden)]
pub mod tuning;
mod view;

pub use matrix::{Array, Matrix, Vector};
#[cfg(feature = "complex")]
pub use num_complex::Complex;
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub use operator::Storage;
#[doc(hidden)]
pub use precompiled::{Call, ScalarCall};
pub use real::Real;
pub use scalar::Scalar;
pub use simd::InstructionSet;
pub use view::{ConjRef, MatMut, MatRef};
#[cfg(feature = "alloc")]
pub use {
    mapped::{ColumnMap, Entries, MappedMat, MappedSparse},
    mat::Mat,
    operator::{Operator, Standardized},
    sparse::{SparseError, SparseMat, SparseTranspose},
};
