//! One Householder reflector.
//!
//! For any vector x there is a mirror that reflects it onto the first axis:
//!
//! ```text
//! H·x = (β, 0, …, 0),    H = I − τ·v·vᵀ,    v ∝ x − β·e₁,    β = ∓‖x‖
//! ```
//!
//! β takes the sign opposite to x₁, so that x₁ − β does not cancel, and v is scaled to v₁ = 1.
//! For complex numbers ᵀ is ᴴ, and the sign is a phase. So β is complex and τ is real.
//! H is never formed: applying it to a column is one dot product and one vector update.

use core::cell::Cell;

use core_mat::kernels::vector::{add_scaled_in, dot_in, scale_in, squares_in};
use core_mat::simd::{HAS_SIMD, Lanes, for_aligned_chunks};
use core_mat::{MatMut, Real, Scalar, dispatch, precompiled};

/// The Householder reflector H = I − τ·v·vᵀ, which is orthogonal and its own inverse. For complex
/// numbers it is I − τ·v·vᴴ.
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
pub struct Reflector<'a, T: Scalar> {
    pub(crate) tau: T::Real,
    /// v is `v[start..]`. Keeping the whole column keeps the loads aligned.
    pub(crate) v: &'a [T],
    pub(crate) start: usize,
}

/// The numbers that make a reflector.
pub(crate) struct Mirror<T: Scalar> {
    pub tau: T::Real,
    pub beta: T,
    /// What the tail must be multiplied by to become that of v.
    pub scale: T,
}

impl<T: Scalar> Mirror<T> {
    /// The reflector for the vector of `alpha` and then `tail`, which it may rescale.
    #[inline(always)]
    pub fn find<V: Lanes<T>>(mut alpha: T, tail: &mut [T]) -> Self {
        let (mut squares, mut unit) = (squares_in::<T, V>(tail), T::Real::ONE);
        // Rarely, the squares are out of range, or there is nothing to clear.
        if !(squares >= T::Real::TINY && alpha.abs_squared() + squares <= T::Real::MAX) {
            (unit, squares) = rescale(alpha.largest_part(), T::parts_mut(tail));
            if squares == T::Real::ZERO {
                return Self {
                    tau: T::Real::ZERO,
                    beta: alpha,
                    scale: T::ZERO,
                };
            }
            alpha = alpha.over(unit);
        }
        let mirror = Self::of(alpha, squares);
        Self {
            beta: mirror.beta.times(unit),
            ..mirror
        }
    }

    /// The same, given the sum of the tail's `squares`, which is neither zero nor near an end of the range.
    #[inline(always)]
    pub fn of(alpha: T, squares: T::Real) -> Self {
        let (sign, length) = (alpha.direction(), (alpha.abs_squared() + squares).sqrt());
        // With β = −sign·‖x‖, α − β is the sign times this. Then τ = 2/vᵀv = |α − β|/‖x‖.
        let apart = alpha.abs() + length;
        Self {
            tau: apart / length,
            beta: -sign.times(length),
            scale: sign.conj().over(apart),
        }
    }
}

/// Overwrites `x` with v, and returns τ and β.
#[inline(always)]
fn annihilate_in<T: Scalar, V: Lanes<T>>(x: &mut [T]) -> (T::Real, T) {
    let (first, tail) = x.split_at_mut(1);
    let Mirror { tau, beta, scale } = Mirror::find::<V>(first[0], tail);
    scale_in::<T, V>(tail, scale);
    first[0] = T::ONE;
    (tau, beta)
}

impl<'a, T: Scalar> Reflector<'a, T> {
    /// τ, which is 0 if H is the identity and otherwise between 1 and 2.
    pub fn tau(self) -> T::Real {
        self.tau
    }

