//! Runs the `scree` binary on files made here.

mod approx;
mod behaviour;
mod columns;
mod files;
mod formats;
mod impute;
mod layouts;
mod limits;
mod lsa;
mod matrices;
mod models;
mod numbers;
mod prediction;
mod regress;
mod reports;
mod run;
mod shapes;
mod sparse;
mod spectra;
mod streaming;
