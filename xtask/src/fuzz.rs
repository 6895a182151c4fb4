//! `cargo xtask fuzz`: the test in `crates/cli/tests/fuzz`, on as many seeds as are asked for.

use anyhow::Result;

use crate::toolchain::{self, cargo};

/// Runs the program on the damaged files of `count` seeds.
pub fn run(from: u64, count: u64) -> Result<()> {
    let mut test = cargo();
    test.args("test --quiet --package=scree-cli --test=fuzz -- --nocapture".split(' '));
    test.env("FUZZ_FROM", from.to_string());
    toolchain::run(test.env("FUZZ_COUNT", count.to_string()))
}
