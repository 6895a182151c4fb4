//! Properties that hold for every matrix, checked on one that is drawn from a seed.
//!
//! The matrices are structured, because random ones never have the ties, zeros and gaps in size on
//! which solvers break. The modules hold problems whose answers are known by construction or in exact
//! fractions. The tests run a few thousand seeds, and `cargo xtask soak` any number.

mod blocks;
mod fits;
mod general;
mod generalized;
mod imputation;
pub mod spectrum;
mod systems;
pub mod whitening;

use crate::matrices::rounded;
use crate::random::Random;
use crate::selected::{check_eigen, check_svd};
use crate::solvers::{Job, Known, Solver};
use crate::yardstick::{LIMIT, orthogonality, value_ratio, widened};
use core_mat::{Complex, Mat, MatRef, Operator, Real, Scalar, SparseMat};
use decomp::{TruncatedEigen, TruncatedMethod, TruncatedSvd, least_squares};

type Verdict = Result<(), String>;

/// Checks every property on this seed's matrix, and says which failed on what.
pub fn check(seed: u64) -> Verdict {
    if seed.is_multiple_of(2) {
        check_in::<f64>(seed)
    } else {
        check_in::<f32>(seed)
    }
}

/// Checks one problem whose answer is known some other way. The seed chooses its kind too.
pub fn check_known(seed: u64) -> Verdict {
    fn check<T: Real>(seed: u64) -> Verdict {
        let kinds = [
            fits::least_squares::<T>,
            fits::regression::<T>,
            blocks::check::<T>,
            general::check::<T>,
            generalized::check::<T>,
            whitening::check::<T>,
            imputation::check::<T>,
            systems::check::<T>,
            crate::sparse::check_any::<T>,
            spectrum::check::<T>,
        ];
        let verdict = kinds[(seed / 2) as usize % kinds.len()](&mut Random::new(seed));
        verdict.map_err(|fault| format!("in {}: {fault}", std::any::type_name::<T>()))
    }
    [check::<f64>, check::<f32>][seed as usize % 2](seed)
}

fn check_in<T: Real>(seed: u64) -> Verdict {
    let random = &mut Random::new(seed);
    let reach = [4, 8, 8, 16, 16, 40][random.below(6)];
    let (m, n) = (
        1 + random.below(reach) * (1 + random.below(8) / 7 * 3),
        1 + random.below(reach),
    );
    let a = structured::<T>(random, m, n);
    let side = m.min(n);
    let symmetric = Mat::from_fn(side, side, |i, j| a[(i.max(j), i.min(j))]);
    let verdict = (|| {
        let values = solvers_agree(random, &Solver::SVD, &a)?;
        let eigenvalues = solvers_agree(random, &Solver::EIGEN, &symmetric)?;
        match random.below(8) {
            0 => truncation_agrees(random, &a, &values),
            1 => truncated_eigen_agrees(random, &symmetric, &eigenvalues),
            2 | 3 => least_squares_is_least(random, &a),
            4 => complex_solvers_agree(random, &a),
            5 if random.below(16) == 0 => parts_agree::<T>(random),
            _ => symmetries_hold(random, &a, &values),
        }
    })();
    verdict.map_err(|fault| format!("{fault}, in {} on\n{a:?}", std::any::type_name::<T>()))
}

/// Entries of one kind, with a few changes of structure. The largest stays far from overflow.
fn structured<T: Real>(random: &mut Random, m: usize, n: usize) -> Mat<T> {
    let range = if size_of::<T>() == 4 { 28 } else { 230 };
    let power =
        |random: &mut Random| 2.0_f64.powi(random.below(2 * range + 1) as i32 - range as i32);
    let (kind, eps) = (random.below(6), T::EPSILON.to_f64());
    let mut a = Mat::from_fn(m, n, |_, _| match kind {
        0 => random.below(2) as f64,
        1 => random.below(7) as f64 - 3.0,
        2 => 1.0 + eps * random.below(4) as f64,
        3 => random.sign() * power(random),
        4 => random.sign(),
        _ => random.normal(),
    });
    for _ in 0..random.below(4) {
        let (old, few) = (a.clone(), 1 + random.below(3));
        let factors = Vec::from_iter((0..m.max(n)).map(|_| power(random)));
        let change = random.below(9);
        a = Mat::from_fn(m, n, |i, j| match change {
            0 => old[(i / (few + 1), j)],
            1 => old[(i, j % (few + 1))],
            2 if random.below(4) > 0 => 0.0,
            3 if j < i || j > i + few => 0.0,
            4 if i.abs_diff(j) >= few => 0.0,
            5 => old[(i, j)] * factors[i],
            6 => old[(i, j)] * factors[j],
            7 if i / (few + 1) != j / (few + 1) => 0.0,
            7 => old[(i % (few + 1), j % (few + 1))],
            8 => old[(i, j)] * eps.sqrt() + f64::from(i == j),
            _ => old[(i, j)],
        });
    }
    rounded(a.view())
}

