//! `scree pca`: the variances and loadings of a table's principal components.

mod collector;
mod rotation;
mod summary;

use std::borrow::Cow;
use std::path::PathBuf;

use stats::{Keep, Mat, MatRef, Pca, Varimax};

use self::collector::Collector;
pub use self::rotation::Rotation;
use self::summary::Summary;
use super::input::{Input, Missing};
use super::model::Model;
use super::{parse_count, parse_share, scores};
use crate::output::{Output, Outputs};
use crate::report::Numbers;
use crate::source::{self, Source};
use crate::table::{Options, Reader, Table};

use crate::{Error, Result, memory, progress, report, terminal};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree pca data/swiss.csv --drop Fertility --scale
  scree pca penguins.csv --scale --missing drop --color-by species --report penguins.html
  scree pca sensors.csv --na -200 --missing impute --variance 0.9 --save model.json
  scree pca counts.csv.gz --transpose --log --components 10 --loadings genes.csv
  scree pca survey.xlsx --columns 'q*' --scale --components 3 --rotate varimax
  cat sensors.csv | scree pca --columns x,y,z --components 2 --json";

/// The arguments of `scree pca`.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("kept").args(["components", "variance"]))]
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

    /// Write each column's loadings
    #[arg(long, value_name = "OUT")]
    loadings: Option<PathBuf>,

    /// Write each column's share in each component
    #[arg(long, value_name = "OUT")]
    contributions: Option<PathBuf>,

    /// Write the share of each column's variance that each component holds
    #[arg(long, value_name = "OUT")]
    cos2: Option<PathBuf>,

    /// Turn the components that are kept, so that each has a few large loadings
    #[arg(long, value_name = "HOW", requires = "kept")]
    rotate: Option<Rotation>,

    /// Print every variance and loading, where the text otherwise fits about a screen
    #[arg(long)]
    full: bool,

    /// Save the model, for scree project
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,

    /// Draw the result on one self-contained HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,

    /// Colour the report's points by this column, which is then not analysed
    #[arg(long, alias = "colour-by", value_name = "COL")]
    color_by: Option<String>,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// Reads the table, fits it, writes the files and prints the result.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let scores = outputs.claim_sheet(&args.scores)?;
    let loadings = outputs.claim_sheet(&args.loadings)?;
    let contributions = outputs.claim_sheet(&args.contributions)?;
    let cos2 = outputs.claim_sheet(&args.cos2)?;
    let save = outputs.claim_any(&args.save)?;
    let page = outputs.claim_any(&args.report)?;

    let options = Options {
        group: args.color_by.clone(),
        only_varying: args.scale,
        ..args.input.options.clone()
    };
    let data = Data::read(Reader::open(source, &options)?, args)?;
    let keep = (args.components.map(Keep::Count)).or(args.variance.map(Keep::Variance));
    let pca = data.fit(args.scale, keep.unwrap_or(Keep::All))?;
    if pca.total_variance() < f64::MIN_POSITIVE {
        // The shares and the loadings are right all the same.
        terminal::note(Error::Underflow);
    }
    let rotated = args.rotate.map(|how| how.of(&pca)).transpose()?;
    let rotated = rotated.as_ref();
    let summary = Summary::new(&data.table, &pca, rotated, keep.is_some(), args.full);
    let names = Vec::from_iter((0..pca.components()).map(|k| Rotation::name(args.rotate, k)));

    if let Some(output) = scores {
        data.write_scores(&pca, rotated, &names, &mut outputs, &output)?;
    }
    let mut by_column = |output: Option<Output>, numbers: &dyn Fn() -> Mat<f64>| {
        let Some(output) = output else { return Ok(()) };
        let heading = ["column".into()].into_iter().chain(names.iter().cloned());
        outputs.write_labelled(Some(&output), heading, numbers().view(), |j| {
            [&data.table.names()[j]]
        })
    };
    by_column(loadings, &|| {
        rotated.map_or_else(|| pca.loadings().to_mat(), |all| all.loadings.clone())
    })?;
    by_column(contributions, &|| {
        rotated.map_or_else(
            || pca.variable_contributions(),
            |all| all.contributions.clone(),
        )
    })?;
    by_column(cos2, &|| {
        rotated.map_or_else(|| pca.variable_cos2(), |all| all.cos2.clone())
    })?;
    if let Some(output) = save {
        let model = Model {
            rotate: args.rotate,
            pca: Some(Cow::Borrowed(&pca)),
            ..Model::new(data.table.names(), &options)
        };
        model.save(&mut outputs, &output)?;
    }
    if let Some(output) = page {
        // A dense table has all its components found, and a sparse one enough for the plots.
        let available = data.table.names().len().min(data.table.nrows() - 1);
        let wanted = match data.rows {
            Some(_) => available,
            None => available.min(report::PLOTTED),
        };
        let refit = || data.fit(args.scale, Keep::Count(wanted));
        let more = (pca.components() < wanted).then(refit).transpose()?;
        let name = source::name(args.input.path());
        let page = report::Page::new("PCA", &name, &summary.description());
        let page = report::pca(
            page,
            data.numbers()?,
            &data.table,
            more.as_ref().unwrap_or(&pca),
            pca.components(),
            rotated,
        )?;
        outputs.write(&output, |out| Ok(page.write(out)?))?;
    }
    outputs.finish(&summary)
}

