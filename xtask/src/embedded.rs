//! `cargo xtask embedded`: builds the programs in `firmware/`, runs them on an emulated Cortex-M4F,
//! and prints what they cost. Each checks its own answers, and fails if they are wrong.

use crate::toolchain::{self, cargo_for, require, root, target_dir};
use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSegment};
use std::path::Path;
use std::process::Command;

const TARGET: &str = "thumbv7em-none-eabihf";

/// The firmware's profiles, and their optimisation levels.
const PROFILES: [(&str, &str); 2] = [("release", "s"), ("fast", "3")];

const PROGRAMS: [&str; 8] = [
    "golub-kahan",
    "one-sided-jacobi",
    "fixed-svd",
    "implicit-qr",
    "fixed-eigen",
    "least-squares",
    "magnetometer",
    "kalman",
];
const PEERS: [&str; 3] = ["nalgebra-svd", "nalgebra-eigen", "nalgebra-kalman"];

const C_FLAGS: &str = "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os -Wall -Wextra -Werror
    -nostartfiles -Tlink.ld -Wl,--gc-sections -Wl,-z,noexecstack -I../../crates/lapack/include start.c drivers.c";

/// Builds, runs and reports everything.
pub fn run(peers: bool) -> Result<()> {
    require("qemu-system-arm", "qemu-system-arm")?;
    let out = target_dir().join("firmware");
    println!(
        "{:<18}{:<11}{:>9}{:>10}{:>10}{:>14}",
        "program", "case", "opt-level", "flash, B", "stack, B", "instructions"
    );
    for (profile, level) in PROFILES {
        let mut cargo = cargo_for(TARGET)?;
        cargo
            .current_dir(root().join("firmware"))
            .env("CARGO_TARGET_DIR", &out);
        cargo.args(["build", "--quiet", "--locked", "--profile", profile]);
        toolchain::run(cargo.args(peers.then_some("--features=peers")))?;

        let program = |name: &str| out.join(TARGET).join(profile).join(name);
        emulate(&program("baseline"))?;
        let baseline = flash(&program("baseline"))?;
        for name in PROGRAMS.iter().chain(PEERS.iter().filter(|_| peers)) {
            let flash = flash(&program(name))? - baseline;
            for line in emulate(&program(name))?.lines() {
                let [case, instructions, stack] = line.split('\t').collect::<Vec<_>>()[..] else {
                    anyhow::bail!("{name} printed {line:?}")
                };
                println!("{name:<18}{case:<11}{level:>9}{flash:>10}{stack:>10}{instructions:>14}");
            }
        }
    }
    from_c(&out)
}

/// Builds `firmware/c` on the static LAPACK library, once for each driver and once with all, and runs it.
fn from_c(out: &Path) -> Result<()> {
    require(
        "arm-none-eabi-gcc",
        "gcc-arm-none-eabi libnewlib-arm-none-eabi",
    )?;
    let mut cargo = cargo_for(TARGET)?;
    cargo.env("CARGO_TARGET_DIR", out);
    cargo.args("rustc --quiet --locked --package=scree-lapack --crate-type=staticlib".split(' '));
    toolchain::run(cargo.args([
        "--no-default-features",
        "--profile=firmware",
        "--target",
        TARGET,
    ]))?;

    let (library, program) = (
        out.join(TARGET).join("firmware/libscree_lapack.a"),
        out.join("c.elf"),
    );
    let measure = |defines: &str| {
        let mut gcc = Command::new("arm-none-eabi-gcc");
        gcc.current_dir(root().join("firmware/c"))
            .args(C_FLAGS.split_whitespace());
        gcc.args(defines.split_whitespace().map(|name| format!("-D{name}")));
        toolchain::run(gcc.arg(&library).arg("-o").arg(&program))?;
        emulate(&program).with_context(|| format!("with {defines}"))?;
        flash(&program)
    };
    let baseline = measure("")?;
    println!("\n{:<22}{:>15}{:>15}", "from C", "float flash, B", "double");
    let mut most = 0;
    for drivers in ["SVD EIGEN LU CHOLESKY", "SVD", "EIGEN", "LU", "CHOLESKY"] {
        let (single, double) = (
            measure(drivers)? - baseline,
            measure(&format!("{drivers} DOUBLE"))? - baseline,
        );
        println!("{:<22}{single:>15}{double:>15}", drivers.to_lowercase());

        ensure!(
            most == 0 || 5 * single < 4 * most,
            "{drivers} links drivers that it does not call"
        );
        most = most.max(single);
    }
    Ok(())
}

/// The bytes that a program puts in flash: its code, constants and initial data.
fn flash(program: &Path) -> Result<u64> {
    let bytes = std::fs::read(program).with_context(|| program.display().to_string())?;
    Ok(object::File::parse(&*bytes)?
        .segments()
        .map(|segment| segment.file_range().1)
        .sum())
}

/// What a program prints. With `-icount` the board's clock counts instructions.
fn emulate(program: &Path) -> Result<String> {
    let mut qemu = Command::new("qemu-system-arm");
    qemu.args("-M mps2-an386 -display none -semihosting -icount shift=8 -kernel".split(' '));
    let output = qemu.arg(program).output()?;
    ensure!(
        output.status.success(),
        "{} gave a wrong answer or crashed",
        program.display()
    );
    Ok(String::from_utf8(output.stdout)?)
}
