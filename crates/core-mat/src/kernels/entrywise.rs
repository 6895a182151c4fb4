//! C ← A ∘ B entry by entry, in one pass, for A and B of any layout.
//!
//! A number is a matrix whose strides are zero, so multiples and copies are the same loop as sums.
//! C is column-major. If A and B are too, the loop runs down the columns. If one lies by rows it
//! takes a square of registers at a time, and transposes that on the way.

use core::ops::{Add, Div, Mul, Sub};

use super::copy::transposed;
use crate::simd::{HAS_SIMD, Lanes, MAX_LANES};
use crate::{MatMut, MatRef, Real, dispatch, precompiled, threads, tuning};

/// The ∘ of A ∘ B.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Plus,
    Minus,
    Times,
    Over,
}

impl Operation {
    /// On the first `count` numbers, or registers.
    #[inline(always)]
    fn on<N, const K: usize>(self, mut a: [N; K], b: [N; K], count: usize) -> [N; K]
    where
        N: Copy + Add<Output = N> + Sub<Output = N> + Mul<Output = N> + Div<Output = N>,
    {
        macro_rules! each {
            ($sign:tt) => {
                for k in 0..count {
                    a[k] = a[k] $sign b[k];
                }
            };
        }
        match self {
            Self::Plus => each!(+),
            Self::Minus => each!(-),
            Self::Times => each!(*),
            Self::Over => each!(/),
        }
        a
    }
}

/// C ← A ∘ B, or a part of it. The three have one shape. A may be C itself, and otherwise C may be
/// uninitialized, so it is reached only through pointers.
struct Entrywise<'a, T> {
    c: MatMut<'a, T>,
    a: MatRef<'a, T>,
    operation: Operation,
    b: MatRef<'a, T>,
}

/// C ← A ∘ B, where A is C itself if it is `None`. Otherwise C is written without being read.
#[track_caller]
pub(crate) fn entrywise<T: Real>(
    mut c: MatMut<'_, T>,
    a: Option<MatRef<'_, T>>,
    operation: Operation,
    b: MatRef<'_, T>,
) {
    // This view outlives writes to C, which is sound since it too is read only through pointers.
    let own = MatRef {
        start: c.address(0, 0).cast_const(),
        rows: c.nrows(),
        cols: c.ncols(),
        row_stride: 1,
        col_stride: c.view().col_stride,
        borrow: core::marker::PhantomData,
    };
    let a = a.unwrap_or(own);
    assert!(
        a.shape() == b.shape() && a.shape() == c.shape(),
        "the shapes must match, entry for entry"
    );
    let all = Entrywise { c, a, operation, b };
    precompiled!(share(all: Entrywise<'a, T>) -> ())
}

impl<T: Real> Entrywise<'_, T> {
    /// Each square is read from memory in whole cache lines, so it is taken a band of rows at a time.
    fn run(mut self) {
        let lies_by_rows = |a: MatRef<'_, T>| {
            a.cols > 1 && (1..a.row_stride.unsigned_abs()).contains(&a.col_stride.unsigned_abs())
        };
        let down = |part: Entrywise<'_, T>| dispatch!(down_columns(part: Entrywise<'a, T>));
        if !HAS_SIMD || !(lies_by_rows(self.a) || lies_by_rows(self.b)) {
            return down(self);
        }
        let (m, n) = self.c.shape();
        let height = (tuning::get().transposed_band_entries / n).max(tuning::get().transposed_band);
        let height = height.next_multiple_of(MAX_LANES);
        for top in (0..m).step_by(height) {
            let bottom = m.min(top + height);
            let part = self.block(top..bottom, 0..n);
            let (rows, cols) = dispatch!(by_squares(part: Entrywise<'a, T>) -> (usize, usize));
            if cols < n {
                down(self.block(top..top + rows, cols..n));
            }
            if top + rows < bottom {
                down(self.block(top + rows..bottom, 0..n));
            }
        }
    }

    #[inline(always)]
    fn block(
        &mut self,
        rows: core::ops::Range<usize>,
        cols: core::ops::Range<usize>,
    ) -> Entrywise<'_, T> {
        Entrywise {
            c: self.c.block_mut(rows.clone(), cols.clone()),
            a: self.a.block(rows.clone(), cols.clone()),
            operation: self.operation,
            b: self.b.block(rows, cols),
        }
    }
}

