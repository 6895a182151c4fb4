//! The matrix product as sums of outer products, after Goto and van de Geijn.
//!
//! A tile of C stays in registers while a *panel* of A and a *sliver* of B stream past it. Each
//! step loads a few registers of A, broadcasts six numbers of B, and multiplies all pairs.
//!
//! ```text
//!     tile        panel of A       sliver of B
//!    ┌─────┐    ┌───────────┐       ┌─────┐
//!    │     │ += │ ▌         │   ·   │▀▀▀▀▀│     registers: the tile
//!    └─────┘    └───────────┘       │     │     first-level cache: the sliver
//!                                   └─────┘     second-level cache: a block of panels
//! ```
//!
//! The block of A is first *packed*, so that each panel is contiguous. Broadcasts do not mind
//! strides, so B is read where it lies unless its rows are far apart.

use super::copy::copy_scaled_in;
use super::product::Product;
use super::tile::{join_parts, outer_products, part_columns};
use crate::buffer::with_buffer;
use crate::simd::{Lanes, lanes_below};
use crate::{MatMut, MatRef, Scalar, dispatch, tuning};

/// The columns of a tile.
const WIDTH: usize = 6;

/// The columns of a sliver. A complex one takes two of the tile's: see [`join_parts`].
const fn width<T: Scalar>() -> usize {
    WIDTH / T::PARTS
}

/// The columns of B that are packed at a time, when B is.
const PACKED_COLS: usize = 16 * WIDTH;

/// Operands that span fewer bytes than this stay in cache wherever they lie, and are not packed.
const COMPACT_BYTES: usize = 64 << 10;

/// The rows of a tile: 24 accumulators out of 32 registers, or 12 out of 16.
#[inline(always)]
fn tile_height<T, V: Lanes<T>>() -> usize {
    V::REGISTERS / 8 * V::LEN
}

/// An operand that is used too little to repay packing. It is read where it lies, a few columns of
/// A or rows of B at a time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Streamed {
    Neither,
    A,
    B,
}

impl Streamed {
    /// The choice for a whole product, before it is cut up for threads.
    pub fn of<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Self {
        let is_far = |stride: isize| stride.unsigned_abs() > 64;
        if a.nrows() * T::PARTS <= 32 && b.col_stride == 1 && is_far(b.row_stride) {
            Self::B
        } else if b.ncols() <= 2 * width::<T>() && a.row_stride == 1 && is_far(a.col_stride) {
            Self::A
        } else {
            Self::Neither
        }
    }
}

/// The blocks in which one product is computed.
#[derive(Clone, Copy)]
struct Plan {
    depth: usize,
    height: usize,
    /// The rows of a tile.
    tile: usize,
    pack_a: bool,
    pack_b: bool,
}

impl Plan {
    /// The plan for when there is room to pack only `len` numbers: one panel at a time.
    fn within(self, len: usize) -> Self {
        Self {
            depth: self.depth.min(len / self.tile),
            height: self.tile,
            pack_b: false,
            ..self
        }
    }
}

#[inline(always)]
fn plan<T: Scalar, V: Lanes<T>>(a: MatRef<'_, T>, b: MatRef<'_, T>, streamed: Streamed) -> Plan {
    let ((m, k), tuning, tile) = (a.shape(), tuning::get(), tile_height::<T, V>());
    let even_share = |len: usize, most: usize| len.div_ceil(len.div_ceil(most));
    let depth = even_share(
        k,
        match streamed {
            Streamed::Neither if b.row_stride == 1 => tuning.column_depth / T::PARTS,
            Streamed::Neither => tuning.multiply_depth,
            Streamed::A => tuning.streamed_depth / 2,
            Streamed::B => tuning.streamed_depth,
        },
    );
    let most_rows = (tuning.multiply_block * V::LEN / depth / tile).max(1) * tile;
    let span = |stride: isize| stride.unsigned_abs().saturating_mul(depth * size_of::<T>());
    // Short columns that are whole registers apart gain little from being moved closer.
    let stride = a.col_stride.unsigned_abs();
    let nearly_packed = stride.is_multiple_of(V::LEN)
        && stride <= 5 * tile
        && (stride <= 2 * tile || !stride.is_power_of_two());
    Plan {
        depth,
        height: even_share(m, most_rows).next_multiple_of(tile),
        tile,
        pack_a: a.row_stride != 1
            || (span(a.col_stride) > COMPACT_BYTES && !nearly_packed && streamed != Streamed::A),
        pack_b: cfg!(feature = "alloc")
            && streamed == Streamed::Neither
            && b.col_stride == 1
            && span(b.row_stride) > 4 * COMPACT_BYTES,
    }
}

