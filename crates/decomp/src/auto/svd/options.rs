//! What users call: the options of an SVD, and its results.

use alloc::vec::Vec;

use core_mat::{Mat, MatRef, Real, Scalar};

use super::choose;
use crate::condensed::selected::Taken;
use crate::door::error::Error;
use crate::door::input;
use crate::door::memory::{from_slice, matrix, vector};
use crate::door::output::{Factors, fix_signs};
use crate::door::select::{Part, Select};
use crate::drivers::selected::{self, Found, Wanted};
use crate::factor::products::product;
use crate::small::single;

/// An algorithm for the SVD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SvdMethod {
    /// The fastest for the matrix. If that one fails, another is tried.
    ///
    /// Its values are accurate to a few ε of the largest, or of the largest in their own block if
    /// the matrix is block diagonal in some order of its rows and columns.
    #[default]
    Auto,
    /// [Bidiagonal QR iteration](crate::golub_kahan). The least code and memory.
    GolubKahan,
    /// [Divide and conquer](crate::divide_conquer). The fastest if many values are close.
    DivideConquer,
    /// [One-sided Jacobi](crate::one_sided_jacobi). Slower, but even tiny singular values of a
    /// badly scaled matrix are accurate.
    Jacobi,
    /// What `Auto` may run on a small matrix: Jacobi rotations across SIMD lanes, or a closed form at
    /// orders 2 and 3. It does not take every matrix, so asking for it is the same as `Auto`.
    LaneJacobi,
    /// What `Auto` may run on a tall or wide, well-conditioned matrix: the eigendecomposition of
    /// AᵀA or AAᵀ. Asking for it is the same as `Auto`.
    Gram,
    /// What `Auto` runs on most matrices: after the usual reduction, each value by Laguerre's
    /// iteration and its vector by one step of inverse iteration. It declines values in tight
    /// clusters, so asking for it is the same as `Auto`.
    InverseIteration,
}

impl From<Taken> for SvdMethod {
    #[inline]
    fn from(taken: Taken) -> Self {
        match taken {
            Taken::InverseIteration => Self::InverseIteration,
            Taken::DivideConquer => Self::DivideConquer,
        }
    }
}

/// How many singular vectors to compute for an m×n matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Vectors {
    /// One on each side for each of the min(m, n) values.
    #[default]
    Thin,
    /// All m on the left and all n on the right.
    Full,
}

/// A = U·diag(s)·Vᵀ, or U·diag(s)·Vᴴ for complex numbers.
///
/// The largest entry of each column of V is real and positive, whichever solver ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Svd<T: Scalar = f64> {
    /// The left singular vectors, as orthonormal columns.
    pub u: Mat<T>,
    /// The singular values, in descending order.
    pub s: Vec<T::Real>,
    /// The right singular vectors, as orthonormal columns.
    pub v: Mat<T>,
    /// The solver that ran.
    pub method: SvdMethod,
}

/// The singular values and right singular vectors: an [`Svd`] without U.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RightSvd<T: Scalar = f64> {
    /// The singular values, in descending order.
    pub s: Vec<T::Real>,
    /// The right singular vectors, as orthonormal columns.
    pub v: Mat<T>,
    /// The solver that ran.
    pub method: SvdMethod,
    pub(super) longer_side: usize,
}

/// The singular values alone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SingularValues<T: Real = f64> {
    /// The singular values, in descending order.
    pub s: Vec<T>,
    /// The solver that ran.
    pub method: SvdMethod,
    /// max(m, n), on which the rank depends.
    pub(super) longer_side: usize,
}

/// The settings of an SVD, from [`Svd::options`]. One value serves every scalar type.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct SvdOptions {
    method: SvdMethod,
    vectors: Vectors,
    part: Part,
}

impl Svd {
    /// The default settings, to change before computing.
    ///
    /// ```
    /// use decomp::{Svd, SvdMethod, Vectors};
    ///
    /// let a = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0_f32]];
    /// let f = Svd::options().method(SvdMethod::Jacobi).vectors(Vectors::Full).compute(&a)?;
    /// assert_eq!(f.u.shape(), (3, 3));
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn options() -> SvdOptions {
        SvdOptions::default()
    }
}

impl SvdOptions {
    /// Chooses the algorithm.
    pub fn method(self, method: SvdMethod) -> Self {
        Self { method, ..self }
    }

    /// Chooses thin or full factors.
    pub fn vectors(self, vectors: Vectors) -> Self {
        Self { vectors, ..self }
    }

    /// Asks for a part of the singular values, with one vector on each side for each. Only those vectors
    /// are computed, unless a [`method`](Self::method) is named or the whole SVD is quicker.
    ///
    /// ```
    /// use decomp::{Select, Svd};
    ///
    /// let f = Svd::options().select(Select::Smallest(1)).compute(&[[3.0, 0.0], [0.0, -2.0]])?;
    /// assert_eq!((f.s, f.v.into_vec()), (vec![2.0], vec![0.0, 1.0]));
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn select(self, select: Select) -> Self {
        Self {
            part: select.into(),
            ..self
        }
    }

