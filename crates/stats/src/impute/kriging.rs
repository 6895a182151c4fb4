//! Guessing a cell from the rows most like its own, which follows what a linear model cannot.
//!
//! The *donors* of a column are the rows in which it is observed. A distance counts only the cells
//! that the row has, each by how much it tells of that column. The nearest donors get the weights of
//! a Gaussian process with a kernel κ,
//!
//! ```text
//! w = (K + ν·I)⁻¹·k,    Kₐᵦ = κ(donor a, donor b),    kₐ = κ(donor a, the row)
//! ```
//!
//! which share one vote among donors that are alike, and follow a trend across them. They give
//! three guesses: the linear fill plus the weighted errors of the linear model on the donors; the
//! donors' own values, with the weights made to sum to 1; and the donors' mean by nearness alone.

use alloc::vec::Vec;

use core_mat::kernels::vector::{add_scaled_in, dot_in};
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{Mat, Real, threads};

use super::Result;
use super::memory::{copy, list, matrix, push, repeated, zeros};
use super::normal::Normal;
use super::table::Table;
use super::tree::{Branch, Tree};

/// The most donors that get a weight. It is a whole number of registers.
const NEAREST: usize = 32;

/// ν: the share of a donor's value that is taken for noise.
const NOISE: f64 = 0.1;

/// How much a difference in the linear fill counts, beside those in all the cells.
const FILL_WEIGHT: f64 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Donors {
    /// The filled table, transposed.
    pub rows: Mat<f64>,
    /// For each column, its donors.
    pub trees: Vec<Tree>,
}

impl Donors {
    /// The donors in the filled `table`, for each column that `is_wanted`.
    pub fn new(
        table: &Table,
        normal: &Normal,
        is_wanted: &(dyn Fn(usize) -> bool + Sync),
    ) -> Result<Self> {
        let (n, p) = table.shape();
        let mut trees = repeated(Tree::default(), p)?;
        let wanted = trees.iter_mut().enumerate().filter(|(j, _)| is_wanted(*j));
        threads::try_for_each(table.work(64), wanted, |(j, tree)| -> Result {
            let mut weights = zeros(p)?;
            relevance(
                normal,
                j,
                normal.precision.col(j),
                &[j as u32],
                &mut weights,
            );
            let rows = (0..u32::try_from(n).unwrap_or(u32::MAX))
                .filter(|&i| table.gaps.position(i as usize, j).is_none());
            *tree = Tree::new(&table.rows, list(rows)?, &weights)?;
            Ok(())
        })?;
        let rows = copy(table.rows.view())?;
        Ok(Self { rows, trees })
    }
}

/// Writes how much each cell of a row tells of column `j`: in part by its slope, in part by its
/// correlation, and a little in any case, since neither shows a curve. The sum is 1 at most.
fn relevance(normal: &Normal, j: usize, slopes: &[f64], gaps: &[u32], weights: &mut [f64]) {
    let covariances = normal.covariance.col(j);
    weights.fill(1.0);
    gaps.iter().for_each(|&k| weights[k as usize] = 0.0);
    let share = |part: f64, terms: &[f64]| {
        let total: f64 = terms
            .iter()
            .zip(&*weights)
            .map(|(term, w)| term.abs() * w)
            .sum();
        part / (total + 1e-9)
    };
    let (a, b, c) = (
        share(0.4, slopes),
        share(0.4, covariances),
        share(0.2, weights),
    );
    for ((weight, slope), covariance) in weights.iter_mut().zip(slopes).zip(covariances) {
        *weight *= a * slope.abs() + b * covariance.abs() + c;
    }
}

/// A gap to guess.
pub(super) struct Question<'a> {
    pub col: usize,
    /// Its row, with the linear fills in its `gaps`.
    pub row: &'a [f64],
    pub gaps: &'a [u32],
    /// The slopes of its linear fill on the row's cells.
    pub slopes: &'a [f64],
}

/// A donor: its squared distance, its row, and by how much its linear fill would exceed the gap's.
type Near = (f64, u32, f64);

