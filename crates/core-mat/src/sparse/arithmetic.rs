//! The operators on sparse matrices. A result is sparse if both operands are, and otherwise dense.
//!
//! A sum merges two sorted rows. Row i of a product A·B is the sum of the rows of B that row i of A
//! picks (Gustavson), so its cost is that of the multiplications alone. Neither stores an entry that
//! cancels exactly.

use alloc::vec::Vec;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Range, Sub, SubAssign};

use super::{SparseMat, SparseTranspose, fits};
use crate::buffer::{try_collect, try_with_capacity, try_zeros};
use crate::mat::arithmetic::{Operand, binary};
use crate::{Mat, MatRef, Operator, Real, kernels, precompiled, threads};

/// A + sign·B.
fn merge<T: Real>(a: &SparseMat<T>, sign: T, b: &SparseMat<T>) -> Option<SparseMat<T>> {
    let mut offsets = try_with_capacity(a.offsets.len())?;
    let mut indices: Vec<u32> = try_zeros(a.nnz() + b.nnz())?;
    let mut values: Vec<T> = try_zeros(indices.len())?;
    let mut len = 0;
    offsets.push(0);
    for i in 0..a.nrows() {
        let mut put = |j: u32, x: T| {
            (indices[len], values[len]) = (j, x);
            len += usize::from(x != T::ZERO);
        };
        let ((left, x), (right, y), mut p, mut q) = (a.row(i), b.row(i), 0, 0);
        while p < left.len() && q < right.len() {
            // Which comes first cannot be predicted, so no branch asks.
            let j = left[p].min(right[q]);
            let (from_a, from_b) = (usize::from(left[p] == j), usize::from(right[q] == j));
            put(j, [T::ZERO, x[p]][from_a] + sign * [T::ZERO, y[q]][from_b]);
            (p, q) = (p + from_a, q + from_b);
        }
        (p..left.len()).for_each(|p| put(left[p], x[p]));
        (q..right.len()).for_each(|q| put(right[q], sign * y[q]));
        offsets.push(len);
    }
    indices.truncate(len);
    values.truncate(len);
    Some(SparseMat {
        cols: a.cols,
        offsets,
        indices,
        values,
    })
}

/// These `rows` of A·B.
fn rows_of_product<T: Real>(
    a: &SparseMat<T>,
    rows: Range<usize>,
    b: &SparseMat<T>,
) -> Option<SparseMat<T>> {
    let mut offsets = try_with_capacity(rows.len() + 1)?;
    let (mut indices, mut values) = (Vec::new(), Vec::new());
    // The row so far, with a bit for each column that it has reached, and a list of those.
    let mut sums: Vec<T> = try_zeros(b.cols)?;
    let mut reached: Vec<u64> = try_zeros(b.cols.div_ceil(64))?;
    let mut columns: Vec<u32> = try_zeros(b.cols.min(b.nnz()) + 1)?;
    offsets.push(0);
    for i in rows {
        let ((picked, factors), mut count) = (a.row(i), 0);
        for (&k, &factor) in picked.iter().zip(factors) {
            let (row, x) = b.row(k as usize);
            for (&j, &x) in row.iter().zip(x) {
                let (word, bit) = (&mut reached[j as usize / 64], 1 << (j % 64));
                columns[count] = j;
                count += usize::from(*word & bit == 0);
                *word |= bit;
                sums[j as usize] += factor * x;
            }
        }
        put_in_order(&mut columns[..count], &mut reached);
        indices.try_reserve(count).ok()?;
        values.try_reserve(count).ok()?;
        for &j in &columns[..count] {
            let sum = core::mem::take(&mut sums[j as usize]);
            if sum != T::ZERO {
                indices.push(j);
                values.push(sum);
            }
        }
        offsets.push(indices.len());
    }
    Some(SparseMat {
        cols: b.cols,
        offsets,
        indices,
        values,
    })
}

