//! Sparse data: standardizing it without filling it in.
//!
//! Z = S − r·mᵀ, where S is the scaled data, r holds the roots of the weights and m the scaled
//! means. Subtracting r·mᵀ after a product cancels if a mean is larger than its column's standard
//! deviation. But such a column is more than half full, so it is centred in S itself, which at
//! most doubles its entries.

use alloc::vec::Vec;

use core_mat::kernels::{add_scaled, matrix_vector_add};
use core_mat::{Mat, MatMut, MatRef, Operator, Real, SparseMat, threads};
use decomp::Monitor;

use super::columns::Columns;
use super::gram::Wide;
use super::moments::Moments;
use super::standardize::Standardizer;
use super::table::{Weights, converted};
use crate::Error;
use crate::numbers::{Total, filled, listed, matrix, shifted_mean, with_room};

/// What a multiply-add with a sparse entry costs, beside one in a dense product.
const ENTRY_WORK: f64 = 16.0;

fn transposed<T: Real>(x: &SparseMat<T>) -> Result<SparseMat<T>, Error> {
    x.transpose().or(Err(decomp::Error::OutOfMemory.into()))
}

/// The means and sums of squares of the data.
pub(super) fn moments<T: Real>(
    x: &SparseMat<T>,
    weights: &Weights,
    center: bool,
) -> Result<Moments, Error> {
    const RUN: usize = 16;
    let (columns, mut all) = (transposed(x)?, filled(Column::default(), x.ncols())?);
    let work = threads::work([x.nnz(), 16 * ENTRY_WORK as usize]);
    threads::for_each(work, all.chunks_mut(RUN).enumerate(), |(k, run)| {
        for (j, column) in (k * RUN..).zip(run) {
            *column = Column::of(columns.row(j), weights, center);
        }
    });
    let list = |field: fn(&Column) -> f64| listed(all.iter().map(field));
    Ok(Moments {
        centring: Standardizer {
            before: list(|column| column.before)?,
            shift: list(|column| column.shift)?,
            remainder: list(|column| column.remainder)?,
            after: filled(1.0, all.len())?,
        },
        squares: list(|column| column.squares)?,
        products: Mat::zeros(0, 0),
    })
}

/// One column's part of the [`Moments`].
#[derive(Clone, Default)]
struct Column {
    before: f64,
    shift: f64,
    remainder: f64,
    squares: f64,
}

impl Column {
    fn of<T: Real>((rows, values): (&[u32], &[T]), weights: &Weights, center: bool) -> Self {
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
        let entries = entries.map(|(w, x)| (w, x * before));
        let entries = entries.chain([(absent.max(0.0), 0.0)]);
        let (mut shift, mut remainder) = (0.0, 0.0);
        if center {
            let heavier = |a: (f64, f64), b: (f64, f64)| if b.0 > a.0 { b } else { a };
            let origin = entries.clone().fold((0.0, 0.0), heavier).1;
            (shift, remainder) = shifted_mean(entries.clone(), weights.mass(), origin);
        }
        let squares = entries.map(|(w, x)| w * (x - shift - remainder) * (x - shift - remainder));
        Self {
            before,
            shift,
            remainder,
            squares: Total::of(squares),
        }
    }
}

/// The matrix Z of sparse data.
pub(super) struct Centred<W: Real> {
    pub s: SparseMat<W>,
    roots: Vec<W>,
    pub means: Vec<W>,
}

impl<W: Real> Centred<W> {
    /// From the data, and its standard deviations after `by` has mapped it.
    pub fn new<T: Real>(
        x: &SparseMat<T>,
        weights: &Weights,
        by: &Standardizer<f64>,
        deviations: &[f64],
    ) -> Result<Self, Error> {
        let (n, p) = x.shape();
        let mean = |j: usize| (by.shift[j] + by.remainder[j]) * by.after[j];
        let full = listed((0..p).filter(|&j| mean(j).abs() > deviations[j]))?;
        let mut means = listed((0..p).map(|j| W::from_f64(mean(j))))?;
        full.iter().for_each(|&j| means[j] = W::ZERO);

        let most = x.nnz().saturating_add(n.saturating_mul(full.len()));
        let (mut offsets, mut indices, mut values) =
            (with_room(n + 1)?, with_room(most)?, with_room(most)?);
        offsets.push(0);
        for i in 0..n {
            let root = weights.root(i);
            for_each_entry(x.row(i), &full, |j, x, is_full| {
                let x = x.to_f64() * by.before[j];
                let x = if is_full {
                    x - by.shift[j] - by.remainder[j]
                } else {
                    x
                };
                if root > 0.0 && by.after[j] > 0.0 {
                    indices.push(j as u32);
                    values.push(W::from_f64(x * by.after[j] * root));
                }
            });
            offsets.push(indices.len());
        }
        let s = SparseMat::from_csr(n, p, offsets, indices, values);
        Ok(Self {
            s: s.or(Err(decomp::Error::OutOfMemory))?,
            roots: listed((0..n).map(|i| W::from_f64(weights.root(i))))?,
            means,
        })
    }
}

/// Visits in order the entries of a row that are stored or lie in the `full` columns, and says
/// whether they lie there.
fn for_each_entry<T: Real>(
    (cols, values): (&[u32], &[T]),
    full: &[usize],
    mut visit: impl FnMut(usize, T, bool),
) {
    let mut full = full.iter().copied().peekable();
    for (j, &x) in cols.iter().map(|&j| j as usize).zip(values) {
        while let Some(absent) = full.next_if(|&other| other < j) {
            visit(absent, T::ZERO, true);
        }
        visit(j, x, full.next_if_eq(&j).is_some());
    }
    full.for_each(|absent| visit(absent, T::ZERO, true));
}

