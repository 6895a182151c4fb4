//! The k largest singular values or eigenvalues and their vectors, from products alone.
//!
//! Both come down to the largest eigenpairs of a symmetric G: the matrix itself, or AᵀA. An
//! iteration builds a small orthonormal basis V, and the eigenpairs of VᵀGV, the *Ritz pairs*,
//! approach those of G. Whatever found them, the residuals are measured afresh at the end.
//!
//! | File | Job |
//! |---|---|
//! | `svd`, `eigen` | the drivers |
//! | `choose` | which method runs |
//! | `source` | checking and scaling an operator |
//! | `search` | when to accept a Ritz pair, and how to miss none |
//! | `lanczos`, `randomized` | the two iterations |
//! | `basis` | keeping vectors orthonormal |

mod basis;
pub(crate) mod choose;
mod eigen;
mod lanczos;
pub(crate) mod norm;
pub(crate) mod options;
mod randomized;
mod search;
pub(crate) mod source;
mod svd;
