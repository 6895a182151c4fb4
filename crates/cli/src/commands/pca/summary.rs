//! The result of `scree pca`, as JSON and as text.

use std::iter::once;
use std::ops::Range;

use serde::{Serialize, Serializer};
use stats::{MatRef, Pca, Varimax};

use crate::commands::extent::Extent;
use crate::output::Printed;
use crate::report::heaviest;
use crate::table::Table;
use crate::terminal::{grid, note};
use crate::wording::{component, magnitude, percent, quoted, rotated_component};

/// How many components' loadings fit side by side in a terminal.
const PANEL: usize = 8;
/// So many variances are listed, unless the components were chosen.
const VARIANCES: usize = 10;
/// Of more columns than this, the text has only the few that weigh most in each component.
const LISTED: usize = 25;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    rotated: Option<Rotated<'a>>,
    /// Whether the user chose the components, and whether the text is to have everything.
    #[serde(skip)]
    are_chosen: bool,
    #[serde(skip)]
    is_full: bool,
}

#[derive(Serialize)]
struct Rotated<'a> {
    variance: &'a [f64],
    variance_ratio: Vec<f64>,
    #[serde(serialize_with = "by_rows")]
    loadings: MatRef<'a, f64>,
    #[serde(serialize_with = "by_rows")]
    rotation: MatRef<'a, f64>,
}

impl<'a> Summary<'a> {
    /// Puts a fit together with the names of its table.
    pub fn new(
        table: &Table,
        pca: &'a Pca,
        rotated: Option<&'a Varimax>,
        are_chosen: bool,
        is_full: bool,
    ) -> Self {
        note_overwhelming_column(table.names(), pca);
        Self {
            extent: Extent::of(table),
            variance: pca.variance(),
            variance_ratio: pca.variance_ratio(),
            cumulative_variance_ratio: pca.cumulative_variance_ratio(),
            loadings: pca.loadings(),
            mean: pca.mean(),
            scale: pca.scale(),
            rotated: rotated.map(|all| Rotated {
                variance: &all.variance,
                variance_ratio: all
                    .variance
                    .iter()
                    .map(|x| x / pca.total_variance())
                    .collect(),
                loadings: all.loadings.view(),
                rotation: all.rotation.view(),
            }),
            are_chosen,
            is_full,
        }
    }

    /// What was analysed, and how.
    pub fn description(&self) -> Vec<String> {
        let scaled = self.scale.map_or("", |_| " and scaled");
        let rotated = self.rotated.as_ref().map_or("", |_| ", rotated by varimax");
        self.extent.under(format!(
            "PCA of {}, centred{scaled}{rotated}",
            self.extent.size()
        ))
    }

    /// The components that the text is about: how to name them, and their loadings.
    fn shown(&self) -> (fn(usize) -> String, MatRef<'a, f64>) {
        match &self.rotated {
            Some(rotated) => (rotated_component, rotated.loadings),
            None => (component, self.loadings),
        }
    }

    fn variances(&self, count: usize) -> Vec<String> {
        let (variance, ratio) = match &self.rotated {
            Some(rotated) => (rotated.variance, &rotated.variance_ratio[..]),
            None => (self.variance, self.variance_ratio),
        };
        let mut total = 0.0;
        let row = |k: usize| {
            total += ratio[k];
            vec![
                self.shown().0(k),
                magnitude(variance[k]),
                percent(ratio[k]),
                percent(total),
            ]
        };
        grid(
            &["Component", "Variance", "Share", "Cumulative"],
            (0..count).map(row),
        )
    }

    fn panel(&self, components: Range<usize>) -> Vec<String> {
        let (name, loadings) = self.shown();
        let heading = once("Loadings".into()).chain(components.clone().map(name));
        let row = |j: usize| {
            let weights = components
                .clone()
                .map(|k| format!("{:.4}", loadings[(j, k)]));
            once(self.extent.columns[j].clone())
                .chain(weights)
                .collect()
        };
        grid(&heading.collect::<Vec<_>>(), (0..loadings.nrows()).map(row))
    }

    /// A line for each component, with the columns that weigh most in it.
    fn heaviest(&self, count: usize) -> Vec<String> {
        let (name, loadings) = self.shown();
        let row = |k: usize| {
            let cell = |j: usize| format!("{} {:+.3}", self.extent.columns[j], loadings[(j, k)]);
            once(name(k))
                .chain(
                    heaviest(loadings.cols(k..=k), HEAVIEST)
                        .into_iter()
                        .map(cell),
                )
                .collect()
        };
        let lines = grid(&["Largest loadings"], (0..count).map(row));
        lines.iter().map(|line| line.trim_end().into()).collect()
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
        let kept = self.variance.len();
        let most = |by_default| {
            kept.min(if self.are_chosen || self.is_full {
                kept
            } else {
                by_default
            })
        };
        let (listed, shown) = (most(VARIANCES), most(PANEL));
        let is_wide = self.loadings.nrows() > LISTED && !self.is_full;
        let mut sections = vec![self.description(), self.variances(listed)];
        if is_wide {
            sections.push(self.heaviest(shown));
        } else {
            let panels = (0..shown).step_by(PANEL);
            sections.extend(panels.map(|first| self.panel(first..shown.min(first + PANEL))));
        }
        if shown < kept || is_wide {
            let which = if is_wide {
                "The largest loadings"
            } else {
                "Loadings"
            };
            sections.push(vec![format!(
                "{which} of {shown} of {kept} components are shown; --full, --loadings OUT or --json gives them all."
            )]);
        }
        sections.join(&String::new())
    }
}
