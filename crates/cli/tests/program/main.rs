//! Runs the `scree` binary on files made here.

mod behaviour;
mod columns;
mod layouts;
mod numbers;
mod run;