/// A table that is ready to be fitted.
struct Data<'a> {
    table: Table<'a>,
    /// Its rows, unless it stays sparse.
    rows: Option<Collector>,
}

impl<'a> Data<'a> {
    /// A sparse file stays sparse.
    fn read(reader: Reader<'a>, args: &Args) -> Result<Self> {
        if args.missing.keeps_sparse(&reader) {
            let table = args.missing.sparse(reader)?;
            require_sparse_room((table.nrows(), table.names().len()), args.components)?;
            return Ok(Self { table, rows: None });
        }
        let is_read_again = args.scores.is_some() || args.report.is_some();
        let (table, rows) = Collector::read(reader, args.missing, is_read_again)?;
        Ok(Self {
            table,
            rows: Some(rows),
        })
    }

    fn fit(&self, scale: bool, keep: Keep) -> Result<Pca> {
        let options = Pca::options().scale(scale).keep(keep);
        let fitted = progress::waiting("fitting", || -> Result<_> {
            Ok(match &self.rows {
                Some(rows) => rows.fit(options),
                None => options.fit_sparse(&*self.table.sparse()?),
            })
        });
        fitted?.map_err(|error| Error::of_fit(error, self.table.names()))
    }

    fn write_scores(
        &self,
        pca: &Pca,
        rotated: Option<&Varimax>,
        names: &[String],
        outputs: &mut Outputs,
        output: &Output,
    ) -> Result {
        let turned = |scores: Mat<f64>| match rotated {
            Some(rotated) => Ok(rotated.scores(&scores)?),
            None => Ok(scores),
        };
        if self.rows.is_some() {
            return scores::write(outputs, output, self.again(), (names, None), |rows| {
                turned(pca.transform(rows.values)?)
            });
        }
        memory::require(&[(self.table.nrows(), names.len() + 1); 3], || {
            "the scores".into()
        })?;
        let all = pca.transform_sparse(&*self.table.sparse()?)?;
        scores::write(
            outputs,
            output,
            (&self.table, Some(all.view())),
            (names, None),
            |rows| turned(rows.values.to_mat()),
        )
    }

    /// Where a report finds the numbers.
    fn numbers(&self) -> Result<Numbers<'_>> {
        Ok(match self.rows {
            Some(_) => Numbers::Dense(self.again().1),
            None => Numbers::Sparse(self.table.sparse()?),
        })
    }

    /// What another pass over the rows needs.
    fn again(&self) -> (&Table<'a>, Option<MatRef<'_, f64>>) {
        (&self.table, self.rows.as_ref().and_then(Collector::held))
    }
}

/// A few components take a few vectors, and all of them take dense squares and dense loadings.
fn require_sparse_room((m, n): (usize, usize), components: Option<usize>) -> Result {
    let what = |advice| move || format!("{advice} of a {m}×{n} matrix");
    Ok(match components {
        Some(k) => memory::require(&[memory::basis((m, n), k)], what("these components")),
        None => memory::require(&[(n, m.min(n)); 4], what("without --components, a PCA")),
    }?)
}
