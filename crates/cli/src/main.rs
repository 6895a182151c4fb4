//! Scree.
fn main() {}
