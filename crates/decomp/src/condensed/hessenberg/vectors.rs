//! The eigenvectors of a Schur form, by back-substitution.
//!
//! The vector of the eigenvalue λ in row j is 1 there and 0 below. Above that,
//!
//! ```text
//! xᵢ = (Σₗ₌ᵢ₊₁ tᵢₗ·xₗ) / (λ − tᵢᵢ)
//! ```
//!
//! The sums use the same row of T for every λ. So a *strip* of vectors is found together, one in each SIMD lane,
//! and the terms from rows that lie far below are a matrix product. A 2×2 block is solved through its own complex
//! Schur form, which is also the same for every λ.
//!
//! A divisor is raised to at least ε·|λ|, which changes T by no more than rounding has. In a Jordan block x then
//! grows by 1/ε in each row, so a vector is scaled down before any of its entries would pass 1/ε.

use core::ops::Range;

use core_mat::kernels::multiply_add;
use core_mat::scratch::{Scratch, vector_len};
use core_mat::simd::{HAS_SIMD, Lanes, MAX_LANES, Mask};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use super::two_by_two::{order_before, order_from, value_in};
use crate::door::error::Result;
use crate::tuning;

/// The vectors in a strip. A conjugate pair counts as one.
pub(crate) const LANES: usize = if HAS_SIMD { MAX_LANES } else { 1 };

/// The side of A that eigenvectors multiply.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Left,
    Right,
}

impl Side {
    /// The Schur form whose right vectors are wanted. With its rows and columns in reverse, Tᵀ is one too, and its
    /// vectors are the left ones of T, reversed and conjugated.
    fn of<T: Scalar>(self, t: MatRef<'_, T>) -> MatRef<'_, T> {
        match self {
            Self::Right => t,
            Self::Left => t.t().reverse_rows().reverse_cols(),
        }
    }
}

/// The scratch that [`substitute`] or [`iterate_inversely`] takes.
pub(crate) const fn substitution_len(n: usize) -> usize {
    vector_len(n.saturating_mul(2 * LANES))
}

/// Fills X with the eigenvectors of a scaled T, of no particular length. It is upper triangular by blocks, or lower
/// for those on the left. Of a conjugate pair it holds the real and the imaginary part of the first.
#[doc(alias = "dtrevc3")]
pub(crate) fn substitute<T: Scalar>(
    t: MatRef<'_, T>,
    side: Side,
    mut x: MatMut<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result {
    let (n, t) = (t.ncols(), side.of(t));
    let mut end = n;
    let strips = core::iter::from_fn(|| {
        let mut first = end;
        for _ in 0..LANES {
            first = first.saturating_sub(order_before(t, first));
        }
        let (cols, all) = (
            first..core::mem::replace(&mut end, first),
            x.take_cols(x.ncols()),
        );
        let strip;
        match side {
            Side::Right => (x, strip) = all.split_cols(first),
            Side::Left => (strip, x) = all.split_cols(cols.len()),
        }
        (!cols.is_empty()).then_some((cols, strip))
    });
    #[cfg(feature = "alloc")]
    if let work = core_mat::threads::work([n, n, n / 2])
        && core_mat::threads::count(work) > 1
    {
        return core_mat::threads::try_for_each(work, strips, |(cols, x)| {
            let mut memory = crate::door::memory::buffer(2 * LANES * cols.end)?;
            solve_strip(t, side, cols, x, &mut memory);
            Ok(())
        });
    }
    let memory = scratch.reals(2 * LANES * n);
    strips.for_each(|(cols, x)| solve_strip(t, side, cols, x, memory));
    Ok(())
}

/// Vectors for up to [`LANES`] approximate eigenvalues λ of a scaled T: the solutions of (λ − T)·x = b, as a strip for
/// [`write()`].
///
/// The residual is least if b is the vector of the other side. So that is found first, from a b that depends on the number that
/// comes with λ. A repeated eigenvalue then gets different vectors.
pub(crate) fn iterate_inversely<'a, T: Scalar>(
    t: MatRef<'_, T>,
    side: Side,
    numbered: impl Iterator<Item = (usize, (T::Real, T::Real))>,
    mut scratch: Scratch<'a, T>,
) -> &'a [T::Real] {
    let (n, mut values) = (t.ncols(), Values::NONE);
    let y = scratch.reals(2 * LANES * n);
    y.fill(T::Real::ZERO);
    for (lane, (seed, value)) in numbered.enumerate() {
        values.push(usize::MAX, value);
        for (i, row) in (1..).zip(y.chunks_exact_mut(2 * LANES)) {
            let scattered = [i, i + 7, 40_503]
                .into_iter()
                .fold(seed + 1, |x, factor| x % 1021 * (factor % 1021));
            row[lane] = T::Real::from_usize(scattered % 1021) - T::Real::from_f64(510.5);
        }
    }
    let other = if side == Side::Left {
        Side::Right
    } else {
        Side::Left
    };
    for side in [other, side] {
        // The other side's vector is reversed and conjugated. It is made so small that it does no harm where x is
        // scaled down, and b is not.
        let rows = y.as_chunks_mut::<{ 2 * LANES }>().0;
        rows.reverse();
        for (re, im) in (0..values.count).zip(LANES..) {
            let largest = rows
                .iter()
                .map(|row| row[re].abs() + row[im].abs())
                .fold(T::Real::ZERO, Real::max);
            let unit = largest.binade() * T::Real::from_usize(n) / T::Real::EPSILON;
            rows.iter_mut()
                .for_each(|row| (row[re], row[im]) = (row[re] / unit, -row[im] / unit));
        }
        solve(side.of(t), &values, y);
    }
    y
}

