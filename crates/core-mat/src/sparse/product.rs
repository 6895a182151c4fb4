//! Products of a sparse matrix with a block of vectors.
//!
//! With one vector, each entry costs a scattered read of one number. So the vectors are taken a
//! cache line's worth at a time and stored side by side: the same read then brings that entry of
//! all of them, and one SIMD instruction uses it. A few vectors take only half a line.
//!
//! A product with Aᵀ adds rows into scattered places. Each part of A adds into a copy of its own,
//! and the copies are summed in order, so the result does not depend on the threads.
//!
//! If memory is short the vectors are taken one at a time, and as a last resort with no heap at all.

use core::marker::PhantomData;
use core::ops::Range;

use super::{SparseMat, SparseTranspose};
use crate::buffer::Buffer;
use crate::kernels::add_scaled;
use crate::operator::{Operator, Product, Storage, assert_product};
use crate::scalar::Wide;
use crate::simd::{Lanes, MAX_LANES};
use crate::{MatMut, MatRef, Scalar, dispatch, precompiled, simd, threads, tuning};

/// The numbers in a cache line.
const fn line<T>() -> usize {
    64 / size_of::<T>()
}

impl<T: Scalar> Operator<T> for SparseMat<T> {
    fn shape(&self) -> (usize, usize) {
        self.shape()
    }

    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        assert_product(&y, self.shape(), x);
        self.product(Product::Plain, y, x);
    }

    fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        assert_product(&y, (self.cols, self.nrows()), x);
        self.product(Product::Transposed, y, x);
    }

    fn storage(&self) -> Storage<'_, T> {
        Storage::Sparse(self)
    }
}

impl<T: Scalar> Operator<T> for SparseTranspose<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.0.cols, self.0.nrows())
    }

    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        self.0.apply_transposed(y, x);
    }

    fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        self.0.apply(y, x);
    }
}

impl<T: Scalar> SparseMat<T> {
    /// Y ← Aᴴ·A·X, in one pass over A.
    #[doc(hidden)]
    pub fn apply_gram(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        assert_product(&y, (self.cols, self.cols), x);
        self.product(Product::Gram, y, x);
    }