/// Sorts the `columns`, and clears their bits. Many are read off the bits, which are in order.
#[inline]
fn put_in_order(columns: &mut [u32], bits: &mut [u64]) {
    if bits.len() > columns.len() {
        columns.sort_unstable();
        return columns.iter().for_each(|&j| bits[j as usize / 64] = 0);
    }
    let mut next = 0;
    for (first, word) in (0u64..).step_by(64).zip(bits) {
        while *word != 0 {
            columns[next] = first as u32 + word.trailing_zeros();
            *word &= *word - 1;
            next += 1;
        }
    }
}

/// A·B. Threads take ranges of rows, which are then joined.
fn multiply<T: Real>(a: &SparseMat<T>, b: &SparseMat<T>) -> Option<SparseMat<T>> {
    let work = threads::work([a.work(), b.nnz().div_ceil(b.nrows().max(1))]);
    let count = threads::count(work);
    let mut parts = try_collect((0..count).map(|_| None))?;
    threads::for_each(work, parts.iter_mut().enumerate(), |(k, part)| {
        *part = rows_of_product(a, a.part(k, count), b);
    });
    let mut parts = parts.into_iter();
    let mut c = parts.next()??;
    for part in parts {
        let (part, before) = (part?, c.nnz());
        c.offsets.try_reserve(part.nrows()).ok()?;
        c.indices.try_reserve(part.nnz()).ok()?;
        c.values.try_reserve(part.nnz()).ok()?;
        (c.offsets).extend(part.offsets[1..].iter().map(|end| before + end));
        c.indices.extend_from_slice(&part.indices);
        c.values.extend_from_slice(&part.values);
    }
    Some(c)
}

impl<T: Real> SparseMat<T> {
    #[track_caller]
    fn plus(&self, sign: T, b: &Self) -> Self {
        assert!(self.shape() == b.shape(), "the shapes of a sum must match");
        let a = self;
        fits(
            precompiled!(merge(a: &'a SparseMat<T>, sign: T, b: &'a SparseMat<T>) -> Option<SparseMat<T>>),
        )
    }

    #[track_caller]
    fn times(&self, b: &Self) -> Self {
        assert!(self.cols == b.nrows(), "the shapes of a product must match");
        let a = self;
        fits(
            precompiled!(multiply(a: &'a SparseMat<T>, b: &'a SparseMat<T>) -> Option<SparseMat<T>>),
        )
    }

    /// `dense` + sign·`self`.
    #[track_caller]
    fn added_to(&self, mut dense: Mat<T>, sign: T) -> Mat<T> {
        assert!(
            self.shape() == dense.shape(),
            "the shapes of a sum must match"
        );
        self.entries()
            .for_each(|(i, j, x)| dense[(i, j)] += sign * x);
        dense
    }
}

#[track_caller]
fn applied<T: Real>(a: impl Operator<T>, x: MatRef<'_, T>) -> Mat<T> {
    let mut y = Mat::zeros(a.shape().0, x.ncols());
    a.apply(y.view_mut(), x);
    y
}

impl<T: Real> MulAssign<T> for SparseMat<T> {
    fn mul_assign(&mut self, factor: T) {
        kernels::scale(&mut self.values, factor);
    }
}

impl<T: Real> DivAssign<T> for SparseMat<T> {
    fn div_assign(&mut self, divisor: T) {
        self.values.iter_mut().for_each(|x| *x /= divisor);
    }
}

