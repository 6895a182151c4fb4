//! Separating three rings of points, one inside another, by spectral clustering.
//!
//! No straight line parts the rings, but a graph that joins near points hardly crosses between them.
//! With W its weights and D their sums, xᵀ·(D − W)·x is Σ wᵢⱼ·(xᵢ − xⱼ)², which is small if x is nearly
//! constant on each ring. So the lowest solutions of (D − W)·x = λ·D·x place each ring at one point
//! (Shi and Malik), and the first large gap between the values says how many there are.

use scree_examples::{Result, noise};
use stats::decomp::{Mat, SparseMat, TruncatedEigen, Which};

const EACH: usize = 400;
const N: usize = 3 * EACH;

/// Points farther apart than this are not joined.
const REACH: f64 = 0.9;

fn main() -> Result {
    let jitter = noise(N, 2, 1);
    let points = Mat::from_fn(N, 2, |i, axis| {
        let (radius, angle) = (
            (1 + i / EACH) as f64,
            i as f64 / EACH as f64 * std::f64::consts::TAU,
        );
        radius * [angle.cos(), angle.sin()][axis] + 0.06 * jitter[(i, axis)]
    });

    let pairs = (0..N).flat_map(|i| (0..N).map(move |j| (i, j)));
    let near = pairs
        .map(|(i, j)| (i, j, apart(&points, i, j)))
        .filter(|&(i, j, d)| i != j && d < REACH);
    let weights = near.map(|(i, j, d)| (i, j, (-(d / 0.3).powi(2)).exp()));
    let w = SparseMat::from_triplets(N, N, Vec::from_iter(weights))?;
    let d = SparseMat::from_diagonal(&w.row_sums())?;

    // The Laplacian is singular, and the solver needs no shift for that. Values descend.
    let e = TruncatedEigen::options()
        .which(Which::Smallest)
        .mass(&d)
        .compute(&d - &w, 6)?;
    let lowest = Vec::from_iter(e.values.iter().rev().copied());
    lowest.iter().for_each(|value| println!("{value:10.2e}"));
    assert!(e.is_certified && lowest[0].abs() < 1e-14);
    let gap = |&count: &usize| lowest[count] / lowest[count - 1];
    let count = (2..6).max_by(|i, j| gap(i).total_cmp(&gap(j))).unwrap_or(1);
    println!("The widest gap comes after {count} values.");
    assert_eq!(count, 3);

    // Each row of the lowest vectors is a point's new place. Choose centres there as far apart as
    // they can be, and give each point to the nearest.
    let places = e.vectors.cols(6 - count..).to_mat();
    let mut centres = vec![0];
    let nearest = |centres: &[usize], i: usize| {
        let distances = centres
            .iter()
            .map(|&centre| apart(&places, i, centre))
            .enumerate();
        distances.fold(
            (0, f64::MAX),
            |best, next| if next.1 < best.1 { next } else { best },
        )
    };
    while centres.len() < count {
        let farthest =
            (0..N).max_by(|&i, &j| nearest(&centres, i).1.total_cmp(&nearest(&centres, j).1));
        centres.extend(farthest);
    }
    let labels = Vec::from_iter((0..N).map(|i| nearest(&centres, i).0));
    for (ring, labels) in labels.chunks(EACH).enumerate() {
        let alike = labels.iter().filter(|&&label| label == labels[0]).count();
        println!(
            "Ring {ring}: {alike} of {EACH} points are in cluster {}.",
            labels[0]
        );
        assert_eq!(alike, EACH);
    }
    assert!((0..count).all(|label| labels.contains(&label)));
    Ok(())
}

/// The distance between two rows.
fn apart(a: &Mat<f64>, i: usize, j: usize) -> f64 {
    (0..a.ncols())
        .map(|k| (a[(i, k)] - a[(j, k)]).powi(2))
        .sum::<f64>()
        .sqrt()
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
