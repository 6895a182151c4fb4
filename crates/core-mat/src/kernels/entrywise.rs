//! C ← A ∘ B entry by entry, in one pass over memory, for A and B of any layout.
//!
//! A number is a matrix whose strides are zero. C is column-major, and the loop that runs down its
//! columns needs A and B to be so too. What lies by rows is transposed in registers, or else a tile
//! at a time in the cache. The rows of `cargo xtask bench --suite awkward` pay for that.

use super::copy::{band, copy_scaled, for_each_line, for_each_strip};
use super::squares::{by_squares, fills_squares, skew};
use crate::buffer::{STACK_LEN, with_buffer};
use crate::simd::{HAS_SIMD, Lanes, prefetch_far};
use crate::{MatMut, MatRef, Scalar, dispatch, precompiled, threads, tuning};

/// The ∘ of A ∘ B.
#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Plus,
    Minus,
    Times,
    Over,
}

/// Evaluates `body` with `f` as the operation, so that no loop in it asks which that is.
macro_rules! with_operation {
    ($operation:expr, |$f:ident| $body:expr) => {
        match $operation {
            Operation::Plus => with_operation!(@as core::ops::Add::add, $f, $body),
            Operation::Minus => with_operation!(@as core::ops::Sub::sub, $f, $body),
            Operation::Times => with_operation!(@as core::ops::Mul::mul, $f, $body),
            Operation::Over => with_operation!(@as |x: T, y| x.divided_by(y), $f, $body),
        }
    };
    (@as $function:expr, $f:ident, $body:expr) => {{
        let $f = $function;
        $body
    }};
}

/// C ← A ∘ B, or a part of it. The three have one shape. A may be C itself, and otherwise C may be
/// uninitialized, so both are reached only through pointers.
pub(super) struct Entrywise<'a, T> {
    pub c: MatMut<'a, T>,
    pub a: MatRef<'a, T>,
    pub operation: Operation,
    pub b: MatRef<'a, T>,
}

