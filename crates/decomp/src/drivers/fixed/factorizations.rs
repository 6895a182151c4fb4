//! The factors of an array, kept to solve with many times.

use core::array::from_fn;
use core::cmp::Ordering::{Equal, Greater, Less};
use core::fmt;

use core_mat::simd::Mask;
use core_mat::{Array, Matrix, Real};

use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::factor::determinant::{Determinant, LogDeterminant};
use crate::small::direct::cholesky::{self, Change};
use crate::small::direct::entry::all_finite;
use crate::small::direct::factored::{Factored, Method, Side};
use crate::small::direct::{diagnose, ldlt, lu};

/// P·A = L·U, by Gaussian elimination with partial pivoting. The pivots do not depend on the rows' units.
///
/// ```
/// let f = decomp::fixed::lu(&[[0.0, 2.0], [4.0, 1.0]])?;
/// assert_eq!(f.solve(&[2.0, 5.0])?, [1.0, 1.0]);
/// assert_eq!(f.determinant(), -8.0);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, or a pivot is zero.
#[inline]
pub fn lu<T: Real, const N: usize>(a: &[[T; N]; N]) -> Result<Lu<T, N>, Error> {
    factor::<T, lu::Lu, _, N>(a, Lu)
}

/// A = L·Lᵀ, for a symmetric positive definite A.
///
/// # Errors
/// If an entry is not finite, or A is not positive definite or not symmetric. For a covariance that
/// rounding has made lopsided, pass its [`symmetric_part`](Matrix::symmetric_part), or name a
/// triangle with [`Cholesky::new`].
#[inline]
pub fn cholesky<T: Real, const N: usize>(a: &[[T; N]; N]) -> Result<Cholesky<T, N>, Error> {
    factor::<T, cholesky::Cholesky, _, N>(a, Cholesky)
}

/// P·A·Pᵀ = L·D·Lᵀ, for a symmetric A that need not be definite.
///
/// # Errors
/// If an entry is not finite, A is not symmetric, or a block of D is zero.
#[inline]
pub fn ldlt<T: Real, const N: usize>(a: &[[T; N]; N]) -> Result<Ldlt<T, N>, Error> {
    factor::<T, ldlt::Ldlt, _, N>(a, Ldlt)
}

#[inline(always)]
fn factor<T: Real, M: Method, F, const N: usize>(
    a: &[[T; N]; N],
    wrap: impl Fn(Factored<T, N>) -> F,
) -> Result<F> {
    let mut f = Factored::new(*a);
    match M::factor(&mut f) & 1 {
        1 => Ok(wrap(f)),
        // Lending a copy lets the factors stay in registers.
        _ => Err(diagnose::of_factoring::<T, M, N>(a, &{ f.reciprocals })),
    }
}

/// A factorization's type, and the methods that they all have.
macro_rules! factorization {
    ($(#[$doc:meta])* $name:ident, $method:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<T: Real, const N: usize>(pub(crate) Factored<T, N>);

        impl<T: Real, const N: usize> $name<T, N> {
            /// The X for which A·X = B. It has the type of `b`: a `Matrix`, an array of rows, or an
            /// array of numbers.
            ///
            /// # Errors
            /// If an entry of `b` is not finite, or X overflows.
            #[inline]
            pub fn solve<B: Array<T, N, K>, const K: usize>(&self, b: &B) -> Result<B, Error> {
                let (mut x, b) = (*b.as_rows(), b.as_rows());
                match self.0.solve::<$method, K>(Side::Plain, &mut x) {
                    1 => Ok(B::of_rows(x)),
                    _ => Err(diagnose::of_argument("b", b)),
                }
            }

            /// The X for which Aᵀ·X = B.
            ///
            /// # Errors
            /// As for [`solve`](Self::solve).
            #[inline]
            pub fn solve_transposed<B: Array<T, N, K>, const K: usize>(&self, b: &B) -> Result<B, Error> {
                let solve = |x: &mut _| self.0.solve::<$method, K>(Side::Transposed, x);
                let error = || diagnose::of_argument("b", b.as_rows());
                with_headroom(b.as_rows(), solve).map(B::of_rows).ok_or_else(error)
            }

            /// A⁻¹.
            ///
            /// # Errors
            /// If it overflows.
            pub fn inverse(&self) -> Result<Matrix<T, N, N>, Error> {
                match self.0.inverse::<$method>() {
                    (x, 1) => Ok(Matrix::new(x)),
                    _ => Err(Error::Overflow),
                }
            }

            /// The determinant of A. It is infinite or zero if it is out of the type's range.
            #[inline]
            pub fn determinant(&self) -> T {
                match self.0.determinant::<$method>() {
                    (determinant, 1) => determinant,
                    _ => product::<T, $method, N>(&self.0).value(),
                }
            }

            /// The sign of the determinant, and the logarithm of its magnitude.
            pub fn log_determinant(&self) -> LogDeterminant<T> {
                product::<T, $method, N>(&self.0).log()
            }

            /// 1/(‖A‖₁·‖A⁻¹‖₁): near 1 for a well-conditioned matrix, and under ε for one that is
            /// singular to working precision. At these orders it is found from the inverse itself.
            pub fn reciprocal_condition(&self) -> T {
                reciprocal_condition::<T, $method, N>(&self.0)
            }
        }

        impl<T: Real, const N: usize> fmt::Debug for $name<T, N> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} of {:?}", stringify!($name), rebuilt::<T, $method, N>(&self.0))
            }
        }
    };
}

