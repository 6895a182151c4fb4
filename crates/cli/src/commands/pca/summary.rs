//! The result of `scree pca`, as JSON and as text.

use std::iter::once;
use std::ops::Range;

use serde::Serialize;
use stats::Pca;

use crate::commands::extent::Extent;
use crate::output::Printed;
use crate::table::Table;
use crate::terminal::grid;
use crate::wording::{component, magnitude, percent};

/// How many components' loadings fit side by side in a terminal.
const PANEL: usize = 8;

/// What `scree pca` found. The field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    extent: Extent,
    variance: &'a [f64],
    variance_ratio: &'a [f64],
    cumulative_variance_ratio: &'a [f64],
    loadings: Vec<Vec<f64>>,
    mean: &'a [f64],
    scale: Option<&'a [f64]>,
    /// How many components have their loadings in the text.
    #[serde(skip)]
    shown: usize,
}

impl<'a> Summary<'a> {
    /// Puts a fit together with the names of its table. Unless its components were `chosen`, the
    /// text has only as many loadings as fit side by side.
    pub fn new(table: &Table, pca: &'a Pca, chosen: bool) -> Self {
        let loadings = pca.loadings();
        let row = |i| (0..loadings.ncols()).map(|k| loadings[(i, k)]).collect();
        Self {
            extent: Extent::of(table),
            shown: pca
                .components()
                .min(if chosen { usize::MAX } else { PANEL }),
            variance: pca.variance(),
            variance_ratio: pca.variance_ratio(),
            cumulative_variance_ratio: pca.cumulative_variance_ratio(),
            loadings: (0..loadings.nrows()).map(row).collect(),
            mean: pca.mean(),
            scale: pca.scale(),
        }
    }

    /// What was analysed, and how.
    pub fn description(&self) -> Vec<String> {
        let scaled = self.scale.map_or("", |_| " and scaled");
        self.extent
            .under(format!("PCA of {}, centred{scaled}", self.extent.size()))
    }

    fn variances(&self) -> Vec<String> {
        let heading = ["Component", "Variance", "Share", "Cumulative"];
        let row = |k| {
            vec![
                component(k),
                magnitude(self.variance[k]),
                percent(self.variance_ratio[k]),
                percent(self.cumulative_variance_ratio[k]),
            ]
        };
        grid(&heading, (0..self.variance.len()).map(row))
    }

    fn panel(&self, components: Range<usize>) -> Vec<String> {
        let heading = once("Loadings".into()).chain(components.clone().map(component));
        let rows = self
            .extent
            .columns
            .iter()
            .zip(&self.loadings)
            .map(|(name, row)| {
                let weights = row[components.clone()].iter().map(|x| format!("{x:.4}"));
                once(name.clone()).chain(weights).collect()
            });
        grid(&heading.collect::<Vec<_>>(), rows)
    }
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let (shown, kept) = (self.shown, self.variance.len());
        let panels = (0..shown).step_by(PANEL);
        let mut sections = vec![self.description(), self.variances()];
        sections.extend(panels.map(|first| self.panel(first..shown.min(first + PANEL))));
        if shown < kept {
            sections.push(vec![format!(
                "Loadings of {shown} of {kept} components are shown; --components K or --json gives more."
            )]);
        }
        sections.join(&String::new())
    }
}
