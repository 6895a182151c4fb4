//! Building a sparse matrix: a counting sort by row, and then a sort of each row that needs one.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{SparseError, SparseMat, prefetch};
use crate::buffer::{try_collect, try_with_capacity, try_zeros};
use crate::{MatRef, Scalar, threads, tuning};

impl<T: Scalar> SparseMat<T> {
    /// The matrix with these (row, column, value) entries, in any order. Repeats are added up.
    ///
    /// # Errors
    /// If an entry lies outside the matrix, or the matrix is too large.
    pub fn from_triplets(
        rows: usize,
        cols: usize,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self, SparseError> {
        check_size(rows, cols)?;
        let (entries, too_large) = (entries.into_iter(), SparseError::TooLarge { rows, cols });
        let mut checked = try_with_capacity(entries.size_hint().0).ok_or(too_large)?;
        for (row, col, value) in entries {
            if row >= rows || col >= cols {
                let shape = (rows, cols);
                return Err(SparseError::OutOfRange { row, col, shape });
            }
            checked.try_reserve(1).or(Err(too_large))?;
            checked.push((row as u32, col as u32, value));
        }
        let mut a = Self::by_rows(
            (rows, cols),
            checked.iter().map(|e| e.0),
            checked.iter().copied(),
        )?;
        drop(checked);
        a.sort_rows()?;
        Ok(a)
    }

    /// The matrix with these compressed rows, such as scipy's `indptr`, `indices` and `data`. A
    /// row's columns may come in any order, and repeats are added up.
    ///
    /// Compressed *columns* are the compressed rows of the [`transpose`](Self::transpose).
    ///
    /// # Errors
    /// Unless `offsets` has `rows` + 1 entries that rise from 0 to the length of both `indices`
    /// and `values`, and every index is below `cols`; or if there is no memory to sort a row.
    pub fn from_csr(
        rows: usize,
        cols: usize,
        offsets: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<T>,
    ) -> Result<Self, SparseError> {
        check_size(rows, cols)?;
        check_offsets(rows, &offsets, indices.len(), values.len())?;
        let mut a = Self {
            cols,
            offsets,
            indices,
            values,
        };
        // The search for the place is slower than the check.
        if a.indices
            .iter()
            .fold(false, |any, &j| any | (j >= cols as u32))
            && let Some((row, col, _)) = a.entries().find(|&(_, col, _)| col >= cols)
        {
            let shape = (rows, cols);
            return Err(SparseError::OutOfRange { row, col, shape });
        }
        a.sort_rows()?;
        Ok(a)
    }

    /// The entries of `a` that are not zero.
    ///
    /// # Errors
    /// If the matrix is too large.
    pub fn from_dense<'a>(a: impl Into<MatRef<'a, T>>) -> Result<Self, SparseError> {
        let a = a.into();
        check_size(a.nrows(), a.ncols())?;
        let all = (0..a.ncols())
            .flat_map(|j| (0..a.nrows()).map(move |i| (i as u32, j as u32, a[(i, j)])));
        let entries = all.filter(|&(_, _, x)| x != T::ZERO);
        Self::by_rows(a.shape(), entries.clone().map(|e| e.0), entries)
    }

    /// A square matrix with `diagonal` on its diagonal.
    ///
    /// # Errors
    /// If the matrix is too large.
    pub fn from_diagonal(diagonal: &[T]) -> Result<Self, SparseError> {
        let entries = diagonal.iter().enumerate().map(|(k, &x)| (k, k, x));
        Self::from_triplets(diagonal.len(), diagonal.len(), entries)
    }

    /// Ones on the diagonal.
    ///
    /// # Errors
    /// If the matrix is too large.
    #[doc(alias = "eye")]
    pub fn identity(rows: usize, cols: usize) -> Result<Self, SparseError> {
        Self::from_triplets(rows, cols, (0..rows.min(cols)).map(|k| (k, k, T::ONE)))
    }

    /// The transposed matrix, as a copy. To multiply by it, [`t`](Self::t) needs none.
    ///
    /// # Errors
    /// If it does not fit in memory.
    pub fn transpose(&self) -> Result<Self, SparseError> {
        let mirrored = self.entries().map(|(i, j, x)| (j as u32, i as u32, x));
        let rows = self.indices.iter().copied();
        Self::by_rows((self.cols, self.nrows()), rows, mirrored)
    }

