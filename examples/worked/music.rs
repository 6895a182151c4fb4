//! Finding the directions of radio sources from a row of antennas, by MUSIC (Schmidt).
//!
//! A wave from the angle θ reaches each antenna a fixed phase later than the one before. Those phases are
//! its *steering vector*. The covariance of the antennas' signals is Hermitian, and its large eigenvectors
//! span the steering vectors of the sources. The others are orthogonal to them all. So a source lies
//! wherever the steering vector has no part along those.

use std::f64::consts::PI;

use scree_examples::{Result, noise, show_row};
use stats::decomp::{Select, SymmetricEigen};
use stats::{Complex, Mat};

type Signal = Mat<Complex<f64>>;

const ANTENNAS: usize = 12;
const SAMPLES: usize = 400;

/// In degrees. The last two are closer than the width of the row's beam, which is about 9°.
const SOURCES: [f64; 3] = [-35.0, 10.0, 15.0];

/// A column for each angle, for antennas that are half a wavelength apart.
fn steering(degrees: &[f64]) -> Signal {
    Mat::from_fn(ANTENNAS, degrees.len(), |k, j| {
        Complex::cis(PI * k as f64 * degrees[j].to_radians().sin())
    })
}

fn complex_noise(rows: usize, seed: u64) -> Signal {
    noise(rows, SAMPLES, seed).zip_map(&noise(rows, SAMPLES, seed + 1), Complex::new)
}

/// The angles of the highest local peaks of `height`, from left to right.
fn peaks(angles: &[f64], height: &[f64]) -> Vec<f64> {
    let is_peak = |&k: &usize| height[k - 1] < height[k] && height[k] >= height[k + 1];
    let mut found = Vec::from_iter((1..angles.len() - 1).filter(is_peak));
    found.sort_by(|&i, &j| height[j].total_cmp(&height[i]));
    found.truncate(SOURCES.len());
    found.sort_unstable();
    found.into_iter().map(|k| angles[k]).collect()
}

fn main() -> Result {
    let hiss = complex_noise(ANTENNAS, 1) * Complex::from(0.3);
    let x = steering(&SOURCES) * complex_noise(SOURCES.len(), 3) + hiss;
    let covariance = &x * x.adjoint() / Complex::from(SAMPLES as f64);

    let values = stats::decomp::symmetric_eigenvalues(&covariance)?;
    show_row("Three eigenvalues stand above the noise", &values[..6]);
    let count = values.partition_point(|&value| value > 4.0 * values[ANTENNAS - 1]);
    assert_eq!(count, SOURCES.len());

    let quiet = SymmetricEigen::options()
        .select(Select::Smallest(ANTENNAS - count))
        .compute(&covariance)?;
    let angles = Vec::from_iter((-900..=900).map(|tenths| f64::from(tenths) / 10.0));
    let along_quiet = quiet.vectors.adjoint() * steering(&angles);
    let music = Vec::from_iter(along_quiet.column_iter().map(|part| 1.0 / part.norm()));
    let found = peaks(&angles, &music);
    show_row("The sources", &SOURCES);
    show_row("MUSIC finds", &found);
    assert!(
        found
            .iter()
            .zip(SOURCES)
            .all(|(found, truth)| (found - truth).abs() < 0.3)
    );

    // Simply pointing the row at each angle blurs the close pair into one.
    let beams = x.adjoint() * steering(&angles);
    let blurred = peaks(
        &angles,
        &Vec::from_iter(beams.column_iter().map(|beam| beam.norm())),
    );
    show_row("The strongest beams are at", &blurred);
    assert_eq!(
        blurred
            .iter()
            .filter(|angle| (5.0..20.0).contains(*angle))
            .count(),
        1
    );
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
