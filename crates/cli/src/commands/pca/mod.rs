//! `scree pca`: the variances and loadings of a table's principal components.

mod collector;
mod summary;

use std::path::PathBuf;

use stats::{Keep, Pca};

use self::collector::Collector;
use self::summary::Summary;
use super::input::{Input, Missing};
use super::model::Model;
use super::{parse_count, parse_share, scores};
use crate::output::Outputs;
use crate::source::{self, Source};
use crate::table::{Options, Values};
use crate::wording::component;
use crate::{Error, Result, progress, report};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree pca data/swiss.csv --drop Fertility --scale
  scree pca penguins.csv --scale --missing drop --color-by species --report penguins.html
  scree pca sensors.csv --na -200 --missing impute --variance 0.9 --save model.json
  cat sensors.csv | scree pca --columns x,y,z --components 2 --json";

/// The arguments of `scree pca`.
#[derive(clap::Args)]
pub struct Args {
    /// Divide each column by its standard deviation, for columns in different units
    #[arg(long)]
    scale: bool,

    /// Keep the first K components [default: all]
    #[arg(long, value_name = "K", value_parser = parse_count, conflicts_with = "variance")]
    components: Option<usize>,

    /// Keep the fewest components that explain this share of the variance, such as 0.9
    #[arg(long, value_name = "F", value_parser = parse_share)]
    variance: Option<f64>,

    /// Write each row's labels and scores to a .csv or .tsv, or the scores to a .npy or .mtx
    #[arg(long, value_name = "OUT")]
    scores: Option<PathBuf>,

    /// Save the model, for scree project
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,

    /// Draw the result on one self-contained HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,

    /// Colour the report's points by this column, which is then not analysed
    #[arg(long, alias = "colour-by", value_name = "COL")]
    color_by: Option<String>,

    /// Print one JSON object, at full precision
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// Reads the table, fits it, writes the files and prints the result.
pub fn run(args: &Args, source: &Source) -> Result {
    let mut outputs = Outputs::new(&[source]);
    let scores = outputs.claim_sheet(&args.scores)?;
    let (save, page) = (
        outputs.claim_any(&args.save)?,
        outputs.claim_any(&args.report)?,
    );

    let options = Options {
        group: args.color_by.clone(),
        ..args.input.options.clone()
    };
    let (table, mut rows, filled) = args.missing.stream::<Collector>(source, &options)?;
    let data = (&table, filled.as_ref().map(Values::view));
    rows.finish()?;
    let fit = |keep| {
        let options = Pca::options().scale(args.scale).keep(keep);
        let fitted = progress::waiting("fitting", || rows.fit(options));
        fitted.map_err(|error| Error::of_fit(error, table.names()))
    };
    let keep = (args.components.map(Keep::Count)).or(args.variance.map(Keep::Variance));
    let model = Model {
        pca: fit(keep.unwrap_or(Keep::All))?,
        columns: table.names().to_vec(),
        na: options.na.clone(),
    };
    let pca = &model.pca;
    let summary = Summary::new(&table, pca, keep.is_some());

    if let Some(output) = scores {
        let names: Vec<_> = (0..pca.components()).map(component).collect();
        scores::write(&mut outputs, &output, data, &names, |x| {
            Ok(pca.transform(x)?)
        })?;
    }
    if let Some(output) = save {
        outputs.write(&output, |out| model.save(out))?;
    }
    if let Some(output) = page {
        let whole = keep.map(|_| fit(Keep::All)).transpose()?;
        let page = report::Page::new(
            "PCA",
            &source::name(args.input.path()),
            &summary.description(),
        );
        let page = report::pca(page, data, whole.as_ref().unwrap_or(pca), pca.components())?;
        outputs.write(&output, |out| Ok(page.write(out)?))?;
    }
    outputs.finish(&summary, args.json)
}