pub(super) fn multiply<T: Scalar>(p: Product<'_, T>, streamed: Streamed) {
    let (a, b) = (p.a, p.b);
    let plan =
        dispatch!(Scalar: plan(a: MatRef<'a, T>, b: MatRef<'a, T>, streamed: Streamed) -> Plan);
    // An A that is not packed still has its ragged last panel copied, to pad it.
    let a_len = plan.depth
        * if plan.pack_a {
            plan.height
        } else {
            plan.height.min(64)
        };
    let b_len = if plan.pack_b {
        plan.depth * PACKED_COLS
    } else {
        0
    };
    with_buffer(a_len + b_len, |buffer| {
        let (plan, a_len) = match buffer.len() {
            len if cfg!(feature = "alloc") && len < a_len + b_len => (plan.within(len), len),
            _ => (plan, a_len),
        };
        let (a_store, b_store) = buffer.split_at_mut(a_len);
        dispatch!(Scalar: blocks(p: Product<'a, T>, plan: Plan, a_store: &'a mut [T], b_store: &'a mut [T]))
    });
}

/// The loops that choose what is in cache: passes over the inner dimension, blocks of A,
/// slivers of B.
#[inline(always)]
fn blocks<T: Scalar, V: Lanes<T>>(
    mut p: Product<'_, T>,
    plan: Plan,
    a_store: &mut [T],
    b_store: &mut [T],
) {
    let ((m, n), k, b) = (p.c.shape(), p.a.ncols(), p.b);
    for front in (0..k).step_by(plan.depth) {
        let inner = front..k.min(front + plan.depth);
        for top in (0..m).step_by(plan.height) {
            let end = m.min(top + plan.height);
            let n = p
                .diagonal
                .map_or(n, |d| n.min(end.saturating_add_signed(-d)));
            if n == 0 {
                continue;
            }
            let a = Panels::new::<V>(p.a.block(top..end, inner.clone()), plan.pack_a, a_store);
            let b = b.block(inner.clone(), ..n);
            for j in (0..n).step_by(width::<T>()) {
                let mut sliver = b.cols(j..n.min(j + width::<T>()));
                if plan.pack_b {
                    if j % PACKED_COLS == 0 {
                        pack_slivers(b_store, b.cols(j..n.min(j + PACKED_COLS)));
                    }
                    let packed = &b_store[j % PACKED_COLS * b.nrows()..];
                    sliver =
                        MatRef::from_strides(packed, b.nrows(), sliver.ncols(), width::<T>(), 1);
                }
                tiles_of_sliver::<T, V>(&mut p, (top, j), &a, sliver);
            }
        }
        p.overwrite = false;
    }
}

/// A block of A, as panels one tile high whose columns can be loaded in whole registers.
struct Panels<'a, T> {
    block: MatRef<'a, T>,
    /// The rows from here on are in `store`.
    packed_from: usize,
    store: &'a [T],
}

impl<'a, T: Scalar> Panels<'a, T> {
    #[inline(always)]
    fn new<V: Lanes<T>>(block: MatRef<'a, T>, pack: bool, store: &'a mut [T]) -> Self {
        let ((m, k), tile) = (block.shape(), tile_height::<T, V>());
        let packed_from = if pack {
            0
        } else if m % V::LEN == 0 {
            m
        } else {
            m / tile * tile
        };
        // A column-major block is copied a few columns at a time, to read memory in order.
        let step = if block.row_stride == 1 { 8 } else { k };
        for front in (0..k).step_by(step) {
            for (top, store) in (packed_from..m)
                .step_by(tile)
                .zip(store.chunks_mut(tile * k))
            {
                let part = block.block(top..m.min(top + tile), front..k.min(front + step));
                pack_panel::<T, V>(&mut store[front * tile..][..part.ncols() * tile], part);
            }
        }
        Self {
            block,
            packed_from,
            store,
        }
    }

    /// The panel that starts at row `top`, padded to whole registers.
    #[inline(always)]
    fn panel<V: Lanes<T>>(&self, top: usize) -> MatRef<'a, T> {
        let ((m, k), tile) = (self.block.shape(), tile_height::<T, V>());
        let rows = tile.min(m - top).next_multiple_of(V::LEN);
        match top.checked_sub(self.packed_from) {
            Some(offset) => MatRef::from_strides(&self.store[offset * k..], rows, k, 1, tile),
            None => self.block.rows(top..top + rows),
        }
    }
}

/// Copies some columns of a panel, and pads them to whole registers with zeros.
#[inline(always)]
fn pack_panel<T: Scalar, V: Lanes<T>>(store: &mut [T], part: MatRef<'_, T>) {
    let ((rows, cols), tile) = (part.shape(), tile_height::<T, V>());
    if rows % V::LEN != 0 {
        if part.is_col_major() {
            for (j, to) in store.chunks_exact_mut(tile).enumerate() {
                for i in (0..rows).step_by(V::LEN) {
                    V::load_partial(&part.col(j)[i..]).store(&mut to[i..]);
                }
            }
            return;
        }
        store.fill(T::ZERO);
    }
    copy_scaled_in::<T, V>(
        MatMut::from_col_stride(store, rows, cols, tile),
        T::from_parts(T::Real::ONE, T::Real::ONE),
        part,
    );
}