    /// The conjugate transpose, as a copy. To multiply by it, there is
    /// [`apply_adjoint`](crate::Operator::apply_adjoint).
    ///
    /// # Errors
    /// If it does not fit in memory.
    pub fn adjoint(&self) -> Result<Self, SparseError> {
        let mut a = self.transpose()?;
        a.values.iter_mut().for_each(|x| *x = x.conj());
        Ok(a)
    }

    /// A counting sort by row, which keeps the order within each. `their_rows` are the entries' rows.
    fn by_rows(
        (rows, cols): (usize, usize),
        their_rows: impl Iterator<Item = u32>,
        entries: impl Iterator<Item = (u32, u32, T)> + Clone + Sync,
    ) -> Result<Self, SparseError> {
        let too_large = SparseError::TooLarge { rows, cols };
        // Row i is counted in slot i + 2, so that slot i + 1 runs from its start to its end.
        let mut offsets: Vec<usize> = try_zeros(rows.saturating_add(2)).ok_or(too_large)?;
        let counts = &mut offsets[2..];
        their_rows.for_each(|i| counts[i as usize] += 1);
        let mut count = 0;
        for slot in counts {
            count += *slot;
            *slot = count;
        }
        offsets.pop();
        let mut indices: Vec<u32> = threads::try_list(count).ok_or(too_large)?;
        let mut values: Vec<T> = threads::try_list(count).ok_or(too_large)?;
        let (ends, columns, numbers) = (&mut offsets[1..], &mut indices[..], &mut values[..]);
        if rows < tuning::get().scattered_rows {
            place(entries, ends, columns, numbers);
        } else {
            place_in_parts(entries, ends, columns, numbers);
        }
        Ok(Self {
            cols,
            offsets,
            indices,
            values,
        })
    }

    /// Puts each row in order of columns, and adds up repeats in the order that they came.
    fn sort_rows(&mut self) -> Result<(), SparseError> {
        if (0..self.nrows()).all(|i| self.row(i).0.is_sorted_by(|a, b| a < b)) {
            return Ok(());
        }
        let ((rows, cols), work) = (self.shape(), self.work().saturating_mul(4));
        let count = 4 * threads::count(work) - 3;
        let too_large = SparseError::TooLarge { rows, cols };
        let parts = try_collect((0..count).map(|part| self.part(part, count))).ok_or(too_large)?;
        let (mut indices, mut values) = (&mut self.indices[..], &mut self.values[..]);
        let parts = parts.into_iter().map_while(|rows| {
            let offsets = &self.offsets[rows.start..=rows.end];
            let len = offsets[rows.len()] - offsets[0];
            Some((
                offsets,
                indices.split_off_mut(..len)?,
                values.split_off_mut(..len)?,
            ))
        });
        let has_repeats = AtomicBool::new(false);
        threads::try_for_each(work, parts, |(offsets, indices, values)| {
            if sort_each(offsets, indices, values).ok_or(too_large)? {
                has_repeats.store(true, Relaxed);
            }
            Ok(())
        })?;
        if has_repeats.into_inner() {
            self.add_up_repeats();
        }
        Ok(())
    }

    fn add_up_repeats(&mut self) {
        let (indices, values) = (&mut self.indices[..], &mut self.values[..]);
        let (mut read, mut written) = (0, 0);
        for end in &mut self.offsets[1..] {
            let mut last = None;
            for k in read..*end {
                let (j, x) = (indices[k], values[k]);
                if last.replace(j) == Some(j) {
                    values[written - 1] += x;
                } else {
                    (indices[written], values[written]) = (j, x);
                    written += 1;
                }
            }
            read = core::mem::replace(end, written);
        }
        self.indices.truncate(written);
        self.values.truncate(written);
    }
}

/// Sorts the rows between these `offsets`, whose entries are given, and keeps repeats in their order.
/// Says whether there are any, unless memory runs out.
fn sort_each<T: Copy>(offsets: &[usize], indices: &mut [u32], values: &mut [T]) -> Option<bool> {
    let rows = (offsets.windows(2)).map(|ends| ends[0] - offsets[0]..ends[1] - offsets[0]);
    let longest = u32::try_from(rows.clone().map(|row| row.len()).max().unwrap_or(0)).ok()?;
    // A key is a column and a place in the row. Plain integers sort fastest.
    let mut keys: Vec<u64> = try_with_capacity(longest as usize)?;
    let (mut old, mut has_repeats) = (try_with_capacity(longest as usize)?, false);
    for row in rows {
        let (indices, values) = (&mut indices[row.clone()], &mut values[row]);
        keys.clear();
        keys.extend((indices.iter().enumerate()).map(|(k, &j)| u64::from(j) << 32 | k as u64));
        keys.sort_unstable();
        old.clear();
        old.extend_from_slice(values);
        let mut last = None;
        for ((j, x), &key) in indices.iter_mut().zip(values).zip(&keys) {
            (*j, *x) = ((key >> 32) as u32, old[key as u32 as usize]);
            has_repeats |= last.replace(*j) == Some(*j);
        }
    }
    Some(has_repeats)
}