    /// Computes U, s and V.
    ///
    /// # Errors
    /// If an entry is not finite, σ₁ overflows, the selection is out of range or comes with full factors,
    /// or the result does not fit in memory.
    pub fn compute<'a, T: Scalar>(self, a: impl Into<MatRef<'a, T>>) -> Result<Svd<T>, Error> {
        let (
            Found {
                values: s,
                vectors: [u, v],
            },
            method,
        ) = self.selected(a.into(), [true, true])?;
        Ok(Svd { u, s, v, method })
    }

    /// Computes s and V. For a tall matrix that saves most of the work and nearly all the memory.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    pub fn right_vectors<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<RightSvd<T>, Error> {
        let a = a.into();
        let (
            Found {
                values: s,
                vectors: [_, v],
            },
            method,
        ) = self.selected(a, [false, true])?;
        let longer_side = a.nrows().max(a.ncols());
        Ok(RightSvd {
            s,
            v,
            method,
            longer_side,
        })
    }

    /// Computes s alone.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    pub fn values<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<SingularValues<T::Real>, Error> {
        let a = a.into();
        let (found, method) = self.selected(a, [false, false])?;
        Ok(SingularValues {
            s: found.values,
            method,
            longer_side: a.nrows().max(a.ncols()),
        })
    }

    /// The selected values, and these `sides` of their vectors.
    fn selected<T: Scalar>(
        self,
        a: MatRef<'_, T>,
        sides: [bool; 2],
    ) -> Result<(Found<T>, SvdMethod), Error> {
        let (wanted, (m, n)) = (
            Wanted {
                part: self.part,
                all_values: false,
                sides,
            },
            input::sides(a.nrows(), a.ncols()),
        );
        if self.part != Part::All && self.vectors == Vectors::Full {
            return Err(Error::InvalidOption {
                name: "the vectors of a selection",
                range: "thin",
            });
        }
        let is_named = matches!(
            self.method,
            SvdMethod::GolubKahan | SvdMethod::DivideConquer | SvdMethod::Jacobi
        );
        if wanted.pays(n)? && !is_named {
            if m / 2 < n {
                return selected::solve_svd(a, wanted).map(|(found, taken)| (found, taken.into()));
            } else if let Part::Places(0, count) = self.part
                && count <= n / 4
                && sides == [true; 2]
            {
                return largest_of_long(a, count);
            }
        }
        let side = |k: usize, a| {
            if sides[k] {
                self.factor(a)
            } else {
                Ok(Mat::default())
            }
        };
        let (mut values, mut vectors) = (values_for(a)?, [side(0, a)?, side(1, a.t())?]);
        let [u, v] = vectors.each_mut().map(Mat::view_mut);
        let factors = Factors {
            u: sides[0].then_some(u),
            v: sides[1].then_some(v),
        };
        let method = choose::named(self.method, a, &mut values, factors)?;
        let whole = Found { values, vectors };
        Ok((
            if self.part == Part::All {
                whole
            } else {
                whole.cut_to(wanted)?
            },
            method,
        ))
    }

    /// Room for the left vectors of `a`.
    fn factor<T: Scalar>(self, a: MatRef<'_, T>) -> Result<Mat<T>, Error> {
        let (m, n) = a.shape();
        matrix(
            m,
            if self.vectors == Vectors::Full {
                m
            } else {
                m.min(n)
            },
        )
    }
}

/// The largest triplets of a matrix with one long side, whose other side's vectors are cheap. With the
/// first of those as V, the SVD of the narrow A·V gives U.
fn largest_of_long<T: Scalar>(
    a: MatRef<'_, T>,
    count: usize,
) -> Result<(Found<T>, SvdMethod), Error> {
    let is_wide = a.nrows() < a.ncols();
    let tall = if is_wide { a.t() } else { a };
    // A bad entry is named by its place in the caller's matrix.
    let right = (Svd::options().right_vectors(tall))
        .map_err(|error| input::unit_of(a).err().unwrap_or(error))?;
    let f = svd(&product(tall, right.v.cols(..count))?)?;
    let mut vectors = [f.u, product(right.v.cols(..count), &f.v)?];
    if is_wide {
        vectors.reverse();
        vectors
            .iter_mut()
            .for_each(|side| side.view_mut().conjugate());
    }
    let [u, v] = vectors.each_mut().map(Mat::view_mut);
    fix_signs(Factors::both(u, v), count);
    Ok((
        Found {
            values: f.s,
            vectors,
        },
        right.method,
    ))
}

fn values_for<T: Scalar>(a: MatRef<'_, T>) -> Result<Vec<T::Real>, Error> {
    vector(a.nrows().min(a.ncols()))
}

/// The thin singular value decomposition, by the fastest method.
///
/// ```
/// use decomp::Mat;
///
/// let a = Mat::from([[3.0, 0.0], [4.0, 5.0], [0.0, 0.0]]);
/// let f = decomp::svd(&a)?;
/// let rebuilt = &f.u * Mat::from_diagonal(&f.s) * f.v.t();
/// assert!((rebuilt - &a).norm_max() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, σ₁ overflows, or the result does not fit in memory.
pub fn svd<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Svd<T>, Error> {
    let (a, thin) = (a.into(), Svd::options());
    // The benchmark's `tiny` suite pays for this shortcut.
    if let Some(f) = single::svd_of_order_2(a) {
        return Ok(Svd {
            u: single::owned(f.u)?,
            s: from_slice(&f.s)?,
            v: single::owned(f.v)?,
            method: SvdMethod::LaneJacobi,
        });
    }
    let (mut u, mut v, mut s) = (thin.factor(a)?, thin.factor(a.t())?, values_for(a)?);
    // Naming the solver here keeps the others out of a program that has no use for them.
    let method = choose::auto(a, &mut s, Factors::both(u.view_mut(), v.view_mut()))?;
    Ok(Svd { u, s, v, method })
}

/// The singular values, in descending order.
///
/// ```
/// assert_eq!(decomp::singular_values(&[[0.0, -2.0], [3.0, 0.0]])?, [3.0, 2.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`].
pub fn singular_values<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Vec<T::Real>, Error> {
    let a = a.into();
    let mut s = values_for(a)?;
    choose::auto(a, &mut s, Factors::NONE).map(|_| s)
}
