//! `cargo xtask installs`: gets Scree as a user does, outside the checkout, and checks its answers.
//!
//! There are two routes: a git URL, and the archives of `cargo package`. By each, the program is
//! installed and runs the README's first command, and a new crate that depends on `scree-stats`
//! alone runs `installs/user.rs`. Both take the files as they are now, committed or not.
//! The C library's archive must hold what its `install` copies, and compile.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::toolchain::{self, cargo, root, target_dir};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROGRAM: &str = "scree-cli";
const C_LIBRARY: &str = "scree-lapack";
const LIBRARIES: [&str; 3] = ["scree-core-mat", "scree-decomp", "scree-stats"];
const IN_EVERY_PACKAGE: [&str; 3] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT"];

/// What R gives for the main job, among much else.
const SWISS: &str = include_str!("../../tests/fixtures/swiss.json");

/// A way to get Scree.
struct Route {
    /// Where to work.
    folder: PathBuf,
    /// The arguments of `cargo install`.
    program: Vec<String>,
    /// The value of `scree-stats` under `[dependencies]`.
    library: String,
}

/// Checks both routes.
pub fn run() -> Result<()> {
    // Cargo takes what it once compiled from a git checkout or an archive to be up to date for ever.
    if builds().exists() {
        fs::remove_dir_all(builds())?;
    }
    let outside = tempfile::Builder::new()
        .prefix("scree-installs")
        .tempdir()?;
    for (name, prepare) in [
        ("git", from_git as fn(PathBuf) -> Result<Route>),
        ("package", from_packages),
    ] {
        let folder = outside.path().join(name);
        fs::create_dir(&folder)?;
        let route = prepare(folder)?;
        route.check_program().context(name)?;
        route.check_library().context(name)?;
        println!("{name}: the program and the library give the right answers");
    }
    Ok(())
}

/// Commits the files to a new repository, since the checkout may be shallow or have no branch.
fn from_git(folder: PathBuf) -> Result<Route> {
    let repository = folder.join("scree.git");
    let git = |words: &str| {
        let mut git = Command::new("git");
        git.current_dir(root()).env("GIT_DIR", &repository);
        toolchain::run(git.env_remove("GIT_INDEX_FILE").args(words.split(' ')))
    };
    git("init --quiet --bare --initial-branch=main")?;
    git("--work-tree=. add --all")?;
    git("--work-tree=. -c user.name=xtask -c user.email= \
         commit --quiet --no-verify --no-gpg-sign --message=Snapshot")?;
    let url = format!("file://{}", repository.display());
    Ok(Route {
        folder,
        library: format!("{{ git = {url:?} }}"),
        program: vec!["--git".into(), url, PROGRAM.into()],
    })
}

/// Unpacks the archives, and has Cargo find the libraries there and not in the registry.
fn from_packages(folder: PathBuf) -> Result<Route> {
    let packages = || LIBRARIES.into_iter().chain([PROGRAM, C_LIBRARY]);
    let mut package = cargo();
    package.args("package --quiet --locked --no-verify --allow-dirty --target-dir".split(' '));
    package.arg(&folder);
    toolchain::run(package.args(packages().map(|name| format!("--package={name}"))))?;

    let unpacked = |name: &str| folder.join(format!("{name}-{VERSION}"));
    for name in packages() {
        let archive = format!("package/{name}-{VERSION}.crate");
        toolchain::run(
            Command::new("tar")
                .current_dir(&folder)
                .args(["-xf", &archive]),
        )?;
        for file in IN_EVERY_PACKAGE {
            ensure!(unpacked(name).join(file).is_file(), "{name} has no {file}");
        }
    }
    let patches = LIBRARIES.map(|name| format!("{name}.path = {:?}\n", unpacked(name)));
    let patches = format!("[patch.crates-io]\n{}", patches.concat());
    write(&folder.join(".cargo/config.toml"), &patches)?;
    for file in ["install", "include/scree_lapack.h", "scree-lapack.pc"] {
        ensure!(
            unpacked(C_LIBRARY).join(file).is_file(),
            "{C_LIBRARY} has no {file}"
        );
    }
    toolchain::run(cargo_in(&unpacked(C_LIBRARY)).arg("check"))?;
    // This enters the patches in the package's lock file, and keeps every other version.
    toolchain::run(cargo_in(&unpacked(PROGRAM)).args(["update", "--workspace"]))?;
    Ok(Route {
        program: vec!["--path".into(), unpacked(PROGRAM).display().to_string()],
        library: format!("{VERSION:?}"),
        folder,
    })
}

impl Route {
    fn check_program(&self) -> Result<()> {
        let mut install = cargo_in(&self.folder);
        install.args(["install", "--locked", "--root", "."]);
        toolchain::run(install.args(&self.program))?;

        let job = Command::new(self.folder.join("bin/scree"))
            .current_dir(root())
            .args("pca data/swiss.csv --drop Fertility --scale --json".split(' '))
            .output()?;
        ensure!(
            job.status.success(),
            "{}",
            String::from_utf8_lossy(&job.stderr)
        );
        let found = variances(&job.stdout, "/variance")?;
        let expected = variances(SWISS.as_bytes(), "/eigen_cor/values")?;
        let is_right = |k: usize| (found[k] - expected[k]).abs() < 1e-12;
        ensure!((0..5).all(is_right), "the variances are {found:?}");
        Ok(())
    }

    fn check_library(&self) -> Result<()> {
        let user = self.folder.join("user");
        let manifest = format!(
            "[package]\nname = \"user\"\nedition = \"2024\"\n\n[dependencies]\nscree-stats = {}\n",
            self.library
        );
        write(&user.join("Cargo.toml"), &manifest)?;
        write(&user.join("src/main.rs"), include_str!("installs/user.rs"))?;
        // With the same versions as the program, what was compiled for it serves again.
        fs::copy(root().join("Cargo.lock"), user.join("Cargo.lock"))?;
        toolchain::run(cargo_in(&user).args(["run", "--release"]))
    }
}

/// A Cargo that does not optimise, and keeps what it compiles in one place for all the builds.
fn cargo_in(folder: &Path) -> Command {
    let mut cargo = cargo();
    cargo.current_dir(folder).arg("--quiet");
    cargo.env("CARGO_TARGET_DIR", builds());
    cargo.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    cargo
}

fn builds() -> PathBuf {
    target_dir().join("installs")
}

fn variances(json: &[u8], place: &str) -> Result<[f64; 5]> {
    let all: Value = serde_json::from_slice(json)?;
    let list = all.pointer(place).context("the variances are missing")?;
    Ok(serde_json::from_value(list.clone())?)
}

fn write(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    Ok(fs::write(path, text)?)
}
