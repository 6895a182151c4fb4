//! Installs Python packages into a virtual environment under Cargo's target directory.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;

const LIST_FILES: &str = "import importlib.metadata as m, sys
for file in m.files(sys.argv[1]): print(file.locate())";

/// The environment's Python, once it has this package.
pub fn python_with(package: &str) -> Result<PathBuf> {
    Ok(install(package)?.0)
}

/// The file of this package whose name holds `stem`.
pub fn shared_library(package: &str, stem: &str) -> Result<PathBuf> {
    let (_, files) = install(package)?;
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
fn install(package: &str) -> Result<(PathBuf, String)> {
    let home = environment()?;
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
fn environment() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let target = program
        .ancestors()
        .nth(2)
        .context("the program is not in a target directory")?;
    Ok(target.join("bench-venv"))
}
