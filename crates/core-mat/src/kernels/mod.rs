//! Matrix products and the other inner loops, on memory that the caller provides.
//!
//! Each is written once and runs on the best SIMD instructions that the CPU has. The matrix
//! products use threads when they are large. All panic if the shapes do not match.
//!
//! ```
//! use core_mat::{MatMut, MatRef, kernels};
//!
//! let a = MatRef::from(&[[1.0, 2.0], [3.0, 4.0]]);
//! let mut c = [0.0; 4];
//! kernels::multiply(MatMut::from_col_major(&mut c, 2, 2), a.t(), a);
//! assert_eq!(c, [10.0, 14.0, 14.0, 20.0]);
//! ```

mod copy;
mod dot_tiles;
mod entrywise;
pub(crate) mod fixed_loops;
pub(crate) mod fixed_product;
#[cfg(feature = "alloc")]
pub(crate) mod gram;
mod magnitudes;
#[cfg(feature = "alloc")]
pub(crate) mod mapped_rows;
mod matrix_vector;
mod outer_tiles;
mod product;
mod rotations;
mod small_product;
mod squares;
#[cfg(feature = "alloc")]
mod strip;
mod structured;
#[cfg(feature = "alloc")]
pub(crate) mod thin;
#[doc(hidden)]
pub mod tile;
#[doc(hidden)]
pub mod vector;

#[doc(hidden)]
pub use copy::{copy_scaled, copy_scaled_in, mirror_lower};
pub(crate) use entrywise::{Operation, entrywise};
#[doc(hidden)]
pub use magnitudes::{Measure, measure_columns};
pub use matrix_vector::matrix_vector_add;
pub use product::{multiply, multiply_add, multiply_add_lower};
pub use rotations::{ColumnRotation, rotate_columns};
pub use structured::{multiply_lower_triangular, multiply_symmetric, multiply_upper_triangular};
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub use thin::{gram_product, multiply_thin, symmetric_product};
pub use vector::{add_scaled, dot, norm, scale};
