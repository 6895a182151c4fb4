//! The arithmetic: factoring the fronts, storing their columns, and solving with them.

mod assembly;
mod elimination;
pub(super) mod multifrontal;
mod panels;
pub(super) mod piece;
pub(super) mod pivots;
pub(super) mod scaling;
pub(super) mod substitution;
mod update;
