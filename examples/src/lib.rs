//! What the examples share: printing, comparing, noise and the sample table.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use stats::{Mat, MatRef};

/// The outcome of an example.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Prints a matrix under a title, with a dot for each entry that is zero but for rounding error.
pub fn show<'a>(title: &str, a: impl Into<MatRef<'a, f64>>) {
    let a = a.into();
    let rounding = 16.0 * f64::EPSILON * a.norm_max();
    println!("\n{title}");
    for i in 0..a.nrows() {
        for x in a.rows(i..=i).entries() {
            match x.abs() {
                size if size <= rounding => print!("{:>10}", "·"),
                size if size < 1e-3 => print!("{x:10.1e}"),
                _ => print!("{x:10.4}"),
            }
        }
        println!();
    }
}

/// Prints some numbers on one line, under a title.
pub fn show_row(title: &str, values: &[f64]) {
    show(title, MatRef::from(values).t());
}

/// Panics unless the matrices, or slices, agree to 10⁻¹² of the largest expected entry.
#[track_caller]
pub fn assert_close<'a, 'b>(
    found: impl Into<MatRef<'a, f64>>,
    expected: impl Into<MatRef<'b, f64>>,
) {
    let (found, expected) = (found.into(), expected.into());
    let limit = 1e-12 * expected.norm_max();
    assert!(
        (found - expected)
            .as_slice()
            .iter()
            .all(|x| x.abs() <= limit),
        "found\n{found}\nexpected\n{expected}"
    );
}

/// A matrix of standard normal numbers, the same for the same seed.
pub fn noise(rows: usize, cols: usize, seed: u64) -> Mat<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    Mat::from_fn(rows, cols, |_, _| random.sample(StandardNormal))
}

/// The names and the numbers of `data/swiss.csv`: 47 provinces by 6 measures, of which the first is
/// fertility. `data/README.md` gives the source.
pub fn swiss() -> Result<(Vec<String>, Mat<f64>)> {
    let mut reader = csv::Reader::from_reader(&include_bytes!("../../data/swiss.csv")[..]);
    let names: Vec<String> = reader.headers()?.iter().skip(1).map(String::from).collect();
    let rows: Vec<(String, [f64; 6])> = reader.deserialize().collect::<csv::Result<_>>()?;
    Ok((names, Mat::from_fn(rows.len(), 6, |i, j| rows[i].1[j])))
}

/// A JSON list of numbers as one column, or a list of such lists as rows.
pub fn from_json(value: &serde_json::Value) -> Result<Mat<f64>> {
    if value[0].is_number() {
        let column: Vec<f64> = serde_json::from_value(value.clone())?;
        return Ok(MatRef::from(&column).to_mat());
    }
    let rows: Vec<Vec<f64>> = serde_json::from_value(value.clone())?;
    Ok(Mat::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j]))
}
