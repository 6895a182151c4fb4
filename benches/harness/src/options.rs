//! The command line.

use crate::cases::{Shape, Solver, Suite};
use crate::peers::Peer;
use clap::{Parser, ValueEnum};
use scree_bench_peers::{Layout, Op};
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// Times Scree's solvers, checks their answers, and compares them with other libraries.
///
/// Lists are separated by commas.
#[derive(Clone, Debug, Parser, Serialize, Deserialize)]
#[command(name = "cargo xtask bench", bin_name = "cargo xtask bench")]
pub struct Options {
    /// Suites to run [default: all, or the one that each --size belongs to]
    #[arg(long, value_delimiter = ',')]
    pub suite: Vec<Suite>,

    /// Operations to run [default: all of each suite]
    #[arg(long, value_delimiter = ',')]
    pub op: Vec<Op>,

    /// Scree's solvers [default: those worth comparing; with --peers, each suite's own]
    #[arg(long, value_delimiter = ',')]
    pub solver: Vec<Solver>,

    /// Any sizes, each N or MxN, in place of the suites' own
    #[arg(long, value_delimiter = ',')]
    pub size: Vec<Shape>,

    /// Scalar types
    #[arg(
        long = "type",
        value_name = "TYPE",
        value_delimiter = ',',
        default_value = "f64"
    )]
    pub precision: Vec<Precision>,

    /// Thread counts [default: every core]
    #[arg(long, value_delimiter = ',')]
    pub threads: Vec<NonZeroUsize>,

    /// Kinds of matrix [default: uniform; ill-conditioned and low-rank in hard-tall]. A PCA or a task has its own
    #[arg(long, value_delimiter = ',')]
    pub input: Vec<Input>,

    /// Layouts of the input [default: column-major; row-major for truncated and for statistics]
    #[arg(long, value_delimiter = ',')]
    pub layout: Vec<Layout>,

    /// The directory that holds text/med/MED.ALL and suitesparse/ [default: $SCREE_DATA]
    #[arg(long, value_name = "DIR")]
    pub data: Option<PathBuf>,

    /// Force Scree's instruction set; avx2 also holds MKL and OpenBLAS to it
    #[arg(long)]
    pub isa: Option<Isa>,

    /// Seed of the drawn sizes and of the matrices [default: a new one]
    #[arg(long)]
    pub seed: Option<u64>,

    /// Seconds of timing after which a contender gets no further round of a case
    #[arg(long, default_value = "0.4", value_parser = seconds)]
    pub budget: Duration,

    /// Compare with other libraries: all of them, or --peers=mkl-2024,openblas
    #[arg(long, num_args = 0.., require_equals = true, value_delimiter = ',')]
    pub peers: Option<Vec<Peer>>,

    /// Show each phase's share of Scree's time against its limit
    #[arg(long)]
    pub phases: bool,

    /// Print JSON in place of tables
    #[arg(long, conflicts_with = "markdown")]
    pub json: bool,

    /// Print Markdown tables
    #[arg(long)]
    pub markdown: bool,

    /// Draw the ratios to the fastest peer
    #[arg(long, value_name = "FILE.svg")]
    pub chart: Option<PathBuf>,

    /// Show saved --json output in place of running anything
    #[arg(long, value_name = "FILE.json", value_delimiter = ',', conflicts_with_all = MEASURING)]
    pub from: Vec<PathBuf>,
}

/// The options that mean nothing unless something is measured.
const MEASURING: [&str; 14] = [
    "suite",
    "op",
    "solver",
    "size",
    "precision",
    "threads",
    "input",
    "layout",
    "data",
    "isa",
    "seed",
    "budget",
    "peers",
    "phases",
];

impl Options {
    /// Where other people's data is, if anywhere.
    pub fn data_directory(&self) -> Option<PathBuf> {
        let inherited = || std::env::var_os("SCREE_DATA").map(PathBuf::from);
        self.data.clone().or_else(inherited)
    }

    /// The peers asked for.
    pub fn chosen_peers(&self) -> Vec<Peer> {
        let all = Peer::value_variants().iter().copied();
        match &self.peers {
            None => Vec::new(),
            Some(some) => all.filter(|peer| allows(some, peer)).collect(),
        }
    }
}

/// Whether a filter lets an item through. An empty one lets everything through.
pub(crate) fn allows<T: PartialEq>(filter: &[T], item: &T) -> bool {
    filter.is_empty() || filter.contains(item)
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precision {
    /// Double precision.
    F64,
    /// Single precision.
    F32,
}

/// A kind of matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    /// Entries uniform between −1 and 1.
    Uniform,
    /// Singular values that fall in equal ratios, to a condition number of ε^−0.6: 2·10⁹ in f64.
    IllConditioned,
    /// A tenth of full rank.
    LowRank,
    /// Four tight clusters of values.
    Clustered,
    /// Entries that shrink by a factor of ε along each row and each column.
    Graded,
}

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Isa {
    /// AVX-512.
    Avx512,
    /// AVX2 with FMA.
    Avx2,
    /// What the target has without run-time detection.
    Portable,
}
