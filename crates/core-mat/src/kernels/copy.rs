//! Copying between layouts. Row-major sources are transposed a square of registers at a time, in bands
//! of rows, so that both sides move whole cache lines.

use crate::simd::{HAS_SIMD, Lanes, MAX_LANES, lanes_below};
use crate::{ConjRef, MatMut, MatRef, Scalar, dispatch, precompiled, threads, tuning};

/// B ← α·A, for a real α and A of any layout.
#[inline]
#[track_caller]
pub fn copy_scaled<'a, T: Scalar>(b: MatMut<'_, T>, alpha: T::Real, a: impl Into<ConjRef<'a, T>>) {
    let a: ConjRef<'_, T> = a.into();
    let (alpha, a) = (a.signs().times(alpha), a.stored());
    assert!(a.shape() == b.shape(), "the shapes of a copy must match");
    precompiled!(Scalar: copy_in_strips(b: MatMut<'a, T>, alpha: T, a: MatRef<'a, T>) -> ())
}

fn copy_in_strips<T: Scalar>(b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    let copy = |b: MatMut<'_, T>, a: MatRef<'_, T>| dispatch!(Scalar: copy_scaled_in(b: MatMut<'a, T>, alpha: T, a: MatRef<'a, T>));
    for_each_strip(b, |i, j, b| {
        let a = a.block(i..i + b.nrows(), j..j + b.ncols());
        copy(b, a)
    });
}

