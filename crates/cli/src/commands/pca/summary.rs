//! The result of `scree pca`, as JSON and as text.

use std::collections::BTreeSet;
use std::iter::once;
use std::ops::Range;

use serde::{Serialize, Serializer};
use stats::{MatRef, Pca};

use crate::commands::extent::Extent;
use crate::output::Printed;
use crate::table::Table;
use crate::terminal::{grid, note};
use crate::wording::{component, magnitude, percent, quoted};

/// How many components' loadings fit side by side in a terminal.
const PANEL: usize = 8;
/// Of more columns than this, the text has only the few that weigh most in each component.
const LISTED: usize = 1000;
const HEAVIEST: usize = 5;
/// The user is told of a column with more than this share of the variance.
const OVERWHELMING: f64 = 0.9;

/// What `scree pca` found. The field names are the keys of `--json`.
#[derive(Serialize)]
pub struct Summary<'a> {
    #[serde(flatten)]
    extent: Extent,
    variance: &'a [f64],
    variance_ratio: &'a [f64],
    cumulative_variance_ratio: &'a [f64],
    #[serde(serialize_with = "by_rows")]
    loadings: MatRef<'a, f64>,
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
        note_overwhelming_column(table.names(), pca);
        Self {
            extent: Extent::of(table),
            shown: pca
                .components()
                .min(if chosen { usize::MAX } else { PANEL }),
            variance: pca.variance(),
            variance_ratio: pca.variance_ratio(),
            cumulative_variance_ratio: pca.cumulative_variance_ratio(),
            loadings: pca.loadings(),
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
        let row = |j: usize| {
            let weights = components
                .clone()
                .map(|k| format!("{:.4}", self.loadings[(j, k)]));
            once(self.extent.columns[j].clone())
                .chain(weights)
                .collect()
        };
        let listed = self.listed(components.clone()).into_iter();
        grid(&heading.collect::<Vec<_>>(), listed.map(row))
    }

    /// The columns whose loadings are shown beside `components`.
    fn listed(&self, components: Range<usize>) -> BTreeSet<usize> {
        let all = 0..self.loadings.nrows();
        if all.len() <= LISTED {
            return all.collect();
        }
        let heaviest = |k: usize| {
            let weight = |j: usize| self.loadings[(j, k)].abs();
            let mut columns = Vec::from_iter(all.clone());
            columns.select_nth_unstable_by(HEAVIEST, |&a, &b| weight(b).total_cmp(&weight(a)));
            columns.into_iter().take(HEAVIEST)
        };
        components.flat_map(heaviest).collect()
    }
}

/// Such a column is often an identifier, or is in a smaller unit than the others.
fn note_overwhelming_column(names: &[String], pca: &Pca) {
    // No column has more variance than the first component.
    let first = pca.variance_ratio().first().copied().unwrap_or(0.0);
    if pca.scale().is_some() || names.len() < 2 || first <= OVERWHELMING {
        return;
    }
    let loading = |j: usize| pca.loadings()[(j, 0)];
    let Some(j) = (0..names.len()).find(|&j| loading(j).powi(2) > 0.5) else {
        return;
    };
    // A column's correlation with a component is its loading times the ratio of their deviations.
    let share = first * (loading(j) / pca.correlations()[(j, 0)]).powi(2);
    if share > OVERWHELMING {
        note(format_args!(
            "column {} holds {} of the variance, so PC1 is little else; \
             --scale weighs the columns alike, and --drop leaves it out",
            quoted(&names[j]),
            percent(share)
        ));
    }
}

fn by_rows<S: Serializer>(a: &MatRef<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq((0..a.nrows()).map(|i| Vec::from_iter(a.rows(i..=i).entries())))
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
        if self.loadings.nrows() > LISTED {
            sections.push(vec![format!(
                "The {HEAVIEST} columns that weigh most in each component are shown; --json gives them all."
            )]);
        }
        sections.join(&String::new())
    }
}
