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
//!
//! The last reflectors of a reduction act first, on the last rows alone, and a strip that is zero there skips
//! them. That saves a third of the work on an identity. It saves as much on the vectors of a condensed matrix
//! whose values fall steeply, since each of those dies out a little below its own row.
//!
//! Complex reflectors come in threes. The parts of their vectors are six real ones, for which both
//! passes are the same: vᴴ·C = (Re v)ᵀ·C − i·(Im v)ᵀ·C, and v·w = (Re v)·w + (Im v)·(i·w).
//!
//! The benchmark's `square` suite pays for it.

use core::ops::Range;

use core_mat::buffer::Buffer;
use core_mat::simd::Lanes;
use core_mat::{MatMut, Real, Scalar, dispatch, threads};

use super::Reflectors;

/// The real vectors of a group.
const GROUP: usize = 6;

/// The reflectors in a group.
pub(crate) const fn group_len<T: Scalar>() -> usize {
    GROUP / T::PARTS
}

/// One row of a group's vectors, part by part. As a list of τ's, it has one for each reflector first.
pub(crate) type Row<T> = [<T as Scalar>::Real; GROUP];

/// The entry of reflector `j` in a row.
#[inline(always)]
fn entry<T: Scalar>(row: &Row<T>, j: usize) -> T {
    T::from_parts(row[j * T::PARTS], row[(j + 1) * T::PARTS - 1])
}

/// Overwrites it.
#[inline(always)]
pub(crate) fn set_entry<T: Scalar>(row: &mut Row<T>, j: usize, x: T) {
    row[(j + 1) * T::PARTS - 1] = x.im();
    row[j * T::PARTS] = x.re();
}

/// A strip should stay in the second-level cache while the reflectors stream past.
const STRIP_BYTES: usize = 640 << 10;

/// The groups that apply Q, if they fit in memory.
pub(crate) fn groups_of<T: Scalar>(q: Reflectors<'_, T>) -> Option<Groups<T>> {
    let (m, count) = (q.v.nrows(), q.tau.len());
    let firsts = (0..count).step_by(group_len::<T>()).rev();
    Groups::new(firsts.map(|k| (k + q.offset..m, k)), |k, rows| {
        let (width, top) = (group_len::<T>().min(count - k), k + q.offset);
        if q.v.is_col_major() {
            gather(rows, |j| &q.v.col(k + j.min(width - 1))[top..]);
        } else {
            for (i, row) in (top..).zip(&mut *rows) {
                (0..group_len::<T>())
                    .for_each(|j| set_entry(row, j, q.v[(i, k + j.min(width - 1))]));
            }
        }
        for (i, row) in rows.iter_mut().take(group_len::<T>()).enumerate() {
            row[(i + 1) * T::PARTS..].fill(T::Real::ZERO);
        }
        core::array::from_fn(|j| q.tau.get(k + j).copied().unwrap_or(T::Real::ZERO))
    })
}

/// Lays the vectors `col(j)` side by side. A place that has no reflector may get any, with τ = 0.
#[inline]
fn gather<'a, T: Scalar>(rows: &mut [Row<T>], col: impl Fn(usize) -> &'a [T]) {
    let cols: [_; GROUP] = core::array::from_fn(|j| &col(j % group_len::<T>())[..rows.len()]);
    for i in 0..rows.len() {
        (0..group_len::<T>()).for_each(|j| set_entry(&mut rows[i], j, cols[j][i]));
    }
}

/// Groups of reflectors, packed in the order in which they are applied. Within a group the last
/// comes first.
pub(crate) struct Groups<T: Scalar> {
    /// The first and the end of the rows of C on which each group acts. A buffer is reused, where a
    /// `Vec` would allocate.
    ends: Buffer<f64>,
    /// For each group, a square of coefficients and then its rows.
    data: Buffer<T::Real>,
}

