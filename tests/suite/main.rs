//! The accuracy suite: one program, so that it links once. docs/testing.md is its map.

#[macro_use]
mod sweep;

mod accuracy;
mod arrays;
mod complex;
mod complex_matrices;
mod determinism;
mod embedded;
mod errors;
mod everyday;
mod fixed_systems;
mod fixtures;
mod general;
mod instruments;
mod kernels;
mod layers;
mod layouts;
mod matrix;
mod pca;
mod pca_accuracy;
mod phrasebook;
mod properties;
mod qr;
mod relative;
mod scalars;
mod scratch;
mod separated;
mod stack_matrix;
mod stacks;
mod steps;