impl Centred<f64> {
    /// The Z of a fit.
    pub fn of_columns<T: Real>(
        x: &SparseMat<T>,
        weights: &Weights,
        columns: &Columns,
    ) -> Result<Self, Error> {
        let root = Real::sqrt(weights.mass());
        let deviations = listed(columns.deviations.iter().map(|length| length / root))?;
        Self::new(x, weights, &columns.by, &deviations)
    }

    /// What a product with one vector costs, in dense multiply-adds.
    #[cfg(feature = "rand")]
    pub fn product_work(&self) -> f64 {
        ENTRY_WORK * self.s.nnz() as f64
    }

    /// What the smaller Gram matrix costs, in dense multiply-adds.
    pub fn gram_work(&self) -> Result<f64, Error> {
        let (n, p) = self.s.shape();
        let mut lengths = filled(0.0, n.max(p))?;
        for i in 0..n {
            match self.s.row(i).0 {
                cols if n > p => lengths[i] = cols.len() as f64,
                cols => cols.iter().for_each(|&j| lengths[j as usize] += 1.0),
            }
        }
        Ok(ENTRY_WORK * core_mat::kernels::dot(&lengths, &lengths))
    }

    /// The lower triangle of ZᵀZ.
    pub fn gram_of_columns(&self, monitor: Monitor<'_>) -> Result<Mat<f64>, Error> {
        gram(
            [&self.s, &transposed(&self.s)?],
            [&self.roots, &self.means],
            monitor,
        )
    }
}

impl<T: Real> Wide<T> for Centred<f64> {
    fn gram_of_rows(&self, monitor: Monitor<'_>) -> Result<Mat<f64>, Error> {
        gram(
            [&transposed(&self.s)?, &self.s],
            [&self.means, &self.roots],
            monitor,
        )
    }

    fn expand(&self, u: MatRef<'_, f64>) -> Result<Mat<T>, Error> {
        let mut product = matrix(self.s.ncols(), u.ncols())?;
        self.apply_transposed(product.view_mut(), u);
        converted(product.view())
    }
}

/// The lower triangle of the Gram matrix of A − a·bᵀ, given A and its transpose. It is
/// AᵀA − d·bᵀ − b·dᵀ, where d = Aᵀ·a − ½·aᵀa·b.
fn gram(
    [rows, columns]: [&SparseMat<f64>; 2],
    [a, b]: [&[f64]; 2],
    monitor: Monitor<'_>,
) -> Result<Mat<f64>, Error> {
    const STAGES: usize = 16;
    let (p, half_square) = (b.len(), 0.5 * Total::of(a.iter().map(|x| x * x)));
    let d = listed((0..p).map(|j| {
        let (places, values) = columns.row(j);
        Total::of(places.iter().zip(values).map(|(&i, x)| x * a[i as usize])) - half_square * b[j]
    }))?;
    let mut gram = matrix(p, p)?;
    for (first, stage) in gram.view_mut().col_strips(p.div_ceil(STAGES)) {
        monitor.report("products", first, Some(p))?;
        let work = threads::work([rows.nnz(), ENTRY_WORK as usize]);
        threads::try_for_each(work, stage.col_strips(1), |(k, out)| -> Result<(), Error> {
            let j = first + k;
            let out = &mut out.into_col(0)[j..];
            products_with_column(rows, columns.row(j), j, out)?;
            add_scaled(out, -b[j], &d[j..]);
            add_scaled(out, -d[j], &b[j..]);
            Ok(())
        })?;
    }
    Ok(gram)
}

/// Sets `out` to the products of `column`, which is column `j` of `a`, with those from `j` on.
fn products_with_column(
    a: &SparseMat<f64>,
    column: (&[u32], &[f64]),
    j: usize,
    out: &mut [f64],
) -> Result<(), Error> {
    const RUN: usize = 128;
    let mut totals = filled(Total::default(), out.len())?;
    for (rows, entries) in column.0.chunks(RUN).zip(column.1.chunks(RUN)) {
        for (&i, entry) in rows.iter().zip(entries) {
            let (cols, values) = a.row(i as usize);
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
    Ok(())
}

/// Y ← Y − a·bᵀ·X.
fn subtract_outer<W: Real>(y: MatMut<'_, W>, [a, b]: [&[W]; 2], x: MatRef<'_, W>) {
    const WIDTH: usize = 128;
    for (first, mut y) in y.col_strips(WIDTH) {
        let along = &mut [W::ZERO; WIDTH][..y.ncols()];
        matrix_vector_add(along, W::ONE, x.cols(first..first + y.ncols()).t(), b);
        (0..y.ncols()).for_each(|k| add_scaled(y.col_mut(k), -along[k], a));
    }
}

impl<W: Real> Operator<W> for Centred<W> {
    fn shape(&self) -> (usize, usize) {
        self.s.shape()
    }

    fn apply(&self, mut y: MatMut<'_, W>, x: MatRef<'_, W>) {
        self.s.apply(y.reborrow(), x);
        subtract_outer(y, [&self.roots, &self.means], x);
    }

    fn apply_transposed(&self, mut y: MatMut<'_, W>, x: MatRef<'_, W>) {
        self.s.apply_transposed(y.reborrow(), x);
        subtract_outer(y, [&self.means, &self.roots], x);
    }
}
