//! `scree predict`: what a saved regression gives for new rows.

use std::path::PathBuf;

use serde::Serialize;
use stats::{Accuracy, Mat, MatRef};

use super::categories::with_indicators;
use super::extent::Extent;
use super::model::Model;
use super::new_rows::{NewRows, fill, imputer_for};
use super::scores;
use crate::output::{Outputs, Printed};
use crate::source::Source;
use crate::table::{Reader, Rows};
use crate::wording::{count, magnitude};
use crate::{Result, memory};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Columns are matched by name, in any order. If the file has the response too, the error is measured.

Examples:
  scree regress known.csv --response octane --cross-validate --save model.json
  scree predict model.json new.csv -o predictions.csv";

/// The arguments of `scree predict`.
#[derive(clap::Args)]
pub struct Args {
    /// A model from scree regress --save
    model: PathBuf,

    #[command(flatten)]
    pub rows: NewRows,
}

/// What `scree predict` found. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    extent: Extent,
    response: Option<&'a str>,
    predictions: Vec<f64>,
    /// How many rows have the response, and the accuracy on those.
    observed_rows: usize,
    error: Option<f64>,
    r_squared: Option<f64>,
}

/// Checks the whole table, and then predicts each row.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let model = Model::load(&args.model, "regress", &mut outputs)?;
    let pcr = model
        .pcr
        .as_deref()
        .expect("the model is from that command");
    let json = outputs.json;
    let output = args.rows.claim(&mut outputs, !json)?;

    let options = args.rows.options(&model)?;
    let (table, is_sparse) = args.rows.check(Reader::open(source, &options)?, &model)?;
    let imputer = imputer_for(pcr.pca(), &table)?;
    let response = model.response.as_deref();
    let answers = response.and_then(|name| table.position(name).ok());
    let answers = answers.filter(|_| {
        model.columns.is_empty() || response.is_some_and(|name| table.find(name).is_err())
    });
    if json || answers.is_some() {
        memory::require(&[(table.nrows(), 4)], || "the predictions".into())?;
    }

    let all = is_sparse
        .then(|| Ok::<_, crate::Error>(pcr.predict_sparse(&*table.sparse()?)?))
        .transpose()?;
    let all = all.as_deref().map(MatRef::from);
    let (mut predictions, mut observed, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    let mut compute = |rows: &Rows| {
        let found = match all {
            Some(_) => rows.values.entries().collect(),
            None => {
                let numbers = rows.values.cols(..model.columns.len());
                let x = with_indicators(&table, rows, numbers, &model.categories)?;
                let filled = fill(imputer.as_ref(), x.view())?;
                pcr.predict(filled.as_ref().unwrap_or(&x))?
            }
        };
        for (i, j) in (0..found.len()).filter_map(|i| Some((i, answers?))) {
            if let Some(y) = table.number(&rows.cell(i, j)?) {
                observed.push(y);
                expected.push(found[i]);
            }
        }
        predictions.extend(found.iter().filter(|_| json));
        Ok(Mat::from_col_major(found, rows.values.nrows(), 1))
    };
    match output {
        Some(output) => {
            let names = ["prediction".into()];
            scores::write(
                &mut outputs,
                &output,
                (&table, all),
                (&names, None),
                compute,
            )?;
        }
        None => table.rows(all, |rows| compute(&rows).map(drop))?,
    }
    let accuracy = (!observed.is_empty())
        .then(|| Accuracy::of(&observed, &expected))
        .transpose()?;
    let indicators = model
        .categories
        .iter()
        .flat_map(|category| category.indicators());
    let numeric = table.names()[..model.columns.len()].iter().cloned();
    let mut extent = Extent::of(&table);
    extent.set_predictors(&Vec::from_iter(numeric.chain(indicators)));
    outputs.finish(&Summary {
        extent,
        response,
        predictions,
        observed_rows: observed.len(),
        error: accuracy.map(|accuracy| accuracy.error),
        r_squared: accuracy.and_then(|accuracy| accuracy.r_squared),
    })
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let response = self.response.unwrap_or("the response");
        let mut lines = self
            .extent
            .under(format!("Predicted {response} from {}", self.extent.size()));
        lines.extend(self.error.map(|error| {
            format!(
                "On {} with the response, the root-mean-square error is {}{}",
                count(self.observed_rows, "row"),
                magnitude(error),
                self.r_squared
                    .map_or(String::new(), |r| format!(", and R² = {r:.6}"))
            )
        }));
        lines
    }
}
