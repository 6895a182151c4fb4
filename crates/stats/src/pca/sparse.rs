//! Sparse data: standardizing it without filling it in.
//!
//! Z = S − r·mᵀ, where S is the scaled data, r holds the roots of the weights and m the scaled
//! means. Subtracting r·mᵀ after a product cancels if a mean is larger than its column's standard
//! deviation. But such a column is more than half full, so it is centred in S itself, which at
//! most doubles its entries.

use alloc::{vec, vec::Vec};

use core_mat::kernels::{add_scaled, matrix_vector_add};
use core_mat::{Mat, MatMut, MatRef, Operator, Real, SparseMat, threads};
use decomp::Monitor;
use decomp::internal::matrix;

use super::columns::Columns;
use super::moments::Moments;
use super::standardize::{Standardizer, Total};
use super::table::Weights;
use crate::Error;

/// What a multiply-add with a sparse entry costs, beside one in a dense product.
pub(super) const ENTRY_WORK: f64 = 16.0;

pub(super) fn transposed<T: Real>(x: &SparseMat<T>) -> Result<SparseMat<T>, Error> {
    x.transpose().or(Err(decomp::Error::OutOfMemory.into()))
}

/// The means and sums of squares of the data, from its transpose.
pub(super) fn moments<T: Real>(
    transposed: &SparseMat<T>,
    weights: &Weights,
    center: bool,
) -> Moments {
    let p = transposed.nrows();
    let (mut by, mut squares) = (Standardizer::identity(p), vec![0.0; p]);
    for j in 0..p {
        let (rows, values) = transposed.row(j);
        let weight = |&i: &u32| weights.root(i as usize) * weights.root(i as usize);
        let entries = rows
            .iter()
            .map(weight)
            .zip(values.iter().map(|x| x.to_f64()));
        let entries = entries.filter(|&(weight, _)| weight > 0.0);
        let largest = entries.clone().fold(0.0, |most, (_, x)| x.abs().max(most));
        let before = 1.0 / largest.binade();
        // The absent entries act as one zero that has all their weight.
        let absent = match entries.clone().count() < weights.rows {
            true => weights.mass() - Total::of(entries.clone().map(|(weight, _)| weight)),
            false => 0.0,
        };
        let entries = entries.chain([(absent.max(0.0), 0.0)]);
        let about = |shift: f64| entries.clone().map(move |(w, x)| (w, x * before - shift));
        let offset = |shift| Total::of(about(shift).map(|(w, x)| w * x)) / weights.mass();
        if center {
            // The second step makes a constant column's shift that constant exactly.
            let rough = offset(0.0);
            by.shift[j] = rough + offset(rough);
            by.remainder[j] = offset(by.shift[j]);
        }
        let centred = about(by.shift[j]).map(|(w, x)| (w, x - by.remainder[j]));
        squares[j] = Total::of(centred.map(|(w, x)| w * x * x));
        by.before[j] = before;
    }
    Moments {
        centring: by,
        squares,
        products: Mat::zeros(0, 0),
    }
}

/// The matrix Z of sparse data.
pub(super) struct Centred<W: Real> {
    /// S, and its transpose.
    rows: SparseMat<W>,
    columns: SparseMat<W>,
    roots: Vec<W>,
    means: Vec<W>,
}

impl<W: Real> Centred<W> {
    /// The Z of a fit, from the transpose of the data.
    pub fn of_columns<T: Real>(
        transposed: &SparseMat<T>,
        weights: &Weights,
        columns: &Columns,
    ) -> Result<Self, Error> {
        let root = Real::sqrt(weights.mass());
        let deviations = Vec::from_iter(columns.deviations.iter().map(|length| length / root));
        Self::new(transposed, weights, &columns.by, &deviations)
    }