/// Copies a row-major `b` so that each sliver is contiguous.
#[inline(always)]
fn pack_slivers<T: Scalar>(store: &mut [T], b: MatRef<'_, T>) {
    let k = b.nrows();
    let store = T::parts_mut(store).as_chunks_mut::<WIDTH>().0;
    for i in 0..k {
        let (whole, rest) = T::parts(b.t().col(i)).as_chunks::<WIDTH>();
        for (sliver, entries) in whole.iter().enumerate() {
            store[sliver * k + i] = *entries;
        }
        for (j, &x) in rest.iter().enumerate() {
            store[whole.len() * k + i][j] = x;
        }
    }
}

/// Multiplies each panel by one sliver. The block's corner in C is `(top, j)`.
#[inline(always)]
fn tiles_of_sliver<T: Scalar, V: Lanes<T>>(
    p: &mut Product<'_, T>,
    (top, j): (usize, usize),
    a: &Panels<'_, T>,
    b: MatRef<'_, T>,
) {
    let (m, tile) = (a.block.nrows(), tile_height::<T, V>());
    let first = p.first_row(j).saturating_sub(top) / V::LEN * V::LEN;
    for i in (first / tile * tile..m).step_by(tile) {
        let skip = first.saturating_sub(i);
        if i + skip >= m {
            break;
        }
        let (a, corner) = (a.panel::<V>(i).rows(skip..), (top + i + skip, j));
        match a.nrows() / V::LEN {
            4 if V::REGISTERS == 32 => tile_of_height::<T, V, 4>(p, corner, a, b),
            3 if V::REGISTERS == 32 => tile_of_height::<T, V, 3>(p, corner, a, b),
            2 => tile_of_height::<T, V, 2>(p, corner, a, b),
            _ => tile_of_height::<T, V, 1>(p, corner, a, b),
        }
    }
}

#[inline(always)]
fn tile_of_height<T: Scalar, V: Lanes<T>, const H: usize>(
    p: &mut Product<'_, T>,
    corner: (usize, usize),
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
) {
    match b.ncols() * T::PARTS {
        ..=2 if size_of::<V>() > 2 * size_of::<T::Real>() => tile::<T, V, H, 2>(p, corner, a, b),
        ..=4 if size_of::<V>() > 2 * size_of::<T::Real>() => tile::<T, V, H, 4>(p, corner, a, b),
        _ => tile::<T, V, H, WIDTH>(p, corner, a, b),
    }
}

/// A tile of `H` registers by `W` columns, whose corner in C is (i, j).
#[inline(always)]
fn tile<T: Scalar, V: Lanes<T>, const H: usize, const W: usize>(
    p: &mut Product<'_, T>,
    (i, j): (usize, usize),
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
) {
    let (k, width) = b.shape();
    assert!(a.ncols() == k && width > 0);
    // Columns past the end of B repeat its last one, and are not stored.
    let (b_cols, b_stride) = (part_columns::<T, W>(b, 0), b.re().row_stride);
    for c in 0..W / T::PARTS {
        for r in 0..H {
            V::prefetch(p.c.address(i + r * V::LEN, j + c));
        }
    }

    // SAFETY: these are the parts of columns of `b`, which are as long as a row of `a`.
    let sums = unsafe { outer_products::<T, V, H, W, true>(a, b_cols, b_stride) };
    let sums = join_parts::<T, V, H, W>(sums, p.signs());
    add_tile(p, (i, j), width, sums);
}

/// Adds the first `width` columns of a tile to C at (i, j), as far as they lie within it.
#[inline(always)]
fn add_tile<T: Scalar, V: Lanes<T>, const H: usize, const W: usize>(
    p: &mut Product<'_, T>,
    (i, j): (usize, usize),
    width: usize,
    sums: [[V; H]; W],
) {
    let ((m, n), alpha, overwrite) = (p.c.shape(), V::splat(p.alpha), p.overwrite);
    assert!(i < m && j + width <= n);
    let most = W / T::PARTS;
    let whole = width == most && i + H * V::LEN <= m && p.first_row(j + most - 1) <= i;
    for c in 0..most {
        let first = p.first_row(j + c);
        for r in 0..H {
            let (top, sum) = (i + r * V::LEN, sums[c][r]);
            let to = p.c.address(top, j + c);
            if whole {
                // SAFETY: the whole tile lies within C.
                unsafe {
                    alpha
                        .mul_add(sum, if overwrite { V::zero() } else { V::read(to) })
                        .write(to)
                };
            } else if c < width {
                let mask =
                    lanes_below(m.saturating_sub(top)) & !lanes_below(first.saturating_sub(top));
                // SAFETY: the column is one of C's, and the mask picks only rows that it has.
                unsafe {
                    alpha
                        .mul_add(sum, V::read_masked(to, if overwrite { 0 } else { mask }))
                        .write_masked(to, mask)
                };
            }
        }
    }
}