factorization!(
    /// The factors that [`lu()`] finds.
    Lu, lu::Lu
);
factorization!(
    /// The factor that [`cholesky()`] finds.
    Cholesky, cholesky::Cholesky
);
factorization!(
    /// The factors that [`ldlt()`] finds.
    Ldlt, ldlt::Ldlt
);

impl<T: Real, const N: usize> Lu<T, N> {
    /// L: lower triangular, with ones on its diagonal.
    pub fn l(&self) -> Matrix<T, N, N> {
        let (f, scales) = (&self.0, permuted_scales(&self.0));
        let below = |i: usize, j: usize| f.entries[i][j] / f.entries[j][j] / scales[i] * scales[j];
        Matrix::from_fn(|i, j| if j <= i { below(i, j) } else { T::ZERO })
    }

    /// U: upper triangular.
    pub fn u(&self) -> Matrix<T, N, N> {
        let (f, scales) = (&self.0, permuted_scales(&self.0));
        Matrix::from_fn(|i, j| match j.checked_sub(i) {
            None => T::ZERO,
            Some(0) => f.entries[i][i] / scales[i],
            Some(_) => f.entries[i][i] * f.entries[i][j] / scales[i],
        })
    }

    /// P: row k of L·U is row `order()[k]` of A.
    pub fn order(&self) -> [usize; N] {
        permutation(&self.0)
    }
}

impl<T: Real, const N: usize> Cholesky<T, N> {
    /// [`cholesky()`], reading only the given `triangle`.
    ///
    /// # Errors
    /// As for [`cholesky()`].
    #[inline]
    pub fn new(a: &[[T; N]; N], triangle: Triangle) -> Result<Self, Error> {
        from_triangle(a, triangle, cholesky)
    }

    /// L: lower triangular, with a positive diagonal.
    #[inline]
    pub fn l(&self) -> Matrix<T, N, N> {
        Matrix::from_fn(|i, j| {
            if j <= i {
                self.0.entries[j][i]
            } else {
                T::ZERO
            }
        })
    }

    /// Becomes the factor of A + v·vᵀ, in O(n²).
    ///
    /// # Errors
    /// If `v` is not finite, or the sum overflows. The factor is then unchanged.
    pub fn update(&mut self, v: &impl Array<T, N, 1>) -> Result<(), Error> {
        self.change(Change::Update, v.as_rows())
    }

    /// Becomes the factor of A − v·vᵀ, in O(n²).
    ///
    /// # Errors
    /// If `v` is not finite, or the difference is not positive definite. The factor is then unchanged.
    pub fn downdate(&mut self, v: &impl Array<T, N, 1>) -> Result<(), Error> {
        self.change(Change::Downdate, v.as_rows())
    }

    #[inline]
    pub(crate) fn change(&mut self, change: Change, v: &[[T; 1]; N]) -> Result {
        let mut f = self.0;
        if cholesky::change(&mut f, change, *v) == 0 {
            return Err(diagnose::of_change(&self.0, change, v));
        }
        self.0 = f;
        Ok(())
    }
}

impl<T: Real, const N: usize> Ldlt<T, N> {
    /// [`ldlt()`], reading only the given `triangle`.
    ///
    /// # Errors
    /// As for [`ldlt()`].
    #[inline]
    pub fn new(a: &[[T; N]; N], triangle: Triangle) -> Result<Self, Error> {
        from_triangle(a, triangle, ldlt)
    }

    /// L: lower triangular, with ones on its diagonal.
    pub fn l(&self) -> Matrix<T, N, N> {
        let (a, scales) = (&self.0.entries, permuted_scales(&self.0));
        Matrix::from_fn(|i, j| match i.cmp(&j) {
            Less => T::ZERO,
            Equal => T::ONE,
            Greater => a[i][j] / scales[i] * scales[j],
        })
    }

