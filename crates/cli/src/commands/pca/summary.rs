//! The result of `scree pca`, as JSON and as text.

use std::iter::once;
use std::ops::Range;

use serde::Serialize;
use stats::Pca;

use crate::table::{Table, Unused};
use crate::terminal::grid;
use crate::wording::{count, list};

/// How many components' loadings fit side by side in a terminal.
const PANEL: usize = 8;

/// What `scree pca` found. The field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Summary<'a> {
    rows: usize,
    dropped_rows: usize,
    columns: &'a [String],
    unused_columns: &'a [Unused],
    variance: &'a [f64],
    variance_ratio: &'a [f64],
    cumulative_variance_ratio: &'a [f64],
    loadings: Vec<Vec<f64>>,
    mean: &'a [f64],
    scale: Option<&'a [f64]>,
}

impl<'a> Summary<'a> {
    /// Puts a fit together with the names of its table.
    pub fn new(table: &'a Table, pca: &'a Pca<f64>) -> Self {
        let loadings = pca.loadings();
        let row = |i| (0..loadings.ncols()).map(|k| loadings[(i, k)]).collect();
        Self {
            rows: table.nrows(),
            dropped_rows: table.dropped_rows(),
            columns: table.names(),
            unused_columns: table.unused(),
            variance: pca.variance(),
            variance_ratio: pca.variance_ratio(),
            cumulative_variance_ratio: pca.cumulative_variance_ratio(),
            loadings: (0..loadings.nrows()).map(row).collect(),
            mean: pca.mean(),
            scale: pca.scale(),
        }
    }

    /// The text, with the loadings of every component.
    pub fn in_full(&self) -> Vec<String> {
        self.text(self.variance.len())
    }

    /// The text, with as many loadings as fit side by side.
    pub fn in_brief(&self) -> Vec<String> {
        let kept = self.variance.len();
        let mut lines = self.text(kept.min(PANEL));
        if kept > PANEL {
            lines.push(String::new());
            lines.push(format!(
                "Loadings of {PANEL} of {kept} components are shown; --components K or --json gives more."
            ));
        }
        lines
    }

    fn text(&self, shown: usize) -> Vec<String> {
        let panels = (0..shown).step_by(PANEL);
        let mut sections = vec![self.description(), self.variances()];
        sections.extend(panels.map(|first| self.panel(first..shown.min(first + PANEL))));
        sections.join(&String::new())
    }

    fn description(&self) -> Vec<String> {
        let mut lines = vec![
            format!(
                "PCA of {} and {}, centred{}",
                count(self.rows, "row"),
                count(self.columns.len(), "column"),
                self.scale.map_or("", |_| " and scaled"),
            ),
            format!("Used: {}", list(self.columns)),
        ];
        if !self.unused_columns.is_empty() {
            let unused: Vec<_> = self.unused_columns.iter().map(Unused::to_string).collect();
            lines.push(format!("Not used: {}", list(&unused)));
        }
        lines
    }

    fn variances(&self) -> Vec<String> {
        let heading = ["Component", "Variance", "Share", "Cumulative"];
        let percent = |share: f64| format!("{:.2}%", 100.0 * share);
        let row = |k| {
            vec![
                component(k),
                magnitude(self.variance[k]),
                percent(self.variance_ratio[k]),
                percent(self.cumulative_variance_ratio[k]),
            ]
        };
        let heading = heading.map(String::from).into();
        grid(heading, (0..self.variance.len()).map(row))
    }

    fn panel(&self, components: Range<usize>) -> Vec<String> {
        let heading = once("Loadings".into()).chain(components.clone().map(component));
        let rows = self.columns.iter().zip(&self.loadings).map(|(name, row)| {
            let weights = row[components.clone()].iter().map(|x| format!("{x:.4}"));
            once(name.clone()).chain(weights).collect()
        });
        grid(heading.collect(), rows)
    }
}

fn component(k: usize) -> String {
    format!("PC{}", k + 1)
}

/// Four decimals, with an exponent where they would show too few digits or too many.
fn magnitude(x: f64) -> String {
    if x == 0.0 || (0.01..1e9).contains(&x) {
        format!("{x:.4}")
    } else {
        format!("{x:.4e}")
    }
}