/// Room to answer one question after another.
pub(super) struct Kriging {
    weights: Vec<f64>,
    pending: Vec<Branch>,
    found: Vec<u32>,
    near: Vec<Near>,
    /// For each column, and last the linear fill, the donors' weighted offsets from the row.
    offsets: Mat<f64>,
    /// The lower triangle of K + ν·I, and then of its Cholesky factor.
    kernel: [[f64; NEAREST]; NEAREST],
}

impl Kriging {
    pub fn new(p: usize) -> Result<Self> {
        Ok(Self {
            weights: zeros(p)?,
            pending: Vec::new(),
            found: Vec::new(),
            near: Vec::new(),
            offsets: matrix(NEAREST, p + 1)?,
            kernel: [[0.0; NEAREST]; NEAREST],
        })
    }

    /// The three guesses. They are the linear fill if no donor is at a distance that can be told.
    #[inline(always)]
    pub fn guesses<V: Lanes<f64>>(
        &mut self,
        donors: &Donors,
        normal: &Normal,
        question: &Question<'_>,
    ) -> Result<[f64; 3]> {
        let (j, fill) = (question.col, question.row[question.col]);
        let fill_weight = FILL_WEIGHT / normal.covariance[(j, j)];
        relevance(normal, j, question.slopes, question.gaps, &mut self.weights);
        donors.trees[j].search(
            question.row,
            &self.weights,
            &mut self.pending,
            &mut self.found,
        )?;
        self.find_nearest::<V>(donors, question, fill_weight)?;
        let count = self.near.len();
        if count == 0 || !self.near.iter().all(|near| near.0 < 1e100) {
            return Ok([fill; 3]);
        }
        let k = self.weigh::<V>(donors, question, fill_weight);
        self.factor::<V>(count);
        let (w, u) = (
            self.solve::<V>(count, k),
            self.solve::<V>(count, [1.0; NEAREST]),
        );

        // With u = (K + ν·I)⁻¹·1, adding a multiple of u to w makes it sum to 1 at the least cost.
        let (mut residual, mut values, mut along_u, mut by_nearness) =
            (0.0, (0.0, 0.0), (0.0, 0.0), (0.0, 0.0));
        for (a, &(_, i, excess)) in self.near.iter().enumerate() {
            let y = donors.rows[(j, i as usize)] - fill;
            residual += w[a] * (y - excess);
            for (sums, weight) in [
                (&mut values, w[a]),
                (&mut along_u, u[a]),
                (&mut by_nearness, k[a] * k[a] * k[a]),
            ] {
                *sums = (sums.0 + weight * y, sums.1 + weight);
            }
        }
        let own_values = values.0 + (1.0 - values.1) * along_u.0 / along_u.1;
        Ok([residual, own_values, by_nearness.0 / by_nearness.1].map(|change| fill + change))
    }

    /// Keeps the nearest of the rows that were found.
    #[inline(always)]
    fn find_nearest<V: Lanes<f64>>(
        &mut self,
        donors: &Donors,
        question: &Question<'_>,
        fill_weight: f64,
    ) -> Result {
        self.near.clear();
        for &i in &self.found {
            let (donor, mut squares, mut excess) =
                (donors.rows.col(i as usize), V::zero(), V::zero());
            let (row, weights, slopes) = (question.row, &self.weights[..], question.slopes);
            for_chunks::<f64, V>(
                donor.len(),
                #[inline(always)]
                |at| {
                    let offset = at.load::<f64, V>(donor) - at.load(row);
                    squares = (offset * offset).mul_add(at.load(weights), squares);
                    excess = offset.mul_add(at.load(slopes), excess);
                },
            );
            let excess = excess.sum();
            push(
                &mut self.near,
                (squares.sum() + fill_weight * excess * excess, i, excess),
            )?;
        }
        let count = NEAREST.min(self.near.len().div_ceil(2));
        if count < self.near.len() {
            // The bits of a number that is not negative are in the order of its value.
            self.near
                .select_nth_unstable_by_key(count, |near| (near.0.to_bits(), near.1));
            self.near.truncate(count);
        }
        Ok(())
    }

