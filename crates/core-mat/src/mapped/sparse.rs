//! A mapped sparse matrix that stays sparse.
//!
//! Z = S − r·mᵀ, where S is the scaled data, r holds the rows' factors and m the scaled means.
//! Subtracting r·mᵀ after a product cancels if a mean is larger than its column's standard
//! deviation. But such a column is more than half full, so it is centred in S itself, which at
//! most doubles its entries.

use alloc::vec::Vec;

use super::ColumnMap;
use crate::buffer::{try_collect, try_with_capacity};
use crate::compensated::Total;
use crate::kernels::{add_scaled, dot};
use crate::{Mat, MatMut, MatRef, Operator, Real, SparseMat, Standardized};

/// What a [`MappedMat`](super::MappedMat) of a sparse matrix is, as a sparse copy less a matrix of rank one.
/// Its products cost in step with the stored entries, and large means cost no accuracy.
///
/// ```
/// use core_mat::{ColumnMap, MappedSparse, SparseMat};
///
/// let a = SparseMat::from_triplets(4, 1, [(0, 0, 4.0)]).unwrap();
/// let mut map = ColumnMap::try_identity(1).unwrap();
/// map.standardize(0, (1.0, 0.0), 1.0);
/// let z = MappedSparse::<f64>::try_new(&a, &map, None, &|_| 2.0).unwrap();
/// assert_eq!(z.sparse_part().nnz(), 1);
/// assert_eq!(z.try_gram(|_| Ok::<(), ()>(())).unwrap().unwrap()[(0, 0)], 12.0);
/// ```
pub struct MappedSparse<W: Real> {
    s: SparseMat<W>,
    factors: Vec<W>,
    means: Vec<W>,
}

impl<W: Real> MappedSparse<W> {
    /// Maps the columns of `a`, and multiplies its rows by any `factors`, unless memory runs out.
    /// `deviation` gives about the standard deviation of a column once it is mapped.
    ///
    /// # Panics
    /// If the map or the factors are too short.
    pub fn try_new<T: Real>(
        a: &SparseMat<T>,
        map: &ColumnMap<f64>,
        factors: Option<&[f64]>,
        deviation: &dyn Fn(usize) -> f64,
    ) -> Option<Self> {
        let ((m, n), factor) = (a.shape(), |i: usize| factors.map_or(1.0, |all| all[i]));
        let mean = |j: usize| -map.apply(j, 0.0);
        let full = try_collect((0..n).filter(|&j| mean(j).abs() > deviation(j)))?;
        let mut means = try_collect((0..n).map(|j| W::from_f64(mean(j))))?;
        full.iter().for_each(|&j| means[j] = W::ZERO);

        let most = a.nnz().saturating_add(m.saturating_mul(full.len()));
        let (mut indices, mut values) = (try_with_capacity(most)?, try_with_capacity(most)?);
        let mut offsets = try_with_capacity(m + 1)?;
        offsets.push(0);
        for i in 0..m {
            for_each_entry(a.row(i), &full, |j, x, is_full| {
                let z = match is_full {
                    true => map.apply(j, x.to_f64()),
                    false => x.to_f64() * map.before[j] * map.after[j],
                };
                if factor(i) != 0.0 && map.after[j] != 0.0 {
                    indices.push(j as u32);
                    values.push(W::from_f64(z * factor(i)));
                }
            });
            offsets.push(indices.len());
        }
        Some(Self {
            s: SparseMat::from_csr(m, n, offsets, indices, values).ok()?,
            factors: try_collect((0..m).map(|i| W::from_f64(factor(i))))?,
            means,
        })
    }

    /// The matrix before its [`means`](Self::means) are taken off.
    pub fn sparse_part(&self) -> &SparseMat<W> {
        &self.s
    }

    /// What is subtracted from each row of the sparse part, times that row's factor.
    pub fn means(&self) -> &[W] {
        &self.means
    }

    fn operator(&self) -> Standardized<'_, W, &SparseMat<W>> {
        Standardized::new(&self.s, Some(&self.means), None).with_row_factors(&self.factors)
    }
}

impl MappedSparse<f64> {
    /// The multiply-adds of stored entries in [`try_gram`](Self::try_gram), unless memory runs out.
    #[inline]
    pub fn try_gram_work(&self) -> Option<f64> {
        let (m, n) = self.s.shape();
        let mut lengths = Mat::try_zeros(m.max(n), 1)?.into_vec();
        for i in 0..m {
            match self.s.row(i).0 {
                cols if m > n => lengths[i] = cols.len() as f64,
                cols => cols.iter().for_each(|&j| lengths[j as usize] += 1.0),
            }
        }
        Some(dot(&lengths, &lengths))
    }

    /// The lower triangle of ZᵀZ if Z is tall, and otherwise of Z·Zᵀ; or `None` if memory runs out.
    /// `report` is told now and then how many columns are done, and stops the work by failing.
    pub fn try_gram<E>(
        &self,
        mut report: impl FnMut(usize) -> Result<(), E>,
    ) -> Option<Result<Mat<f64>, E>> {
        const STAGES: usize = 16;
        let transpose = self.s.transpose().ok()?;
        let (rows, columns, a, b) = match self.s.nrows() > self.s.ncols() {
            true => (&self.s, &transpose, &self.factors, &self.means),
            false => (&transpose, &self.s, &self.means, &self.factors),
        };
        let (order, mut gram) = (b.len(), Mat::try_zeros(b.len(), b.len())?);
        for (first, stage) in gram.view_mut().col_strips(order.div_ceil(STAGES).max(1)) {
            if let Err(error) = report(first) {
                return Some(Err(error));
            }
            rows.try_write_gram(columns, first, stage)?;
        }
        // The Gram matrix of A − a·bᵀ is AᵀA − d·bᵀ − b·dᵀ, where d = Aᵀ·a − ½·aᵀa·b.
        let half_square = 0.5 * Total::of(a.iter().map(|x| x * x));
        let d = try_collect((0..order).map(|j| {
            let (places, values) = columns.row(j);
            let terms = places.iter().zip(values).map(|(&i, x)| x * a[i as usize]);
            Total::of(terms) - half_square * b[j]
        }))?;
        for j in 0..order {
            add_scaled(&mut gram.col_mut(j)[j..], -b[j], &d[j..]);
            add_scaled(&mut gram.col_mut(j)[j..], -d[j], &b[j..]);
        }
        Some(Ok(gram))
    }
}

impl<W: Real> Operator<W> for MappedSparse<W> {
    fn shape(&self) -> (usize, usize) {
        self.s.shape()
    }

    fn apply(&self, y: MatMut<'_, W>, x: MatRef<'_, W>) {
        self.operator().apply(y, x);
    }

    fn apply_transposed(&self, y: MatMut<'_, W>, x: MatRef<'_, W>) {
        self.operator().apply_transposed(y, x);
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