/// The eigenvalues of a strip, one in each lane.
struct Values<T> {
    count: usize,
    /// The first row of each one's block.
    rows: [usize; LANES],
    re: [T; LANES],
    im: [T; LANES],
}

impl<T: Real> Values<T> {
    const NONE: Self = Self {
        count: 0,
        rows: [usize::MAX; LANES],
        re: [T::ONE; LANES],
        im: [T::ZERO; LANES],
    };

    fn push(&mut self, row: usize, (re, im): (T, T)) {
        (
            self.rows[self.count],
            self.re[self.count],
            self.im[self.count],
        ) = (row, re, im);
        self.count += 1;
    }
}

/// Finds the columns `cols` of X.
fn solve_strip<T: Scalar>(
    t: MatRef<'_, T>,
    side: Side,
    cols: Range<usize>,
    mut x: MatMut<'_, T>,
    memory: &mut [T::Real],
) {
    let (mut values, mut k) = (Values::NONE, cols.start);
    while k < cols.end {
        values.push(k, value_in(t, k));
        k += order_from(t, k);
    }
    let y = &mut memory[..2 * LANES * cols.end];
    y.fill(T::Real::ZERO);
    solve(t.block(..cols.end, ..cols.end), &values, y);
    for (lane, &k) in values.rows[..values.count].iter().enumerate() {
        let order = order_from(t, k);
        let first = match side {
            Side::Right => k - cols.start,
            Side::Left => cols.end - k - order,
        };
        write(x.block_mut(.., first..first + order), side, y, lane);
    }
}

/// Back-substitutes in Y, which starts as the right-hand sides. Its column i is row i of the vectors: their real parts,
/// and then their imaginary ones.
fn solve<T: Scalar>(t: MatRef<'_, T>, values: &Values<T::Real>, y: &mut [T::Real]) {
    let (n, one) = (t.ncols(), T::Real::ONE);
    let mut end = n;
    while end > 0 {
        let mut top = if HAS_SIMD {
            end.saturating_sub(tuning::get().substituted_rows)
        } else {
            0
        };
        top -= order_before(t, top + 1) - 1;
        if HAS_SIMD && end < n {
            let (sums, known) = MatMut::from_col_major(y, 2 * LANES, n).split_cols(end);
            let (mut sums, far) = (sums.into_block(.., top..), t.block(top..end, end..).t());
            multiply_add(sums.reborrow(), one, known.view(), far.re());
            if T::IS_COMPLEX {
                let (re, im) = sums.split_rows(LANES);
                multiply_add(re, -one, known.view().rows(LANES..), far.im());
                multiply_add(im, one, known.view().rows(..LANES), far.im());
            }
        }
        let near = t.block(top..end, top..end);
        solve_rows(
            (near.re(), T::IS_COMPLEX.then(|| near.im())),
            top,
            values,
            &mut y[2 * LANES * top..],
        );
        end = top;
    }
}

