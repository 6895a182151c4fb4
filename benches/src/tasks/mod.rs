//! Scree's side of the [tasks](scree_bench_harness::tasks): their input, the calls, and the checks.

mod calls;
mod check;
mod files;
mod input;
mod structures;
mod text;

pub(crate) use calls::contender;
pub(crate) use check::errors;
pub(crate) use input::{problem, sparse};
