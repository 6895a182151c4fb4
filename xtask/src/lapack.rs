//! `cargo xtask lapack`: tests `libscree_lapack` from C, under LAPACK's own test programs, and under R.
//!
//! The last two are other people's programs, with our library preloaded. They would pass without it, so
//! each run must also show that our drivers ran, by the lines that `SCREE_LAPACK_VERBOSE` has them print.

use crate::toolchain::{self, cargo, require, root, target_dir};
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

/// Each test program, its input, and the drivers that it must reach. `?` is the precision's letter.
const SUITES: [(&str, &str, &str); 4] = [
    ("xeigtst?", "svd.in", "gesdd gesvd"),
    ("xeigtst?", "sep.in", "syev syevd syevr"),
    ("xeigtst?", "?ed.in", "geev"),
    (
        "xlintst?",
        "?test.in",
        "gelsd gesv getrf getrs posv potrf potrs",
    ),
];

/// Runs every test on the libraries in `built`, or on a new release build.
pub fn run(built: Option<PathBuf>) -> Result<()> {
    if built.is_none() {
        toolchain::run(cargo().args(["build", "--locked", "--release", "--package=scree-lapack"]))?;
    }
    let built = built.unwrap_or(target_dir().join("release"));
    let prefix = tempfile::tempdir()?;
    let (prefix, source) = (prefix.path(), root().join("crates/lapack"));
    toolchain::run(Command::new(source.join("install")).arg(prefix).arg(built))?;
    let library = prefix.join("lib/libscree_lapack.so");
    from_c(&source, prefix)?;
    under_r(&source, prefix, &library)?;

    let (library, tests) = (&library, &test_directory()?);
    let counts = thread::scope(|scope| {
        let halves = ["sz", "dc"].map(|letters| {
            let each = letters
                .chars()
                .map(|letter| under_lapacks_tests(library, tests, letter));
            scope.spawn(|| each.sum::<Result<u64>>())
        });
        halves.map(|half| half.join().expect("a panic is passed on"))
    });
    println!(
        "LAPACK's test programs: {} checks passed",
        counts.into_iter().sum::<Result<u64>>()?
    );
    Ok(())
}

/// Builds `tests/drivers.c` as pkg-config says, against each library, and runs it. Then the manual's examples.
fn from_c(source: &Path, prefix: &Path) -> Result<()> {
    require("pkg-config", "pkg-config")?;
    let flags = |options: &str| -> Result<String> {
        let mut command = Command::new("pkg-config");
        command.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
        let output = command
            .args(options.split(' '))
            .arg("scree-lapack")
            .output()?;
        ensure!(output.status.success(), "{command:?} failed");
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    };
    ensure!(
        flags("--modversion")? == env!("CARGO_PKG_VERSION"),
        "scree-lapack.pc has another version"
    );
    let (object, program) = (prefix.join("drivers.o"), prefix.join("drivers"));
    let mut compile = Command::new("cc");
    compile
        .args(["-c", "-Wall", "-Wextra", "-Werror"])
        .args(flags("--cflags")?.split(' '));
    toolchain::run(
        compile
            .arg(source.join("tests/drivers.c"))
            .arg("-o")
            .arg(&object),
    )?;
    let archive = flags("--libs --static")?.replace("-lscree_lapack", "-l:libscree_lapack.a");
    for (kind, libraries) in [("shared", flags("--libs")?), ("static", archive)] {
        let mut link = Command::new("cc");
        link.arg(&object)
            .args(libraries.split(' '))
            .args(["-lm", "-pthread", "-Wl,--gc-sections"]);
        toolchain::run(link.arg("-o").arg(&program))?;
        toolchain::run(Command::new(&program).env("LD_LIBRARY_PATH", prefix.join("lib")))?;
        println!("C, with the {kind} library: passed");
    }
    for page in ["README.md", "docs/lapack.md"] {
        let text = fs::read_to_string(root().join(page))?;
        let example = text
            .split("```")
            .find_map(|block| block.strip_prefix("c\n"));
        fs::write(prefix.join("main.c"), example.context(page)?)?;
        let mut build = Command::new("cc");
        build.arg(prefix.join("main.c")).arg("-o").arg(&program);
        toolchain::run(build.args(flags("--cflags --libs")?.split(' ')))?;
        let output = Command::new(&program)
            .env("LD_LIBRARY_PATH", prefix.join("lib"))
            .output()?;
        ensure!(
            output.stdout == b"1 2\n",
            "the example in {page}: {output:?}"
        );
    }
    Ok(())
}

