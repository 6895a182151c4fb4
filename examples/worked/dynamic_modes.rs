//! Dynamic mode decomposition: the frequencies, growth rates and shapes of the waves in a film of a field, and a forecast.
//!
//! Suppose that each frame is a fixed linear function of the last, Y ≈ A·X. That A is large, but on the leading singular
//! vectors of X it is a small matrix. Each eigenvalue λ of that is a mode which is multiplied by λ in each frame. The SVD alone
//! cannot part the waves, since their shapes are not orthogonal.

use scree_examples::{Result, noise, show};
use stats::Mat;
use stats::core_mat::{Complex, Scalar};
use stats::decomp;

type Z = Complex<f64>;

const PLACES: usize = 200;
const FRAMES: usize = 100;
/// The seconds between frames.
const STEP: f64 = 0.05;

/// Each wave's growth rate and angular frequency, its wave number, and its centre. The last one only fades.
const WAVES: [[f64; 4]; 3] = [
    [0.1, 7.0, 12.0, 0.6],
    [-0.2, 2.5, 20.0, 0.4],
    [-0.5, 0.0, 0.0, 0.5],
];

/// The real dimensions that they span: two for each that oscillates.
const RANK: usize = 5;

fn field(place: usize, frame: usize) -> f64 {
    let (x, t) = (place as f64 / PLACES as f64, frame as f64 * STEP);
    let wave = |[growth, frequency, number, centre]: [f64; 4]| {
        (growth * t - 12.0 * (x - centre).powi(2)).exp() * (number * x - frequency * t).cos()
    };
    WAVES.map(wave).iter().sum()
}

fn main() -> Result {
    let film = Mat::from_fn(PLACES, FRAMES, field) + noise(PLACES, FRAMES, 1) * 0.002;
    let (x, y) = (film.cols(..FRAMES - 1), film.cols(1..));

    // With X ≈ U·Σ·Vᵀ, A·U = Y·V·Σ⁻¹.
    let f = decomp::svd(x)?;
    let inverses = Vec::from_iter(f.s[..RANK].iter().map(|s| 1.0 / s));
    let image = y * f.v.cols(..RANK) * Mat::from_diagonal(&inverses);
    let e = decomp::eigen(&(f.u.cols(..RANK).t() * &image))?;
    let modes = image.cast::<Z>() * &e.vectors;

    // λ = exp((growth + i·frequency)·STEP). The values descend by modulus, so the growing wave is first.
    let rates = Vec::from_iter(
        e.values
            .iter()
            .map(|x| [x.abs().ln() / STEP, x.im.atan2(x.re) / STEP]),
    );
    show(
        "Each mode's growth rate and frequency",
        &Mat::from_fn(RANK, 2, |i, j| rates[i][j]),
    );
    for (wave, mode) in WAVES.iter().zip([0, 2, 4]) {
        assert!(
            (rates[mode][0] - wave[0]).abs() < 0.005 && (rates[mode][1] - wave[1]).abs() < 0.005
        );
        let size = |&i: &usize| modes[(i, mode)].abs();
        let peak = (0..PLACES)
            .max_by(|i, j| size(i).total_cmp(&size(j)))
            .unwrap_or(0);
        println!(
            "mode {mode} is strongest at x = {:.2}",
            peak as f64 / PLACES as f64
        );
        assert!((peak as f64 / PLACES as f64 - wave[3]).abs() < 0.03);
    }

    // Write the last frame as a sum of modes, and let each run on for half the length of the film.
    let last = film.cols(FRAMES - 1..).cast::<Z>();
    let now = decomp::solve(&(modes.adjoint() * &modes), &(modes.adjoint() * &last))?;
    let later = Mat::from_fn(RANK, 1, |k, _| {
        now[(k, 0)] * e.values[k].powu(FRAMES as u32 / 2)
    });
    let truth = Mat::from_fn(PLACES, 1, |i, _| field(i, FRAMES - 1 + FRAMES / 2));
    let error = ((&modes * &later).re() - &truth).norm_frobenius() / truth.norm_frobenius();
    println!(
        "\nthe forecast {} frames ahead is off by {:.2}%",
        FRAMES / 2,
        100.0 * error
    );
    assert!(error < 0.01);
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
