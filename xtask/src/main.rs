//! Development commands, run as `cargo xtask COMMAND`.

mod bench;
mod build_cost;
mod conformance;
mod cross;
mod embedded;
mod fuzz;
mod installs;
mod lapack;
mod python;
mod soak;
mod toolchain;

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

/// Scree's development commands.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Time the solvers, alone or beside other libraries; see `cargo xtask bench --help`
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run public collections of hard matrices through every solver
    Conformance {
        /// The directory that holds the collections
        dir: PathBuf,
        /// Only these parts; by default all
        #[arg(value_parser = conformance::parts())]
        parts: Vec<String>,
    },
    /// Check properties of the solvers on many structured matrices
    Soak {
        /// The first seed
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// The number of matrices
        #[arg(long, default_value_t = 1_000_000)]
        count: u64,
    },
    /// Run the program on many damaged files, under caps on time and memory
    Fuzz {
        /// The first seed
        #[arg(long, default_value_t = 0)]
        from: u64,
        /// The number of files
        #[arg(long, default_value_t = 100_000)]
        count: u64,
    },
    /// Run the firmware on an emulated Cortex-M4F, and print its flash, stack and instructions
    Embedded {
        /// Also measure nalgebra
        #[arg(long)]
        peers: bool,
    },
    /// Run the accuracy tests on other targets, and the kernels under AddressSanitizer
    Cross {
        /// Only these; by default all
        targets: Vec<cross::Target>,
    },
    /// Test the LAPACK library from C, under LAPACK's own test programs, and under R
    Lapack {
        /// The directory that holds the library; by default a release build is made
        built: Option<PathBuf>,
    },
    /// Install the program and use the library outside the checkout, from git and from packages
    Installs,
}

fn main() -> anyhow::Result<ExitCode> {
    match Task::parse() {
        Task::Bench { arguments } if arguments == ["--build"] => {
            build_cost::run().map(|()| ExitCode::SUCCESS)
        }
        Task::Bench { arguments } if arguments.first().is_some_and(|first| first == "--python") => {
            python::bench(&arguments[1..]).map(|()| ExitCode::SUCCESS)
        }
        Task::Bench { arguments } => bench::run(&arguments),
        Task::Conformance { dir, parts } => {
            conformance::run(&dir, &parts).map(|()| ExitCode::SUCCESS)
        }
        Task::Soak { from, count } => {
            soak::run(from..from.saturating_add(count)).map(|()| ExitCode::SUCCESS)
        }
        Task::Embedded { peers } => embedded::run(peers).map(|()| ExitCode::SUCCESS),
        Task::Fuzz { from, count } => fuzz::run(from, count).map(|()| ExitCode::SUCCESS),
        Task::Lapack { built } => lapack::run(built).map(|()| ExitCode::SUCCESS),
        Task::Installs => installs::run().map(|()| ExitCode::SUCCESS),
        Task::Cross { targets } => cross::run(&targets).map(|()| ExitCode::SUCCESS),
    }
}
