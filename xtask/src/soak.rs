//! `cargo xtask soak`: the properties in `tests/src/soak.rs`, on as many seeds as are asked for.

use anyhow::{Result, ensure};
use core_mat::{InstructionSet, tuning};
use scree_tests::{run_cases, soak};
use std::ops::Range;

/// The seeds in a run that share an instruction set and a tuning table. Those are process-wide.
const BLOCK: u64 = 5000;

/// Failures after this many are counted, and not printed.
const SHOWN: usize = 10;

/// One seed in this many also draws a problem with a known answer, which takes that much longer.
const KNOWN: u64 = 10;

fn check(seed: u64) -> Result<(), String> {
    if seed.is_multiple_of(KNOWN) {
        soak::check_known(seed / KNOWN)?;
    }
    soak::check(seed)
}

/// Checks each seed. Its setting depends on the seed alone, so a run of one replays it.
pub fn run(seeds: Range<u64>) -> Result<()> {
    let sets = Vec::from_iter(InstructionSet::available());
    let mut failed = 0;
    for block in seeds.start / BLOCK..seeds.end.div_ceil(BLOCK) {
        let (set, is_shrunk) = (sets[(block / 2) as usize % sets.len()], block % 2 == 1);
        InstructionSet::force(Some(set));
        tuning::shrink(is_shrunk);
        let cases =
            Vec::from_iter(seeds.start.max(block * BLOCK)..seeds.end.min((block + 1) * BLOCK));
        for (seed, outcome) in cases.iter().zip(run_cases(&cases, |&seed| check(seed))) {
            let Err(fault) = outcome.flatten() else {
                continue;
            };
            failed += 1;
            // A run of one also shows the matrix.
            let shown = if seeds.end - seeds.start == 1 {
                &fault
            } else {
                fault.lines().next().unwrap_or("")
            };
            if failed <= SHOWN {
                println!("FAILED seed {seed} ({set:?}, shrunk: {is_shrunk}): {shown}");
            }
        }
    }
    println!("{} matrices, {failed} failed", seeds.end - seeds.start);
    ensure!(
        failed == 0,
        "to replay one: cargo xtask soak --from SEED --count 1"
    );
    Ok(())
}
