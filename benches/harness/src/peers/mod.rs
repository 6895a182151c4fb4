//! The other libraries: which are at hand, and what each enters in a case.

pub mod annex;
pub(crate) mod install;
mod lapack;
mod python;
mod remote;

use crate::cases::{Case, Suite, Trial};
use crate::name;
use crate::options::Isa;
use crate::race::Entrant;
use anyhow::{Result, ensure};
use clap::ValueEnum;
use lapack::{Entry, Lapack};
use remote::Server;
use scree_bench_peers::{Contender, HAS_FAER, HAS_NALGEBRA, Op, Scalar};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// How long an idle thread of MKL or OpenBLAS may spin, with the settings of [`configure`].
pub const SPIN_BOUND: Duration = Duration::from_millis(12);

/// nalgebra has no blocked or threaded decomposition. Beyond this m·n·min(m, n) it is left out.
const NALGEBRA_REACH: usize = 256 * 256 * 256;

/// Another library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Peer {
    /// Intel's oneMKL 2024.2.2, made to run its tuned kernels on any maker's processor.
    #[value(name = "mkl-2024")]
    #[serde(rename = "mkl-2024")]
    Mkl2024,
    /// The newest oneMKL.
    Mkl,
    /// The OpenBLAS that SciPy ships.
    Openblas,
    /// The faer crate.
    Faer,
    /// The nalgebra crate.
    Nalgebra,
    /// SciPy and NumPy.
    Scipy,
    /// scikit-learn.
    #[value(alias = "sklearn")]
    ScikitLearn,
    /// polars to read a file, and scikit-learn to fit it.
    Polars,
}

impl Peer {
    /// Whether it has anything to enter in a case.
    pub fn competes_in(self, case: Case) -> bool {
        let op = case.op;
        let is_basic =
            op == Op::Multiply || op.is_decomposition() || op.is_general() || op.is_system();
        match (self, case.suite) {
            (Self::Scipy | Self::ScikitLearn | Self::Polars, _) => {
                !python::routines(self, case).is_empty()
            }
            (_, Suite::Program | Suite::Modes) => false,
            (_, Suite::SparseFactor) => self == Self::Faer,
            (_, Suite::Matrix | Suite::MatrixBatch) => self == Self::Nalgebra,
            (Self::Mkl2024 | Self::Mkl | Self::Openblas, _) => is_basic || op == Op::LeastSquares,
            (_, Suite::Classic | Suite::Jacobi | Suite::Select) => false,
            (Self::Faer, _) if op == Op::LeastSquares => {
                !case.needs_rank() && case.shape.rows >= case.shape.cols
            }
            (Self::Faer, _) => is_basic || op.is_truncated(),
            (Self::Nalgebra, _) if op == Op::GeneralEigen => false,
            (Self::Nalgebra, _) => {
                (op == Op::Multiply && !case.is_complex())
                    || (is_basic && case.shape.work() <= NALGEBRA_REACH)
            }
        }
    }

    /// Up to this shorter side it can be faster without threads, so it also runs that way.
    fn sequential_reach(self) -> usize {
        match self {
            Self::Scipy | Self::ScikitLearn | Self::Polars => usize::MAX,
            Self::Faer => 1100,
            _ => 400,
        }
    }

    /// Whether its threads spin for milliseconds after a call.
    pub(crate) fn spins(self) -> bool {
        !matches!(self, Self::Faer | Self::Nalgebra)
    }

    /// Installs it if need be, and gives the shared library or the Python that runs it.
    pub fn install(self) -> Result<PathBuf> {
        let compiled = |present: bool| {
            ensure!(present, "built without the feature {}", name(&self));
            Ok(PathBuf::new())
        };
        match self {
            Self::Mkl2024 => install::mkl_2024(),
            Self::Mkl => install::shared_library("mkl", "mkl_rt."),
            Self::Openblas => install::shared_library("scipy", "libscipy_openblas"),
            Self::Faer => compiled(HAS_FAER),
            Self::Nalgebra => compiled(HAS_NALGEBRA),
            Self::Scipy => install::python_with(&["scipy", "threadpoolctl"]),
            Self::ScikitLearn => install::python_with(&["scikit-learn"]),
            Self::Polars => install::python_with(&["scikit-learn", "polars"]),
        }
    }
}

/// Replaces the library settings that a process would inherit with those of the comparison.
pub fn configure(process: &mut Command, threads: usize, isa: Option<Isa>) {
    const INHERITED: [&str; 8] = [
        "OPENBLAS_",
        "GOTO",
        "MKL_",
        "OMP_",
        "KMP_",
        "GOMP_",
        "RAYON_",
        "POLARS_",
    ];
    for (key, _) in std::env::vars_os() {
        if INHERITED
            .iter()
            .any(|prefix| key.to_string_lossy().starts_with(prefix))
        {
            process.env_remove(key);
        }
    }
    for library in ["RAYON", "OMP", "MKL", "OPENBLAS"] {
        process.env(format!("{library}_NUM_THREADS"), threads.to_string());
    }
    process.env("POLARS_MAX_THREADS", threads.to_string());
    // Idle threads spin for 8 ms (2²⁴ cycles) in place of 100 to 200. That still bridges the
    // serial steps of a call and the gaps between calls, and it keeps the pauses short.
    process.envs([("KMP_BLOCKTIME", "8"), ("OPENBLAS_THREAD_TIMEOUT", "24")]);
    // glibc raises these two as it sees large blocks freed. Starting at its final values keeps a
    // case's page faults from depending on which cases ran before it.
    process.env("MALLOC_MMAP_THRESHOLD_", (32 << 20).to_string());
    process.env("MALLOC_TRIM_THRESHOLD_", (64 << 20).to_string());
    if isa == Some(Isa::Avx2) {
        process.envs([
            ("MKL_ENABLE_INSTRUCTIONS", "AVX2"),
            ("OPENBLAS_CORETYPE", "Haswell"),
        ]);
    }
}

