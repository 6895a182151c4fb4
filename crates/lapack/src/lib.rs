//! LAPACK's drivers, computed by Scree. This crate only converts arguments.
//!
//! It exports the Fortran symbols, with 32-bit integers. `include/scree_lapack.h` declares them, and
//! `docs/lapack.md` says how to use them. Each driver is one generic function, which checks its
//! arguments in the order of the reference, makes views of them, and calls `decomp`.
//!
//! # Safety
//! Every exported function, and every `unsafe fn` behind one, has LAPACK's contract: an argument that
//! the reference documentation says is referenced points to an array of the documented size, and no
//! array that is written overlaps another.

#![cfg_attr(target_os = "none", no_std)]
#![expect(clippy::too_many_arguments, reason = "the signatures are LAPACK's")]

#[macro_use]
mod call;

mod arguments;
mod general;
mod host;
mod least_squares;
mod svd;
mod symmetric;
mod systems;
mod workspace;
