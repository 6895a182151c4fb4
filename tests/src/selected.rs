//! What a part of the spectrum must satisfy. The whole decomposition, which is judged elsewhere, gives the values.

use crate::solvers::first_wrong_sign;
use crate::yardstick::{LIMIT, orthogonality, partial_residual, worse};
use core_mat::{MatRef, Real, Scalar};
use decomp::{Select, Svd, SymmetricEigen};
use std::ops::Range;

type Verdict = Result<(), String>;

/// Checks the eigenpairs at each of these ranges of places.
pub fn check_eigen<T: Scalar>(a: MatRef<T>, ranges: &[Range<usize>]) -> Verdict {
    let all = decomp::symmetric_eigenvalues(a).map_err(|error| error.to_string())?;
    for_each(&all, ranges, |select, places| {
        let options = SymmetricEigen::options().select(select);
        let (e, alone) = (options.compute(a)?, options.values(a)?.values);
        let z = e.vectors.view();
        let values = [&e.values, &alone].map(|values| value_error(values, &all, places.clone()));
        let ratios = [
            values[0],
            values[1],
            orthogonality(z),
            partial_residual(a.into(), z, &e.values, z),
        ];
        Ok((ratios.into_iter().fold(0.0, worse), first_wrong_sign(z)))
    })
}

/// The same for singular triplets.
pub fn check_svd<T: Scalar>(a: MatRef<T>, ranges: &[Range<usize>]) -> Verdict {
    let all = decomp::singular_values(a).map_err(|error| error.to_string())?;
    for_each(&all, ranges, |select, places| {
        let options = Svd::options().select(select);
        let (f, right, alone) = (
            options.compute(a)?,
            options.right_vectors(a)?,
            options.values(a)?,
        );
        let (u, v) = (f.u.view(), f.v.view());
        let values =
            [&f.s, &right.s, &alone.s].map(|values| value_error(values, &all, places.clone()));
        let vectors = [u, v, right.v.view()].map(orthogonality);
        let residuals = [
            partial_residual(a.into(), v, &f.s, u),
            partial_residual(a.adjoint(), u, &f.s, v),
        ];
        let ratios = values.into_iter().chain(vectors).chain(residuals);
        Ok((
            ratios.fold(0.0, worse),
            first_wrong_sign(v).or(first_wrong_sign(right.v.view())),
        ))
    })
}

/// Judges each range by its indices and, where gaps set it apart, as an interval. `judge` returns the
/// worst ratio, and any vector that has the wrong sign.
fn for_each<R: Real>(
    all: &[R],
    ranges: &[Range<usize>],
    judge: impl Fn(Select, Range<usize>) -> Result<(f64, Option<usize>), decomp::Error>,
) -> Verdict {
    let margin = 2.0
        * LIMIT
        * all.len() as f64
        * R::EPSILON.to_f64()
        * MatRef::from(all).norm_max().to_f64();
    let bound = |k: usize| match k {
        0 => Some(f64::INFINITY),
        _ if k == all.len() => Some(f64::NEG_INFINITY),
        _ => {
            let (above, below) = (all[k - 1].to_f64(), all[k].to_f64());
            (above - below > margin).then_some(above / 2.0 + below / 2.0)
        }
    };
    for places in ranges {
        let interval = bound(places.end)
            .zip(bound(places.start))
            .map(|(low, high)| Select::Between(low, high));
        for select in [Some(Select::Indices(places.clone())), interval]
            .into_iter()
            .flatten()
        {
            match judge(select.clone(), places.clone()) {
                Ok((ratio, None)) if ratio < LIMIT => {}
                outcome => {
                    return Err(format!(
                        "{select:?} gives the ratio and wrong sign {outcome:?}"
                    ));
                }
            }
        }
    }
    Ok(())
}

/// The largest error of descending values, over n·ε times the largest of `all`.
fn value_error<R: Real>(found: &[R], all: &[R], places: Range<usize>) -> f64 {
    if found.len() != places.len() || !found.is_sorted_by(|x, y| x >= y) {
        return f64::INFINITY;
    }
    let error = (MatRef::from(found) - &all[places]).norm_max().to_f64();
    let largest = MatRef::from(all).norm_max().to_f64().max(f64::MIN_POSITIVE);
    error / largest / (all.len() as f64 * R::EPSILON.to_f64())
}