    /// Forms K + ν·I, and returns k. The unit of distance is that of the furthest donor.
    #[inline(always)]
    fn weigh<V: Lanes<f64>>(
        &mut self,
        donors: &Donors,
        question: &Question<'_>,
        fill_weight: f64,
    ) -> [f64; NEAREST] {
        let (p, count) = (self.weights.len(), self.near.len());
        let unit = 1.0 / self.near.iter().fold(1e-9, |most, near| near.0.max(most));
        self.weights
            .iter_mut()
            .for_each(|w| *w = Real::sqrt(*w * unit));
        let (mut lengths, fill_weight) = ([0.0; NEAREST], Real::sqrt(fill_weight * unit));
        for (a, &(distance, i, excess)) in self.near.iter().enumerate() {
            let (donor, offsets) = (donors.rows.col(i as usize), self.offsets.as_mut_slice());
            for k in 0..p {
                offsets[k * NEAREST + a] = self.weights[k] * (donor[k] - question.row[k]);
            }
            self.offsets[(a, p)] = fill_weight * excess;
            lengths[a] = distance * unit;
        }
        for a in 0..count {
            let mut products = [V::zero(); NEAREST];
            for offsets in self.offsets.as_slice().as_chunks::<NEAREST>().0 {
                for r in 0..NEAREST / V::LEN {
                    products[r] =
                        V::load(&offsets[r * V::LEN..]).mul_add(V::splat(offsets[a]), products[r]);
                }
            }
            for r in a / V::LEN..NEAREST / V::LEN {
                let both = V::load(&lengths[r * V::LEN..]) + V::splat(lengths[a]);
                kernel(both - products[r] - products[r]).store(&mut self.kernel[a][r * V::LEN..]);
            }
            self.kernel[a][a] = 1.0 + NOISE;
        }
        for lengths in lengths.chunks_exact_mut(V::LEN) {
            kernel(V::load(lengths)).store(lengths);
        }
        lengths
    }

    /// Cholesky's factorization, a column at a time. No pivot is under ν.
    #[inline(always)]
    fn factor<V: Lanes<f64>>(&mut self, count: usize) {
        for a in 0..count {
            let (done, rest) = self.kernel.split_at_mut(a);
            for at in (a / V::LEN..count.div_ceil(V::LEN)).map(|r| r * V::LEN) {
                let mut part = V::load(&rest[0][at..]);
                for column in done.iter() {
                    part = V::splat(column[a]).neg_mul_add(V::load(&column[at..]), part);
                }
                part.store(&mut rest[0][at..]);
            }
            let reciprocal = 1.0 / Real::sqrt(rest[0][a]);
            rest[0].iter_mut().for_each(|x| *x *= reciprocal);
            rest[0][..a].fill(0.0);
        }
    }

    /// (K + ν·I)⁻¹·x.
    #[inline(always)]
    fn solve<V: Lanes<f64>>(&self, count: usize, mut x: [f64; NEAREST]) -> [f64; NEAREST] {
        for (a, column) in self.kernel[..count].iter().enumerate() {
            let solved = x[a] / column[a];
            add_scaled_in::<f64, V>(&mut x[..count], -solved, &column[..count]);
            x[a] = solved;
        }
        for (a, column) in self.kernel[..count].iter().enumerate().rev() {
            let own = core::mem::take(&mut x[a]);
            x[a] = (own - dot_in::<f64, V>(&column[..count], &x[..count])) / column[a];
        }
        x
    }
}

/// κ of a squared distance d²: the mean of 1/(1 + d)², which is rough, and 1/(1 + d²), which is smooth.
#[inline(always)]
fn kernel<V: Lanes<f64>>(squared: V) -> V {
    let (squared, one) = (squared.max(V::zero()), V::splat(1.0));
    let root = one + squared.sqrt();
    let (rough, smooth) = (root * root, one + squared);
    V::splat(0.5) * (rough + smooth) / (rough * smooth)
}
