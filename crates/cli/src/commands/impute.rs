//! `scree impute`: a copy of a table with its gaps filled.

use std::borrow::Cow;
use std::path::PathBuf;

use serde::Serialize;
use stats::MatRef;
use stats::impute::{self, Family, Imputation, ImputeOptions, Imputer};

use super::extent::Extent;
use super::input::Input;
use super::model::{Model, Shape};
use super::parse_count;
use crate::output::{Kind, Outputs, Printed};
use crate::source::{self, Source};
use crate::table::{Change, Gaps, Reader, Table, Values};
use crate::terminal::{self, grid};
use crate::wording::{count, quoted};
use crate::{Error, Result, memory, progress, report};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree impute ozone.csv -o filled.csv --report gaps.html
  scree impute sensors.csv -o filled.csv --na -200 --drop id --rank 3 --save model.json
  scree impute today.csv -o filled.csv --model model.json";

/// The arguments of `scree impute`.
#[derive(clap::Args)]
pub struct Args {
    /// Where to write the filled table; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// How to fill; auto hides some known cells, and takes what best predicts them
    #[arg(long, default_value = "auto")]
    method: Method,

    /// Use K components, with the method regularized (the default then) or low-rank
    #[arg(long, value_name = "K", value_parser = parse_count)]
    rank: Option<usize>,

    /// Draw the gaps and the errors on one self-contained HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,

    /// Save what was learnt, to fill other rows with --model
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,

    /// Fill each row from a model that --save wrote, and learn nothing from this file
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["method", "rank", "save"])]
    model: Option<PathBuf>,

    #[command(flatten)]
    shape: Shape,

    #[command(flatten)]
    pub input: Input,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    Auto,
    Blend,
    Gaussian,
    Regularized,
    SoftThreshold,
    LowRank,
    Means,
}

/// What `scree impute` did. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    extent: Extent,
    gaps: Vec<usize>,
    out_of_range: Vec<usize>,
    method: Option<String>,
    held_out_error: Option<f64>,
    column_errors: Vec<Option<f64>>,
    means_error: Option<f64>,
    converged: bool,
    history: &'a [f64],
    #[serde(skip)]
    accuracy: Option<String>,
}

/// Reads the table, fills it and writes it back.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let options = options(args)?;
    let load = |path| Model::load(path, "impute", &mut outputs);
    let model = args.model.as_deref().map(load).transpose()?;
    let save = outputs.claim_any(&args.save)?;
    let (output, page) = (
        outputs.claim(&args.output)?,
        outputs.claim_any(&args.report)?,
    );
    Kind::of(&output)?;

    let (reading, gaps) = match &model {
        Some(model) => (
            model.options(&args.input.options, &args.shape)?,
            Gaps::KeepColumns,
        ),
        None => (args.input.options.clone(), Gaps::Keep),
    };
    let reader = Reader::open(source, &reading)?;
    reader.require_room()?;
    let (table, values) = reader.read::<Values>(gaps)?;
    let x = values.view();
    model
        .as_ref()
        .map(|model| model.check(&table))
        .transpose()?;
    let imputer = model.as_ref().and_then(|model| model.imputer.as_deref());
    memory::require(&[x.shape(); 2], || "filling the gaps".into())?;
    let from_model = super::new_rows::fill(imputer, x)?;
    let found = (model.is_none() && (table.kept_gaps() > 0 || save.is_some()))
        .then(|| fill(options, &table, x))
        .transpose()?;
    let filled = found
        .as_ref()
        .map(|found| &found.filled)
        .or(from_model.as_ref());
    let filled = filled.map_or(x, |filled| filled.view());
    table.rewrite(&mut outputs, &output, filled, Change::Gaps)?;

    if let Some((output, found)) = save.zip(found.as_ref()) {
        let model = Model {
            imputer: Some(Cow::Borrowed(&found.imputer)),
            ..Model::new(table.names(), &reading)
        };
        model.save(&mut outputs, &output)?;
    }
    let mut summary = Summary::new(&table, found.as_ref());
    if model.is_some() {
        summary.method = Some("the saved model".into());
        summary.count_out_of_range(x, filled);
    }
    if let Some(output) = page {
        let name = source::name(args.input.path());
        let page = report::Page::new("Imputation", &name, &summary.description());
        let page = report::imputation(page, &table, x, filled, found.as_ref())?;
        outputs.write(&output, |out| Ok(page.write(out)?))?;
    }
    outputs.finish(&summary)
}

