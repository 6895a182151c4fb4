//! Cross-validation that refits everything, from one pass over the data.
//!
//! A fold's [`Summary`] of the variables and the response holds all that least squares needs: to
//! fit, and to find the sum of squared errors of any line on that fold. The folds are the leaves of
//! a binary tree of merged summaries, and the rows outside a node are those outside its parent and
//! those of its sibling. So f folds take 3·f merges and f small SVDs.

use alloc::{vec, vec::Vec};

use core_mat::Real;
use core_mat::kernels::{self, add_scaled, dot, matrix_vector_add, multiply, norm};
use decomp::{Monitor, Svd, SvdMethod};

use super::line::Rule;
use super::variables::Variables;
use crate::Error;
use crate::numbers::{matrix, rounded, with_room};
use crate::pca::noise_of_svd;
use crate::pca::summary::Summary;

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
    pub count: usize,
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
    pub fn rows(self, fold: usize) -> Result<Vec<usize>, Error> {
        let start =
            |fold: usize| fold * (self.rows / self.count) + fold.min(self.rows % self.count);
        let mut rows = with_room(self.rows / self.count + 1)?;
        match self.interleaved {
            true => rows.extend((fold..self.rows).step_by(self.count)),
            false => rows.extend(start(fold)..start(fold + 1)),
        }
        Ok(rows)
    }
}

/// The root-mean-square error on rows left out, for each number of components up to the `most`. From
/// the `rank` of all the rows on, the fit is ordinary least squares.
pub(super) fn errors<T: Real>(
    rule: Rule,
    (most, rank): (usize, usize),
    x: Variables<'_, T>,
    y: &[f64],
    folds: Partition,
    monitor: Monitor<'_>,
) -> Result<Vec<f64>, Error> {
    let (count, nodes) = (folds.count, tree(x, y, folds, monitor)?);
    let mut judge = Judge {
        rule,
        rank,
        unit: norm(y),
        squares: matrix(most + 1, 1)?.into_vec(),
    };
    let (mut pending, mut done) = (vec![(1, Summary::empty(x.shape().1 + 1))], 0);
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
    rounded(judge.squares.iter().map(root_mean))
}

/// The summaries of the tree. Node i has the children 2i and 2i + 1, and the folds come last. The
/// root, node 1, is not needed and is left empty.
fn tree<T: Real>(
    x: Variables<'_, T>,
    y: &[f64],
    folds: Partition,
    monitor: Monitor<'_>,
) -> Result<Vec<Summary>, Error> {
    let count = folds.count;
    let mut nodes = with_room(2 * count)?;
    nodes.resize(2 * count, Summary::empty(x.shape().1 + 1));
    for node in (2..2 * count).rev() {
        monitor.report("folds", 2 * count - 1 - node, Some(2 * count - 2))?;
        nodes[node] = match node.checked_sub(count) {
            Some(fold) => x.summary(y, &folds.rows(fold)?)?,
            None => nodes[2 * node].merged(&nodes[2 * node + 1])?,
        };
    }
    Ok(nodes)
}

/// Adds up the squared errors of each number of components.
struct Judge {
    rule: Rule,
    rank: usize,
    /// What errors are divided by, to keep their squares in range.
    unit: f64,
    squares: Vec<f64>,
}

impl Judge {
    /// Fits to the rows of `training`, and adds the errors on those of `fold`.
    fn add(&mut self, training: &Summary, fold: &Summary) -> Result<(), Error> {
        let p = training.factor.ncols() - 1;
        let (mut fitted, mut held) = (
            matrix(training.factor.nrows(), p + 1)?,
            fold.about(&training.mean)?,
        );
        fitted.view_mut().copy_from(training.factor.view());
        if self.rule.scale {
            (0..p).for_each(|j| scale_alike(fitted.col_mut(j), held.col_mut(j)));
        }
        let lengths: Vec<f64> = rounded((0..p).map(|j| norm(fitted.col(j))))?;
        let method = method_for(&lengths);
        let found = Svd::options().method(method).compute(fitted.cols(..p))?;
        let known = (self.squares.len() - 1)
            .min(found.s.len())
            .min(training.rows as usize - 1);
        let mut scores = matrix(held.nrows(), known)?;
        multiply(scores.view_mut(), held.cols(..p), found.v.cols(..known));

        let shape = (training.rows as usize, p);
        let noise = |k: usize| match method {
            SvdMethod::Jacobi => (found.v.col(k).iter().zip(&lengths))
                .map(|(v, d)| v.abs() * d)
                .sum(),
            _ => found.s[0],
        };
        let (residual, mut error) = (held.col_mut(p), 0.0);
        for (count, squares) in self.squares.iter_mut().enumerate() {
            if count < self.rank {
                if let Some(k) = count.checked_sub(1)
                    && k < known
                    && found.s[k] > noise_of_svd(noise(k), shape)
                {
                    let coefficient = dot(found.u.col(k), fitted.col(p)) / found.s[k];
                    add_scaled(residual, -coefficient, scores.col(k));
                }
                error = norm(residual) / self.unit;
            } else if count == self.rank {
                error = error_of_line(self.rule, training, fold)? / self.unit;
            }
            *squares += error * error;
        }
        Ok(())
    }
}

/// The solver for columns of these `lengths`. Only Jacobi's keeps small ones apart from large.
fn method_for(lengths: &[f64]) -> SvdMethod {
    let varying = || lengths.iter().copied().filter(|&length| length > 0.0);
    match varying().fold(0.0, f64::max) > 1e6 * varying().fold(f64::MAX, f64::min) {
        true => SvdMethod::Jacobi,
        false => SvdMethod::Auto,
    }
}

/// The length of the errors on the rows of `fold`, of the least-squares line through `training`.
fn error_of_line(rule: Rule, training: &Summary, fold: &Summary) -> Result<f64, Error> {
    let (line, mut held) = (rule.of_summary(training)?, fold.about(&training.mean)?);
    let (variables, response) = held.view_mut().split_cols(line.slopes.len());
    let errors = response.into_col(0);
    matrix_vector_add(errors, -1.0, variables.view(), &line.slopes);
    Ok(norm(errors))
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
