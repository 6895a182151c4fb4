//! `scree regress`: one column as a linear function of the others.

mod design;
mod summary;

use std::borrow::Cow;
use std::path::PathBuf;

use stats::{Folds, Keep, Mat, Pcr};

use self::design::Design;
use self::summary::Summary;
use super::input::{Input, Missing};
use super::model::Model;
use super::{parse_count, scores};
use crate::output::Outputs;
use crate::source::{self, Source};
use crate::table::{Options, Reader};
use crate::{Error, Result, progress, report, terminal};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree regress data/swiss.csv --response Fertility
  scree regress spectra.csv --response octane --cross-validate --save model.json --report fit.html
  scree regress penguins.csv --response mass --categories species,sex --residuals residuals.csv";

/// Of a sparse table, `--cross-validate` tries no more components than this unasked.
const MOST_OF_SPARSE: usize = 50;

/// The arguments of `scree regress`.
#[derive(clap::Args)]
pub struct Args {
    /// The column to predict
    #[arg(long, value_name = "COL")]
    response: String,

    /// Regress on the first K principal components [default: plain least squares]
    #[arg(long, value_name = "K", value_parser = parse_count)]
    components: Option<usize>,

    /// Take the number of components that best predicts rows left out; --components is then the most
    #[arg(long)]
    cross_validate: bool,

    /// Leave the rows out in N parts, dealt like cards; with fewer rows, one at a time
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,

    /// Make each part a run of neighbouring rows, as suits a time series or repeated measurements
    #[arg(long)]
    consecutive: bool,

    /// Find the components of standardised columns; coefficients stay in the file's units
    #[arg(long)]
    scale: bool,

    /// Predict from these columns of text too: each value gets a coefficient, against the first
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    categories: Vec<String>,

    /// Write each row's labels, response, fitted value and residual
    #[arg(long, value_name = "OUT")]
    residuals: Option<PathBuf>,

    /// Save the model, for scree predict
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,

    /// Draw the result on one self-contained HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// Reads the table, fits it, writes the files and prints the coefficients.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let residuals = outputs.claim_sheet(&args.residuals)?;
    let save = outputs.claim_any(&args.save)?;
    let page = outputs.claim_any(&args.report)?;

    let options = Options {
        response: Some(args.response.clone()),
        aside: args.categories.clone(),
        only_varying: args.scale,
        ..args.input.options.clone()
    };
    let design = Design::read(Reader::open(source, &options)?, args)?;
    let folds = design.y.len().min(args.folds as usize);
    let pcr = fit(&design, args, folds)?;
    let fitted = design.predict(&pcr)?;
    let summary = Summary::new(&design, &pcr, &fitted, args, folds)?;

    let (table, y) = (&design.table, &design.y);
    if let Some(output) = residuals {
        let names = [&design.response, "fitted", "residual"].map(String::from);
        let all = Mat::from_fn(y.len(), 3, |i, k| [y[i], fitted[i], y[i] - fitted[i]][k]);
        let from = (table, Some(all.view()));
        scores::write(&mut outputs, &output, from, (&names, None), |rows| {
            Ok(rows.values.to_mat())
        })?;
    }
    if let Some(output) = save {
        let model = Model {
            response: Some(design.response.clone()),
            categories: design.categories.clone(),
            pcr: Some(Cow::Borrowed(&pcr)),
            ..Model::new(&design.names[..design.numeric], &options)
        };
        model.save(&mut outputs, &output)?;
    }
    if let Some(output) = page {
        let name = source::name(args.input.path());
        let page = report::Page::new(
            "Regression",
            &name,
            &[summary.description(), summary.accuracy()].concat(),
        );
        let fit = report::Fit {
            pcr: &pcr,
            response: &design.response,
            names: &design.names,
            observed: y,
            fitted: &fitted,
            terms: summary.terms(),
        };
        let page = report::regression(page, table, &fit)?;
        outputs.write(&output, |out| Ok(page.write(out)?))?;
    }
    outputs.finish(&summary)
}

fn fit(design: &Design, args: &Args, folds: usize) -> Result<Pcr> {
    let available = design.names.len().min(design.y.len().saturating_sub(1));
    let by_default =
        (args.cross_validate && design.is_sparse()).then_some(available.min(MOST_OF_SPARSE));
    let folds = match args.consecutive {
        true => Folds::Consecutive(folds),
        false => Folds::Interleaved(folds),
    };
    let options = Pcr::options()
        .scale(args.scale)
        .keep(
            args.components
                .or(by_default)
                .map_or(Keep::All, Keep::Count),
        )
        .precision(design.table.epsilon());
    let options = match args.cross_validate {
        true => options.cross_validate(folds),
        false => options.validate(folds),
    };
    let pcr = progress::waiting("fitting", || design.fit(options));
    let pcr = pcr.map_err(|error| Error::of_fit(error, &design.names))?;
    if !args.cross_validate && pcr.rank() < args.components.unwrap_or(design.names.len()) {
        terminal::note(format_args!(
            "the predictors have rank {} only, so the coefficients are not unique; \
             these are the smallest that fit",
            pcr.rank()
        ));
    }
    Ok(pcr)
}