    /// v, whose first entry is 1.
    pub fn v(self) -> &'a [T] {
        &self.v[self.start..]
    }

    /// A ← H·A: each column x becomes x − τ·(vᵀx)·v.
    #[inline(always)]
    pub(crate) fn apply_left_in<V: Lanes<T>>(self, mut a: MatMut<'_, T>) {
        assert!(
            a.nrows() == self.v.len(),
            "the reflector and the matrix differ in size"
        );
        if self.tau == T::Real::ZERO {
            return;
        }
        if !HAS_SIMD {
            return self.reflect_pairs(a);
        }
        // Four columns go at once. The second loop is the formula.
        let mut j = 0;
        while j + 4 <= a.ncols() {
            self.reflect_columns::<V, 4>(a.cols_mut([j, j + 1, j + 2, j + 3]));
            j += 4;
        }
        for j in j..a.ncols() {
            let (v, x) = (self.v(), &mut a.col_mut(j)[self.start..]);
            let along = dot_in::<T, V>(v, x);
            add_scaled_in::<T, V>(x, along.times(-self.tau), v);
        }
    }

    /// A ← A·H: each row x becomes x − τ·(x·v)·vᵀ. Panics unless A has as many columns as H.
    ///
    /// This is the plain loop, for following an algorithm by hand. The reductions fuse it into
    /// their passes.
    pub fn apply_right(self, mut a: MatMut<'_, T>) {
        let v = self.v();
        assert!(
            a.ncols() == v.len(),
            "the reflector and the matrix differ in size"
        );
        for i in 0..a.nrows() {
            let along = (0..v.len())
                .map(|j| a[(i, j)] * v[j])
                .sum::<T>()
                .times(self.tau);
            (0..v.len()).for_each(|j| a[(i, j)] -= along * v[j].conj());
        }
    }

    /// A ← H·A where there is no SIMD. Two columns share each load of v and each turn of the loops. An odd
    /// one out is its own partner, which saves the flash for a second pair of loops.
    #[inline(always)]
    fn reflect_pairs(self, mut a: MatMut<'_, T>) {
        /// Out of line, its loops get the registers that they need.
        #[inline(never)]
        fn reflect<T: Scalar>(tau: T::Real, v: &[T], x: &[Cell<T>], y: &[Cell<T>]) {
            let (entries, mut along) = (v.iter().zip(x).zip(y), [T::ZERO; 2]);
            for ((v, x), y) in entries.clone() {
                along = [along[0] + v.conj() * x.get(), along[1] + v.conj() * y.get()];
            }
            along = [along[0].times(tau), along[1].times(tau)];
            for ((&v, x), y) in entries {
                let new = [x.get() - along[0] * v, y.get() - along[1] * v];
                x.set(new[0]);
                y.set(new[1]);
            }
        }
        let (v, mut rest) = (self.v(), a.block_mut(self.start.., ..));
        while rest.ncols() > 0 {
            let x = Cell::from_mut(rest.take_cols(1).into_col(0)).as_slice_of_cells();
            let y = match rest.ncols() {
                0 => x,
                _ => Cell::from_mut(rest.take_cols(1).into_col(0)).as_slice_of_cells(),
            };
            reflect(self.tau, v, x, y);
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
                    along[c] = v.conj_mul_add(at.load(cols[c]), along[c]);
                }
            },
        );
        for c in 0..N {
            along[c] = V::splat(along[c].sum().times(self.tau));
        }
        for_aligned_chunks::<T, V>(
            self.start,
            self.v.len(),
            #[inline(always)]
            |at| {
                let v: V = at.load(self.v);
                for c in 0..N {
                    at.store(cols[c], along[c].neg_mul_add(v, at.load(cols[c])));
                }
            },
        );
    }
}

/// Divides `tail` by a power of two near the largest entry. Returns that, and a sum of squares
/// for the tail that is zero only if the tail is.
#[cold]
#[inline(never)]
pub(crate) fn rescale<T: Real>(alpha: T, tail: &mut [T]) -> (T, T) {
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

// The way in for users: the code above, on the best instructions that the CPU has.
impl<'a, T: Scalar> Reflector<'a, T> {
    /// Overwrites `x` with the v of the reflector that takes it to (β, 0, …, 0), and returns
    /// that reflector and β. Panics if `x` is empty.
    #[doc(alias = "dlarfg")]
    pub fn annihilate(x: &'a mut [T]) -> (Self, T) {
        fn run<T: Scalar>(x: &mut [T]) -> (T::Real, T) {
            dispatch!(Scalar: annihilate_in(x: &'a mut [T]) -> (T::Real, T))
        }
        let (tau, beta) = {
            let x = &mut *x;
            precompiled!(Scalar: run(x: &'a mut [T]) -> (T::Real, T))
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

    /// A ← H·A. Panics unless A has as many rows as H.
    #[doc(alias = "dlarf")]
    pub fn apply_left(self, a: MatMut<'_, T>) {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(h: Reflector<'_, T>, a: MatMut<'_, T>) {
            h.apply_left_in::<V>(a);
        }
        fn run<T: Scalar>(h: Reflector<'_, T>, a: MatMut<'_, T>) {
            dispatch!(Scalar: kernel(h: Reflector<'a, T>, a: MatMut<'a, T>))
        }
        let h = self;
        precompiled!(Scalar: run(h: Reflector<'a, T>, a: MatMut<'a, T>) -> ())
    }
}
