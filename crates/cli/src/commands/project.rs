//! `scree project`: the scores of new rows under a saved PCA, and their distances from it.

use std::path::PathBuf;

use serde::Serialize;
use stats::{Mat, MatRef, Pca, TSquaredLimit};

use super::extent::Extent;
use super::model::Model;
use super::new_rows::{NewRows, fill, imputer_for};
use super::pca::Rotation;
use super::scores;
use crate::distances::{self, CONFIDENCE, Distances};
use crate::output::{Outputs, Printed};
use crate::source::{self, Source};
use crate::table::{Reader, Rows};
use crate::wording::{count, magnitude};
use crate::{Result, memory, report, terminal};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Columns are matched by name, in any order. If their names differ, --columns gives the file's, in
the model's order.

Examples:
  scree pca january.csv --scale --components 3 --save model.json
  scree project model.json february.csv -o scores.csv --report february.html";

/// The arguments of `scree project`.
#[derive(clap::Args)]
pub struct Args {
    /// A model from scree pca --save
    model: PathBuf,

    /// Draw the rows and their limits on one self-contained HTML page
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,

    /// Colour the report's points by this column
    #[arg(long, alias = "colour-by", value_name = "COL")]
    color_by: Option<String>,

    #[command(flatten)]
    pub rows: NewRows,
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
    t_squared_over: Vec<bool>,
    q_over: Vec<bool>,
    #[serde(skip)]
    over: [usize; 2],
}

/// Checks the whole table, and then scores it.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let model = Model::load(&args.model, "pca", &mut outputs)?;
    let pca = model
        .pca
        .as_deref()
        .expect("the model is from that command");
    let json = outputs.json;
    let output = args
        .rows
        .claim(&mut outputs, !json && args.report.is_none())?;
    let page = outputs.claim_any(&args.report)?;

    let mut options = args.rows.options(&model)?;
    options.group.clone_from(&args.color_by);
    let (table, is_sparse) = args.rows.check(Reader::open(source, &options)?, &model)?;
    let (distances, imputer) = (distances_from(pca)?, imputer_for(pca, &table)?);
    let (k, rotated) = (
        pca.components(),
        model.rotate.map(|how| how.of(pca)).transpose()?,
    );
    if json {
        memory::require(&[(table.nrows(), k + 8)], || "the JSON".into())?;
    }
    let mut summary = Summary::new(Extent::of(&table), k, &distances);
    let mut sample = page.as_ref().map(|_| report::Sample::new(&table));
    let of_all = || distances.of_sparse(pca, &*table.sparse()?);
    let all = is_sparse.then(of_all).transpose()?;
    let all = all.as_ref().map(Mat::view);
    // Each row is scored from the model and that row alone.
    let mut compute = |rows: &Rows| {
        let mut measures = match all {
            Some(_) => rows.values.to_mat(),
            None => {
                let filled = fill(imputer.as_ref(), rows.values)?;
                distances.of(pca, filled.as_ref().map_or(rows.values, Mat::view))?
            }
        };
        if let Some(sample) = &mut sample {
            sample.add(rows, measures.view(), &distances)?;
        }
        if let Some(rotated) = &rotated {
            let scores = rotated.scores(measures.cols(..k))?;
            measures
                .view_mut()
                .block_mut(.., ..k)
                .copy_from(scores.view());
        }
        distances.count_over(measures.view(), &mut summary.over);
        if json {
            summary.add(measures.view(), &distances);
        }
        Ok(measures)
    };
    if let Some(output) = output {
        let names = (0..k).map(|k| Rotation::name(model.rotate, k));
        let names = Vec::from_iter(names.chain(["T2".into(), "Q".into()]));
        let flag = |row: &[f64]| match distances.are_over([row[k], row[k + 1]]) {
            [true, true] => "T2 Q",
            [true, false] => "T2",
            [false, true] => "Q",
            [false, false] => "",
        };
        let columns = (&names[..], Some(("over_limit", &flag as _)));
        scores::write(&mut outputs, &output, (&table, all), columns, compute)?;
    } else {
        table.rows(all, |rows| compute(&rows).map(drop))?;
    }
    if let Some((output, sample)) = page.zip(sample) {
        let page = report::Page::new(
            "Projection",
            &source::name(args.rows.input.path()),
            &summary.text(),
        );
        let page = report::projection(page, &table, pca, distances, sample)?;
        outputs.write(&output, |out| Ok(page.write(out)?))?;
    }
    outputs.finish(&summary)
}

fn distances_from(pca: &Pca) -> Result<Distances> {
    let distances = Distances::new(pca, TSquaredLimit::NewRow)?;
    let used = distances.pca.components();
    if used < pca.components() {
        terminal::note(format_args!(
            "T² and Q go by the first {}, since the others had no variance",
            count(used, "component")
        ));
    }
    Ok(distances)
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
            t_squared_over: Vec::new(),
            q_over: Vec::new(),
            over: [0; 2],
        }
    }

    fn add(&mut self, measures: MatRef<f64>, limits: &Distances) {
        for i in 0..measures.nrows() {
            let [t_squared, q] = distances::distances(measures, i);
            self.scores.push(distances::scores(measures, i).collect());
            self.t_squared.push(t_squared);
            self.q.push(q);
            let over = limits.are_over([t_squared, q]);
            self.t_squared_over.push(over[0]);
            self.q_over.push(over[1]);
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
