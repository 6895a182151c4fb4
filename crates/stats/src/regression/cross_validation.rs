//! Cross-validation that refits everything, from one pass over the data.
//!
//! A fold's [`Summary`] of the variables and the response holds all that least squares needs: to
//! fit, and to find the sum of squared errors of any line on that fold. The folds are the leaves of
//! a binary tree of merged summaries, and the rows outside a node are those outside its parent and
//! those of its sibling. So f folds take 3·f merges and f small SVDs.

use alloc::{vec, vec::Vec};

use core_mat::kernels::{self, add_scaled, dot, multiply, norm};
use core_mat::{MatRef, Real};
use decomp::Monitor;
use decomp::internal::matrix;

use crate::pca::summary::Summary;
use crate::{Error, Pca};

/// How cross-validation cuts up the rows. Nothing is shuffled, so a result can be repeated anywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folds {
    /// Into this many folds, dealt out in turn like cards. It suits rows that are sorted.
    Interleaved(usize),
    /// Into this many runs of neighbouring rows. It suits rows that resemble their neighbours, as
    /// those of a time series do.
    Consecutive(usize),
    /// Each row is a fold.
    LeaveOneOut,
}

/// Folds that suit the number of rows.
#[derive(Clone, Copy)]
pub(super) struct Partition {
    rows: usize,
    count: usize,
    interleaved: bool,
}

impl Folds {
    pub(super) fn of(self, rows: usize) -> Result<Partition, Error> {
        let count = match self {
            Self::Interleaved(count) | Self::Consecutive(count) => count,
            Self::LeaveOneOut => rows,
        };
        if !(2..=rows).contains(&count) {
            return Err(Error::InvalidFolds { folds: count, rows });
        }
        Ok(Partition {
            rows,
            count,
            interleaved: matches!(self, Self::Interleaved(_)),
        })
    }
}

impl Partition {
    /// The rows of a fold. If they cannot all be as long, the first folds have one more.
    fn rows(self, fold: usize) -> Vec<usize> {
        let start =
            |fold: usize| fold * (self.rows / self.count) + fold.min(self.rows % self.count);
        match self.interleaved {
            true => (fold..self.rows).step_by(self.count).collect(),
            false => (start(fold)..start(fold + 1)).collect(),
        }
    }
}

/// The root-mean-square error on rows left out, for each number of components up to those of `pca`.
pub(super) fn errors<T: Real>(
    pca: &Pca<T>,
    x: MatRef<'_, T>,
    y: &[f64],
    folds: Partition,
    monitor: Monitor<'_>,
) -> Result<Vec<f64>, Error> {
    let (count, nodes) = (folds.count, tree(x, y, folds, monitor)?);
    let mut judge = Judge {
        scale: pca.scale().is_some(),
        used: (0..pca.components())
            .map(|k| !pca.is_empty_component(k))
            .collect(),
        unit: norm(y),
        squares: vec![0.0; pca.components() + 1],
    };
    let (mut pending, mut done) = (vec![(1, Summary::empty(x.ncols() + 1))], 0);
    while let Some((node, outside)) = pending.pop() {
        if node >= count {
            monitor.report("validation", done, Some(count))?;
            judge.add(&outside, &nodes[node])?;
            done += 1;
        } else {
            for child in [2 * node + 1, 2 * node] {
                pending.push((child, outside.merged(&nodes[child ^ 1])?));
            }
        }
    }
    let root_mean = |squares: &f64| judge.unit * Real::sqrt(squares / y.len() as f64);
    Ok(judge.squares.iter().map(root_mean).collect())
}

/// The summaries of the tree. Node i has the children 2i and 2i + 1, and the folds come last. The
/// root, node 1, is not needed and is left empty.
fn tree<T: Real>(
    x: MatRef<'_, T>,
    y: &[f64],
    folds: Partition,
    monitor: Monitor<'_>,
) -> Result<Vec<Summary>, Error> {
    let count = folds.count;
    let mut nodes = vec![Summary::empty(x.ncols() + 1); 2 * count];
    for node in (2..2 * count).rev() {
        monitor.report("folds", 2 * count - 1 - node, Some(2 * count - 2))?;
        nodes[node] = match node.checked_sub(count) {
            Some(fold) => summary_of(x, y, &folds.rows(fold))?,
            None => nodes[2 * node].merged(&nodes[2 * node + 1])?,
        };
    }
    Ok(nodes)
}

/// The summary of some rows of `x`, with the response as one more column.
fn summary_of<T: Real>(x: MatRef<'_, T>, y: &[f64], rows: &[usize]) -> Result<Summary, Error> {
    let p = x.ncols();
    let mut summary = Summary::empty(p + 1);
    for rows in rows.chunks((16 * p).max(1 << 14)) {
        let mut block = matrix(p + 1, rows.len())?;
        for (k, &i) in rows.iter().enumerate() {
            let row = (0..p).map(|j| x[(i, j)].to_f64()).chain([y[i]]);
            block
                .col_mut(k)
                .iter_mut()
                .zip(row)
                .for_each(|(to, x)| *to = x);
        }
        summary = summary.with_rows(block.t(), None)?;
    }
    Ok(summary)
}

/// Adds up the squared errors of each number of components.
struct Judge {
    scale: bool,
    /// Whether each component of the whole data is more than rounding error.
    used: Vec<bool>,
    /// What errors are divided by, to keep their squares in range.
    unit: f64,
    squares: Vec<f64>,
}

impl Judge {
    /// Fits to the rows of `training`, and adds the errors on those of `fold`.
    fn add(&mut self, training: &Summary, fold: &Summary) -> Result<(), Error> {
        let p = training.factor.ncols() - 1;
        let (mut fitted, mut held) = (training.factor.clone(), fold.about(&training.mean)?);
        if self.scale {
            (0..p).for_each(|j| scale_alike(fitted.col_mut(j), held.col_mut(j)));
        }
        let found = decomp::svd(fitted.cols(..p))?;
        let known = self
            .used
            .len()
            .min(found.s.len())
            .min(training.rows as usize - 1);
        let mut scores = matrix(held.nrows(), known)?;
        multiply(scores.view_mut(), held.cols(..p), found.v.cols(..known));

        let noise = crate::pca::noise_of_svd(found.s[0], (training.rows as usize, p));
        let residual = held.col_mut(p);
        for (count, squares) in self.squares.iter_mut().enumerate() {
            if let Some(k) = count.checked_sub(1)
                && k < known
                && self.used[k]
                && found.s[k] > noise
            {
                let coefficient = dot(found.u.col(k), fitted.col(p)) / found.s[k];
                add_scaled(residual, -coefficient, scores.col(k));
            }
            let error = norm(residual) / self.unit;
            *squares += error * error;
        }
        Ok(())
    }
}

/// Divides a variable by its length in the `fitted` rows. If it is constant there, it says nothing.
fn scale_alike(fitted: &mut [f64], held: &mut [f64]) {
    let length = norm(fitted);
    let factor = if length >= f64::MIN_POSITIVE {
        1.0 / length
    } else {
        0.0
    };
    kernels::scale(fitted, factor);
    kernels::scale(held, factor);
}
