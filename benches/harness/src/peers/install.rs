//! Installs Python packages into virtual environments under Cargo's target directory.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

const LIST_FILES: &str = "import importlib.metadata as m, sys
for file in m.files(sys.argv[1].split('==')[0]): print(file.locate())";

/// The environment of the newest packages.
const NEWEST: &str = "bench-venv";

/// The environment's Python, once it has these packages.
pub fn python_with(packages: &[&str]) -> Result<PathBuf> {
    let mut python = PathBuf::new();
    for package in packages {
        python = install(NEWEST, package)?.0;
    }
    Ok(python)
}

/// The file of this package whose name holds `stem`.
pub fn shared_library(package: &str, stem: &str) -> Result<PathBuf> {
    library_in(NEWEST, package, stem)
}

/// MKL 2024.2.2, the last that can be told to run its tuned kernels on any maker's processor, with
/// the library that tells it so at [`shim_beside`].
pub fn mkl_2024() -> Result<PathBuf> {
    const SHIM: &str = r#"#[no_mangle] pub extern "C" fn mkl_serv_intel_cpu_true() -> i32 { 1 }"#;
    let library = library_in("bench-venv-mkl-2024", "mkl==2024.2.2", "mkl_rt.")?;
    let shim = shim_beside(&library);
    if !shim.exists() {
        let source = library.with_file_name("intel_cpu.rs");
        std::fs::write(&source, SHIM)?;
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        output(
            rustc
                .arg("--crate-type=cdylib")
                .arg(source)
                .arg("-o")
                .arg(shim),
        )?;
    }
    Ok(library)
}

/// The library that answers yes when this MKL asks whether the processor is Intel's.
pub fn shim_beside(mkl: &Path) -> PathBuf {
    mkl.with_file_name(libloading::library_filename("intel_cpu"))
}

fn library_in(environment: &str, package: &str, stem: &str) -> Result<PathBuf> {
    let (_, files) = install(environment, package)?;
    let named = |path: &&Path| {
        path.file_name()
            .is_some_and(|name| name.to_string_lossy().contains(stem))
    };
    let found = files.lines().map(Path::new).find(named);
    found
        .map(Path::to_owned)
        .with_context(|| format!("the package {package} has no file named {stem}*"))
}

/// What a command prints, or the last line of its complaint.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot start {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let last_line = complaint.trim().lines().last().unwrap_or("no message");
    ensure!(output.status.success(), "{program}: {last_line}");
    Ok(String::from_utf8(output.stdout)?)
}

/// The Python, and the package's files one to a line.
fn install(environment: &str, package: &str) -> Result<(PathBuf, String)> {
    let home = target_directory()?.join(environment);
    let python = home.join(if cfg!(windows) {
        "Scripts/python.exe"
    } else {
        "bin/python"
    });
    let files = || output(Command::new(&python).args(["-c", LIST_FILES, package]));
    let listed = files().or_else(|_| {
        eprintln!("Installing {package} in {}", home.display());
        output(Command::new("python3").args(["-m", "venv"]).arg(&home))?;
        output(Command::new(&python).args([
            "-m",
            "pip",
            "install",
            "--only-binary=:all:",
            package,
        ]))?;
        files()
    })?;
    Ok((python, listed))
}

/// The program is TARGET/PROFILE/NAME wherever Cargo was told to put TARGET.
fn target_directory() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let target = program
        .ancestors()
        .nth(2)
        .context("the program is not in a target directory")?;
    Ok(target.to_owned())
}
