//! Finding the compilers and emulators for other targets, or saying what to install.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the repository.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Cargo's target directory.
pub fn target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The Cargo that is running this command.
pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root());
    cargo
}

/// A Cargo that can build for `target`: the usual one if it has the target, and otherwise that of
/// the toolchain in the directory `SCREE_CROSS_TOOLCHAIN`.
pub fn cargo_for(target: &str) -> Result<Command> {
    if has_target(Path::new("rustc"), target) {
        return Ok(cargo());
    }
    let bin = std::env::var_os("SCREE_CROSS_TOOLCHAIN").map(|dir| Path::new(&dir).join("bin"));
    let bin = bin.filter(|bin| has_target(&bin.join("rustc"), target));
    let bin =
        bin.with_context(|| format!("the target is missing: run `rustup target add {target}`"))?;
    let mut cargo = Command::new(bin.join("cargo"));
    cargo.current_dir(root()).env("RUSTC", bin.join("rustc"));
    // Two compilers in one directory would each rebuild the other's macros.
    cargo.env("CARGO_TARGET_DIR", target_dir().join("other-toolchain"));
    Ok(cargo)
}

fn has_target(rustc: &Path, target: &str) -> bool {
    let output = Command::new(rustc)
        .args(["--print", "target-libdir", "--target", target])
        .output();
    output.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}

/// Checks that `program` runs, and otherwise names the Debian packages that provide it.
pub fn require(program: &str, packages: &str) -> Result<()> {
    let found = Command::new(program)
        .arg("--version")
        .stdout(Stdio::null())
        .status();
    ensure!(
        found.is_ok_and(|status| status.success()),
        "`{program}` is missing: on Debian, run `apt-get install {packages}`"
    );
    Ok(())
}

/// Runs `command` to its end, which must be a success.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed: {status}");
    Ok(())
}