    /// From the transpose of the data, and its standard deviations after `by` has mapped it.
    pub fn new<T: Real>(
        transposed: &SparseMat<T>,
        weights: &Weights,
        by: &Standardizer<f64>,
        deviations: &[f64],
    ) -> Result<Self, Error> {
        let (p, n) = transposed.shape();
        let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut means = vec![W::ZERO; p];
        for j in 0..p {
            let (rows, entries) = transposed.row(j);
            let mut push = |i: u32, x: f64| {
                if weights.root(i as usize) > 0.0 && by.after[j] > 0.0 {
                    indices.push(i);
                    values.push(W::from_f64(x * by.after[j] * weights.root(i as usize)));
                }
            };
            let entries = entries.iter().map(|x| x.to_f64() * by.before[j]);
            let mut entries = rows.iter().copied().zip(entries).peekable();
            let mean = (by.shift[j] + by.remainder[j]) * by.after[j];
            if mean.abs() > deviations[j] {
                for i in (0..n).map(|i| i as u32) {
                    let x = entries
                        .next_if(|entry| entry.0 == i)
                        .map_or(0.0, |entry| entry.1);
                    push(i, x - by.shift[j] - by.remainder[j]);
                }
            } else {
                entries.for_each(|(i, x)| push(i, x));
                means[j] = W::from_f64(mean);
            }
            offsets.push(indices.len());
        }
        let columns = SparseMat::from_csr(p, n, offsets, indices, values);
        let columns = columns.or(Err(decomp::Error::OutOfMemory))?;
        Ok(Self {
            rows: self::transposed(&columns)?,
            columns,
            roots: (0..n).map(|i| W::from_f64(weights.root(i))).collect(),
            means,
        })
    }

    /// What a product with one vector costs, in dense multiply-adds.
    #[cfg(feature = "rand")]
    pub fn product_work(&self) -> f64 {
        ENTRY_WORK * self.rows.nnz() as f64
    }

    /// What [`gram`](Self::gram) costs, in dense multiply-adds.
    pub fn gram_work(&self) -> f64 {
        let lengths = (0..self.rows.nrows()).map(|i| self.rows.row(i).0.len() as f64);
        ENTRY_WORK * lengths.map(|length| length * length).sum::<f64>()
    }
}

impl Centred<f64> {
    /// The lower triangle of ZᵀZ = SᵀS − c·mᵀ − m·cᵀ + rᵀr·m·mᵀ, where c = Sᵀ·r. Each column of Z
    /// adds up to zero or has no m, so c = rᵀr·m and the last three terms are one.
    pub fn gram(&self, monitor: Monitor<'_>) -> Result<Mat<f64>, Error> {
        const STAGES: usize = 16;
        let p = self.means.len();
        let mass = Total::of(self.roots.iter().map(|root| root * root));
        let mut gram = matrix(p, p)?;
        for (first, stage) in gram.view_mut().col_strips(p.div_ceil(STAGES)) {
            monitor.report("products", first, Some(p))?;
            let work = threads::work([self.rows.nnz(), ENTRY_WORK as usize]);
            threads::for_each(work, stage.col_strips(1), |(k, out)| {
                let (j, out) = (first + k, out.into_col(0));
                self.products_with_column(j, &mut out[j..]);
                add_scaled(&mut out[j..], -mass * self.means[j], &self.means[j..]);
            });
        }
        Ok(gram)
    }

    /// Sets `out` to the products of column `j` of S with itself and with those after it.
    fn products_with_column(&self, j: usize, out: &mut [f64]) {
        const RUN: usize = 128;
        let (rows, entries) = self.columns.row(j);
        let mut totals = vec![Total::default(); out.len()];
        for (rows, entries) in rows.chunks(RUN).zip(entries.chunks(RUN)) {
            for (&i, entry) in rows.iter().zip(entries) {
                let (cols, values) = self.rows.row(i as usize);
                let after = cols.iter().zip(values).rev();
                for (&col, value) in after.take_while(|&(&col, _)| col as usize >= j) {
                    out[col as usize - j] += entry * value;
                }
            }
            let runs = totals.iter_mut().zip(&mut *out);
            runs.for_each(|(total, run)| total.add(core::mem::take(run)));
        }
        out.iter_mut()
            .zip(totals)
            .for_each(|(out, total)| *out = total.value());
    }
}

/// Y ← (S − left·rightᵀ)·X.
fn product<W: Real>(
    mut y: MatMut<'_, W>,
    s: &SparseMat<W>,
    [left, right]: [&[W]; 2],
    x: MatRef<'_, W>,
) {
    s.apply(y.reborrow(), x);
    let mut along = vec![W::ZERO; x.ncols()];
    matrix_vector_add(&mut along, W::ONE, x.t(), right);
    for (k, &along) in along.iter().enumerate() {
        add_scaled(y.col_mut(k), -along, left);
    }
}

impl<W: Real> Operator<W> for Centred<W> {
    fn shape(&self) -> (usize, usize) {
        self.rows.shape()
    }

    fn apply(&self, y: MatMut<'_, W>, x: MatRef<'_, W>) {
        product(y, &self.rows, [&self.roots, &self.means], x);
    }

    fn apply_transposed(&self, y: MatMut<'_, W>, x: MatRef<'_, W>) {
        product(y, &self.columns, [&self.means, &self.roots], x);
    }
}
