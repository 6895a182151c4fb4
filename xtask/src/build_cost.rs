//! `cargo xtask bench --build`: what a program with one SVD costs to build, on Scree and on nalgebra.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::toolchain::{self, cargo, root};

/// The program prints the least time of its SVD in milliseconds.
const PROGRAM: &str = r#"fn main() {
    let n = std::hint::black_box(200);
    let a = MATRIX::from_fn(n, n, |i, j| ((7 * i * i + j * j * j + i * j) as f64).sin());
    let time = |_| {
        let start = std::time::Instant::now();
        std::hint::black_box(SVD);
        start.elapsed().as_secs_f64()
    };
    print!("{}", 1e3 * (0..20).map(time).fold(f64::MAX, f64::min));
}
"#;

const PROFILES: &str = r#"
[profile.release]
strip = true

[profile.dev.package."*"]
opt-level = 3

[workspace]
"#;

/// Builds and runs both programs, and prints a table.
pub fn run() -> Result<()> {
    let decomp = root().join("crates/decomp").canonicalize()?;
    let scree = format!("scree-decomp = {{ path = {decomp:?} }}");
    let libraries = [
        ("Scree", &*scree, "decomp::Mat", "decomp::svd(&a).unwrap()"),
        (
            "nalgebra",
            r#"nalgebra = "0.35""#,
            "nalgebra::DMatrix",
            "a.clone().svd(true, true)",
        ),
    ];
    println!(
        "{:<10}{:>18}{:>14}{:>10}{:>17}",
        "", "release build, s", "stripped, kB", "SVD, ms", "debug / release"
    );
    for (name, dependency, matrix, svd) in libraries {
        let folder = tempfile::Builder::new().prefix("scree-build").tempdir()?;
        let folder = folder.path();
        fs::create_dir(folder.join("src"))?;
        fs::write(
            folder.join("src/main.rs"),
            PROGRAM.replace("MATRIX", matrix).replace("SVD", svd),
        )?;
        let package = "[package]\nname = \"one\"\nedition = \"2024\"\n";
        fs::write(
            folder.join("Cargo.toml"),
            format!("{package}[dependencies]\n{dependency}\n{PROFILES}"),
        )?;
        in_folder(folder, &["fetch"])?;

        // With one job, the time that passes is the processor's.
        let start = Instant::now();
        in_folder(folder, &["build", "--release", "--jobs=1"])?;
        let seconds = start.elapsed().as_secs_f64();
        in_folder(folder, &["build"])?;

        let program = |profile| {
            folder.join(format!(
                "target/{profile}/one{}",
                std::env::consts::EXE_SUFFIX
            ))
        };
        let size = fs::metadata(program("release"))?.len() / 1000;
        let (release, debug) = (time_of(&program("release"))?, time_of(&program("debug"))?);
        println!(
            "{name:<10}{seconds:>18.1}{size:>14}{release:>10.2}{:>17.2}",
            debug / release
        );
    }
    Ok(())
}

fn in_folder(folder: &Path, arguments: &[&str]) -> Result<()> {
    let mut cargo = cargo();
    cargo
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", folder.join("target"));
    toolchain::run(cargo.arg("--quiet").args(arguments))
}

fn time_of(program: &Path) -> Result<f64> {
    let output = Command::new(program)
        .env("RAYON_NUM_THREADS", "1")
        .output()?;
    ensure!(output.status.success(), "{} failed", program.display());
    String::from_utf8(output.stdout)?
        .parse()
        .context("the program printed no time")
}
