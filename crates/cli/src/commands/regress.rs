//! `scree regress`: one column as a linear function of the others.

use serde::Serialize;
use stats::core_mat::SparseMat;
use stats::{Keep, Pcr, PcrOptions};

use super::extent::Extent;
use super::input::{Input, Missing};
use super::parse_count;
use crate::output::{Outputs, Printed};
use crate::source::Source;
use crate::table::{Reader, Table, Values};
use crate::terminal::{self, grid};
use crate::wording::{count, quoted};
use crate::{Error, Result, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree regress data/swiss.csv --response Fertility
  scree regress data/swiss.csv --response Fertility --components 4 --scale";

/// The arguments of `scree regress`.
#[derive(clap::Args)]
pub struct Args {
    /// The column to predict
    #[arg(long, value_name = "COL")]
    response: String,

    /// Regress on the first K principal components [default: plain least squares]
    #[arg(long, value_name = "K", value_parser = parse_count)]
    components: Option<usize>,

    /// Find the components of standardised columns; coefficients stay in the file's units
    #[arg(long)]
    scale: bool,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// What `scree regress` found. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    extent: Extent,
    response: String,
    components: Option<usize>,
    intercept: f64,
    coefficients: &'a [f64],
    r_squared: f64,
}

/// Reads the table, fits it and prints the coefficients.
pub fn run(args: &Args, source: &Source, outputs: Outputs) -> Result {
    let mut options = args.input.options.clone();
    if !options.columns.is_empty() {
        options.columns.push(args.response.clone());
    }
    let reader = Reader::open(source, &options)?;
    let (table, values) = match args.missing.keeps_sparse(&reader) {
        true => (args.missing.sparse(reader)?, None),
        false => args
            .missing
            .read(reader)
            .map(|(table, values)| (table, Some(values)))?,
    };
    let at = table.find(&args.response)?;
    let mut extent = Extent::of(&table);
    let response = extent.columns.remove(at);
    if extent.columns.is_empty() {
        return Err(Error::other(format_args!(
            "there is no numeric column to predict {} from",
            quoted(&response)
        )));
    }
    note_filled_response(&table, at);
    let keep = args.components.map_or(Keep::All, Keep::Count);
    let options = Pcr::options()
        .scale(args.scale)
        .keep(keep)
        .precision(table.epsilon());
    let fit = match values {
        Some(values) => fit_dense(options, values, at),
        None => {
            let (x, y) = split_sparse(&*table.sparse()?, at)?;
            progress::waiting("fitting", || options.fit_sparse(&x, &y))
        }
    };
    let fit = fit.map_err(|error| Error::of_fit(error, &extent.columns))?;
    if fit.rank() < args.components.unwrap_or(extent.columns.len()) {
        terminal::note(format_args!(
            "the predictors have rank {} only, so the coefficients are not unique; \
             these are the smallest that fit",
            fit.rank()
        ));
    }
    let summary = Summary {
        extent,
        response,
        components: args.components,
        intercept: fit.intercept(),
        coefficients: fit.coefficients(),
        r_squared: fit.r_squared(),
    };
    outputs.finish(&summary)
}

/// Fits column `at` to the others, after moving it to the end of each row.
fn fit_dense(options: PcrOptions, mut values: Values, at: usize) -> Result<Pcr, stats::Error> {
    let p = values.view().ncols() - 1;
    for row in values.as_mut_slice().chunks_exact_mut(p + 1) {
        row[at..].rotate_left(1);
    }
    let (x, y) = (
        values.view().cols(..p),
        Vec::from_iter(values.view().cols(p..).entries()),
    );
    progress::waiting("fitting", || options.fit(x, &y))
}

/// The other columns of a sparse table, and column `at`.
fn split_sparse(table: &SparseMat<f64>, at: usize) -> Result<(SparseMat<f64>, Vec<f64>)> {
    let (n, p) = (table.nrows(), table.ncols() - 1);
    let others = table.entries().filter(|&(_, j, _)| j != at);
    let x = SparseMat::from_triplets(
        n,
        p,
        others.map(|(i, j, x)| (i, j - usize::from(j > at), x)),
    );
    let y = Vec::from_iter((0..n).map(|i| table.get(i, at)));
    Ok((x.map_err(Error::other)?, y))
}

fn note_filled_response(table: &Table, at: usize) {
    let gaps = table.gaps()[at];
    if gaps > 0 && table.kept_gaps() > 0 {
        terminal::note(format_args!(
            "{} of the response came from the other columns, so R² is too high; \
             --missing drop avoids that",
            count(gaps, "value")
        ));
    }
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let how = match self.components {
            Some(k) => format!("on {}", count(k, "principal component")),
            None => "by least squares".into(),
        };
        let title = format!(
            "Regression of {} {how}, from {}",
            self.response,
            self.extent.size()
        );
        let names = self.extent.columns.iter().map(String::as_str);
        let terms = [("(intercept)", &self.intercept)]
            .into_iter()
            .chain(names.zip(self.coefficients));
        let rows = terms.map(|(name, &x)| vec![name.into(), significant(x)]);
        let sections = [
            self.extent.under(title),
            grid(&["Term", "Coefficient"], rows),
            vec![format!("R² = {:.6}", self.r_squared)],
        ];
        sections.join(&String::new())
    }
}

/// Six decimals, with an exponent where they would show under five digits, or too many.
fn significant(x: f64) -> String {
    if x == 0.0 || (0.01..1e9).contains(&x.abs()) {
        format!("{x:.6}")
    } else {
        format!("{x:.5e}")
    }
}
