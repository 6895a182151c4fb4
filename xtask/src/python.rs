//! `cargo xtask bench --python`: installs the Python package with its peers, and runs its benchmark.

use anyhow::Result;
use std::process::Command;

use crate::toolchain::{self, root, target_dir};

/// Runs the benchmark, which reads the arguments.
pub fn bench(arguments: &[String]) -> Result<()> {
    let (package, environment) = (root().join("crates/python"), target_dir().join("python"));
    let python = environment.join(match cfg!(windows) {
        true => "Scripts/python.exe",
        false => "bin/python",
    });
    if !python.exists() {
        toolchain::require("python3", "python3-venv")?;
        let mut create = Command::new("python3");
        toolchain::run(create.args(["-m", "venv"]).arg(&environment))?;
    }
    // pip builds a directory anew each time, and Cargo then compiles only what has changed.
    let mut install = Command::new(&python);
    install.args([
        "-m",
        "pip",
        "install",
        "--quiet",
        ".[dask]",
        "dask-ml",
        "distributed",
    ]);
    toolchain::run(install.current_dir(&package))?;
    let mut race = Command::new(python);
    toolchain::run(race.arg(package.join("bench/run.py")).args(arguments))
}
