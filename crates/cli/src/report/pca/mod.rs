//! The report of a PCA. One more pass over the table gathers a [`sample`] of its rows and finds
//! its outliers; everything else comes from the model.

mod groups;
mod loadings;
mod outliers;
mod rows;
mod sample;
mod variables;

use std::borrow::Cow;

use stats::core_mat::SparseMat;
use stats::{Keep, MatRef, Pca, TSquaredLimit, Varimax};

use self::groups::Groups;
pub use self::sample::Sample;
use super::page::Page;
use crate::distances::Distances;
use crate::table::Table;
use crate::wording::count;
use crate::{Result, memory};

/// Outliers need some variance to be left out. If none is, they go by this share of it.
const OUTLIER_SHARE: f64 = 0.8;

/// How many components have their scores plotted.
pub const PLOTTED: usize = 3;

/// Where the numbers of a table are.
pub enum Numbers<'a> {
    /// In its file or, if it had gaps to fill, here.
    Dense(Option<MatRef<'a, f64>>),
    /// Here.
    Sparse(Cow<'a, SparseMat<f64>>),
}

/// Everything that the figures show.
struct Findings<'a> {
    names: &'a [String],
    /// The components that were found.
    pca: &'a Pca,
    /// The first three, if there are so many.
    leading: Pca,
    /// How many the user keeps.
    kept: usize,
    distances: Distances,
    sample: Sample,
    groups: Groups,
}

/// Adds the figures for `pca`, of whose components the user keeps `kept`.
pub fn pca(
    mut page: Page,
    numbers: Numbers,
    table: &Table,
    pca: &Pca,
    kept: usize,
    rotated: Option<&Varimax>,
) -> Result<Page> {
    let p = pca.ncols();
    memory::require(&[(p, 50), (p, 5 * pca.components())], || {
        format!("a report on {p} columns")
    })?;
    let leading = leading(pca)?;
    let mut distances = Distances::new(&for_outliers(pca, kept)?, TSquaredLimit::FittedRow)?;
    let sample = Sample::gather(table, &numbers, &leading, &mut distances)?;
    let found = Findings {
        names: table.names(),
        groups: Groups::of(table, &sample),
        pca,
        leading,
        kept,
        distances,
        sample,
    };
    found.remarks(&mut page, table);
    rows::heat_map(&mut page, &found)?;
    variables::scree(&mut page, &found)?;
    variables::running_total(&mut page, &found)?;
    rows::scores(&mut page, &found)?;
    loadings::draw(&mut page, &found, rotated)?;
    rows::left_vector(&mut page, &found)?;
    variables::right_vector(&mut page, &found)?;
    variables::biplot(&mut page, &found)?;
    variables::correlations(&mut page, &found)?;
    outliers::draw(&mut page, &found)?;
    rows::scores_in_depth(&mut page, &found)?;
    Ok(page)
}

/// Adds the figures for the rows of `table`, which are new to `pca` and gave the `sample`.
pub fn projection(
    mut page: Page,
    table: &Table,
    pca: &Pca,
    distances: Distances,
    sample: Sample,
) -> Result<Page> {
    let found = Findings {
        names: table.names(),
        groups: Groups::of(table, &sample),
        pca,
        leading: leading(pca)?,
        kept: pca.components(),
        distances,
        sample,
    };
    found.remarks(&mut page, table);
    outliers::in_order(&mut page, &found)?;
    outliers::draw(&mut page, &found)?;
    rows::scores(&mut page, &found)?;
    Ok(page)
}

/// The components that are plotted.
fn leading(pca: &Pca) -> Result<Pca> {
    let leading = pca.truncated(Keep::Count(pca.components().min(PLOTTED)))?;
    Ok(Distances::new(&leading, TSquaredLimit::FittedRow)?.pca)
}

fn for_outliers(pca: &Pca, kept: usize) -> Result<Pca> {
    let all = available(pca);
    if kept < all {
        return Ok(pca.truncated(Keep::Count(kept))?);
    }
    let enough = pca.truncated(Keep::Variance(OUTLIER_SHARE))?.components();
    Ok(pca.truncated(Keep::Count(enough.min(all - 1).max(1)))?)
}

/// How many components the table has, found or not.
fn available(pca: &Pca) -> usize {
    pca.ncols().min(pca.nrows() as usize - 1)
}

impl Findings<'_> {
    /// "PC1 (52.7%)".
    fn axis(&self, k: usize) -> String {
        format!("PC{} ({:.1}%)", k + 1, 100.0 * self.pca.variance_ratio()[k])
    }

    /// The standard deviation of the scores on component `k`.
    fn deviation(&self, k: usize) -> f64 {
        self.pca.standard_deviation()[k].max(f64::MIN_POSITIVE)
    }

    fn remarks(&self, page: &mut Page, table: &Table) {
        if table.dropped_rows() > 0 {
            page.remark(&format!(
                "Left out for their gaps: {}",
                count(table.dropped_rows(), "row")
            ));
        }
        if table.kept_gaps() > 0 {
            page.remark(&format!(
                "Filled by imputation: {}",
                count(table.kept_gaps(), "gap")
            ));
        }
        let points = &self.sample.points;
        if points.len() < table.nrows() {
            page.remark(&format!(
                "The plots show {} rows, spread evenly through the file. All the rows were \
                 searched for outliers.",
                points.len()
            ));
        }
        let texts = points
            .iter()
            .flat_map(|point| [&point.row.name, &point.group]);
        if texts
            .into_iter()
            .any(|text| text.contains(char::REPLACEMENT_CHARACTER))
        {
            crate::terminal::note("the labels in the report are not UTF-8; try --encoding latin1");
        }
    }
}