macro_rules! with_sparse {
    ($sparse:ty, $single:ty, $double:ty) => {
        binary! {
            Add add[T: Real](a: $sparse, b: &SparseMat<T>) -> SparseMat<T> = a.plus(T::ONE, b);
            Sub sub[T: Real](a: $sparse, b: &SparseMat<T>) -> SparseMat<T> = a.plus(-T::ONE, b);
            Mul mul[T: Real](a: $sparse, b: &SparseMat<T>) -> SparseMat<T> = a.times(b);
            Add add[T: Real](a: $sparse, b: SparseMat<T>) -> SparseMat<T> = a + &b;
            Sub sub[T: Real](a: $sparse, b: SparseMat<T>) -> SparseMat<T> = a - &b;
            Mul mul[T: Real](a: $sparse, b: SparseMat<T>) -> SparseMat<T> = a * &b;

            Mul mul[T: Real](a: $sparse, factor: T) -> SparseMat<T> = a.map_values(|x| x * factor);
            Div div[T: Real](a: $sparse, divisor: T) -> SparseMat<T> = a.map_values(|x| x / divisor);
            Mul mul[](factor: f32, a: $single) -> SparseMat<f32> = a * factor;
            Mul mul[](factor: f64, a: $double) -> SparseMat<f64> = a * factor;
        }

        impl<T: Real> Neg for $sparse {
            type Output = SparseMat<T>;
            fn neg(self) -> SparseMat<T> {
                self.map_values(|x| -x)
            }
        }

        impl<T: Real> AddAssign<$sparse> for SparseMat<T> {
            #[track_caller]
            fn add_assign(&mut self, b: $sparse) {
                *self = &*self + b;
            }
        }

        impl<T: Real> SubAssign<$sparse> for SparseMat<T> {
            #[track_caller]
            fn sub_assign(&mut self, b: $sparse) {
                *self = &*self - b;
            }
        }

        with_dense!($sparse, Mat<T>, &Mat<T>, MatRef<'_, T>, &MatRef<'_, T>);
        times_dense!($sparse);
    };
}

macro_rules! with_dense {
    ($sparse:ty, $($dense:ty),*) => {$(
        binary! {
            Add add[T: Real](a: $dense, b: $sparse) -> Mat<T> = b.added_to(a * T::ONE, T::ONE);
            Sub sub[T: Real](a: $dense, b: $sparse) -> Mat<T> = b.added_to(a * T::ONE, -T::ONE);
            Add add[T: Real](a: $sparse, b: $dense) -> Mat<T> = b + a;
            Sub sub[T: Real](a: $sparse, b: $dense) -> Mat<T> = a.added_to(-b, T::ONE);
            Mul mul[T: Real](a: $dense, b: $sparse) -> Mat<T> = applied(b.t(), a.read().t()).transpose();
        }
    )*};
}

macro_rules! times_dense {
    ($sparse:ty) => {
        binary! {
            Mul mul[T: Real](a: $sparse, x: Mat<T>) -> Mat<T> = a * x.view();
            Mul mul[T: Real](a: $sparse, x: &Mat<T>) -> Mat<T> = a * x.view();
            Mul mul[T: Real](a: $sparse, x: MatRef<'_, T>) -> Mat<T> = applied(a, x);
            Mul mul[T: Real](a: $sparse, x: &MatRef<'_, T>) -> Mat<T> = a * *x;
            Mul mul[T: Real](a: $sparse, x: &[T]) -> Vec<T> = applied(a, x.into()).into_vec();
            Mul mul[T: Real](a: $sparse, x: Vec<T>) -> Vec<T> = a * &x[..];
            Mul mul[T: Real](a: $sparse, x: &Vec<T>) -> Vec<T> = a * &x[..];
            Mul mul[T: Real, const N: usize](a: $sparse, x: &[T; N]) -> Vec<T> = a * &x[..];
        }
    };
}

with_sparse!(SparseMat<T>, SparseMat<f32>, SparseMat<f64>);
with_sparse!(&SparseMat<T>, &SparseMat<f32>, &SparseMat<f64>);
times_dense!(SparseTranspose<'_, T>);

binary! {
    Mul mul[T: Real](a: SparseTranspose<'_, T>, b: &SparseMat<T>) -> SparseMat<T>
        = fits(a.0.transpose().ok()) * b;
    Mul mul[T: Real](a: &SparseMat<T>, b: SparseTranspose<'_, T>) -> SparseMat<T>
        = a * fits(b.0.transpose().ok());
    Add add[T: Real](a: &SparseMat<T>, b: SparseTranspose<'_, T>) -> SparseMat<T>
        = a + fits(b.0.transpose().ok());
    Sub sub[T: Real](a: &SparseMat<T>, b: SparseTranspose<'_, T>) -> SparseMat<T>
        = a - fits(b.0.transpose().ok());
}