/// A routine's name in a report.
fn on_threads(routine: &str, threads: usize) -> String {
    routine.to_owned() + if threads == 1 { ", one thread" } else { "" }
}

enum Loaded {
    Lapack(&'static Lapack),
    Annex(Server),
    Faer,
    Nalgebra,
    Python(Server),
}

/// The peers that are ready to run.
pub struct Field {
    loaded: Vec<(Peer, Loaded)>,
    threads: usize,
}

impl Field {
    /// No peers yet, to run on this many threads.
    pub fn new(threads: usize) -> Self {
        let loaded = Vec::new();
        Self { loaded, threads }
    }

    /// Loads a peer from where [`Peer::install`] put it, and says what version and kernels it runs.
    pub fn load(&mut self, peer: Peer, path: &Path, isa: Option<Isa>) -> Result<String> {
        let unheld = match isa {
            Some(Isa::Avx2) => "; cannot be held to AVX2, so it uses AVX-512 where the CPU has it",
            _ => "",
        };
        let lapack = |library: &'static Lapack| Ok((Loaded::Lapack(library), library.describe()?));
        let loaded: Result<_> = match peer {
            Peer::Mkl2024 => lapack(Lapack::mkl_after(&install::shim_beside(path), path)?),
            Peer::Mkl => annex::start(path).map(|(server, about)| (Loaded::Annex(server), about)),
            Peer::Openblas => lapack(Lapack::openblas(path)?),
            Peer::Faer => Ok((
                Loaded::Faer,
                format!("built with its AVX-512 feature{unheld}"),
            )),
            Peer::Nalgebra => Ok((
                Loaded::Nalgebra,
                format!(
                    "one thread; left out of factorizations with m·n·min(m, n) over 256³{unheld}"
                ),
            )),
            Peer::Scipy | Peer::ScikitLearn | Peer::Polars => {
                python::start(path, peer).map(|(server, about)| (Loaded::Python(server), about))
            }
        };
        let (loaded, description) = loaded?;
        self.loaded.push((peer, loaded));
        Ok(description)
    }

    /// Every routine of every peer that could be the fastest in this trial.
    pub fn entrants<T: Scalar>(&self, trial: Trial) -> Vec<Entrant<T>> {
        let mut entrants = Vec::new();
        for (peer, loaded) in self
            .loaded
            .iter()
            .filter(|(peer, _)| peer.competes_in(trial.case))
        {
            let contenders = self.contenders(*peer, loaded, trial).into_iter();
            entrants.extend(contenders.map(|contender| Entrant::new(Some(*peer), contender)));
        }
        entrants
    }

    /// The bytes that gesdd or syevd needs in this trial, in the thriftier library.
    pub fn lapack_bytes<T: Scalar>(&self, trial: Trial) -> Option<usize> {
        let bytes = self.loaded.iter().filter_map(|(_, loaded)| match loaded {
            Loaded::Lapack(library) => lapack::footprint::<T>(library, trial),
            _ => None,
        });
        bytes.min()
    }

    fn contenders<T: Scalar>(
        &self,
        peer: Peer,
        loaded: &Loaded,
        trial: Trial,
    ) -> Vec<Contender<T>> {
        let Case {
            op, shape, keep, ..
        } = trial.case;
        // A sparse factorization is mostly small dense ones, whatever its order.
        let is_small =
            shape.min() <= peer.sequential_reach() || trial.case.suite == Suite::SparseFactor;
        let also_sequential = self.threads > 1 && is_small;
        let counts = std::iter::once(self.threads).chain(also_sequential.then_some(1));
        let entries = || {
            counts
                .clone()
                .flat_map(|n| Entry::all(trial).into_iter().map(move |entry| (entry, n)))
        };
        match loaded {
            Loaded::Lapack(library) => entries()
                .map(|(entry, n)| entry.contender(library, trial, n))
                .collect(),
            Loaded::Annex(server) => entries()
                .map(|(entry, n)| server.contender(trial, &entry.name(), n))
                .collect(),
            Loaded::Faer if trial.case.is_complex() => {
                counts.filter_map(|n| T::faer_complex(op, n)).collect()
            }
            Loaded::Nalgebra if trial.case.is_complex() => Vec::from_iter(T::nalgebra_complex(op)),
            Loaded::Faer => counts.filter_map(|n| T::faer(op, keep, n)).collect(),
            Loaded::Nalgebra => {
                // Its fixed-size products and solves race `Matrix`, whose sizes are constant too.
                let is_constant = matches!(trial.case.suite, Suite::Matrix | Suite::MatrixBatch);
                let has_fixed = shape.rows == shape.cols && (is_constant || op.is_decomposition());
                let fixed = T::nalgebra_fixed(op, shape.rows).filter(|_| has_fixed);
                let dynamic = T::nalgebra(op, shape.rows, shape.cols).filter(|_| !is_constant);
                dynamic.into_iter().chain(fixed).collect()
            }
            Loaded::Python(server) => {
                let routines = python::routines(peer, trial.case);
                counts
                    .flat_map(|n| {
                        routines
                            .iter()
                            .map(move |routine| server.contender(trial, routine, n))
                    })
                    .collect()
            }
        }
    }
}
