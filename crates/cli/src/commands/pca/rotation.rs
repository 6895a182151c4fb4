//! `--rotate`, which `scree pca` and a saved model share.

use serde::{Deserialize, Serialize};
use stats::{Pca, Varimax};

use crate::wording::{component, count, rotated_component};
use crate::{Error, Result, progress};

/// A way to turn components.
#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rotation {
    Varimax,
}

impl Rotation {
    /// Turns those of `pca`.
    pub fn of(self, pca: &Pca) -> Result<Varimax> {
        progress::waiting("rotating", || pca.varimax()).map_err(|error| match error {
            stats::Error::EmptyComponent { component } => Error::other(format_args!(
                "this table has variance in only {}, so no more can be rotated",
                count(component, "component")
            )),
            other => other.into(),
        })
    }

    /// The name of component `k`, after any `rotation`.
    pub fn name(rotation: Option<Self>, k: usize) -> String {
        rotation.map_or_else(|| component(k), |_| rotated_component(k))
    }
}