#[inline(always)]
fn down_columns<T: Real, V: Lanes<T>>(part: Entrywise<'_, T>) {
    /// Does `K` registers of column `j` from row `i`.
    ///
    /// # Safety
    /// They must lie within the shape.
    #[inline(always)]
    unsafe fn step<T: Real, V: Lanes<T>, const K: usize>(
        part: &mut Entrywise<'_, T>,
        i: usize,
        j: usize,
    ) {
        // SAFETY: the caller vouches for the entries.
        unsafe {
            let a = read_down::<T, V, K>(part.a, (i, j), (V::LEN, 0), K);
            let b = read_down::<T, V, K>(part.b, (i, j), (V::LEN, 0), K);
            let c = part.operation.on(a, b, K);
            for k in 0..K {
                c[k].write(part.c.address(i + k * V::LEN, j));
            }
        }
    }
    let ((m, n), mut part) = (part.c.shape(), part);
    for j in 0..n {
        let mut i = 0;
        // SAFETY: each loop checks that its entries lie within the shape.
        unsafe {
            while HAS_SIMD && m - i >= 4 * V::LEN {
                step::<T, V, 4>(&mut part, i, j);
                i += 4 * V::LEN;
            }
            while HAS_SIMD && m - i >= V::LEN {
                step::<T, V, 1>(&mut part, i, j);
                i += V::LEN;
            }
            for i in i..m {
                let (a, b) = (*part.a.address(i, j), *part.b.address(i, j));
                part.c
                    .address(i, j)
                    .write(part.operation.on([a], [b], 1)[0]);
            }
        }
    }
}

/// Does the whole squares, and returns the rows and columns that they cover.
#[inline(always)]
fn by_squares<T: Real, V: Lanes<T>>(part: Entrywise<'_, T>) -> (usize, usize) {
    /// The square at (i, j), a column to a register.
    ///
    /// # Safety
    /// It must lie within the shape.
    #[inline(always)]
    unsafe fn square<T: Real, V: Lanes<T>>(a: MatRef<'_, T>, i: usize, j: usize) -> [V; MAX_LANES] {
        // SAFETY: the caller vouches for the entries.
        unsafe {
            if a.col_stride == 1 && a.row_stride != 0 {
                transposed::<T, V>(read_down(a.t(), (j, i), (0, 1), V::LEN))
            } else {
                read_down(a, (i, j), (0, 1), V::LEN)
            }
        }
    }
    let Entrywise {
        mut c,
        a,
        operation,
        b,
    } = part;
    let (m, n) = (a.rows / V::LEN * V::LEN, a.cols / V::LEN * V::LEN);
    // If both lie by rows, only the result is transposed.
    let alike = a.col_stride == 1 && b.col_stride == 1;
    for j in (0..n).step_by(V::LEN) {
        for i in (0..m).step_by(V::LEN) {
            // SAFETY: the square lies within the shape.
            unsafe {
                let result: [V; MAX_LANES] = if alike {
                    let a = read_down(a.t(), (j, i), (0, 1), V::LEN);
                    let b = read_down(b.t(), (j, i), (0, 1), V::LEN);
                    transposed::<T, V>(operation.on(a, b, V::LEN))
                } else {
                    operation.on(square(a, i, j), square(b, i, j), V::LEN)
                };
                for k in 0..V::LEN {
                    result[k].write(c.address(i, j + k));
                }
            }
        }
    }
    (m, n)
}

/// `count` registers, each of entries down a column. The first starts at (i, j), and each is
/// (`down`, `across`) from the last.
///
/// # Safety
/// The entries must lie within the shape.
#[inline(always)]
pub(super) unsafe fn read_down<T: Real, V: Lanes<T>, const K: usize>(
    a: MatRef<'_, T>,
    (i, j): (usize, usize),
    (down, across): (usize, usize),
    count: usize,
) -> [V; K] {
    let mut registers = [V::zero(); K];
    macro_rules! each {
        (|$first:ident| $read:expr) => {
            for k in 0..count {
                let $first = a.address(i + k * down, j + k * across);
                // SAFETY: the caller vouches for the entries.
                registers[k] = unsafe { $read };
            }
        };
    }
    match a.row_stride {
        1 => each!(|first| V::read(first)),
        0 => each!(|first| V::splat(*first)),
        stride => each!(|first| {
            let mut lanes = [T::ZERO; MAX_LANES];
            for lane in 0..V::LEN {
                lanes[lane] = *first.wrapping_offset(lane as isize * stride);
            }
            V::load(&lanes)
        }),
    }
    registers
}

fn share<T: Real>(mut all: Entrywise<'_, T>) {
    if all.a.is_empty() {
        return;
    }
    if let (Some(a), Some(b)) = (all.a.flattened(), all.b.flattened()) {
        (all.c, all.a, all.b) = match all.c.flattened() {
            Ok(c) => (c, a, b),
            Err(c) => (c, all.a, all.b),
        };
    }
    let (m, n) = all.c.shape();
    let work = threads::work([m, n, threads::PASS / 2]);
    let parts = threads::count(work);
    if parts == 1 {
        return all.run();
    }
    let share = |len: usize| len.div_ceil(parts).next_multiple_of(MAX_LANES);
    let (height, width) = match n >= m || n >= 8 * parts * MAX_LANES {
        true => (m, share(n)),
        false => (share(m), n),
    };
    let Entrywise { c, a, operation, b } = all;
    let cells = (c.row_strips(height))
        .flat_map(|(i, strip)| strip.col_strips(width).map(move |(j, c)| (i, j, c)));
    threads::for_each(work, cells, |(i, j, c)| {
        let [a, b] = [a, b].map(|x| x.block(i..i + c.nrows(), j..j + c.ncols()));
        Entrywise { c, a, operation, b }.run();
    });
}