    fn product(&self, product: Product, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        let a = self;
        precompiled!(Scalar: by_best_means(a: &'a SparseMat<T>, product: Product, y: MatMut<'a, T>, x: MatRef<'a, T>) -> ())
    }

    /// The rows in `range`, with fewer checks than [`row`](Self::row) makes for each.
    #[inline(always)]
    pub(super) fn rows(&self, range: Range<usize>) -> impl Iterator<Item = (&[u32], &[T])> + Clone {
        let (indices, values) = (&self.indices[..self.values.len()], &self.values[..]);
        let ends = self.offsets[range.start..=range.end].windows(2);
        ends.map(move |ends| (&indices[ends[0]..ends[1]], &values[ends[0]..ends[1]]))
    }

    /// One of `count` ranges of rows with about as many entries each.
    pub(super) fn part(&self, part: usize, count: usize) -> Range<usize> {
        let start = move |part: usize| match part {
            _ if part == count => self.nrows(),
            _ => (self.offsets).partition_point(|&before| before < self.nnz() / count * part),
        };
        start(part)..start(part + 1)
    }

    pub(super) fn work(&self) -> usize {
        threads::work([self.nnz(), 8 * threads::PASS])
    }
}

fn by_best_means<T: Scalar>(
    a: &SparseMat<T>,
    product: Product,
    mut y: MatMut<'_, T>,
    x: MatRef<'_, T>,
) {
    // Laying the vectors side by side does not pay for one, or if most of their entries go unread.
    let singly = x.ncols() == 1 || (product == Product::Plain && a.nnz() < x.nrows());
    let together = match x.is_col_major() {
        true if singly => None,
        true if x.ncols() == 2 => by_pairs(a, product, y.reborrow(), x),
        _ => by_lines(a, product, y.reborrow(), x),
    };
    if together.is_some() {
        return;
    }
    for j in 0..x.ncols() {
        let y = y.col_mut(j);
        if !x.is_col_major() || with_few_vectors::<T, 1>(a, product, y, x.col(j)).is_none() {
            on_stack(a, product, y, x.cols(j..=j));
        }
    }
}

fn by_lines<T: Scalar>(
    a: &SparseMat<T>,
    product: Product,
    y: MatMut<'_, T>,
    x: MatRef<'_, T>,
) -> Option<()> {
    let half = (line::<T>() / 2).max(simd::lanes::<T>());
    let width = |vectors: usize| if vectors <= half { half } else { line::<T>() };
    let mut memory = Buffer::try_new(x.nrows().checked_mul(width(x.ncols()))?)?;
    for (first, y) in y.col_strips(line::<T>()) {
        let width = width(y.ncols());
        let lines = &mut memory[..x.nrows() * width];
        pack(lines, width, x.cols(first..first + y.ncols()));
        match product {
            Product::Plain => gather(a, y, lines, width)?,
            _ => scatter(a, product, y, lines, width)?,
        }
    }
    Some(())
}

/// Passes a row on, and asks for as many entries further on. The processor follows those two streams too late, among so
/// many scattered reads.
#[inline(always)]
fn fetching_ahead<'a, T>((indices, values): (&'a [u32], &'a [T])) -> (&'a [u32], &'a [T]) {
    const AHEAD: usize = 1536;
    let lines = if indices.len() < line::<T>() {
        0
    } else {
        indices.len().div_ceil(line::<T>())
    };
    for k in 0..lines {
        simd::prefetch_far(values.as_ptr().wrapping_add(k * line::<T>() + AHEAD));
        simd::prefetch_far(indices.as_ptr().wrapping_add(k * line::<T>() + AHEAD));
    }
    (indices, values)
}

/// What an entry of A is in the left factor of a product that is not plain.
#[inline(always)]
fn mirrored<T: Scalar>(product: Product, value: T) -> T {
    if product == Product::Gram {
        value.conj()
    } else {
        value
    }
}

/// The plain loops, for `W` vectors side by side.
fn with_few_vectors<T: Scalar, const W: usize>(
    a: &SparseMat<T>,
    product: Product,
    y: &mut [T],
    x: &[T],
) -> Option<()> {
    #[inline(always)]
    fn plus<T: Scalar, const W: usize>(sum: [T; W], value: T, x: [T; W]) -> [T; W] {
        core::array::from_fn(|c| sum[c] + value * x[c])
    }
    #[inline(always)]
    fn times<T: Scalar, const W: usize>((indices, values): (&[u32], &[T]), x: &[[T; W]]) -> [T; W] {
        let mut sum = [T::ZERO; W];
        for (&j, &value) in indices.iter().zip(values) {
            sum = plus(sum, value, x[j as usize]);
        }
        sum
    }
    let x = x.as_chunks::<W>().0;
    if product == Product::Plain {
        let strips = y.as_chunks_mut().0.chunks_mut(1024).enumerate();
        threads::for_each(a.work(), strips, move |(k, y)| {
            let rows = a.rows(1024 * k..1024 * k + y.len()).map(fetching_ahead);
            (y.iter_mut().zip(rows)).for_each(|(y, row)| *y = times(row, x));
        });
        return Some(());
    }
    sum_over_rows(a, y, W, &move |rows, sum| {
        let (sum, x, product) = (sum.as_chunks_mut().0, x, product);
        for (row, i) in a.rows(rows.clone()).map(fetching_ahead).zip(rows) {
            let factor = match product {
                Product::Gram => times(row, x),
                _ => x[i],
            };
            for (&j, &value) in row.0.iter().zip(row.1) {
                sum[j as usize] = plus(sum[j as usize], mirrored(product, value), factor);
            }
        }
    })
}

/// The product with two vectors, which would leave most of a line empty. The benchmark's few flat values
/// of a very sparse matrix pay for it.
fn by_pairs<T: Scalar>(
    a: &SparseMat<T>,
    product: Product,
    mut y: MatMut<'_, T>,
    x: MatRef<'_, T>,
) -> Option<()> {
    let mut memory = Buffer::try_new(x.nrows().checked_add(y.nrows())?.checked_mul(2)?)?;
    let (given, found) = memory.split_at_mut(2 * x.nrows());
    let pairs = x.col(0).iter().zip(x.col(1));
    (given.as_chunks_mut().0.iter_mut().zip(pairs))
        .for_each(|(pair, (&first, &second))| *pair = [first, second]);
    with_few_vectors::<T, 2>(a, product, found, given)?;
    let (first, second) = y.two_cols_mut(0, 1);
    let pairs = first.iter_mut().zip(second);
    (pairs.zip(found.as_chunks().0)).for_each(|((first, second), &pair)| [*first, *second] = pair);
    Some(())
}

/// The product with one vector of any layout. Each pass over the rows of A finds a band of y, whose
/// sums are in `f64` so that they need no runs.
#[cold]
fn on_stack<T: Scalar>(a: &SparseMat<T>, product: Product, y: &mut [T], x: MatRef<'_, T>) {
    const BAND: usize = 1024;
    let row_times = |i: usize| -> T {
        let (indices, values) = a.row(i);
        let term = |(&j, &value): (&u32, &T)| value * x[(j as usize, 0)];
        Wide::sum(indices.iter().zip(values).map(term))
    };
    if product == Product::Plain {
        return (0..y.len()).for_each(|i| y[i] = row_times(i));
    }
    for (first, y) in (0..).step_by(BAND).zip(y.chunks_mut(BAND)) {
        let mut sums = [Wide::default(); BAND];
        for i in 0..a.nrows() {
            let (indices, values) = a.row(i);
            let before = |col: usize| indices.partition_point(|&j| (j as usize) < col);
            let within = before(first)..before(first + y.len());
            let factor = match product {
                Product::Gram if !within.is_empty() => row_times(i),
                Product::Transposed => x[(i, 0)],
                _ => T::ZERO,
            };
            for k in within {
                let sum = &mut sums[indices[k] as usize - first];
                *sum = sum.plus(mirrored(product, values[k]) * factor);
            }
        }
        (0..y.len()).for_each(|j| y[j] = sums[j].rounded());
    }
}

/// Lays the columns of `x` side by side in lines of this `width`, with zeros to fill them.
fn pack<T: Scalar>(lines: &mut [T], width: usize, x: MatRef<'_, T>) {
    if x.ncols() == width {
        return MatMut::from_col_major(lines, width, x.nrows()).copy_from(x.t());
    }
    lines.fill(T::ZERO);
    for j in 0..x.ncols() {
        (lines.chunks_exact_mut(width).enumerate()).for_each(|(i, line)| line[j] = x[(i, j)]);
    }
}

/// Copies such lines into the columns of `y`.
fn unpack<T: Scalar>(mut y: MatMut<'_, T>, lines: &[T], width: usize) {
    if y.ncols() == width {
        return y.copy_from(MatRef::from_row_major(lines, y.nrows(), width));
    }
    for j in 0..y.ncols() {
        (y.col_mut(j).iter_mut().zip(lines.chunks_exact(width))).for_each(|(y, line)| *y = line[j]);
    }
}

fn gather<T: Scalar>(a: &SparseMat<T>, y: MatMut<'_, T>, x: &[T], width: usize) -> Option<()> {
    let strip = |(top, y): (usize, MatMut<'_, T>)| {
        let mut memory = Buffer::try_new(y.nrows() * width).ok_or(())?;
        let (product, rows, lines) = (Product::Plain, top..top + y.nrows(), &mut *memory);
        with_rows(a, product, rows, (lines, x), width);
        unpack(y, &memory, width);
        Ok::<(), ()>(())
    };
    threads::try_for_each(a.work(), y.row_strips(256), strip).ok()
}

fn scatter<T: Scalar>(
    a: &SparseMat<T>,
    product: Product,
    y: MatMut<'_, T>,
    x: &[T],
    width: usize,
) -> Option<()> {
    let mut total = Buffer::try_new(a.cols.checked_mul(width)?)?;
    sum_over_rows(a, &mut total, width, &|rows, sum| {
        with_rows(a, product, rows, (sum, x), width)
    })?;
    unpack(y, &total, width);
    Some(())
}

/// Sets `total`, which has `width` numbers for each column, to the sum of what `add` makes of each
/// part of the rows.
fn sum_over_rows<T: Scalar>(
    a: &SparseMat<T>,
    total: &mut [T],
    width: usize,
    add: &(dyn Fn(Range<usize>, &mut [T]) + Sync),
) -> Option<()> {
    let most = a.nnz() * line::<T>() / (tuning::get().sparse_part_depth * a.cols * width).max(1);
    // A second part repays its cost far sooner than a sixteenth does.
    let least = if a.nnz() >= 4 * a.cols.max(1024) {
        2
    } else {
        1
    };
    let count = 1 << most.clamp(least, 16).ilog2();
    let total = MatMut::from_col_major(total, a.cols * width, 1);
    threads::sum_of_parts(total, count, a.work(), &|part, sum| {
        let (rows, sum) = (a.part(part, count), sum.into_col(0));
        // Like terms have like rounding errors, so long sums are added up in runs.
        let entries = a.offsets[rows.end] - a.offsets[rows.start];
        let runs = (entries / (64 * a.cols).max(2048)).clamp(1, rows.len().max(1));
        if runs == 1 {
            add(rows, sum);
            return Some(());
        }
        let (mut run, height) = (Buffer::try_new(sum.len())?, rows.len().div_ceil(runs));
        for top in rows.clone().step_by(height) {
            run.fill(T::ZERO);
            add(top..rows.end.min(top + height), &mut run);
            add_scaled(sum, T::ONE, &run);
        }
        Some(())
    })
}

/// What some `rows` of A give to the lines of Y: they set those of a plain product, and add to others.
fn with_rows<T: Scalar>(
    a: &SparseMat<T>,
    product: Product,
    rows: Range<usize>,
    (y, x): (&mut [T], &[T]),
    width: usize,
) {
    dispatch!(Scalar: of_width(a: &'a SparseMat<T>, product: Product, rows: Range<usize>, y: &'a mut [T], x: &'a [T], width: usize))
}

#[inline(always)]
fn of_width<T: Scalar, V: Lanes<T>>(
    a: &SparseMat<T>,
    product: Product,
    rows: Range<usize>,
    y: &mut [T],
    x: &[T],
    width: usize,
) {
    match width < line::<T>() && V::LEN < line::<T>() {
        true => Line::<T, V, 32>::product(a, product, rows, y, x),
        false => Line::<T, V, 64>::product(a, product, rows, y, x),
    }
}

/// A line of so many `BYTES` in registers. Only as many as that takes are used.
#[derive(Clone, Copy)]
struct Line<T, V, const BYTES: usize>([V; MAX_LANES], PhantomData<T>);

impl<T: Scalar, V: Lanes<T>, const BYTES: usize> Line<T, V, BYTES> {
    const WIDTH: usize = BYTES / size_of::<T>();

    #[inline(always)]
    fn product(a: &SparseMat<T>, product: Product, rows: Range<usize>, y: &mut [T], x: &[T]) {
        for (k, i) in rows.enumerate() {
            let (indices, values) = fetching_ahead(a.row(i));
            // The rare columns are far away in memory, so those of a later row are fetched meanwhile.
            let later = a.indices[a.offsets[i + 1]..]
                .get(..indices.len())
                .unwrap_or(indices);
            let factor = match product {
                Product::Transposed => Self::load(x, i),
                _ => Self::row_times(indices, values, x),
            };
            if product == Product::Plain {
                factor.store(y, k);
                continue;
            }
            for ((&j, &value), &later) in indices.iter().zip(values).zip(later) {
                V::prefetch(y.as_ptr().wrapping_add(later as usize * Self::WIDTH));
                if product == Product::Gram {
                    V::prefetch(x.as_ptr().wrapping_add(later as usize * Self::WIDTH));
                }
                Self::load(y, j as usize)
                    .plus(mirrored(product, value), factor)
                    .store(y, j as usize);
            }
        }
    }

    /// One row of A times X. Two sums hide the latency of the additions.
    #[inline(always)]
    fn row_times(indices: &[u32], values: &[T], x: &[T]) -> Self {
        let zero = Self([V::zero(); MAX_LANES], PhantomData);
        let (mut even, mut odd) = (zero, zero);
        let ((index_pairs, last_index), (value_pairs, last_value)) =
            (indices.as_chunks::<2>(), values.as_chunks::<2>());
        for (j, value) in index_pairs.iter().zip(value_pairs) {
            even = even.plus(value[0], Self::load(x, j[0] as usize));
            odd = odd.plus(value[1], Self::load(x, j[1] as usize));
        }
        if let ([j], [value]) = (last_index, last_value) {
            even = even.plus(*value, Self::load(x, *j as usize));
        }
        even.plus(T::ONE, odd)
    }

    /// Line `j` of `x`.
    #[inline(always)]
    fn load(x: &[T], j: usize) -> Self {
        let mut line = [V::zero(); MAX_LANES];
        let x = &x[j * Self::WIDTH..(j + 1) * Self::WIDTH];
        for r in 0..Self::WIDTH / V::LEN {
            line[r] = V::load(&x[r * V::LEN..]);
        }
        Self(line, PhantomData)
    }

    #[inline(always)]
    fn store(self, y: &mut [T], j: usize) {
        let y = &mut y[j * Self::WIDTH..(j + 1) * Self::WIDTH];
        for r in 0..Self::WIDTH / V::LEN {
            self.0[r].store(&mut y[r * V::LEN..]);
        }
    }

    /// This plus `factor` times `other`.
    #[inline(always)]
    fn plus(mut self, factor: T, other: Self) -> Self {
        for r in 0..Self::WIDTH / V::LEN {
            self.0[r] = V::splat(factor).mul_add(other.0[r], self.0[r]);
        }
        self
    }
}
