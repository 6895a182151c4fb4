//! The loadings of the first components on one plot, and the tables of variances and loadings.

use stats::{MatRef, Varimax};

use super::Findings;
use crate::Result;
use crate::report::labels::shortened;
use crate::report::page::Page;
use crate::report::profiles::{Profiles, heaviest};
use crate::wording::{component, magnitude, percent, rotated_component};

/// The most components in the plot, in the table of loadings, and in that of variances.
const PLOTTED: usize = 4;
const TABULATED: usize = 5;
const VARIANCES: usize = 12;
/// A fourth component with less of the variance is likely noise, which would hide the others.
const NEGLIGIBLE: f64 = 0.002;
/// The most variables in a table.
const LISTED: usize = 30;

/// Adds them, and those of any rotation.
pub fn draw(page: &mut Page, found: &Findings, rotated: Option<&Varimax>) -> Result {
    let loadings = found
        .pca
        .loadings()
        .cols(..found.kept.max(found.leading.components()));
    let caption = "Each variable's weight in the first components.";
    let shares = found.pca.variance_ratio().iter();
    let telling = shares
        .filter(|&&share| share >= NEGLIGIBLE)
        .count()
        .max(super::PLOTTED);
    plot(
        page,
        found,
        ("Loadings", caption),
        loadings.cols(..telling.min(loadings.ncols())),
        component,
    )?;
    variances(page, found);
    table(page, found, "Table of loadings", loadings, component);
    if let Some(rotated) = rotated {
        let caption = "The loadings times their standard deviations, after varimax. The other figures are not rotated.";
        plot(
            page,
            found,
            ("Rotated loadings", caption),
            rotated.loadings.view(),
            rotated_component,
        )?;
        table(
            page,
            found,
            "Table of rotated loadings",
            rotated.loadings.view(),
            rotated_component,
        );
    }
    Ok(())
}

fn plot(
    page: &mut Page,
    found: &Findings,
    (title, caption): (&str, &str),
    all: MatRef<f64>,
    name: fn(usize) -> String,
) -> Result {
    let k = all.ncols().min(PLOTTED);
    let profiles = Profiles {
        weights: all.cols(..k),
        names: found.names,
        series: (0..k).map(name).collect(),
        quantity: "Loading",
    };
    profiles.draw(page, title, caption)
}

/// The variances that the scree plot has, which may be more than the components that were found.
fn variances(page: &mut Page, found: &Findings) {
    let (pca, all) = (found.pca, super::available(found.pca));
    let known = pca
        .variance()
        .iter()
        .chain(pca.discarded_variance().unwrap_or_default());
    let mut total = 0.0;
    let row = |(k, &variance): (usize, &f64)| {
        let share = pca
            .variance_ratio()
            .get(k)
            .copied()
            .unwrap_or(variance / pca.total_variance());
        total += share;
        vec![
            component(k),
            magnitude(variance),
            percent(share),
            percent(total),
        ]
    };
    let rows = Vec::from_iter(known.take(all.min(VARIANCES)).enumerate().map(row));
    let caption = format!("The first {} of {all}.", rows.len());
    let heading = ["Component", "Variance", "Share", "Cumulative"];
    page.table("Table of variances", &caption, &heading, &rows);
}

fn table(
    page: &mut Page,
    found: &Findings,
    title: &str,
    all: MatRef<f64>,
    name: fn(usize) -> String,
) {
    let (p, k) = (all.nrows(), all.ncols().min(TABULATED));
    let (listed, caption) = match p {
        ..=LISTED => ((0..p).collect(), "Every variable.".into()),
        _ => {
            let of_each = (0..k).flat_map(|c| heaviest(all.cols(c..=c), 3));
            let listed = std::collections::BTreeSet::from_iter(of_each);
            (
                listed,
                format!(
                    "Of {p} variables, the 3 that weigh most in each component. --loadings writes them all."
                ),
            )
        }
    };
    let row = |j: usize| {
        let weights = (0..k).map(|c| format!("{:.3}", all[(j, c)]));
        [shortened(&found.names[j], 30)]
            .into_iter()
            .chain(weights)
            .collect()
    };
    let names = Vec::from_iter((0..k).map(name));
    let heading = Vec::from_iter(
        ["Variable"]
            .into_iter()
            .chain(names.iter().map(String::as_str)),
    );
    page.table(
        title,
        &caption,
        &heading,
        &Vec::from_iter(listed.into_iter().map(row)),
    );
}
