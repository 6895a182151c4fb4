//! Cross-validation of a few components of a large sparse table, by fitting each fold afresh.
//!
//! The summaries of [`super::cross_validation`] are dense squares with a side for each variable. Here a
//! fold costs one truncated PCA. Its scores are orthogonal, so each component's coefficient is found
//! alone, and one pass gives the errors for every number of them.

use alloc::vec::Vec;

use core_mat::kernels::{add_scaled, dot, norm};
use core_mat::{Real, SparseMat};

use super::cross_validation::Partition;
use super::line::centre;
use crate::numbers::{converted, filled, listed, rounded};
use crate::{Error, Keep, PcaOptions};

/// Up to this many variables, their dense summaries are cheap.
const NARROW: usize = 512;

/// Whether this is the way to validate the `most` components of a sparse table of this shape.
#[inline]
pub(super) fn pays((n, p): (usize, usize), most: usize) -> bool {
    p > NARROW && 4 * most < n.min(p)
}

/// The root-mean-square error on rows left out, for each number of components up to the `most`.
pub(super) fn errors<T: Real>(
    options: PcaOptions<'_>,
    most: usize,
    x: &SparseMat<T>,
    y: &[f64],
    folds: Partition,
) -> Result<Vec<f64>, Error> {
    let mut lengths = filled(0.0, most + 1)?;
    for fold in 0..folds.count {
        options
            .monitor
            .report("validation", fold, Some(folds.count))?;
        let held = folds.rows(fold)?;
        let training = listed((0..y.len()).filter(|i| held.binary_search(i).is_err()))?;
        let mut response = listed(training.iter().map(|&i| y[i]))?;
        let mean = centre(&mut response);
        let mut residual = listed(held.iter().map(|&i| y[i] - mean))?;

        // A variable that is constant without the fold says nothing, and could not be scaled.
        let all = listed(0..x.ncols())?;
        let constant = constant_columns(&part(x, &training, &all)?)?;
        let columns = listed(
            all.into_iter()
                .filter(|j| constant.binary_search(j).is_err()),
        )?;
        let (fitted, held) = (part(x, &training, &columns)?, part(x, &held, &columns)?);
        let k = most.min(columns.len());
        let pca = (k > 0)
            .then(|| options.keep(Keep::Count(k)).fit_sparse(&fitted))
            .transpose()?;
        let scores = |x| match &pca {
            Some(pca) => Ok::<_, Error>(converted::<T, f64>(pca.transform_sparse(x)?.view())?),
            None => Ok(core_mat::Mat::zeros(0, 0)),
        };
        let (fitted, held) = (scores(&fitted)?, scores(&held)?);
        for (count, length) in lengths.iter_mut().enumerate() {
            if let (Some(pca), Some(c)) = (&pca, count.checked_sub(1))
                && c < k
                && !pca.is_empty_component(c)
            {
                let size = norm(fitted.col(c));
                let coefficient = dot(fitted.col(c), &response) / size / size;
                add_scaled(&mut residual, -coefficient, held.col(c));
            }
            *length = libm::hypot(*length, norm(&residual));
        }
    }
    rounded(
        lengths
            .iter()
            .map(|length| length / Real::sqrt(y.len() as f64)),
    )
}

/// Some `rows` and `columns`, which ascend.
fn part<T: Real>(
    x: &SparseMat<T>,
    rows: &[usize],
    columns: &[usize],
) -> Result<SparseMat<T>, Error> {
    let entries = rows.iter().enumerate().flat_map(|(to, &i)| {
        let (places, values) = x.row(i);
        let entry =
            move |(&j, &x): (&u32, &T)| Some((to, columns.binary_search(&(j as usize)).ok()?, x));
        places.iter().zip(values).filter_map(entry)
    });
    let part = SparseMat::from_triplets(rows.len(), columns.len(), entries);
    Ok(crate::numbers::granted(part.ok())?)
}

/// The columns of a sparse table that have one value in every row, in order. They cannot be scaled.
///
/// # Errors
/// If memory runs out.
pub fn constant_columns<T: Real>(x: &SparseMat<T>) -> Result<Vec<usize>, Error> {
    let (n, p) = x.shape();
    let first = listed((0..p).map(|j| if n > 0 { x.get(0, j) } else { T::ZERO }))?;
    let (mut stored, mut varies) = (filled(0, p)?, filled(false, p)?);
    for (_, j, value) in x.entries() {
        stored[j] += 1;
        varies[j] |= value != first[j];
    }
    let is_constant = |&j: &usize| !varies[j] && (first[j] == T::ZERO || stored[j] == n);
    Ok(listed((0..p).filter(is_constant))?)
}
