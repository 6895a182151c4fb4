//! Parts of the spectrum of sparse matrices: of pencils whose values are known by construction, and of
//! structured matrices against the dense solvers.

use super::{Verdict, structured, under};
use crate::matrices::rounded;
use crate::random::Random;
use crate::yardstick::{LIMIT, orthogonality, widened, worse};
use core_mat::{Mat, Real, SparseMat};
use decomp::{Error, TruncatedEigen, TruncatedSvd, Which};

/// Checks one problem of any of the three kinds.
pub fn check<T: Real>(random: &mut Random) -> Verdict {
    match random.below(4) {
        0 => eigenvalues::<T>(random),
        1 => singular_values::<T>(random),
        _ => pencil::<T>(random),
    }
}

/// How far the `found` values are from being the wanted ones of the `exact`. Either of two values that
/// are equally near will do.
pub fn error_of(found: &[f64], exact: &[f64], which: Which) -> f64 {
    let distance = |&value: &f64| match which {
        Which::Smallest => value,
        Which::Magnitude => -value.abs(),
        Which::Near(centre) => (value - centre).abs(),
        _ => -value,
    };
    let [ours, theirs] = [found, exact].map(|values| {
        let mut distances = Vec::from_iter(values.iter().map(distance));
        distances.sort_by(f64::total_cmp);
        distances
    });
    let from_any = |value: &f64| {
        exact
            .iter()
            .map(|x| (x - value).abs())
            .fold(f64::MAX, f64::min)
    };
    let from_own = ours
        .iter()
        .zip(theirs)
        .map(|(ours, theirs)| (ours - theirs).abs());
    found.iter().map(from_any).chain(from_own).fold(0.0, worse)
}

/// A part, and a number of values. A centre is one of the values, or lies between two, or outside.
fn any_part(random: &mut Random, exact: &[f64]) -> (Which, usize) {
    let (x, y) = (
        exact[random.below(exact.len())],
        exact[random.below(exact.len())],
    );
    let centre = [x, 0.3 * x + 0.7 * y, 3.0 * x, 0.0][random.below(4)];
    let parts = [Which::Smallest, Which::Near(centre), Which::Magnitude];
    let most = [exact.len(), exact.len().min(6)][random.below(2)];
    (parts[random.below(5) / 2], 1 + random.below(most))
}

fn widen<T: Real>(values: &[T]) -> Vec<f64> {
    values.iter().map(|value| value.to_f64()).collect()
}

fn largest(values: &[f64]) -> f64 {
    values
        .iter()
        .fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()))
}

fn sparse<T: Real>(a: &Mat<T>) -> Result<SparseMat<T>, String> {
    SparseMat::from_dense(a).map_err(|error| error.to_string())
}

