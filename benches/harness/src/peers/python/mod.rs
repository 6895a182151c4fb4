//! Python's libraries as servers (see `remote`).
//!
//! A peer's script defines its routines, and `serve.py`, which is added to it, says how they are called.

use super::Peer;
use super::remote::Server;
use crate::cases::{Case, Suite};
use crate::tasks::Data;
use anyhow::Result;
use scree_bench_peers::Op;
use std::path::Path;
use std::process::Command;

/// Up to this order the dense solver for some of the eigenvalues can beat an iteration.
const DENSE_REACH: usize = 1000;

pub fn start(python: &Path, peer: Peer) -> Result<(Server, String)> {
    let routines = match peer {
        Peer::Polars => include_str!("with_polars.py"),
        Peer::Scipy => include_str!("with_scipy.py"),
        _ => include_str!("with_scikit.py"),
    };
    Server::start(
        Command::new(python).args(["-c", &[routines, include_str!("serve.py")].join("\n")]),
    )
}

/// The functions of a peer's script that do a case.
pub fn routines(peer: Peer, case: Case) -> &'static [&'static str] {
    match (peer, case.op) {
        (Peer::Polars, Op::Pca) if case.data == Some(crate::tasks::Data::Parquet) => {
            &["read_parquet_pca"]
        }
        (Peer::Polars, Op::Pca) if case.suite == Suite::Program => &["read_csv_pca"],
        (_, Op::Pca) if case.suite == Suite::Program => &[],
        (Peer::Scipy, Op::TruncatedSvd) => &["arpack", "propack"],
        (Peer::Scipy, Op::TruncatedEigen) if case.shape.rows <= DENSE_REACH => {
            &["eigsh", "eigh_subset"]
        }
        (Peer::Scipy, Op::TruncatedEigen) => &["eigsh"],
        (Peer::Scipy, Op::LowestModes) => &["eigsh_near_zero"],
        (Peer::Scipy, Op::LowRank) => &["arpack", "propack", "svd"],
        (Peer::Scipy, Op::Rank) => &["matrix_rank"],
        (Peer::Scipy, Op::ConditionNumber) => &["cond"],
        (Peer::Scipy, Op::SpectralNorm) => &["spectral_norm", "arpack_norm", "propack_norm"],
        (Peer::Scipy, Op::NuclearNorm) => &["nuclear_norm"],
        (Peer::Scipy, Op::NullSpace) => &["null_space"],
        (Peer::Scipy, Op::Range) => &["orth"],
        (Peer::Scipy, Op::PseudoInverse) => &["pinv"],
        (Peer::Scipy, Op::Polar) => &["polar"],
        (Peer::Scipy, Op::NearestRotation) => &["kabsch"],
        (Peer::Scipy, Op::GeneralizedEigen) => &["eigh"],
        (Peer::Scipy, Op::ImputeLowRank) => &["svd_loop"],
        (Peer::Scipy, Op::Ridge) => &["normal_equations"],
        (Peer::Scipy, Op::Qr) => &["qr"],
        (Peer::Scipy, Op::Sum) => &["add"],
        (Peer::Scipy, Op::Multiple) => &["double"],
        (Peer::Scipy, Op::Copy) => &["copy"],
        (Peer::Scipy, Op::FrobeniusNorm) => &["frobenius_norm"],
        (Peer::Scipy, Op::OneNorm) => &["one_norm"],
        (Peer::Scipy, Op::SparseTranspose) => &["transpose"],
        (Peer::Scipy, Op::SparseBuild) => &["from_triplets"],
        (Peer::ScikitLearn, Op::Pca) if case.data == Some(Data::Zipf) => &["pca", "covariance_pca"],
        (Peer::ScikitLearn, Op::Pca) => &["pca"],
        (Peer::ScikitLearn, Op::TransformRow) => &["transform", "numpy_transform"],
        (Peer::ScikitLearn, Op::Impute) => &["iterative_imputer"],
        (Peer::ScikitLearn, Op::Regression) => &["pca_regression"],
        (Peer::ScikitLearn, Op::Lsa) => &["randomized_lsa", "arpack_lsa"],
        (Peer::ScikitLearn, Op::Lda) => &["lda", "parallel_lda"],
        _ => &[],
    }
}
