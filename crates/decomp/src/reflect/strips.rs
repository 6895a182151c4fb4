//! Applying thousands of reflectors at the speed of a matrix product.
//!
//! Reflectors act on each column of C separately. So a strip of columns is transposed into a
//! buffer that stays in cache, with one column in each SIMD lane, and takes *every* reflector
//! before it is written back. Threads take different strips and never wait for each other.
//!
//! Reflectors come in groups of six, which makes a register tile like a matrix product's:
//!
//! ```text
//! wⱼ = vⱼᵀ·C                         one pass down the strip
//! wⱼ ← τⱼ·(wⱼ − Σₗ₌ⱼ₊₁ vⱼᵀvₗ·wₗ)     each allows for those applied before it
//! C ← C − Σ vⱼ·wⱼ                    a second pass
//! ```
//!
//! Nothing is summed across lanes, and a group may be short, so the same kernel serves the long
//! reflectors of a reduction and the short, staggered ones of a bulge chase.

use core::ops::Range;

use core_mat::buffer::Buffer;
use core_mat::kernels::copy_scaled;
use core_mat::simd::Lanes;
use core_mat::{MatMut, Real, dispatch, threads};

use super::Reflectors;

/// The reflectors in a group.
pub(crate) const GROUP: usize = 6;

/// One row of a group's vectors.
pub(crate) type Row<T> = [T; GROUP];

/// A strip should stay in the second-level cache while the reflectors stream past.
const STRIP_BYTES: usize = 640 << 10;

/// C ← Q·C.
pub(crate) fn apply_sequence<T: Real>(q: Reflectors<'_, T>, c: MatMut<'_, T>) {
    let (m, count) = (q.v.nrows(), q.tau.len());
    let firsts = (0..count).step_by(GROUP).rev();
    let groups = Groups::new(firsts.map(|k| (k + q.offset..m, k)), |k, rows| {
        let (width, top) = (GROUP.min(count - k), k + q.offset);
        if width < GROUP {
            rows.fill([T::ZERO; GROUP]);
        }
        let transposed = MatMut::from_col_stride(rows.as_flattened_mut(), width, m - top, GROUP);
        copy_scaled(transposed, T::ONE, q.v.block(top.., k..k + width).t());
        for (i, row) in rows.iter_mut().take(GROUP).enumerate() {
            row[i + 1..].fill(T::ZERO);
        }
        core::array::from_fn(|j| q.tau.get(k + j).copied().unwrap_or(T::ZERO))
    });
    groups.apply(c);
}

/// Groups of reflectors, packed in the order in which they are applied. Within a group the last
/// comes first.
pub(crate) struct Groups<T> {
    /// The first and the end of the rows of C on which each group acts.
    spans: Buffer<f64>,
    /// For each group, a square of coefficients and then its rows.
    data: Buffer<T>,
}

impl<T: Real> Groups<T> {
    /// Packs groups that are given as their span and a key. `fill` writes the rows of the group
    /// with that key, and returns its τ's.
    pub fn new<K: Send>(
        groups: impl Iterator<Item = (Range<usize>, K)> + Clone,
        fill: impl Fn(K, &mut [Row<T>]) -> Row<T> + Sync,
    ) -> Self {
        let mut spans = Buffer::new(2 * groups.clone().count());
        let mut len = 0;
        for (ends, (span, _)) in spans.as_chunks_mut().0.iter_mut().zip(groups.clone()) {
            *ends = [span.start as f64, span.end as f64];
            len += (GROUP + span.len()) * GROUP;
        }
        let mut data = Buffer::new(len);
        let mut rest = data.as_chunks_mut::<GROUP>().0;
        let stores = groups.map(|(span, key)| {
            (
                key,
                rest.split_off_mut(..GROUP + span.len())
                    .expect("sized above"),
            )
        });
        threads::for_each(
            threads::work([len, 4 * threads::PASS]),
            stores,
            |(key, store)| {
                let (square, rows) = store.split_at_mut(GROUP);
                let (tau, rows) = (fill(key, rows), &*rows);
                dispatch!(couple(square: &'a mut [Row<T>], tau: Row<T>, rows: &'a [Row<T>]));
            },
        );
        Self { spans, data }
    }

    /// Applies every group to C.
    pub fn apply(&self, c: MatMut<'_, T>) {
        #[inline(always)]
        fn registers<T, V: Lanes<T>>() -> (usize, usize) {
            (V::LEN, V::REGISTERS / 8)
        }
        let (lanes, most) = dispatch!(registers() -> (usize, usize));
        let (m, n) = c.shape();
        let most = (STRIP_BYTES / (m * lanes * size_of::<T>()).max(1)).clamp(2, most);
        let work = threads::work([self.data.len(), n, 2]);
        // Small matrices are shared out evenly, and large ones a strip at a time.
        let share = n.div_ceil(lanes).div_ceil(threads::count(work));
        let share = if share > 4 * most { most } else { share.max(1) };
        threads::for_each(work, c.col_strips(share * lanes), |(_, c)| {
            let registers = c.ncols().div_ceil(lanes);
            let width = registers.div_ceil(registers.div_ceil(most)) * lanes;
            let mut buffer = Buffer::new(width * m);
            for (_, c) in c.col_strips(width) {
                self.apply_to_strip(c, &mut buffer, lanes);
            }
        });
    }

