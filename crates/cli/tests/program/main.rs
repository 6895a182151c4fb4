//! Runs the `scree` binary on files made here.

mod approx;
mod behaviour;
mod columns;
mod files;
mod impute;
mod layouts;
mod lsa;
mod matrices;
mod models;
mod numbers;
mod reports;
mod run;
mod streaming;
