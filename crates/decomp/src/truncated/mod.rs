//! A few singular values or eigenvalues and their vectors. The largest need only products.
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
//! | `part` | the other parts of the spectrum, and a mass matrix |
//! | `precise` | sparse products in twice the precision |

mod basis;
pub(crate) mod choose;
mod eigen;
mod lanczos;
pub(crate) mod norm;
pub(crate) mod options;
pub(crate) mod part;
pub(crate) mod precise;
mod randomized;
pub(crate) mod results;
mod search;
pub(crate) mod source;
mod svd;
