//! `scree pca`: the variances and loadings of a table's principal components.

mod summary;

use std::num::NonZeroUsize;

use stats::{Keep, Pca};

use self::summary::Summary;
use super::input::Input;
use crate::error::Error;
use crate::terminal;

/// The end of `--help`.
pub const EXAMPLES: &str = "\
Examples:
  scree pca data/swiss.csv --drop Fertility --scale
  scree pca sensors.csv --na -200 --missing drop --variance 0.9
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

    /// Print one JSON object, at full precision
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    input: Input,
}

/// Reads the table, fits it and prints the result.
pub fn run(args: &Args) -> Result<(), Error> {
    let table = args.input.read()?;
    let keep = (args.components.map(Keep::Count)).or(args.variance.map(Keep::Variance));
    let every_component_was_asked_for = keep.is_some();
    let pca = Pca::options()
        .scale(args.scale)
        .keep(keep.unwrap_or(Keep::All))
        .fit(table.values())
        .map_err(|error| Error::from_library(error, &table))?;

    let summary = Summary::new(&table, &pca);
    if args.json {
        terminal::print_json(&summary)?;
    } else if every_component_was_asked_for {
        terminal::print(&summary.in_full())?;
    } else {
        terminal::print(&summary.in_brief())?;
    }
    Ok(())
}

fn parse_count(text: &str) -> Result<usize, &'static str> {
    text.parse()
        .map(NonZeroUsize::get)
        .map_err(|_| "give a whole number, 1 or more")
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&share| share > 0.0 && share <= 1.0)
        .ok_or("give a share above 0 and at most 1, such as 0.9 for 90%")
}
