//! `cargo xtask cross`: the tests in `tests/suite/emulated.rs`, where the other kernels run.

use crate::toolchain::{self, cargo, cargo_for, require, target_dir};
use anyhow::Result;
use clap::ValueEnum;
use std::process::Command;

/// Somewhere to run the tests. The host is assumed to be x86-64 Linux.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Target {
    /// aarch64 with NEON, under QEMU
    Aarch64,
    /// wasm32 with simd128, under Node.js
    Wasm32,
    /// x86-64 without AVX, under QEMU
    OldX86,
    /// This machine, under AddressSanitizer
    Sanitizer,
}

const HOST: &str = "x86_64-unknown-linux-gnu";

/// A wasm test prints nothing. Its `main` returns zero, or the first failure traps.
const WASM_RUNNER: &str = r#"target.wasm32-unknown-unknown.runner=["node", "-e",
    "WebAssembly.instantiate(fs.readFileSync(process.argv[1])).then(m => process.exit(m.instance.exports.main(0, 0)))"]"#;

/// Runs the tests on each of `targets`, or on all if there are none.
pub fn run(targets: &[Target]) -> Result<()> {
    for target in if targets.is_empty() {
        Target::value_variants()
    } else {
        targets
    } {
        let mut cargo = target.cargo_test()?;
        toolchain::run(cargo.args(["--quiet", "--locked", "--test=emulated"]))?;
        println!("{target:?}: passed");
    }
    Ok(())
}

impl Target {
    fn cargo_test(self) -> Result<Command> {
        let for_target = |target: &str| -> Result<Command> {
            let mut cargo = cargo_for(target)?;
            cargo.args(["test", "--package=scree-tests", "--target", target]);
            Ok(cargo)
        };
        let mut command;
        match self {
            Self::Aarch64 => {
                require("qemu-aarch64", "qemu-user")?;
                require(
                    "aarch64-linux-gnu-gcc",
                    "gcc-aarch64-linux-gnu libc6-dev-arm64-cross",
                )?;
                command = for_target("aarch64-unknown-linux-gnu")?;
                command.env(
                    "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER",
                    "aarch64-linux-gnu-gcc",
                );
                command.env(
                    "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
                    "qemu-aarch64 -L /usr/aarch64-linux-gnu",
                );
            }
            Self::Wasm32 => {
                require("node", "nodejs")?;
                command = for_target("wasm32-unknown-unknown")?;
                command
                    .args(["--config", WASM_RUNNER])
                    .env("RUSTFLAGS", "-Ctarget-feature=+simd128");
            }
            Self::OldX86 => {
                require("qemu-x86_64", "qemu-user")?;
                command = cargo();
                // With the whole workspace's features, the libraries are usually built already.
                command.args(["test", "--workspace"]).env(
                    "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER",
                    "qemu-x86_64 -cpu Nehalem",
                );
            }
            Self::Sanitizer => {
                // Light optimisation checks every access as written. That, and making each check a call,
                // builds several times sooner.
                command = for_target(HOST)?;
                command.env("RUSTC_BOOTSTRAP", "1").env(
                    "RUSTFLAGS",
                    "-Zsanitizer=address -Copt-level=1 -Cdebug-assertions \
                     -Cllvm-args=-asan-instrumentation-with-call-threshold=0",
                );
                command.env("CARGO_TARGET_DIR", target_dir().join("sanitizer"));
            }
        }
        Ok(command)
    }
}