    /// D: symmetric, with blocks of order 1 and 2 on its diagonal.
    pub fn d(&self) -> Matrix<T, N, N> {
        let (f, scales) = (&self.0, permuted_scales(&self.0));
        Matrix::from_fn(|i, j| {
            let (i, j) = (i.min(j), i.max(j));
            let in_block = i == j || i + 1 == j && f.beside[i] != T::ZERO;
            if in_block {
                f.entries[i][j] / (scales[i] * scales[j])
            } else {
                T::ZERO
            }
        })
    }

    /// P: variable k of L·D·Lᵀ is variable `order()[k]` of A.
    pub fn order(&self) -> [usize; N] {
        permutation(&self.0)
    }

    /// The number of A's eigenvalues that are negative. The rest are positive.
    #[doc(alias = "inertia")]
    pub fn negative_eigenvalues(&self) -> usize {
        (0..N)
            .filter(|&k| ldlt::pivot(&self.0, k) < T::ZERO)
            .count()
    }
}

/// Factors the symmetric matrix that has this `triangle` of `a`.
#[inline(always)]
fn from_triangle<T: Real, F, const N: usize>(
    a: &[[T; N]; N],
    triangle: Triangle,
    factor: impl Fn(&[[T; N]; N]) -> Result<F>,
) -> Result<F> {
    let place = |i: usize, j: usize| match triangle {
        Triangle::Both => (i, j),
        Triangle::Lower => (i.max(j), i.min(j)),
        Triangle::Upper => (i.min(j), i.max(j)),
    };
    let whole = Matrix::from_fn(|i, j| a[place(i, j).0][place(i, j).1]);
    factor(&whole).map_err(|error| match error {
        Error::NotFinite { row, col } => {
            let (row, col) = place(row, col);
            Error::NotFinite { row, col }
        }
        error => error,
    })
}

/// What `solve` makes of `b`. Its sums can overflow on the way to an answer that does not, so if it
/// fails it is tried on ε·B.
#[inline(always)]
pub(super) fn with_headroom<T: Real, const N: usize, const K: usize>(
    b: &[[T; K]; N],
    solve: impl Fn(&mut [[T; K]; N]) -> Mask,
) -> Option<[[T; K]; N]> {
    let mut x = Matrix::new(*b);
    if solve(&mut x) == 1 {
        return Some(*x);
    }
    x = Matrix::new(*b) * T::EPSILON;
    let solved = solve(&mut x);
    x /= T::EPSILON;
    (solved & all_finite(&x) == 1).then_some(*x)
}

#[inline(never)]
fn product<T: Real, M: Method, const N: usize>(f: &Factored<T, N>) -> Determinant<T> {
    (0..N)
        .flat_map(|k| M::determinant_factors(f, k))
        .fold(Determinant::ONE, Determinant::times)
}

fn permutation<T: Real, const N: usize>(f: &Factored<T, N>) -> [usize; N] {
    let mut rows = from_fn(|i| i);
    (0..N).for_each(|k| rows.swap(k, k.max(f.exchanges[k] as usize)));
    rows
}

fn permuted_scales<T: Real, const N: usize>(f: &Factored<T, N>) -> [T; N] {
    permutation(f).map(|i| f.scales[i])
}

/// A, from its factors. Keeping its norm instead would slow every factorization.
fn rebuilt<T: Real, M: Method, const N: usize>(f: &Factored<T, N>) -> Matrix<T, N, N> {
    let (rows, mut a) = (permutation(f), Matrix::zeros());
    let scale = |i: usize| if M::PIVOTS { f.scales[rows[i]] } else { T::ONE };
    for i in 0..N {
        for j in 0..N {
            match M::SYMMETRIC {
                true => a[(rows[i], rows[j])] = M::product(f, i, j) / (scale(i) * scale(j)),
                false => a[(rows[i], j)] = M::product(f, i, j) / scale(i),
            }
        }
    }
    a
}

fn reciprocal_condition<T: Real, M: Method, const N: usize>(f: &Factored<T, N>) -> T {
    // Both norms are taken in A's unit, which keeps them in range.
    let a = rebuilt::<T, M, N>(f);
    let unit = a.norm_max().binade();
    let mut inverse = Matrix::from_diagonal(&[unit; N]);
    f.solve::<M, N>(Side::Plain, &mut inverse);
    let condition = (a / unit).norm_1() * inverse.norm_1();
    if condition.is_finite() {
        T::ONE / condition.max(T::ONE)
    } else {
        T::ZERO
    }
}