fn under(what: &str, ratio: f64, limit: f64) -> Verdict {
    (ratio <= limit)
        .then_some(())
        .ok_or_else(|| format!("{what} is {ratio:.2e}, over {limit:.1e}"))
}

/// One solver is right by the yardstick, and another finds the same values, which are returned.
fn solvers_agree<T: Scalar>(
    random: &mut Random,
    solvers: &[Solver],
    a: &Mat<T>,
) -> Result<Vec<f64>, String> {
    let mut pick = || solvers[random.below(solvers.len())];
    let (first, second) = (pick(), pick());
    let answer = first
        .solve(a.view(), Job::Vectors)
        .map_err(|error| format!("{first:?}: {error}"))?;
    let values = Vec::from_iter(answer.values.iter().map(|x| x.to_f64()));
    answer
        .judge(a.view(), Job::Vectors, &values)
        .map_err(|fault| format!("{first:?}: {fault}"))?;
    let job = second.jobs()[random.below(second.jobs().len())];
    for (job, verdict) in second.examine(a.view(), &[job], &Known::all(values.clone())) {
        verdict.map_err(|fault| format!("{second:?} {job:?} after {first:?}: {fault}"))?;
    }
    Ok(values)
}

/// The same for a complex matrix with these real parts, and for the Hermitian one that it holds.
fn complex_solvers_agree<T: Real>(random: &mut Random, re: &Mat<T>) -> Verdict {
    let ((m, n), side) = (re.shape(), re.nrows().min(re.ncols()));
    let a = match random.below(3) {
        0 => re.zip_map(&structured(random, m, n), Complex::new),
        1 => re.map(|x| [Complex::new(x, T::ZERO), Complex::new(T::ZERO, x)][random.below(2)]),
        _ => re.map(|x| Complex::new(x, -x)),
    };
    let mut hermitian = a.block(..side, ..side).to_mat();
    core_mat::kernels::mirror_lower(hermitian.view_mut());
    let agreed = solvers_agree(random, &Solver::SVD, &a)
        .and_then(|_| solvers_agree(random, &Solver::EIGEN, &hermitian));
    agreed
        .map(drop)
        .map_err(|fault| format!("{fault}, on\n{a:?}"))
}

/// A part of the spectrum of a matrix that is large enough to be solved in parts.
fn parts_agree<T: Real>(random: &mut Random) -> Verdict {
    let n = decomp::tuning::TUNED.selected_order + random.below(24);
    let m = n + random.below(2) * random.below(2 * n);
    let (a, start) = (
        structured::<T>(random, m, n),
        random.below(2) * random.below(n),
    );
    let range = start..start + 1 + random.below(n - start) / (1 + random.below(4));
    let symmetric = Mat::from_fn(n, n, |i, j| a[(i.max(j), i.min(j))]);
    let ranges = std::slice::from_ref(&range);
    let agreed = check_svd(a.view(), ranges).and_then(|()| check_eigen(symmetric.view(), ranges));
    agreed.map_err(|fault| format!("{fault}, on\n{a:?}"))
}

/// Transposing and permuting keep the values. A power of two scales them and changes no other bit.
fn symmetries_hold<T: Real>(random: &mut Random, a: &Mat<T>, values: &[f64]) -> Verdict {
    let ((m, n), solver) = (a.shape(), Solver::SVD[random.below(4)]);
    let solve = |a: MatRef<T>, job| {
        solver
            .solve(a, job)
            .map_err(|error| format!("{solver:?}: {error}"))
    };
    let (rows, cols) = (random.permutation(m), random.permutation(n));
    let permuted = Mat::from_fn(m, n, |i, j| a[(rows[i], cols[j])]);
    let moved = solve(permuted.t(), Job::Values)?.values;
    under(
        "the change from permuting",
        value_ratio(&moved, values, m.max(n)),
        LIMIT,
    )?;

    // Whether the Gram matrix is tried depends on the range, and subnormal numbers do not scale.
    let is_usual = |x: &T| *x == T::ZERO || (T::EPSILON..T::ONE / T::EPSILON).contains(&x.abs());
    if !a.as_slice().iter().all(is_usual) {
        return Ok(());
    }
    let factor = T::from_usize(16);
    let (before, after) = (
        solve(a.view(), Job::Vectors)?,
        solve((a * factor).view(), Job::Vectors)?,
    );
    let scales = |(&x, &y): (&T, &T)| x * factor == y || x < T::MIN_POSITIVE;
    let is_same = (before.left, before.right) == (after.left, after.right);
    let holds = is_same && before.values.iter().zip(&after.values).all(scales);
    holds
        .then_some(())
        .ok_or(format!("{solver:?}: scaling by 16 changed some bits"))
}

