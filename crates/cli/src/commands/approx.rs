//! `scree approx`: the nearest matrix of low rank to a table or an image.

use std::path::PathBuf;

use serde::Serialize;
use stats::MatRef;
use stats::decomp::{self, LowRank, Rank};

use super::extent::Extent;
use super::input::{Input, Missing};
use super::spectrum::check_rank;
use super::{parse_count, parse_share};
use crate::formats::Format;
use crate::formats::image::Image;
use crate::output::{Kind, Output, Outputs, Printed};
use crate::source::Source;
use crate::table::{Change, Reader};
use crate::wording::{magnitude, percent};
use crate::{Error, Result, memory, progress};

/// The end of `--help`.
pub const EXAMPLES: &str = "\
With neither --rank nor --energy, what cannot be told from white noise is removed.

Examples:
  scree approx photo.png -o small.png --rank 40
  scree approx spectra.csv -o denoised.csv";

/// The arguments of `scree approx`.
#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.help(
    "A PNG image, or a table in any format that scree pca reads; without it, or with -, standard input"
)))]
pub struct Args {
    /// Where to write the approximation; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Keep K singular values
    #[arg(long, value_name = "K", value_parser = parse_count, conflicts_with = "energy")]
    rank: Option<usize>,

    /// Keep the fewest that hold this share of the sum of squares, such as 0.99
    #[arg(long, value_name = "F", value_parser = parse_share)]
    energy: Option<f64>,

    #[command(flatten)]
    missing: Missing,

    #[command(flatten)]
    pub input: Input,
}

/// What `scree approx` did. The field names are the keys of `--json`.
#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    extent: Option<Extent>,
    shape: (usize, usize),
    rank: usize,
    error: f64,
    relative_error: f64,
    storage: usize,
    dense_storage: usize,
    singular_values: &'a [f64],
}

/// Reads the input, approximates it and writes it back.
pub fn run(args: &Args, source: &Source, mut outputs: Outputs) -> Result {
    let output = outputs.claim(&args.output)?;
    let (found, extent) = if Format::of(source)? == Format::Png {
        check_image_request(args, &output)?;
        let image = Image::read(source)?;
        let (m, n) = image.shape();
        let mut samples = vec![0.0; m * n];
        image.read_rows(0..m, &mut samples);
        let found = approximate(MatRef::from_row_major(&samples, m, n), args)?;
        drop(samples);
        let samples = found.to_dense()?;
        outputs.write(&output, |out| Ok(image.write_with(samples.view(), out)?))?;
        (found, None)
    } else {
        Kind::of(&output)?;
        let (table, values) = args
            .missing
            .read(Reader::open(source, &args.input.options)?)?;
        let found = approximate(values.view(), args)?;
        drop(values);
        table.rewrite(&mut outputs, &output, found.to_dense()?.view(), Change::All)?;
        (found, Some(Extent::of(&table)))
    };
    let summary = Summary {
        extent,
        shape: (found.u.nrows(), found.v.nrows()),
        rank: found.s.len(),
        error: found.error,
        relative_error: found.relative_error(),
        storage: found.storage(),
        dense_storage: found.dense_storage(),
        singular_values: &found.s,
    };
    outputs.finish(&summary)
}

fn check_image_request(args: &Args, output: &Output) -> Result {
    if !args.input.options.take_everything() {
        return Err(Error::other(
            "--columns, --drop, --na, --log, --transpose and --pivot are for tables, not images",
        ));
    }
    if !matches!(output.extension().as_str(), "png" | "") {
        return Err(output.blame(std::io::Error::other("an image is written as .png")));
    }
    Ok(())
}

fn approximate(a: MatRef<f64>, args: &Args) -> Result<LowRank<f64>> {
    let (m, n) = check_rank(a.shape(), args.rank.unwrap_or(0))?;
    let rule = match (args.rank, args.energy) {
        (Some(k), _) => Rank::Count(k),
        (None, Some(share)) => Rank::Energy(share),
        (None, None) => Rank::GavishDonoho,
    };
    memory::require(&[(m, n); 4], || format!("approximating a {m}×{n} matrix"))?;
    let found = progress::waiting("decomposing", || decomp::low_rank(a, rule))?;
    if found.s.is_empty() && a.norm_max() > 0.0 {
        return Err(Error::other(
            "nothing stands out from the noise; give --rank or --energy",
        ));
    }
    Ok(found)
}

impl Printed for Summary<'_> {
    fn text(&self) -> Vec<String> {
        let (m, n) = self.shape;
        let title = format!("Rank {} approximation of a {m}×{n} matrix", self.rank);
        let mut lines = match &self.extent {
            Some(extent) => extent.under(title),
            None => vec![title],
        };
        lines.push(format!(
            "Error: {} in the Frobenius norm, {} of the original's",
            magnitude(self.error),
            percent(self.relative_error)
        ));
        lines.push(format!(
            "Storage as factors: {} numbers, {} of the original's {}",
            self.storage,
            percent(self.storage as f64 / self.dense_storage as f64),
            self.dense_storage
        ));
        lines
    }
}
