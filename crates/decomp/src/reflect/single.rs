//! One Householder reflector.
//!
//! For any vector x there is a mirror that reflects it onto the first axis:
//!
//! ```text
//! H·x = (β, 0, …, 0),    H = I − τ·v·vᵀ,    v ∝ x − β·e₁,    β = ∓‖x‖
//! ```
//!
//! β takes the sign opposite to x₁, so that x₁ − β does not cancel, and v is scaled to v₁ = 1.
//! H is never formed: applying it to a column is one dot product and one vector update.

use core_mat::kernels::vector::{add_scaled_in, dot_in, scale_in};
use core_mat::simd::{Chunk, HAS_SIMD, Lanes, for_aligned_chunks};
use core_mat::{MatMut, Real, dispatch, precompiled};

/// The Householder reflector H = I − τ·v·vᵀ, which is orthogonal and its own inverse.
///
/// ```
/// use decomp::{Reflector, core_mat::MatMut};
///
/// let (mut x, mut same) = ([3.0, 4.0], [3.0, 4.0]);
/// let (h, beta) = Reflector::annihilate(&mut x);
/// h.apply_left(MatMut::from_col_major(&mut same, 2, 1));
/// assert_eq!((beta, same), (-5.0, [-5.0, 0.0]));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reflector<'a, T> {
    pub(crate) tau: T,
    /// v is `v[start..]`. Keeping the whole column keeps the loads aligned.
    pub(crate) v: &'a [T],
    pub(crate) start: usize,
}

