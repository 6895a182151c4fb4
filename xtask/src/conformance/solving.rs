//! Least squares on NIST's Statistical Reference Datasets, and low rank on a photograph.

use super::read;
use anyhow::{Context, Result, ensure};
use core_mat::{Mat, MatRef};
use decomp::{Rank, least_squares, low_rank};
use serde_json::Value;
use std::path::Path;

const NIST: &str = include_str!("../../../tests/fixtures/nist.json");
const CAMERA: &str = include_str!("../../../tests/fixtures/camera.json");

pub fn run(dir: &Path) -> Result<()> {
    nist(&dir.join("nist"))?;
    camera(&dir.join("image/camera.pgm"))
}

fn number(value: &Value) -> Result<f64> {
    value.as_f64().context("the reference lacks a number")
}

fn numbers(value: &Value) -> Result<Vec<f64>> {
    let list = value.as_array().context("the reference lacks a list")?;
    list.iter().map(number).collect()
}

/// Each set must come within half a digit of what its numbers, rounded to f64, allow.
fn nist(dir: &Path) -> Result<()> {
    let reference: Value = serde_json::from_str(NIST)?;
    let sets = reference["sets"].as_object().context("no sets")?;
    println!(
        "{:10}{:>12}{:>12}{:>12}",
        "digits", "allocating", "lent memory", "attainable"
    );
    let mut short = Vec::new();
    for (name, set) in sets {
        let (certified, attainable) = (
            numbers(&set["certified"])?,
            number(&set["digits"]["attainable"])?,
        );
        let (a, y) = design(
            &read(&dir.join(format!("{name}.dat")))?,
            name,
            certified.len(),
        )?;
        ensure!(
            a.nrows() as f64 == number(&set["rows"])?,
            "{name} has {} rows",
            a.nrows()
        );
        let (mut lent, mut residual) = (Mat::zeros(a.ncols(), 1), Mat::zeros(a.nrows(), 1));
        let mut scratch = vec![0.0; least_squares::scratch_len(a.nrows(), a.ncols(), 1)];
        least_squares::solve_into(&a, &y, lent.view_mut(), residual.view_mut(), &mut scratch)?;
        let digits = [least_squares(&a, &y)?.x, lent].map(|x| {
            let errors = x
                .col(0)
                .iter()
                .zip(&certified)
                .map(|(x, c)| ((x - c) / c).abs());
            -errors.fold(1e-15, scree_tests::yardstick::worse).log10()
        });
        println!(
            "{name:10}{:12.2}{:12.2}{attainable:12.2}",
            digits[0], digits[1]
        );
        short.extend((!digits.iter().all(|&digits| digits >= attainable - 0.5)).then_some(name));
    }
    ensure!(
        sets.len() == 11 && short.is_empty(),
        "too few digits on {short:?}"
    );
    Ok(())
}

/// The design matrix and the response. The data starts on line 61, with the response first.
fn design(file: &str, name: &str, parameters: usize) -> Result<(Mat<f64>, Vec<f64>)> {
    let lines = file.lines().skip(60).filter(|line| !line.trim().is_empty());
    let rows = lines.map(|line| line.split_whitespace().map(str::parse).collect());
    let rows: Vec<Vec<f64>> = rows.collect::<Result<_, _>>().context(name.to_owned())?;
    let width = if name == "Longley" { parameters } else { 2 };
    ensure!(
        rows.iter().all(|row| row.len() == width),
        "{name} has a row of another length"
    );
    let a = Mat::from_fn(rows.len(), parameters, |i, j| match name {
        "NoInt1" | "NoInt2" => rows[i][1],
        "Longley" if j > 0 => rows[i][j],
        _ => power(rows[i][1], j),
    });
    Ok((a, rows.iter().map(|row| row[0]).collect()))
}

/// xʲ rounded once, as the reference has it: the rounding error of each product is carried along.
fn power(x: f64, j: usize) -> f64 {
    let (high, low) = (0..j).fold((1.0_f64, 0.0), |(high, low), _| {
        (high * x, high.mul_add(x, -(high * x)) + low * x)
    });
    high + low
}

fn camera(path: &Path) -> Result<()> {
    let reference: Value = serde_json::from_str(CAMERA)?;
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let pixels = bytes
        .strip_prefix(b"P5\n512 512\n255\n")
        .filter(|pixels| pixels.len() == 512 * 512);
    let pixels = pixels.context("the photograph is not a 512×512 PGM")?;
    let pixels = Vec::from_iter(pixels.iter().map(|&grey| f64::from(grey)));
    let a = MatRef::from_row_major(&pixels, 512, 512);
    let close = |what: &str, found: f64, expected: f64| {
        let is_close = (found / expected - 1.0).abs() < 1e-12;
        ensure!(is_close, "{what} is {found}, not {expected}");
        Ok(())
    };
    let first = numbers(&reference["singular_first"])?;
    for (found, &expected) in decomp::truncated_svd(a, first.len())?
        .s
        .into_iter()
        .zip(&first)
    {
        close("a singular value", found, expected)?;
    }
    let rank = low_rank(a, Rank::Energy(0.9))?.rank();
    close(
        "the rank for 90%",
        rank as f64,
        number(&reference["rank_for_90_percent_energy"])?,
    )?;
    for k in [20, 50] {
        let (f, expected) = (
            low_rank(a, Rank::Count(k))?,
            &reference[format!("rank_{k}")],
        );
        let spectral = decomp::norm_2(f.to_dense()? - a)? / f.s[0];
        let psnr = 20.0 * (255.0 * 512.0 / f.error).log10();
        close(
            "the error",
            f.relative_error(),
            number(&expected["relative_frobenius_error"])?,
        )?;
        close(
            "the spectral error",
            spectral,
            number(&expected["relative_spectral_error"])?,
        )?;
        close("the PSNR", psnr, number(&expected["psnr_db"])?)?;
        println!(
            "camera at rank {k}: relative error {:.6}, {psnr:.2} dB",
            f.relative_error()
        );
    }
    Ok(())
}