impl<T: Scalar> Groups<T> {
    /// Packs groups that are given as their span and a key. `fill` writes the rows of the group
    /// with that key, and returns its τ's.
    pub fn new<K: Send>(
        groups: impl Iterator<Item = (Range<usize>, K)> + Clone,
        fill: impl Fn(K, &mut [Row<T>]) -> Row<T> + Sync,
    ) -> Option<Self> {
        let spans = groups.clone().map(|(span, _)| span);
        let rows: usize = spans.clone().map(|span| GROUP + span.len()).sum();
        let mut all = Self {
            ends: Buffer::try_new(2 * spans.clone().count())?,
            data: Buffer::try_new(rows * GROUP)?,
        };
        for (ends, span) in all.ends.as_chunks_mut().0.iter_mut().zip(spans) {
            *ends = [span.start as f64, span.end as f64];
        }
        let work = threads::work([all.data.len(), 4 * threads::PASS]);
        let mut rest = all.data.as_chunks_mut::<GROUP>().0;
        let stores =
            groups.filter_map(|(span, key)| Some((key, rest.split_off_mut(..GROUP + span.len())?)));
        threads::for_each(work, stores, |(key, store)| {
            let tau = fill(key, &mut store[GROUP..]);
            complete::<T>(store, tau);
        });
        Some(all)
    }

    #[inline(always)]
    fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        let ends = self.ends.as_chunks().0;
        ends.iter()
            .map(|&[start, end]| start as usize..end as usize)
    }

    /// Applies every group to C.
    pub fn apply(&self, c: MatMut<'_, T>) {
        #[inline(always)]
        fn registers<T, V: Lanes<T>>() -> (usize, usize) {
            (V::LEN, V::REGISTERS / 8)
        }
        let (lanes, most) = dispatch!(Scalar: registers() -> (usize, usize));
        let (m, n) = c.shape();
        let most = (STRIP_BYTES / (m * lanes * size_of::<T>()).max(1)).clamp(2, most);
        let work = threads::work([self.data.len(), n, 2 * T::PARTS]);
        // Small matrices are shared out evenly, and large ones a strip at a time.
        let share = n.div_ceil(lanes).div_ceil(threads::count(work));
        let share = if share > 4 * most { most } else { share.max(1) };
        threads::for_each(work, c.col_strips(share * lanes), |(_, c)| {
            let registers = c.ncols().div_ceil(lanes);
            let width = registers.div_ceil(registers.div_ceil(most)) * lanes;
            let Some(mut buffer) = Buffer::try_new(width * m) else {
                return self.apply_in_place(c);
            };
            for (_, c) in c.col_strips(width) {
                self.apply_to_strip(c, &mut buffer, lanes);
            }
        });
    }

    /// The same one reflector at a time, for when there is no memory for a strip.
    #[cold]
    fn apply_in_place(&self, mut c: MatMut<'_, T>) {
        let mut rest = self.data.as_chunks::<GROUP>().0;
        for span in self.spans() {
            let group = rest.split_off(..GROUP + span.len()).unwrap_or_default();
            for j in (0..group_len::<T>()).rev() {
                let v = group[GROUP..].iter().map(|row| entry::<T>(row, j));
                reflect(
                    group[j * T::PARTS][j * T::PARTS],
                    v,
                    c.block_mut(span.clone(), ..),
                );
            }
        }
    }

    /// Applies every group to a few registers' worth of columns, by way of `buffer`.
    fn apply_to_strip(&self, mut c: MatMut<'_, T>, buffer: &mut [T], lanes: usize) {
        if self.ends.is_empty() {
            return;
        }
        let (m, n) = c.shape();
        let width = n.next_multiple_of(lanes);
        let buffer = &mut buffer[..width * m];
        if n < width {
            buffer.fill(T::ZERO);
        }
        MatMut::from_col_stride(buffer, n, m, width).copy_from(c.view().t());
        let (groups, strip) = (self, &mut *buffer);
        dispatch!(Scalar: reflect_strip(groups: &'a Groups<T>, strip: &'a mut [T], width: usize));
        c.copy_from(MatMut::from_col_stride(buffer, n, m, width).view().t());
    }
}