/// C ← A ∘ B, where A is C itself if it is `None`. Otherwise C is written without being read.
#[inline]
#[track_caller]
pub(crate) fn entrywise<T: Scalar>(
    mut c: MatMut<'_, T>,
    a: Option<MatRef<'_, T>>,
    operation: Operation,
    b: MatRef<'_, T>,
) {
    // This view is used beside `c`, which is sound since no reference is made from either.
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
    let mut all = Entrywise { c, a, operation, b };
    match all.flattened() {
        // So few numbers take less time than finding the best way to do them.
        Some(few) if few.a.rows <= 256 && few.is_by_columns() => few.down_columns(),
        _ => precompiled!(Scalar: share(all: Entrywise<'a, T>) -> ()),
    }
}

impl<T: Scalar> Entrywise<'_, T> {
    /// For an A with contiguous columns, and a B whose columns are contiguous or constant. The
    /// compiler turns these loops into SIMD instructions.
    #[inline(always)]
    fn down_columns(mut self) {
        let (m, n) = self.c.shape();
        with_operation!(self.operation, |f| for j in 0..if m == 0 { 0 } else { n } {
            let (c, a, b) = (
                self.c.address(0, j),
                self.a.address(0, j),
                self.b.address(0, j),
            );
            // SAFETY: each column has `m` entries, at the strides that these loops assume.
            unsafe {
                macro_rules! rows {
                    ($a:expr) => {
                        if self.b.row_stride == 0 {
                            let b = *b;
                            for i in 0..m {
                                c.add(i).write(f(*$a.add(i), b));
                            }
                        } else {
                            for i in 0..m {
                                c.add(i).write(f(*$a.add(i), *b.add(i)));
                            }
                        }
                    };
                }
                // Columns that overlap get no SIMD, unless they are seen to be the same one.
                if a == c { rows!(c) } else { rows!(a) }
            }
        })
    }

    /// For any strides.
    fn by_entries(mut self) {
        let (Self { a, b, .. }, c) = (&self, self.c.view());
        let (a, b, across) = (*a, *b, c.col_stride);
        let (c, guide) = (self.c.address(0, 0), if a.lies_by_rows() { a } else { b });
        let is_far = HAS_SIMD && !guide.lies_by_rows();
        let ahead = [a, b].map(|x| x.col_stride.wrapping_mul(2));
        with_operation!(self.operation, |f| for_each_line(
            guide,
            |i, j, (down, right), len| {
                let (x, y) = (a.address(i, j), b.address(i, j));
                let z = c.wrapping_offset(i as isize + j as isize * across);
                let [dx, dy] = [a, b].map(|a| down * a.row_stride + right * a.col_stride);
                // SAFETY: k is within the line, which lies within the shape of all three.
                let entry = |k: isize| unsafe {
                    z.offset(k * (down + right * across))
                        .write(f(*x.offset(k * dx), *y.offset(k * dy)))
                };
                // A tile's lines are too short for the processor to start fetching ahead by itself.
                let fours = if is_far { len as isize / 4 } else { 0 };
                for k in (0..fours).map(|k| 4 * k) {
                    prefetch_far(x.wrapping_offset(k * dx).wrapping_offset(ahead[0]));
                    prefetch_far(y.wrapping_offset(k * dy).wrapping_offset(ahead[1]));
                    (0..4).for_each(|step| entry(k + step));
                }
                (4 * fours..len as isize).for_each(entry);
            }
        ))
    }

    /// For an A or a B that lies by rows. A tile's rows are long, since they are read from memory.
    fn by_tiles(mut self, is_streamed: bool) {
        let ((m, n), band) = (self.c.shape(), band::<T>());
        let wanted = (band * n).clamp(32 * band, 250 * band).min(m * n);
        let most = if cfg!(feature = "alloc") {
            wanted
        } else {
            STACK_LEN
        };
        with_buffer(wanted.min(most), |memory| {
            let width = n.div_ceil(n.div_ceil(memory.len() / m.min(band).min(memory.len())));
            let height = match memory.len() / width {
                all if all >= m => m,
                part => part / band * band,
            };
            // What is streamed should be whole cache lines.
            let skew = if is_streamed {
                skew(self.c.address(0, 0))
            } else {
                0
            };
            for top in (0..m + skew).step_by(height) {
                let rows = top.saturating_sub(skew)..m.min((top + height).saturating_sub(skew));
                for left in (0..n).step_by(width) {
                    let (rows, cols) = (rows.clone(), left..n.min(left + width));
                    let [a, b] = [self.a, self.b].map(|x| x.block(rows.clone(), cols.clone()));
                    let (c, operation) = (self.c.block_mut(rows, cols), self.operation);
                    Entrywise { c, a, operation, b }.tile(memory, is_streamed);
                }
            }
        });
    }

    fn tile(self, memory: &mut [T], is_streamed: bool) {
        let Self { c, a, operation, b } = self;
        let ((m, n), memory) = (c.shape(), &mut memory[..a.rows * a.cols]);
        if a.lies_by_rows() && (b.lies_by_rows() || b.col_stride == 0) {
            // Only the result is transposed.
            let (result, a, b) = (MatMut::from_col_major(memory, n, m), a.t(), b.t());
            Entrywise {
                c: result,
                a,
                operation,
                b,
            }
            .in_order();
            let (a, one) = (MatRef::from_row_major(memory, m, n), T::ONE);
            let (operation, b) = (Operation::Times, MatRef::constant(&one, (m, n)));
            return match is_streamed && fills_squares(a, b) {
                true => by_squares(Entrywise { c, a, operation, b }, true),
                false => copy_scaled(c, T::Real::ONE, a),
            };
        }
        let turned = if a.lies_by_rows() { a } else { b };
        copy_scaled(MatMut::from_col_major(memory, m, n), T::Real::ONE, turned);
        let turned = MatRef::from_col_major(memory, m, n);
        let (a, b) = if a.lies_by_rows() {
            (turned, b)
        } else {
            (a, turned)
        };
        Entrywise { c, a, operation, b }.in_order();
    }

    /// Goes through C in order, with the CPU's best instructions if the strides allow.
    #[inline(never)]
    fn in_order(mut self) {
        #[inline(always)]
        #[allow(
            clippy::extra_unused_type_parameters,
            reason = "only its instructions are wanted"
        )]
        fn run<T: Scalar, V: Lanes<T>>(part: Entrywise<'_, T>) {
            part.down_columns();
        }
        let run = |part: Entrywise<'_, T>| match HAS_SIMD && part.is_by_columns() {
            true => dispatch!(Scalar: run(part: Entrywise<'a, T>)),
            false => part.by_entries(),
        };
        match self.flattened() {
            Some(flat) => run(flat),
            None => run(self),
        }
    }

    #[inline(always)]
    fn is_by_columns(&self) -> bool {
        self.a.row_stride == 1 && matches!(self.b.row_stride, 0 | 1)
    }

    /// The same work in one column, if the layouts allow.
    #[inline(always)]
    fn flattened(&mut self) -> Option<Entrywise<'_, T>> {
        Some(Entrywise {
            a: self.a.flattened()?,
            b: self.b.flattened()?,
            c: self.c.flattened()?,
            operation: self.operation,
        })
    }
}

fn share<T: Scalar>(Entrywise { c, a, operation, b }: Entrywise<'_, T>) {
    let is_large = a.rows.min(a.cols) >= band::<f64>()
        && threads::work([a.rows, a.cols]) >= tuning::get().gathered_entries;
    let needs_tiles =
        |x: MatRef<'_, T>| HAS_SIMD && x.lies_by_rows() && (x.col_stride == 1 || is_large);
    let is_number = b.row_stride == 0 && b.col_stride == 0 && !b.is_empty();
    let is_streamed = threads::work([a.rows, a.cols, size_of::<T>()])
        >= tuning::get().streamed_bytes
        && fills_squares(a, b);
    if is_number
        && !is_streamed
        && !T::IS_COMPLEX
        && matches!(operation, Operation::Times)
        && a.lies_by_rows()
        && (a.col_stride == 1 || !is_large)
    {
        return copy_scaled(c, b[(0, 0)].re(), a);
    }
    for_each_strip(c, |i, j, c| {
        let [a, b] = [a, b].map(|x| x.block(i..i + c.nrows(), j..j + c.ncols()));
        let part = Entrywise { c, a, operation, b };
        // Such rows fall in the same few sets of a cache, which hold those of one operand but not of two.
        let is_crowded =
            !is_number && (a.row_stride.unsigned_abs() * size_of::<T>()).is_multiple_of(1024);
        if fills_squares(a, b) && !is_crowded {
            by_squares(part, is_streamed)
        } else if needs_tiles(a) || needs_tiles(b) {
            part.by_tiles(is_streamed)
        } else {
            part.in_order()
        }
    });
}