/// Copies the vector in one `lane` of Y to the one or two columns of `x`.
#[inline]
pub(crate) fn write<T: Scalar>(mut x: MatMut<'_, T>, side: Side, y: &[T::Real], lane: usize) {
    let (n, y) = (x.nrows(), y.as_chunks::<{ 2 * LANES }>().0);
    for part in 0..x.ncols() {
        let entries = y
            .iter()
            .map(|y| T::from_parts(y[part * LANES + lane], y[LANES + lane]));
        let entries = entries.chain(core::iter::repeat(T::ZERO)).take(n);
        if side == Side::Right {
            x.col_mut(part)
                .iter_mut()
                .zip(entries)
                .for_each(|(x, entry)| *x = entry);
        } else {
            let conjugates = entries.map(|entry| if part == 0 { entry.conj() } else { -entry });
            x.col_mut(part)
                .iter_mut()
                .rev()
                .zip(conjugates)
                .for_each(|(x, entry)| *x = entry);
        }
    }
}

/// The real and imaginary parts of a diagonal block of T.
type Parts<'a, T> = (MatRef<'a, T>, Option<MatRef<'a, T>>);

/// Solves for the rows of the diagonal block `t`, whose first is row `top`. `y` starts there too, and holds the
/// sums of the terms from below the block.
fn solve_rows<T: Real>(t: Parts<'_, T>, top: usize, values: &Values<T>, y: &mut [T]) {
    #[inline(always)]
    fn kernel<T: Real, V: Lanes<T>>(t: Parts<'_, T>, top: usize, values: &Values<T>, y: &mut [T]) {
        for lane in (0..values.count).step_by(V::LEN) {
            let mut register = Register::<T, V>::new(values, lane, y);
            let mut end = t.0.ncols();
            while end > 0 {
                let i = end
                    - if t.1.is_none() {
                        order_before(t.0, end)
                    } else {
                        1
                    };
                let own = values.rows[lane..]
                    .iter()
                    .take(V::LEN)
                    .position(|&row| row == top + i);
                register.solve(t, i..end, own.map_or(0, |lane| 1 << lane));
                end = i;
            }
        }
    }
    dispatch!(kernel(t: Parts<'a, T>, top: usize, values: &'a Values<T>, y: &'a mut [T]))
}

/// A complex number in each lane, as the real parts and the imaginary ones.
type Split<V> = [V; 2];

/// The vectors of a strip that share a register.
struct Register<'a, T, V> {
    value: Split<V>,
    /// The least magnitude of a divisor.
    floor: V,
    y: &'a mut [[T; 2 * LANES]],
    lane: usize,
}

impl<'a, T: Real, V: Lanes<T>> Register<'a, T, V> {
    #[inline(always)]
    fn new(values: &Values<T>, lane: usize, y: &'a mut [T]) -> Self {
        let value = [V::load(&values.re[lane..]), V::load(&values.im[lane..])];
        let floor = (V::splat(T::EPSILON) * Self::size(value)).max(V::splat(T::TINY));
        Self {
            value,
            floor,
            y: y.as_chunks_mut().0,
            lane,
        }
    }

    /// Solves for the `rows` of one block. In the lane whose `own` block it is, the vector starts here.
    #[inline(always)]
    fn solve(&mut self, t: Parts<'_, T>, rows: Range<usize>, own: Mask) {
        let (i, zero) = (rows.start, V::zero());
        let (a, mut upper) = (t.0[(i, i)], self.sum(t, i, rows.end));
        if rows.len() == 1 {
            let im = if let Some(im) = t.1 {
                im[(i, i)]
            } else {
                T::ZERO
            };
            let x = self.divide(upper, [a, im], &mut [zero; 2]);
            return self.store(i, [V::splat(T::ONE).select(own, x[0]), x[1]]);
        }
        // The block is G·[μ b+c; 0 μ̄]·Gᴴ, with G = [p iq; iq p] and μ = a + iω.
        let (b, c, mut lower) = (
            t.0[(i, i + 1)],
            t.0[(i + 1, i)],
            self.sum(t, i + 1, rows.end),
        );
        let (root_b, root_c, norm) = (b.abs().sqrt(), c.abs().sqrt(), (b.abs() + c.abs()).sqrt());
        let (p, q, omega) = (root_b.copysign(b) / norm, root_c / norm, root_b * root_c);
        [upper, lower] = Self::turn(p, -q, upper, lower);
        lower = self.divide(lower, [a, -omega], &mut upper);
        let coupling = V::splat(b + c);
        upper = [
            coupling.mul_add(lower[0], upper[0]),
            coupling.mul_add(lower[1], upper[1]),
        ];
        upper = self.divide(upper, [a, omega], &mut lower);
        upper[0] = V::splat(T::ONE).select(own, upper[0]);
        [upper, lower] = Self::turn(p, q, upper, lower);
        // The vector of a real eigenvalue is real.
        let is_complex = zero.less(self.value[1]);
        self.store(i, [upper[0], upper[1].keep(is_complex)]);
        self.store(i + 1, [lower[0], lower[1].keep(is_complex)]);
    }

    /// The sum for row `i`, with the terms from the rows of `t` from `first` on.
    #[inline(always)]
    fn sum(&self, t: Parts<'_, T>, i: usize, first: usize) -> Split<V> {
        let mut sum = self.load(i);
        // The newest term comes last, so that the others need not wait for it.
        for l in (first..t.0.ncols()).rev() {
            let (x, re) = (self.load(l), V::splat(t.0[(i, l)]));
            sum = [re.mul_add(x[0], sum[0]), re.mul_add(x[1], sum[1])];
            if let Some(im) = t.1 {
                let im = V::splat(im[(i, l)]);
                sum = [im.neg_mul_add(x[1], sum[0]), im.mul_add(x[0], sum[1])];
            }
        }
        sum
    }

    /// x/(λ − μ). Where that would be too large, the vector is first scaled down, with x and a `pending` entry.
    #[inline(always)]
    fn divide(&mut self, mut x: Split<V>, mu: [T; 2], pending: &mut Split<V>) -> Split<V> {
        let one = V::splat(T::ONE);
        let d = [
            self.value[0] - V::splat(mu[0]),
            self.value[1] - V::splat(mu[1]),
        ];
        let (raised, size) = (
            Self::size(d).less(self.floor),
            Self::size(d).max(self.floor),
        );
        let too_large = size.less(V::splat(T::EPSILON) * Self::size(x));
        if too_large & core_mat::simd::lanes_below(V::LEN) != 0 {
            let factor = (size / Self::size(x)).select(too_large, one);
            for i in 0..self.y.len() {
                self.store(i, Self::scaled(self.load(i), factor));
            }
            (x, *pending) = (Self::scaled(x, factor), Self::scaled(*pending, factor));
        }
        // 1/d = d̄/|d|², with d brought near 1 so that its square is in range.
        let scale = one / size;
        let d = Self::scaled([self.floor.select(raised, d[0]), d[1].keep(!raised)], scale);
        let d = Self::scaled(d, scale / d[0].mul_add(d[0], d[1] * d[1]));
        [
            x[0].mul_add(d[0], x[1] * d[1]),
            x[0].neg_mul_add(d[1], x[1] * d[0]),
        ]
    }

    /// [p iq; iq p]·(x, y).
    #[inline(always)]
    fn turn(p: T, q: T, x: Split<V>, y: Split<V>) -> [Split<V>; 2] {
        let (p, q) = (V::splat(p), V::splat(q));
        [
            [q.neg_mul_add(y[1], p * x[0]), q.mul_add(y[0], p * x[1])],
            [q.neg_mul_add(x[1], p * y[0]), q.mul_add(x[0], p * y[1])],
        ]
    }

    #[inline(always)]
    fn size(x: Split<V>) -> V {
        x[0].abs() + x[1].abs()
    }

    #[inline(always)]
    fn scaled(x: Split<V>, factor: V) -> Split<V> {
        [x[0] * factor, x[1] * factor]
    }

    #[inline(always)]
    fn load(&self, i: usize) -> Split<V> {
        [
            V::load(&self.y[i][self.lane..]),
            V::load(&self.y[i][LANES + self.lane..]),
        ]
    }

    #[inline(always)]
    fn store(&mut self, i: usize, x: Split<V>) {
        x[0].store(&mut self.y[i][self.lane..]);
        x[1].store(&mut self.y[i][LANES + self.lane..]);
    }
}