/// Bᵀ·diag(d)·B and Bᵀ·diag(m)·B have the values d/m. Their entries are exact, and the null space of the
/// second is along the axes only if B is the identity.
fn pencil<T: Real>(random: &mut Random) -> Verdict {
    let n = 2 + random.below(60);
    let (coupling, span) = (
        [0.0, 0.5, 0.25][random.below(3)],
        [3, 40, 1000][random.below(3)],
    );
    let (offset, massless) = ([0.0, -2.0, 1.0, 500.0][random.below(4)], random.below(3));
    let mut b = Mat::identity(n, n);
    (1..n).for_each(|i| b[(i, i - 1 - random.below(i.min(3)))] = coupling * random.sign());
    let m = Vec::from_iter((0..n).map(|i| match i > 0 && random.below(3) < massless {
        true => 0.0,
        false => [1.0, 2.0, 0.25][random.below(3)],
    }));
    let d = Vec::from_iter(m.iter().map(|&m| match m == 0.0 {
        true => 1.0 + random.below(span) as f64,
        false => m * (offset + random.below(span) as f64),
    }));
    let exact = Vec::from_iter((0..n).filter(|&i| m[i] > 0.0).map(|i| d[i] / m[i]));
    let [a, mass] = [d, m].map(|diagonal| b.t() * Mat::from_diagonal(&diagonal) * &b);
    let (which, k) = any_part(random, &exact);
    let given = sparse(&rounded::<T>(mass.view()))?;
    let options = TruncatedEigen::options().which(which).mass(&given);
    let outcome = options
        .compute(sparse(&rounded::<T>(a.view()))?, k)
        .map_err(Error::from);
    let verdict = (|| {
        let e = match outcome {
            Err(Error::NotPositiveDefinite { .. })
                if which == Which::Magnitude && exact.len() < n =>
            {
                return Ok(());
            }
            outcome => outcome.map_err(|error| error.to_string())?,
        };
        let (values, x) = (widen(&e.values), widened(e.vectors.view()));
        let (size, limit) = (a.norm_1(), 16.0 * options.tolerance_for((n, n)));
        under(
            "a value's error",
            error_of(&values, &exact, which) / size.max(1.0),
            limit,
        )?;
        let errors = &a * &x - &mass * &x * Mat::from_diagonal(&values);
        under(
            "a residual",
            errors.norm_max() / size.max(1.0) / x.norm_max(),
            limit,
        )?;
        let gram = x.t() * &mass * &x - Mat::identity(k, k);
        under(
            "orthogonality",
            gram.norm_1() / (n as f64 * T::EPSILON.to_f64()),
            LIMIT,
        )?;
        under(
            "uncertified",
            f64::from(which != Which::Magnitude && !e.is_certified),
            1.0,
        )
    })();
    verdict.map_err(|fault| {
        format!("{fault}, for {which:?}, k = {k}, n = {n}, coupling {coupling}, of {exact:?}")
    })
}

fn eigenvalues<T: Real>(random: &mut Random) -> Verdict {
    let n = 1 + random.below(40);
    let a = structured::<T>(random, n, n);
    let a = Mat::from_fn(n, n, |i, j| a[(i.max(j), i.min(j))]);
    let exact =
        decomp::symmetric_eigenvalues(&widened(a.view())).map_err(|error| error.to_string())?;
    let (which, k) = any_part(random, &exact);
    let options = TruncatedEigen::options().which(which);
    let verdict = (|| {
        let e = options
            .compute(sparse(&a)?, k)
            .map_err(|error| error.to_string())?;
        let norm = largest(&exact).max(T::MIN_POSITIVE.to_f64());
        under("orthogonality", orthogonality(e.vectors.view()), LIMIT)?;
        under(
            "a value's error",
            error_of(&widen(&e.values), &exact, which) / norm,
            16.0 * options.tolerance_for((n, n)),
        )
    })();
    verdict.map_err(|fault| format!("eigen: {fault}, for {which:?}, k = {k}, on\n{a:?}"))
}

fn singular_values<T: Real>(random: &mut Random) -> Verdict {
    let (m, n) = (1 + random.below(40), 1 + random.below(40));
    let a = structured::<T>(random, m, n);
    let exact = decomp::singular_values(&widened(a.view())).map_err(|error| error.to_string())?;
    let (which, k) = any_part(random, &exact);
    let options = TruncatedSvd::options().which(which);
    let verdict = (|| {
        let f = options
            .compute(sparse(&a)?, k)
            .map_err(|error| error.to_string())?;
        let norm = largest(&exact).max(T::MIN_POSITIVE.to_f64());
        under(
            "orthogonality",
            worse(orthogonality(f.u.view()), orthogonality(f.v.view())),
            LIMIT,
        )?;
        under(
            "a value's error",
            error_of(&widen(&f.s), &exact, which) / norm,
            16.0 * options.tolerance_for((m, n)),
        )
    })();
    verdict.map_err(|fault| format!("SVD: {fault}, for {which:?}, k = {k}, on\n{a:?}"))
}
