//! Compressing a picture and taking the noise out of it, both by keeping a few singular values.

use scree_examples::{Result, noise};
use stats::decomp::{self, Mat, Rank};

fn main() -> Result {
    // A box and a round blob have rank one each, and slanting stripes have rank two.
    let picture = Mat::from_fn(24, 72, |i, j| {
        let (y, x) = (i as f64, j as f64 / 2.0);
        let is_in_box = (3..12).contains(&i) && (8..28).contains(&j);
        let blob = (-((x - 25.0).powi(2) + (y - 15.0).powi(2)) / 30.0).exp();
        0.8 * f64::from(is_in_box) + blob + 0.2 * (0.7 * (x + y)).sin()
    });
    draw("The picture", &picture);
    compress(&picture)?;
    denoise(&picture)
}

/// The error of each rank is known beforehand: it is the length of the values that are left out.
fn compress(picture: &Mat<f64>) -> Result {
    let s = decomp::singular_values(picture)?;
    println!("\nrank  numbers  relative error");
    for k in 1..=4 {
        let f = decomp::low_rank(picture, Rank::Count(k))?;
        println!("{k:4}{:9}{:16.3}", f.storage(), f.relative_error());
        let left_out = s[k..].iter().map(|s| s * s).sum::<f64>().sqrt();
        assert!(((f.to_dense()? - picture).norm_frobenius() - left_out).abs() < 1e-12);
    }

    let f = decomp::low_rank(picture, Rank::Energy(0.8))?;
    let (k, kept, all) = (f.rank(), f.storage(), f.dense_storage());
    draw(
        &format!("80% of the energy: rank {k}, in {kept} numbers of {all}"),
        &f.to_dense()?,
    );
    assert_eq!((k, kept, all), (2, 194, 1728));
    Ok(())
}

/// Noise spreads over all the singular values, and the picture stays in the first few.
fn denoise(picture: &Mat<f64>) -> Result {
    let noisy = picture + noise(24, 72, 1) * 0.12;
    let f = decomp::low_rank(&noisy, Rank::GavishDonoho)?;
    let cleaned = f.to_dense()?;

    let error = |a: &Mat<f64>| (a - picture).norm_frobenius() / picture.norm_frobenius();
    let (before, after) = (error(&noisy), error(&cleaned));
    draw(&format!("With noise: error {before:.3}"), &noisy);
    draw(
        &format!("The {} values above the noise: error {after:.3}", f.rank()),
        &cleaned,
    );
    assert_eq!(f.rank(), 4);
    assert!(after < 0.6 * before);
    Ok(())
}

/// Prints a character for each entry, with more ink for a larger one.
fn draw(title: &str, a: &Mat<f64>) {
    const SHADES: &[u8] = b" .:-=+*#%@";
    let shade = |x: f64| char::from(SHADES[(8.0 * x + 1.5).clamp(0.0, 9.0) as usize]);
    println!("\n{title}");
    for i in 0..a.nrows() {
        println!("{}", String::from_iter(a.rows(i..=i).entries().map(shade)));
    }
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
