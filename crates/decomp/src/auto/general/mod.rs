//! The eigenproblem of any square matrix, with owned results.

#[cfg(feature = "complex")]
pub(crate) mod eigen;
pub(crate) mod schur;