/// Cuts the result of a simple pass into a strip for each thread. `task` also gets its corner.
#[inline]
pub(super) fn for_each_strip<T: Scalar>(
    b: MatMut<'_, T>,
    task: impl Fn(usize, usize, MatMut<'_, T>) + Sync,
) {
    let (m, n) = b.shape();
    let work = threads::work([m, n, threads::PASS]);
    let parts = threads::count(work);
    if work == 0 {
        return;
    } else if parts == 1 {
        return task(0, 0, b);
    }
    let share = |len: usize| len.div_ceil(parts).next_multiple_of(MAX_LANES);
    let (height, width) = match n >= m || n >= 8 * parts * MAX_LANES {
        true => (m, share(n)),
        false => (share(m), n),
    };
    let strips = (b.row_strips(height))
        .flat_map(|(i, strip)| strip.col_strips(width).map(move |(j, b)| (i, j, b)));
    threads::for_each(work, strips, |(i, j, b)| task(i, j, b));
}

/// [`copy_scaled`] on one thread, for use inside another kernel. Each part of an entry is multiplied by
/// that part of α. B is written through pointers and never read, so it may be uninitialized.
#[inline(always)]
pub fn copy_scaled_in<T: Scalar, V: Lanes<T>>(mut b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    assert!(a.shape() == b.shape());
    let (m, n) = a.shape();
    if HAS_SIMD && a.row_stride == 1 {
        return down_columns::<T, V>(b, alpha, a);
    }
    let (rows, cols) = match HAS_SIMD && a.col_stride == 1 {
        true => by_squares::<T, V>(b.reborrow(), alpha, a),
        false => (0, n),
    };
    if rows < m || cols < n {
        let (top, first) = if cols < n { (0, cols) } else { (rows, 0) };
        let (b, a) = (b.into_block(top.., first..), a.block(top.., first..));
        match has_masks::<V>() && a.col_stride == 1 && m.min(n) > 1 {
            true => by_masked_squares::<T, V>(b, alpha, a),
            false => by_entries(b, alpha, a),
        }
    }
}

/// The products of the real parts and of the imaginary ones.
#[inline(always)]
pub(super) fn by_parts<T: Scalar>(x: T, y: T) -> T {
    T::from_parts(x.re() * y.re(), x.im() * y.im())
}

/// The plain loop, in tiles that stay in cache whichever stride is the short one.
#[inline(never)]
fn by_entries<T: Scalar>(mut b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    let (to, across) = (b.address(0, 0), b.view().col_stride);
    for_each_line(a, |i, j, (down, right), len| {
        let (from, to) = (
            a.address(i, j),
            to.wrapping_offset(i as isize + j as isize * across),
        );
        let step = down * a.row_stride + right * a.col_stride;
        for k in 0..len as isize {
            // SAFETY: the line lies within the shape, which is that of both.
            unsafe {
                to.offset(k * (down + right * across))
                    .write(by_parts(alpha, *from.offset(k * step)))
            };
        }
    });
}

/// Covers `a` with lines of entries, in an order that suits its layout and a column-major result.
/// `visit` gets a line's first row and column, its direction as (1, 0) or (0, 1), and its length.
#[inline(always)]
pub(super) fn for_each_line<T: Scalar>(
    a: MatRef<'_, T>,
    mut visit: impl FnMut(usize, usize, (isize, isize), usize),
) {
    let (m, n) = a.shape();
    if HAS_SIMD && m < 12 && n > 2 * m {
        for j in (0..n).step_by(128) {
            (0..m).for_each(|i| visit(i, j, (0, 1), 128.min(n - j)));
        }
    } else {
        let height = if HAS_SIMD && a.lies_by_rows() {
            band::<f64>()
        } else {
            usize::MAX
        };
        for i in (0..m).step_by(height) {
            (0..n).for_each(|j| visit(i, j, (1, 0), height.min(m - i)));
        }
    }
}

/// Only the widest registers have masks that cost nothing. Tests use them on any CPU.
#[inline(always)]
pub(super) fn has_masks<V>() -> bool {
    size_of::<V>() == 64 || tuning::is_shrunk()
}

/// The rows that are transposed together.
#[inline(always)]
pub(super) fn band<T>() -> usize {
    tuning::get().transposed_bytes / size_of::<T>()
}

#[inline(always)]
fn down_columns<T: Scalar, V: Lanes<T>>(mut b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    let (alpha, m) = (V::splat(alpha), a.rows);
    for j in 0..a.cols {
        let (to, from) = (b.address(0, j), a.address(0, j));
        // SAFETY: the columns are contiguous, and have `m` entries.
        unsafe {
            if m < V::LEN {
                let mask = lanes_below(m);
                alpha
                    .mul_parts(V::read_masked(from, mask))
                    .write_masked(to, mask);
                continue;
            }
            let mut i = 0;
            while i + V::LEN < m {
                alpha.mul_parts(V::read(from.add(i))).write(to.add(i));
                i += V::LEN;
            }
            // The last register overlaps the one before it.
            alpha
                .mul_parts(V::read(from.add(m - V::LEN)))
                .write(to.add(m - V::LEN));
        }
    }
}

/// Transposes a row-major `a` in whole squares of registers, and returns the rows and columns done.
/// The last square each way overlaps the one before it.
///
/// Rows that are shorter than a register are read on into the next rows, if there are no gaps between
/// them. Such columns are written on into the next, which are written later.
#[inline(always)]
fn by_squares<T: Scalar, V: Lanes<T>>(
    mut b: MatMut<'_, T>,
    alpha: T,
    a: MatRef<'_, T>,
) -> (usize, usize) {
    let ((m, n), across) = (a.shape(), b.view().col_stride as usize);
    let within = |len: usize, short: usize, stride: isize| match short {
        _ if short >= V::LEN => len,
        2.. if stride == short as isize => len.saturating_sub(V::LEN.div_ceil(short)),
        _ => 0,
    };
    let (rows, cols) = (within(m, n, a.row_stride), within(n, m, across as isize));
    if (rows < m && rows < V::LEN) || (cols < n && cols < V::LEN) || a.is_empty() {
        return (0, n);
    }
    let (alpha, to) = (V::splat(alpha), b.address(0, 0));
    let band = if n <= V::LEN { rows } else { band::<T>() };
    // A band is more streams than the processor follows by itself.
    let is_far = m * n >= 1 << 17 && n >= 64;
    macro_rules! squares {
        ($height:expr, $width:expr) => {
            for top in (0..rows).step_by(band) {
                for j in (0..cols.div_ceil(V::LEN)).map(|k| (k * V::LEN).min(cols - $width)) {
                    for k in 0..band.min(rows - top).div_ceil(V::LEN) {
                        let i = (top + k * V::LEN).min(rows - $height);
                        let (from, to) = (a.address(i, j), to.wrapping_add(i + j * across));
                        for r in 0..if is_far { V::LEN } else { 0 } {
                            V::prefetch(a.address(i + r, j + 32));
                        }
                        // SAFETY: `rows` and `cols` keep each register among the entries.
                        unsafe {
                            let square = V::read_transposed(
                                #[inline(always)]
                                |r| from.offset(r.min($height - 1) as isize * a.row_stride),
                            );
                            for k in 0..V::LEN {
                                if k < $width {
                                    alpha.mul_parts(square[k]).write(to.add(k * across));
                                }
                            }
                        }
                    }
                }
            }
        };
    }
    match (m.min(V::LEN), n.min(V::LEN)) {
        sides if sides == (V::LEN, V::LEN) => squares!(V::LEN, V::LEN),
        _ if has_masks::<V>() && m.max(n) < tuning::get().thin_order => return (0, n),
        (height, width) => squares!(height, width),
    }
    (rows, cols)
}

/// The same for a row-major `a` of any shape, with the lanes outside it masked.
#[inline(always)]
fn by_masked_squares<T: Scalar, V: Lanes<T>>(mut b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    let (m, n) = a.shape();
    for j in (0..n).step_by(V::LEN) {
        for i in (0..m).step_by(V::LEN) {
            let mut square = [V::zero(); MAX_LANES];
            for r in 0..V::LEN {
                let mask = if i + r < m { lanes_below(n - j) } else { 0 };
                // Even a load of no lanes is slow if its page is not mapped, so it stays within `a`.
                let from = a.address((i + r).min(m - 1), j);
                // SAFETY: rows of `a` are contiguous, and only entries within its shape are read.
                square[r] = V::splat(alpha).mul_parts(unsafe { V::read_masked(from, mask) });
            }
            let square = V::transposed(square);
            for k in 0..V::LEN {
                if j + k < n {
                    // SAFETY: only entries within the shape of `b` are written.
                    unsafe { square[k].write_masked(b.address(i, j + k), lanes_below(m - i)) };
                }
            }
        }
    }
}

/// Makes a square matrix symmetric by copying its lower triangle over its upper one. A complex one
/// becomes Hermitian: the copies are conjugates, and the diagonal is real.
pub fn mirror_lower<T: Scalar>(mut a: MatMut<'_, T>) {
    while a.ncols() > 0 {
        let side = a.ncols().min(MAX_LANES);
        let (mut left, right) = a.split_cols(side);
        for j in 0..side {
            for i in 0..j {
                left[(i, j)] = left[(j, i)].conj();
            }
            if T::IS_COMPLEX {
                left[(j, j)] = T::from_real(left[(j, j)].re());
            }
        }
        let (mut top, rest) = right.split_rows(side);
        top.copy_from(left.view().rows(side..).adjoint());
        a = rest;
    }
}
