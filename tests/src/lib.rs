//! What the tests, the benchmark and the conformance run share: seeded test [`matrices`] and one
//! [`yardstick`] for the answers.

pub mod matrices;
pub mod random;
pub mod yardstick;