/// Fills the gaps of `x`, and says if the fills had not settled.
pub fn fill(options: ImputeOptions, table: &Table, x: MatRef<f64>) -> Result<Imputation<f64>> {
    memory::require(&[x.shape(); 4], || "filling the gaps".into())?;
    let found = progress::following(|bar| options.progress(bar).fit(x));
    let found = found.map_err(|error| match error {
        impute::Error::Diverged { row, col } => Error::other(format_args!(
            "the fill of column {} in row {} ran away; lower --rank, or leave the choice to --method auto",
            quoted(&table.names()[col]),
            row + 1
        )),
        other => Error::of_imputation(other, table),
    })?;
    if !found.converged {
        terminal::note(format_args!(
            "the fills were still moving after {}",
            count(found.history.len(), "iteration")
        ));
    }
    Ok(found)
}

/// How well hidden cells were predicted, if any were hidden.
pub fn accuracy(found: &Imputation<f64>) -> Option<String> {
    let held_out = found.held_out.as_ref()?;
    Some(format!(
        "on {} hidden as a test, it erred by {:.3} standard deviations, and column means by {:.3}",
        count(held_out.cells, "known cell"),
        held_out.error,
        held_out.means_error
    ))
}

fn options(args: &Args) -> Result<ImputeOptions<'static>> {
    let options = Imputer::options();
    let exactly = |method| options.method(method).validate(true);
    Ok(match (args.method, args.rank) {
        (Method::Auto, None) => options,
        (Method::Means, None) => exactly(impute::Method::Means),
        (Method::Blend, None) => exactly(impute::Method::Blend),
        (Method::Gaussian, None) => options.search(Family::Gaussian),
        (Method::SoftThreshold, None) => options.search(Family::SoftThreshold),
        (Method::Regularized, None) => options.search(Family::Regularized),
        (Method::LowRank, None) => options.search(Family::LowRank),
        (Method::Auto | Method::Regularized, Some(rank)) => {
            exactly(impute::Method::Regularized { rank })
        }
        (Method::LowRank, Some(rank)) => exactly(impute::Method::LowRank { rank }),
        _ => {
            return Err(Error::other(
                "--rank goes with --method regularized or low-rank",
            ));
        }
    })
}

impl<'a> Summary<'a> {
    fn new(table: &Table, found: Option<&'a Imputation<f64>>) -> Self {
        let mut out_of_range = vec![0; table.names().len()];
        for &(_, j) in found.iter().flat_map(|found| &found.out_of_range) {
            out_of_range[j] += 1;
        }
        let held_out = found.and_then(|found| found.held_out.as_ref());
        Self {
            extent: Extent::of(table),
            gaps: table.gaps(),
            out_of_range,
            method: found.map(|found| found.method.to_string()),
            held_out_error: held_out.map(|held_out| held_out.error),
            column_errors: held_out.map_or(vec![None; table.names().len()], |held_out| {
                held_out.column_errors.clone()
            }),
            means_error: held_out.map(|held_out| held_out.means_error),
            converged: found.is_none_or(|found| found.converged),
            history: found.map_or(&[], |found| &found.history),
            accuracy: found.and_then(accuracy),
        }
    }

    /// Counts the fills that lie beyond every known value of their column in `x`.
    fn count_out_of_range(&mut self, x: MatRef<f64>, filled: MatRef<f64>) {
        let mut ranges = vec![(f64::INFINITY, f64::NEG_INFINITY); x.ncols()];
        for row in x.row_iter() {
            for (j, (low, high)) in ranges.iter_mut().enumerate() {
                (*low, *high) = (low.min(row[(0, j)]), high.max(row[(0, j)]));
            }
        }
        for (j, (low, high)) in ranges
            .into_iter()
            .enumerate()
            .filter(|(_, range)| range.0 <= range.1)
        {
            let is_beyond = |x: &f64| *x < low || *x > high;
            self.out_of_range[j] = filled.column(j).entries().filter(is_beyond).count();
        }
    }

    fn description(&self) -> Vec<String> {
        let (gaps, size) = (count(self.gaps.iter().sum(), "gap"), self.extent.size());
        let Some(method) = &self.method else {
            return self.extent.under(format!("No gaps to fill in {size}"));
        };
        let mut lines = self.extent.under(format!("Filled {gaps} in {size}"));
        let accuracy = self
            .accuracy
            .as_ref()
            .map_or(String::new(), |words| format!("; {words}"));
        lines.push(format!("Method: {method}{accuracy}"));
        lines
    }
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let mut sections = vec![self.description()];
        if self.gaps.iter().any(|&gaps| gaps > 0) {
            let row = |j: usize| {
                let counts = [self.gaps[j], self.out_of_range[j]].map(|n| n.to_string());
                let error = self.column_errors[j].map_or("-".into(), |error| format!("{error:.3}"));
                [&self.extent.columns[j..=j], &counts, &[error]].concat()
            };
            let rows = (0..self.gaps.len()).filter(|&j| self.gaps[j] > 0).map(row);
            sections.push(grid(
                &[
                    "Column",
                    "Gaps",
                    "Fills outside its range",
                    "Held-out error",
                ],
                rows,
            ));
        }
        sections.join(&String::new())
    }
}