/// C ← (I − τ·v·vᴴ)·C, for a v that does not lie in one piece.
pub(crate) fn reflect<T: Scalar>(
    tau: T::Real,
    v: impl Iterator<Item = T> + Clone,
    mut c: MatMut<'_, T>,
) {
    for j in 0..c.ncols() {
        let terms = c.col(j).iter().zip(v.clone()).map(|(&c, v)| c * v.conj());
        let sum = |part: fn(&T) -> T::Real| {
            T::Real::from_f64(terms.clone().map(|x| part(&x).to_f64()).sum())
        };
        let along = T::from_parts(sum(T::re), sum(T::im)).times(tau);
        (c.col_mut(j).iter_mut().zip(v.clone())).for_each(|(c, v)| *c -= along * v);
    }
}

/// Fills in the square of a group whose rows are there. Its bottom left corner is 1 if the vectors end a
/// row apart, as those of a bulge chase do. They always start so.
fn complete<T: Scalar>(store: &mut [Row<T>], tau: Row<T>) {
    fn of_reals<T: Real>(square: &mut [Row<T>], tau: Row<T>, rows: &[Row<T>]) {
        dispatch!(couple(square: &'a mut [[T; GROUP]], tau: [T; GROUP], rows: &'a [[T; GROUP]]))
    }
    let (square, rows) = store.split_at_mut(GROUP);
    of_reals::<T::Real>(square, core::array::from_fn(|j| tau[j / T::PARTS]), rows);
    let is_zero = |x: &[T::Real]| x.iter().all(|&x| x == T::Real::ZERO);
    let ends_in_turn = rows.len() >= 2 * group_len::<T>()
        && (1..group_len::<T>())
            .all(|k| is_zero(&rows[rows.len() - group_len::<T>() + k][..k * T::PARTS]));
    square[GROUP - 1][0] = T::Real::from_usize(usize::from(ends_in_turn));
    // Four products of parts make vⱼᴴvₗ, which goes to the row of the real part of vⱼ.
    for (j, l) in [(0, 2), (0, 4), (2, 4)]
        .into_iter()
        .filter(|_| T::IS_COMPLEX)
    {
        let of_im = square[j + 1];
        square[j][l] += of_im[l + 1];
        square[j][l + 1] -= of_im[l];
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
fn reflect_strip<T: Scalar, V: Lanes<T>>(groups: &Groups<T>, strip: &mut [T], width: usize) {
    let (mut rest, mut reach) = (
        groups.data.as_chunks::<GROUP>().0,
        reach_of::<T, V>(strip, width),
    );
    for span in groups.spans() {
        let group = rest
            .split_off(..GROUP + span.len())
            .expect("a store for each span");
        if span.start >= reach {
            continue;
        }
        reach = reach.max(span.end);
        let strip = &mut strip[span.start * width..span.end * width];
        match width / V::LEN {
            4 if V::REGISTERS == 32 => reflect_group::<T, V, 4>(group, strip),
            3 if V::REGISTERS == 32 => reflect_group::<T, V, 3>(group, strip),
            2 => reflect_group::<T, V, 2>(group, strip),
            _ => reflect_group::<T, V, 1>(group, strip),
        }
    }
}

/// The row from which a strip has only zeros. Each −0 becomes +0, which a reflector leaves as it is. So the
/// bits of a column do not depend on whether the others in its strip let a group be skipped.
#[inline(always)]
fn reach_of<T: Scalar, V: Lanes<T>>(strip: &mut [T], width: usize) -> usize {
    for x in strip.chunks_exact_mut(V::LEN) {
        (V::load(x) + V::zero()).store(x);
    }
    let is_zero = |row: &[T]| row.iter().fold(true, |all, &x| all & (x == T::ZERO));
    strip
        .chunks_exact(width)
        .rposition(|row| !is_zero(row))
        .map_or(0, |last| last + 1)
}

/// Applies one group to rows of `H` registers each.
#[inline(always)]
fn reflect_group<T: Scalar, V: Lanes<T>, const H: usize>(group: &[Row<T>], strip: &mut [T]) {
    let (square, vectors) = group.split_at(GROUP);
    let is_staggered = H > 1 && square[GROUP - 1][0] != T::Real::ZERO;
    let mut w = [[V::zero(); H]; GROUP];
    for_rows::<T>(
        vectors,
        (strip, H * V::LEN),
        is_staggered,
        #[inline(always)]
        |v, row, used| {
            // The vectors stream from far away, and the second pass breaks the CPU's own prefetching.
            V::prefetch(v.as_ptr().wrapping_add(64 * GROUP).cast());
            let c = load_row::<T, V, H>(row);
            for j in 0..GROUP {
                if used.contains(&j) {
                    for r in 0..H {
                        w[j][r] = V::splat_parts(v[j]).mul_add_parts(c[r], w[j][r]);
                    }
                }
            }
        },
    );
    for k in 0..group_len::<T>() {
        let j = k * T::PARTS;
        for r in 0..H {
            if T::IS_COMPLEX {
                w[j][r] = w[j][r] - w[j + 1][r].times_i();
            }
            w[j][r] = V::splat_parts(square[j][j]).mul_parts(w[j][r]);
        }
    }
    // As a loop this is too long to be unrolled for complex numbers, and w then leaves the registers.
    allow_for::<T, V, H, 5>(square, &mut w);
    allow_for::<T, V, H, 4>(square, &mut w);
    allow_for::<T, V, H, 3>(square, &mut w);
    allow_for::<T, V, H, 2>(square, &mut w);
    allow_for::<T, V, H, 1>(square, &mut w);
    for_rows::<T>(
        vectors,
        (strip, H * V::LEN),
        is_staggered,
        #[inline(always)]
        |v, row, used| {
            let mut c = load_row::<T, V, H>(row);
            for j in 0..GROUP {
                if used.contains(&j) {
                    for r in 0..H {
                        c[r] = V::splat_parts(v[j]).neg_mul_add_parts(w[j][r], c[r]);
                    }
                }
            }
            for r in 0..H {
                c[r].store(&mut row[r * V::LEN..]);
            }
        },
    );
}

/// Takes the effect of real vector `L`, whose w is final, from the w of each reflector that is applied after it.
#[inline(always)]
fn allow_for<T: Scalar, V: Lanes<T>, const H: usize, const L: usize>(
    square: &[Row<T>],
    w: &mut [[V; H]; GROUP],
) {
    for r in 0..H {
        if T::IS_COMPLEX && L % 2 == 1 {
            w[L][r] = w[L - 1][r].times_i();
        }
    }
    for k in 0..L / T::PARTS {
        let j = k * T::PARTS;
        for r in 0..H {
            w[j][r] = V::splat_parts(square[j][L]).neg_mul_add_parts(w[L][r], w[j][r]);
        }
    }
}

/// Calls `body` with each row of the vectors, that row of a strip of this `width`, and the entries of the
/// first that need be used. If the vectors are staggered, that leaves out a triangle of zeros at each end.
#[inline(always)]
fn for_rows<T: Scalar>(
    vectors: &[Row<T>],
    (strip, width): (&mut [T], usize),
    is_staggered: bool,
    mut body: impl FnMut(&Row<T>, &mut [T], Range<usize>),
) {
    let (side, len) = (group_len::<T>() - 1, vectors.len());
    let full = if is_staggered {
        side..len - side
    } else {
        0..len
    };
    if is_staggered {
        for i in 0..side {
            body(
                &vectors[i],
                &mut strip[i * width..][..width],
                0..(i + 1) * T::PARTS,
            );
        }
    }
    let rows = strip[full.start * width..].chunks_exact_mut(width);
    for (v, row) in vectors[full.clone()].iter().zip(rows) {
        body(v, row, 0..GROUP);
    }
    if is_staggered {
        for k in 0..side {
            let i = full.end + k;
            body(
                &vectors[i],
                &mut strip[i * width..][..width],
                (k + 1) * T::PARTS..GROUP,
            );
        }
    }
}

#[inline(always)]
fn load_row<T: Scalar, V: Lanes<T>, const H: usize>(row: &[T]) -> [V; H] {
    let mut registers = [V::zero(); H];
    for r in 0..H {
        registers[r] = V::load(&row[r * V::LEN..]);
    }
    registers
}
