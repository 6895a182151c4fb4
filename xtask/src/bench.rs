//! `cargo xtask bench`: builds the benchmark with the Rust peers that were asked for, and runs it.

use anyhow::{Context, Result};
use std::process::ExitCode;

/// The peers that are compiled in, each by a feature of its own name.
const RUST_PEERS: [&str; 2] = ["faer", "nalgebra"];

/// Runs the benchmark, which reads the arguments and reports its own errors.
pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let status = crate::toolchain::cargo()
        .current_dir(".")
        .args([
            "run",
            "--release",
            "--package",
            "scree-benches",
            "--features",
        ])
        .arg(features(arguments).join(","))
        .arg("--")
        .args(arguments)
        .status()
        .context("cannot start cargo")?;
    Ok(if status.success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn features(arguments: &[String]) -> Vec<&'static str> {
    let asks_for = |argument: &str, peer| match argument.strip_prefix("--peers=") {
        Some(list) => list.split(',').any(|name| name == peer),
        None => argument == "--peers",
    };
    let wanted = |peer: &&'static str| arguments.iter().any(|argument| asks_for(argument, *peer));
    RUST_PEERS.into_iter().filter(wanted).collect()
}

#[cfg(test)]
mod tests {
    use super::features;

    #[test]
    fn only_the_peers_asked_for_are_compiled() {
        let of = |line: &str| features(&line.split(' ').map(String::from).collect::<Vec<_>>());
        assert_eq!(of("--json --peers"), ["faer", "nalgebra"]);
        assert_eq!(of("--peers=mkl,faer"), ["faer"]);
        assert!(of("--peers=mkl,openblas").is_empty());
        assert!(of("--size 100").is_empty());
    }
}