impl<'a, T: Real> Reflector<'a, T> {
    /// Overwrites `x` with the v of the reflector that takes it to (β, 0, …, 0), and returns
    /// that reflector and β. Panics if `x` is empty.
    #[doc(alias = "dlarfg")]
    pub fn annihilate(x: &'a mut [T]) -> (Self, T) {
        fn run<T: Real>(x: &mut [T]) -> (T, T) {
            dispatch!(annihilate_in(x: &'a mut [T]) -> (T, T))
        }
        let (tau, beta) = {
            let x = &mut *x;
            precompiled!(run(x: &'a mut [T]) -> (T, T))
        };
        (
            Self {
                tau,
                v: x,
                start: 0,
            },
            beta,
        )
    }

    /// τ, which is 0 if H is the identity and otherwise between 1 and 2.
    pub fn tau(self) -> T {
        self.tau
    }

    /// v, whose first entry is 1.
    pub fn v(self) -> &'a [T] {
        &self.v[self.start..]
    }

    /// A ← H·A. Panics unless A has as many rows as H.
    #[doc(alias = "dlarf")]
    pub fn apply_left(self, a: MatMut<'_, T>) {
        #[inline(always)]
        fn kernel<T: Real, V: Lanes<T>>(h: Reflector<'_, T>, a: MatMut<'_, T>) {
            h.apply_left_in::<V>(a);
        }
        fn run<T: Real>(h: Reflector<'_, T>, a: MatMut<'_, T>) {
            dispatch!(kernel(h: Reflector<'a, T>, a: MatMut<'a, T>))
        }
        let h = self;
        precompiled!(run(h: Reflector<'a, T>, a: MatMut<'a, T>) -> ())
    }

    /// A ← A·H. Panics unless A has as many columns as H.
    pub fn apply_right(self, a: MatMut<'_, T>) {
        #[inline(always)]
        fn kernel<T: Real, V: Lanes<T>>(h: Reflector<'_, T>, a: MatMut<'_, T>) {
            h.apply_right_in::<V>(a);
        }
        let h = self;
        dispatch!(kernel(h: Reflector<'a, T>, a: MatMut<'a, T>))
    }

    /// [`apply_left`](Self::apply_left) inside a kernel.
    #[inline(always)]
    pub(crate) fn apply_left_in<V: Lanes<T>>(self, mut a: MatMut<'_, T>) {
        assert!(
            a.nrows() == self.v.len(),
            "the reflector and the matrix differ in size"
        );
        if self.tau == T::ZERO {
            return;
        }
        let mut j = 0;
        while HAS_SIMD && j + 4 <= a.ncols() {
            self.reflect_columns::<V, 4>(a.cols_mut([j, j + 1, j + 2, j + 3]));
            j += 4;
        }
        for j in j..a.ncols() {
            let (v, x) = (self.v(), &mut a.col_mut(j)[self.start..]);
            let along = dot_in::<T, V>(v, x);
            add_scaled_in::<T, V>(x, -self.tau * along, v);
        }
    }

    /// x ← x − τ·(vᵀx)·v for `N` columns x, which share each load of v.
    #[inline(always)]
    fn reflect_columns<V: Lanes<T>, const N: usize>(self, cols: [&mut [T]; N]) {
        let mut along = [V::zero(); N];
        for_aligned_chunks::<T, V>(
            self.start,
            self.v.len(),
            #[inline(always)]
            |at| {
                let v: V = at.load(self.v);
                for c in 0..N {
                    along[c] = v.mul_add(at.load(cols[c]), along[c]);
                }
            },
        );
        for c in 0..N {
            along[c] = V::splat(self.tau * along[c].sum());
        }
        for_aligned_chunks::<T, V>(
            self.start,
            self.v.len(),
            #[inline(always)]
            |at| {
                let v: V = at.load(self.v);
                for c in 0..N {
                    at.store(cols[c], v.neg_mul_add(along[c], at.load(cols[c])));
                }
            },
        );
    }

    /// [`apply_right`](Self::apply_right) inside a kernel.
    #[inline(always)]
    pub(crate) fn apply_right_in<V: Lanes<T>>(self, mut a: MatMut<'_, T>) {
        assert!(
            a.ncols() == self.v().len(),
            "the reflector and the matrix differ in size"
        );
        let (m, mut i) = (a.nrows(), 0);
        while i + 4 * V::LEN <= m {
            let chunks = [0, V::LEN, 2 * V::LEN, 3 * V::LEN].map(Chunk::whole::<T, V>);
            self.reflect_rows::<V, 4>(a.block_mut(i..i + 4 * V::LEN, ..), chunks);
            i += 4 * V::LEN;
        }
        while i < m {
            self.reflect_rows::<V, 1>(a.reborrow(), [Chunk::partial::<T, V>(i, m)]);
            i += V::LEN;
        }
    }

    /// xᵀ ← xᵀ − τ·(xᵀv)·vᵀ for the rows xᵀ in `chunks`, one in each lane.
    #[inline(always)]
    fn reflect_rows<V: Lanes<T>, const N: usize>(self, mut a: MatMut<'_, T>, chunks: [Chunk; N]) {
        let mut along = [V::zero(); N];
        for (j, &v) in self.v().iter().enumerate() {
            for r in 0..N {
                along[r] = V::splat(v).mul_add(chunks[r].load(a.col(j)), along[r]);
            }
        }
        for r in 0..N {
            along[r] = V::splat(self.tau) * along[r];
        }
        for (j, &v) in self.v().iter().enumerate() {
            let col = a.col_mut(j);
            for r in 0..N {
                chunks[r].store(col, V::splat(v).neg_mul_add(along[r], chunks[r].load(col)));
            }
        }
    }
}

/// Overwrites `x` with v, and returns τ and β.
#[inline(always)]
pub(crate) fn annihilate_in<T: Real, V: Lanes<T>>(x: &mut [T]) -> (T, T) {
    let (first, tail) = x
        .split_first_mut()
        .expect("a reflector needs at least one entry");
    let (mut alpha, mut unit) = (core::mem::replace(first, T::ONE), T::ONE);
    let mut squares = dot_in::<T, V>(tail, tail);
    if !(squares >= T::TINY && alpha * alpha + squares <= T::MAX) {
        (unit, squares) = rescale(alpha, tail);
        if squares == T::ZERO {
            return (T::ZERO, alpha);
        }
        alpha /= unit;
    }
    let beta = (alpha * alpha + squares).sqrt().copysign(-alpha);
    scale_in::<T, V>(tail, T::ONE / (alpha - beta));
    ((beta - alpha) / beta, beta * unit)
}

/// Divides `tail` by a power of two near the largest entry. Returns that, and a sum of squares
/// for the tail that is zero only if the tail is.
#[cold]
#[inline(never)]
fn rescale<T: Real>(alpha: T, tail: &mut [T]) -> (T, T) {
    let largest = tail.iter().fold(T::ZERO, |largest, x| largest.max(x.abs()));
    if largest == T::ZERO {
        return (T::ONE, T::ZERO);
    }
    let unit = largest.max(alpha.abs()).binade();
    tail.iter_mut().for_each(|x| *x /= unit);
    (
        unit,
        tail.iter().map(|&x| x * x).sum::<T>().max(T::MIN_POSITIVE),
    )
}