/// Writes each entry where its row `ends` so far.
#[inline(never)]
fn place<T>(
    entries: impl Iterator<Item = (u32, u32, T)>,
    ends: &mut [usize],
    columns: &mut [u32],
    numbers: &mut [T],
) {
    entries.for_each(move |(i, j, x)| {
        let next = ends[i as usize];
        ends[i as usize] = next + 1;
        (columns[next], numbers[next]) = (j, x);
    });
}

/// The same when the places are beyond the cache. Each of a few threads reads all the entries, and
/// keeps those of its own rows. It asks for a whole batch's ends, and then its places, before it uses any.
fn place_in_parts<T: Scalar>(
    entries: impl Iterator<Item = (u32, u32, T)> + Clone + Sync,
    mut ends: &mut [usize],
    mut columns: &mut [u32],
    mut numbers: &mut [T],
) {
    const BATCH: usize = 128;
    let (rows, count) = (ends.len(), columns.len());
    let work = threads::work([count, 8 * threads::PASS]);
    // Rows may be very uneven, so the parts have equal numbers of entries.
    let share = count.div_ceil(threads::count(work).min(4));
    let parts = core::iter::from_fn(|| {
        let (top, first) = (rows - ends.len(), *ends.first()?);
        let height = ends.partition_point(|&start| start - first <= share);
        let own = ends.split_off_mut(..height)?;
        let len = ends.first().unwrap_or(&count) - first;
        let columns = columns.split_off_mut(..len)?;
        Some((top as u32, own, columns, numbers.split_off_mut(..len)?))
    });
    threads::for_each(work, parts, |(top, ends, columns, numbers)| {
        let (first, height, mut places) = (ends[0], ends.len(), [0; BATCH]);
        let mut write = |batch: &[(u32, u32, T)]| {
            for &(i, ..) in batch {
                prefetch(ends, i as usize);
            }
            for (place, &(i, ..)) in places.iter_mut().zip(batch) {
                *place = ends[i as usize] - first;
                ends[i as usize] += 1;
                prefetch(columns, *place);
                prefetch(numbers, *place);
            }
            for (&place, &(_, j, x)) in places.iter().zip(batch) {
                (columns[place], numbers[place]) = (j, x);
            }
        };
        // Whose an entry is cannot be predicted, so no branch asks.
        let mut batch = [(0, 0, T::ZERO); BATCH];
        let len = entries.clone().fold(0, |len: usize, (i, j, x)| {
            let i = i.wrapping_sub(top);
            batch[len] = (i, j, x);
            let len = len + usize::from((i as usize) < height);
            if len == BATCH {
                write(&batch);
            }
            len % BATCH
        });
        write(&batch[..len]);
    });
}

fn check_size(rows: usize, cols: usize) -> Result<(), SparseError> {
    let fits = u32::try_from(rows.max(cols)).is_ok();
    fits.then_some(())
        .ok_or(SparseError::TooLarge { rows, cols })
}

fn check_offsets(
    rows: usize,
    offsets: &[usize],
    indices: usize,
    values: usize,
) -> Result<(), SparseError> {
    let expect = |name, given: usize, expected: usize| {
        let error = SparseError::WrongLength {
            name,
            expected,
            given,
        };
        (given == expected).then_some(()).ok_or(error)
    };
    expect("offsets", offsets.len(), rows.saturating_add(1))?;
    let out_of_order = |&k: &usize| match k {
        0 => offsets[0] != 0,
        _ => offsets[k] < offsets[k - 1],
    };
    if let Some(position) = (0..=rows).find(out_of_order) {
        return Err(SparseError::BadOffset { position });
    }
    expect("indices", indices, offsets[rows])?;
    expect("values", values, offsets[rows])
}