/// Runs `tests/swiss.R` on R's own LAPACK, and then on ours, which must give the same results.
fn under_r(source: &Path, scratch: &Path, library: &Path) -> Result<()> {
    require("Rscript", "r-base-core")?;
    let mut script = Command::new("Rscript");
    toolchain::run(
        script
            .arg(source.join("tests/swiss.R"))
            .arg(scratch.join("swiss.rds")),
    )?;
    let drivers = "dgesdd dsyevr dgeev dgesv dgetrf dpotrf zgesdd zheev zgeev zgesv";
    preloaded(&mut script, library, drivers.split(' ').map(String::from))?;
    println!("R, on swiss: passed");
    Ok(())
}

/// Where Debian puts the test programs, with the reference LAPACK.
fn test_directory() -> Result<PathBuf> {
    let candidates = fs::read_dir("/usr/lib")?
        .flatten()
        .map(|entry| entry.path().join("lapack"));
    let found = candidates
        .into_iter()
        .find(|dir| dir.join("xlintstd").exists());
    found.context(
        "LAPACK's test programs are missing: on Debian, run `apt-get install liblapack-test`",
    )
}

/// Runs the suites in one precision, and returns how many checks they made.
fn under_lapacks_tests(library: &Path, tests: &Path, letter: char) -> Result<u64> {
    let mut total = 0;
    for (program, input, drivers) in SUITES {
        let [program, input] = [program, input].map(|name| name.replace('?', &letter.to_string()));
        let kind = if "cz".contains(letter) { "he" } else { "sy" };
        let drivers = drivers
            .split(' ')
            .map(|name| format!("{letter}{}", name.replace("sy", kind)));
        // The complex programs keep large arrays on the stack.
        let mut command = Command::new("sh");
        command
            .args(["-c", "ulimit -s $(ulimit -H -s) && exec \"$0\""])
            .arg(tests.join(&program));
        // The other routines come from the reference LAPACK and BLAS. On OpenBLAS some fail their own tests.
        let references = std::env::join_paths([tests, &tests.join("../blas")])?;
        command.env("LD_LIBRARY_PATH", references);
        let report = preloaded(
            command.stdin(File::open(tests.join(&input))?),
            library,
            drivers,
        )?;
        let count = checks_in(&report).with_context(|| format!("{program} < {input}"))?;
        println!("{program} < {input:<9}{count:>8} checks");
        total += count;
    }
    Ok(total)
}

/// The number of checks in a report. The programs exit with success whether those pass or not.
fn checks_in(report: &str) -> Result<u64> {
    let is_failure = |line: &&str| {
        ["fail", "***", "error code", "info="]
            .iter()
            .any(|word| line.to_lowercase().contains(word))
    };
    let failures = Vec::from_iter(report.lines().filter(is_failure).take(20));
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    ensure!(
        report.contains("passed the tests of the error exits"),
        "the error exits were not tested"
    );
    ensure!(
        report.contains("End of tests"),
        "it stopped early:\n{report}"
    );
    let counts = report
        .lines()
        .filter(|line| line.contains("passed the threshold"));
    let count = |line: &str| {
        line.rsplit('(')
            .next()?
            .split_whitespace()
            .next()?
            .parse::<u64>()
            .ok()
    };
    Ok(counts.filter_map(count).sum())
}

/// What `command` prints with `library` preloaded. It must succeed, and call each of the `drivers`.
fn preloaded(
    command: &mut Command,
    library: &Path,
    drivers: impl Iterator<Item = String>,
) -> Result<String> {
    let output = command
        .env("LD_PRELOAD", library)
        .env("SCREE_LAPACK_VERBOSE", "1")
        .output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{command:?} failed: {}\n{errors}",
        output.status
    );
    for driver in drivers {
        let line = format!("scree-lapack: {}: ran", driver.to_uppercase());
        ensure!(errors.contains(&line), "{command:?} never ran our {driver}");
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
