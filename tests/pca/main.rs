//! PCA beyond the plain fit, which is in the suite: diagnostics, other inputs, streaming, saved
//! models and regression.

#[macro_use]
#[path = "../suite/sweep.rs"]
#[allow(dead_code, reason = "the module is shared with the suite")]
mod sweep;

mod common;
mod fuzz;
mod large;
mod limits;
mod mapped;
mod options;
mod properties;
mod reference;
mod regression;
mod sparse;
mod stored;
mod streaming;
mod structured;
mod whitening;