    fn apply_to_strip(&self, mut c: MatMut<'_, T>, buffer: &mut [T], lanes: usize) {
        let (m, n) = c.shape();
        let width = n.next_multiple_of(lanes);
        let buffer = &mut buffer[..width * m];
        if n < width {
            buffer.fill(T::ZERO);
        }
        MatMut::from_col_stride(buffer, n, m, width).copy_from(c.view().t());
        let (groups, strip) = (self, &mut *buffer);
        dispatch!(reflect_strip(groups: &'a Groups<T>, strip: &'a mut [T], width: usize));
        c.copy_from(MatMut::from_col_stride(buffer, n, m, width).view().t());
    }
}

/// Writes τⱼ at (j, j) of `square`, and τⱼ·vⱼᵀvₗ at (j, l) for l > j.
#[inline(always)]
fn couple<T: Real, V: Lanes<T>>(square: &mut [Row<T>], tau: Row<T>, rows: &[Row<T>]) {
    for first in (0..GROUP).step_by(V::LEN) {
        let mut sums = [V::zero(); GROUP - 1];
        for row in rows {
            let later = V::load_partial(&row[first..]);
            for j in 0..GROUP - 1 {
                sums[j] = V::splat(row[j]).mul_add(later, sums[j]);
            }
        }
        for j in 0..GROUP - 1 {
            (V::splat(tau[j]) * sums[j]).store_partial(&mut square[j][first..]);
        }
    }
    for j in 0..GROUP {
        square[j][j] = tau[j];
    }
}

#[inline(always)]
fn reflect_strip<T: Real, V: Lanes<T>>(groups: &Groups<T>, strip: &mut [T], width: usize) {
    let mut rest = groups.data.as_chunks::<GROUP>().0;
    for &[start, end] in groups.spans.as_chunks().0 {
        let span = start as usize..end as usize;
        let group = rest
            .split_off(..GROUP + span.len())
            .expect("a store for each span");
        let strip = &mut strip[span.start * width..span.end * width];
        match width / V::LEN {
            4 if V::REGISTERS == 32 => reflect_group::<T, V, 4>(group, strip),
            3 if V::REGISTERS == 32 => reflect_group::<T, V, 3>(group, strip),
            2 => reflect_group::<T, V, 2>(group, strip),
            _ => reflect_group::<T, V, 1>(group, strip),
        }
    }
}

/// Applies one group to rows of `H` registers each.
#[inline(always)]
fn reflect_group<T: Real, V: Lanes<T>, const H: usize>(group: &[Row<T>], strip: &mut [T]) {
    let (square, vectors) = group.split_at(GROUP);
    let mut w = [[V::zero(); H]; GROUP];
    for (v, row) in vectors.iter().zip(strip.chunks_exact(H * V::LEN)) {
        // The vectors stream from far away, and the second pass breaks the CPU's own prefetching.
        V::prefetch(v.as_ptr().wrapping_add(64 * GROUP));
        let c = load_row::<T, V, H>(row);
        for j in 0..GROUP {
            for r in 0..H {
                w[j][r] = V::splat(v[j]).mul_add(c[r], w[j][r]);
            }
        }
    }
    for j in 0..GROUP {
        for r in 0..H {
            w[j][r] = V::splat(square[j][j]) * w[j][r];
        }
    }
    for back in 1..GROUP {
        let l = GROUP - back;
        for j in 0..GROUP {
            for r in 0..if j < l { H } else { 0 } {
                w[j][r] = V::splat(square[j][l]).neg_mul_add(w[l][r], w[j][r]);
            }
        }
    }
    for (v, row) in vectors.iter().zip(strip.chunks_exact_mut(H * V::LEN)) {
        let mut c = load_row::<T, V, H>(row);
        for j in 0..GROUP {
            for r in 0..H {
                c[r] = V::splat(v[j]).neg_mul_add(w[j][r], c[r]);
            }
        }
        for r in 0..H {
            c[r].store(&mut row[r * V::LEN..]);
        }
    }
}

#[inline(always)]
fn load_row<T: Real, V: Lanes<T>, const H: usize>(row: &[T]) -> [V; H] {
    let mut registers = [V::zero(); H];
    for r in 0..H {
        registers[r] = V::load(&row[r * V::LEN..]);
    }
    registers
}
