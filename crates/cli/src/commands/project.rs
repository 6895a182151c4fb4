//! `scree project`: the scores of new rows under a saved PCA, and their distances from it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use stats::impute::Imputer;
use stats::{Mat, MatRef, Pca, TSquaredLimit};

use super::extent::Extent;
use super::input::{Input, Missing};
use super::model::Model;
use super::scores;
use crate::distances::{self, CONFIDENCE, Distances};
use crate::output::{Outputs, Printed};
use crate::source::Source;
use crate::table::{Gaps, Options, Reader, Table};
use crate::wording::{component, count, list, magnitude};
use crate::{Error, Result, memory, terminal};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Columns are matched by name, in any order. If their names differ, --columns gives the file's, in
the model's order.

Examples:
  scree pca january.csv --scale --components 3 --save model.json
  scree project model.json february.csv -o scores.csv";

/// Of a sparse file, no more columns than this pass through, since each is written out in full.
const MOST_CARRIED: usize = 100;

/// The arguments of `scree project`.
#[derive(clap::Args)]
pub struct Args {
    /// A model from scree pca --save
    model: PathBuf,

    /// Write the rows to a .csv, .tsv, .npy or .mtx [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// What `scree project` found. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    extent: Extent,
    components: usize,
    t_squared_limit: Option<f64>,
    q_limit: Option<f64>,
    scores: Vec<Vec<f64>>,
    t_squared: Vec<f64>,
    q: Vec<f64>,
    #[serde(skip)]
    over: [usize; 2],
}

/// Checks the whole table, and then scores it.
pub fn run(args: &Args, source: &Source, outputs: Outputs) -> Result {
    let saved = Source::open(Some(&args.model));
    let saved =
        saved.map_err(|cause| Error::other(format_args!("{}: {cause}", args.model.display())))?;
    let model = Model::load(&saved, &args.model)?;
    let mut outputs = outputs.sparing(&saved);
    let json = outputs.json;
    let by_default = (!json).then(|| Path::new("-").into());
    let output = outputs.claim_sheet(&args.output.clone().or(by_default))?;

    let options = options_for(&model, &args.input.options);
    let reader = Reader::open(source, &options)?;
    let is_sparse = args.missing.keeps_sparse(&reader);
    let mut table = match is_sparse {
        true => args.missing.sparse(reader)?,
        false => reader.read::<()>(args.missing.gaps(Gaps::KeepColumns))?.0,
    };
    table.carries_all = !is_sparse || table.unused().len() <= MOST_CARRIED;
    if !table.carries_all {
        terminal::note(
            "the columns outside the model are too many to write out from a sparse file",
        );
    }
    let scorer = Scorer::new(&model, &table)?;
    let k = model.pca.components();
    if json {
        memory::require(&[(table.nrows(), k + 8)], || "the JSON".into())?;
    }
    let mut summary = Summary::new(Extent::of(&table), k, &scorer.distances);
    let of_all = || scorer.distances.of_sparse(&model.pca, &*table.sparse()?);
    let all = is_sparse.then(of_all).transpose()?;
    let all = all.as_ref().map(Mat::view);
    let mut compute = |block: MatRef<f64>| {
        let measures = match all {
            Some(_) => block.to_mat(),
            None => scorer.measure(block)?,
        };
        scorer
            .distances
            .count_over(measures.view(), &mut summary.over);
        if json {
            summary.add(measures.view());
        }
        Ok(measures)
    };
    if let Some(output) = output {
        let names = Vec::from_iter((0..k).map(component).chain(["T2".into(), "Q".into()]));
        scores::write(&mut outputs, &output, (&table, all), &names, compute)?;
    } else {
        table.rows(all, |rows| compute(rows.values).map(drop))?;
    }
    outputs.finish(&summary)
}

/// The user's options, with the model's columns and its marks for gaps.
fn options_for(model: &Model, given: &Options) -> Options {
    let mut options = given.clone();
    if options.columns.is_empty() {
        options.columns.clone_from(&model.columns);
    }
    options.na.extend_from_slice(&model.na);
    options
}

/// Scores each row from the model and that row alone.
struct Scorer<'a> {
    pca: &'a Pca,
    distances: Distances,
    /// If there are gaps to fill.
    imputer: Option<Imputer>,
}

impl<'a> Scorer<'a> {
    fn new(model: &'a Model, table: &Table) -> Result<Self> {
        let Model { pca, columns, .. } = model;
        if table.names().len() != columns.len() {
            return Err(Error::other(format_args!(
                "the model takes {} ({}), not {}",
                count(columns.len(), "column"),
                list(columns),
                table.names().len()
            )));
        }
        let distances = Distances::new(pca, TSquaredLimit::NewRow)?;
        let used = distances.pca.components();
        if used < pca.components() {
            terminal::note(format_args!(
                "T² and Q go by the first {}, since the others had no variance",
                count(used, "component")
            ));
        }
        let mut imputer = None;
        if table.kept_gaps() > 0 {
            imputer = Some(Imputer::from_pca(pca).map_err(Error::other)?);
            terminal::note(format_args!(
                "filled {} from the model",
                count(table.kept_gaps(), "gap")
            ));
        }
        Ok(Self {
            pca,
            distances,
            imputer,
        })
    }

    /// The scores of the rows of `x`, and their T² and Q.
    fn measure(&self, x: MatRef<f64>) -> Result<Mat<f64>> {
        let filled = self.imputer.as_ref().map(|imputer| imputer.fill(x));
        let filled = filled.transpose().map_err(Error::other)?;
        let x = filled.as_ref().map_or(x, Mat::view);
        self.distances.of(self.pca, x)
    }
}

impl Summary {
    fn new(extent: Extent, components: usize, distances: &Distances) -> Self {
        Self {
            extent,
            components,
            t_squared_limit: distances.t_squared_limit,
            q_limit: distances.q_limit,
            scores: Vec::new(),
            t_squared: Vec::new(),
            q: Vec::new(),
            over: [0; 2],
        }
    }

    fn add(&mut self, measures: MatRef<f64>) {
        for i in 0..measures.nrows() {
            let [t_squared, q] = distances::distances(measures, i);
            self.scores.push(distances::scores(measures, i).collect());
            self.t_squared.push(t_squared);
            self.q.push(q);
        }
    }
}

impl Printed for Summary {
    fn text(&self) -> Vec<String> {
        let components = count(self.components, "component");
        let mut lines = self
            .extent
            .under(format!("Projected {} on {components}", self.extent.size()));
        let limits = [("T²", self.t_squared_limit), ("Q", self.q_limit)];
        for ((name, limit), over) in limits.into_iter().zip(self.over) {
            lines.push(match limit {
                Some(limit) => format!(
                    "{name}: {} over the {}% limit of {}",
                    count(over, "row"),
                    100.0 * CONFIDENCE,
                    magnitude(limit)
                ),
                None => format!("{name}: this model gives no limit"),
            });
        }
        lines
    }
}