/// The leading values are within a few times the `tolerance` of the dense solver's.
fn leading_agree<T: Real>(found: &[T], exact: &[f64], tolerance: f64) -> Verdict {
    let norm = exact
        .iter()
        .fold(T::MIN_POSITIVE.to_f64(), |norm, x| norm.max(x.abs()));
    let mut errors = found
        .iter()
        .zip(exact)
        .map(|(x, exact)| (x.to_f64() - exact).abs() / norm);
    errors.try_for_each(|error| under("a truncated value's error", error, 16.0 * tolerance))
}

fn truncation_agrees<T: Real>(random: &mut Random, a: &Mat<T>, values: &[f64]) -> Verdict {
    let (k, sparse) = (
        1 + random.below(values.len()),
        SparseMat::from_dense(a).map_err(|e| e.to_string())?,
    );
    let given: [&dyn Operator<T>; 2] = [a, &sparse];
    let options = TruncatedSvd::options().method(TruncatedMethod::Lanczos);
    let f = options
        .compute(given[random.below(2)], k)
        .map_err(|error| format!("truncated SVD, k = {k}: {error}"))?;
    under(
        "truncated orthogonality",
        orthogonality(f.u.view()).max(orthogonality(f.v.view())),
        LIMIT,
    )?;
    leading_agree(&f.s, values, options.tolerance_for(a.shape()))
}

fn truncated_eigen_agrees<T: Real>(random: &mut Random, a: &Mat<T>, values: &[f64]) -> Verdict {
    let (k, options) = (
        1 + random.below(values.len()),
        TruncatedEigen::options().method(TruncatedMethod::Lanczos),
    );
    let e = options
        .compute(a, k)
        .map_err(|error| format!("truncated eigen, k = {k}: {error}"))?;
    under(
        "truncated orthogonality",
        orthogonality(e.vectors.view()),
        LIMIT,
    )?;
    leading_agree(&e.values, values, options.tolerance_for(a.shape()))
}

/// The residual is that of x, and is orthogonal to each column, to rounding error in A·x.
fn least_squares_is_least<T: Real>(random: &mut Random, a: &Mat<T>) -> Verdict {
    let ((m, n), wide) = (a.shape(), widened(a.view()));
    let b = rounded::<T>(random.normal_matrix(m, 1).view());
    let fit = match least_squares(a, &b) {
        // A tiny column that is nearly a sum of others may need a coefficient beyond the range.
        Err(decomp::Error::Overflow)
            if a.as_slice()
                .iter()
                .any(|x| *x != T::ZERO && x.abs() < T::TINY) =>
        {
            return Ok(());
        }
        fit => fit.map_err(|error| format!("least squares: {error}"))?,
    };
    let (b, x, r) = (
        widened(b.view()),
        widened(fit.x.view()),
        widened(fit.residual.view()),
    );
    let length = |j: usize| wide.cols(j..=j).norm_frobenius();
    let terms = (0..n).map(|j| length(j) * x[(j, 0)].abs()).sum::<f64>() + b.norm_frobenius();
    let unit = terms * m.max(n) as f64 * T::EPSILON.to_f64();
    under(
        "the residual's error",
        (&b - &wide * &x - &r).norm_frobenius() / unit,
        LIMIT,
    )?;
    under(
        "the residual's length",
        r.norm_frobenius() - b.norm_frobenius(),
        LIMIT * m as f64 * T::EPSILON.to_f64() * b.norm_frobenius(),
    )?;
    (0..n).filter(|&j| length(j) > 0.0).try_for_each(|j| {
        let along = ((wide.cols(j..=j) / length(j)).t() * &r)[(0, 0)].abs();
        under("the residual along a column", along / unit, LIMIT)
    })
}
