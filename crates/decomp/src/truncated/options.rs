//! What users call: the options of a truncated decomposition, and its results.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::ops::ControlFlow;

use core_mat::{Mat, MatRef, Operator, Real, precompiled};

use super::source::Source;
use super::{eigen, svd};
use crate::door::error::{Error, Result};
use crate::door::progress::{Monitor, Progress};

/// An algorithm for a few of the largest values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TruncatedMethod {
    /// The one expected to be fastest. If an iteration stalls, `Dense` takes over, provided that the
    /// matrix is dense already or has at most 2²⁴ entries when written out.
    #[default]
    Auto,
    /// Block Lanczos with restarts. It takes the fewest products.
    Lanczos,
    /// Randomized subspace iteration. Quick when the values fall steeply or the tolerance is
    /// loose, and very slow when they are flat.
    Randomized,
    /// The whole decomposition, cut down. It writes out a sparse matrix or an operator in full.
    Dense,
}

/// The k largest singular values of A and their vectors: A·V = U·diag(s).
///
/// The largest entry of each column of V is positive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TruncatedSvd<T: Real = f64> {
    /// The left singular vectors, as orthonormal columns.
    pub u: Mat<T>,
    /// The singular values, in descending order.
    pub s: Vec<T>,
    /// The right singular vectors, as orthonormal columns.
    pub v: Mat<T>,
    /// For each triplet, ‖Av − σu‖ or ‖Aᵀu − σv‖; the other is only rounding error. A true singular
    /// value lies within this of σ.
    pub residuals: Vec<T>,
    /// The solver that ran.
    pub method: TruncatedMethod,
    /// How many times it multiplied a block of vectors by both A and Aᵀ.
    pub iterations: usize,
}

/// The k largest eigenvalues of a symmetric A, counting their signs, and their vectors.
///
/// The largest entry of each vector is positive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TruncatedEigen<T: Real = f64> {
    /// The eigenvalues, in descending order.
    pub values: Vec<T>,
    /// The eigenvectors, as orthonormal columns.
    pub vectors: Mat<T>,
    /// For each pair, ‖Az − λz‖. A true eigenvalue lies within this of λ.
    pub residuals: Vec<T>,
    /// The solver that ran.
    pub method: TruncatedMethod,
    /// How many times it multiplied a block of vectors by A.
    pub iterations: usize,
}

/// Why there is no converged result of type `R`. With `?` it becomes an [`Error`].
#[derive(Clone, PartialEq)]
pub enum TruncatedError<R> {
    /// Some residuals are over the tolerance. This is the best that was found.
    NotConverged(Box<R>),
    /// There is no result at all.
    Failed(Error),
}

impl<R> From<TruncatedError<R>> for Error {
    fn from(error: TruncatedError<R>) -> Self {
        match error {
            TruncatedError::NotConverged(_) => Self::NoConvergence,
            TruncatedError::Failed(error) => error,
        }
    }
}

impl<R> fmt::Display for TruncatedError<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotConverged(_) => f.write_str(
                "the iteration did not reach its tolerance: raise `max_iterations`, loosen \
                 `tolerance`, or choose the method `Dense`",
            ),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

/// It leaves out the result, which is as large as the factors.
impl<R> fmt::Debug for TruncatedError<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotConverged(_) => f.debug_tuple("NotConverged").finish_non_exhaustive(),
            Self::Failed(error) => f.debug_tuple("Failed").field(error).finish(),
        }
    }
}

impl<R> core::error::Error for TruncatedError<R> {}

/// The settings of a truncated decomposition whose result is `R`, from [`TruncatedSvd::options`] or
/// [`TruncatedEigen::options`].
#[derive(Debug)]
#[must_use]
pub struct TruncatedOptions<'a, T: Real, R> {
    settings: Settings<'a, T>,
    result: PhantomData<R>,
}

impl<T: Real, R> Copy for TruncatedOptions<'_, T, R> {}

impl<T: Real, R> Clone for TruncatedOptions<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings<'a, T: Real> {
    pub method: TruncatedMethod,
    pub tolerance: Option<f64>,
    pub max_iterations: Option<usize>,
    pub start: Option<MatRef<'a, T>>,
    pub seed: u64,
    pub monitor: Monitor<'a>,
}

impl<'a, T: Real, R> TruncatedOptions<'a, T, R> {
    fn new() -> Self {
        let settings = Settings {
            method: TruncatedMethod::Auto,
            tolerance: None,
            max_iterations: None,
            start: None,
            seed: 1,
            monitor: Monitor::default(),
        };
        Self {
            settings,
            result: PhantomData,
        }
    }

    /// Chooses the algorithm.
    pub fn method(mut self, method: TruncatedMethod) -> Self {
        self.settings.method = method;
        self
    }

    /// The largest residual to accept, as a share of ‖A‖₂. By default it is 10⁻¹², or 4·√(m + n)·ε
    /// if that is more, as it is in `f32`.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance = Some(tolerance);
        self
    }

    /// The tolerance in force for a matrix of this shape.
    pub fn tolerance_for(self, shape: (usize, usize)) -> f64 {
        self.settings
            .tolerance
            .unwrap_or(super::choose::default_tolerance::<T>(shape))
    }

    /// The most products with a block of vectors. By default 10000, and 100 more for each entry of
    /// a vector: crowded values can take several products for each.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.settings.max_iterations = Some(max_iterations);
        self
    }

    /// Starts from the span of these columns, such as the right vectors or eigenvectors of a nearby
    /// matrix. A little noise is added, so a poor start costs only time.
    pub fn start(mut self, start: impl Into<MatRef<'a, T>>) -> Self {
        self.settings.start = Some(start.into());
        self
    }

    /// Seeds the random start. The default is fixed.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Calls `callback` before each iteration, or before the dense solver. It cancels by returning `Break`.
    pub fn progress(self, callback: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        self.monitor(Monitor::new(callback))
    }

    /// [`progress`](Self::progress), for a callback that is in a [`Monitor`] already.
    pub fn monitor(mut self, monitor: Monitor<'a>) -> Self {
        self.settings.monitor = monitor;
        self
    }
}

fn judged<R>(outcome: Result<(R, bool)>) -> Result<R, TruncatedError<R>> {
    match outcome.map_err(TruncatedError::Failed)? {
        (result, true) => Ok(result),
        (partial, false) => Err(TruncatedError::NotConverged(Box::new(partial))),
    }
}

impl<T: Real> TruncatedSvd<T> {
    /// The default settings, to change before computing.
    ///
    /// ```
    /// use decomp::{Mat, TruncatedError, TruncatedMethod, TruncatedSvd};
    ///
    /// let a = Mat::from_fn(300, 200, |i, j| f64::sin((i * i * j) as f64));
    /// let options = TruncatedSvd::options().method(TruncatedMethod::Lanczos).tolerance(1e-8);
    /// let Err(TruncatedError::NotConverged(rough)) = options.max_iterations(2).compute(&a, 3) else {
    ///     panic!("two iterations are too few");
    /// };
    /// let f = options.start(&rough.v).compute(&a, 3)?;
    /// assert!(f.residuals.iter().all(|&r| r <= 1e-8 * f.s[0]));
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn options<'a>() -> TruncatedOptions<'a, T, Self> {
        TruncatedOptions::new()
    }
}

impl<T: Real> TruncatedOptions<'_, T, TruncatedSvd<T>> {
    /// Computes the `k` largest singular values of `a`, and their vectors.
    ///
    /// # Errors
    /// If the tolerance is not reached; or an entry is not finite, `k` is over min(m, n), an option
    /// is invalid, σ₁ overflows, memory runs out, or the callback cancels.
    pub fn compute(
        self,
        a: impl Operator<T>,
        k: usize,
    ) -> Result<TruncatedSvd<T>, TruncatedError<TruncatedSvd<T>>> {
        use svd::solve;
        let (settings, a) = (self.settings, &a as &dyn Operator<T>);
        judged(
            precompiled!(solve(settings: Settings<'a, T>, a: &'a dyn Operator<T>, k: usize) -> Result<(TruncatedSvd<T>, bool)>),
        )
    }
}

impl<T: Real> TruncatedEigen<T> {
    /// The default settings, to change before computing. See [`TruncatedSvd::options`].
    pub fn options<'a>() -> TruncatedOptions<'a, T, Self> {
        TruncatedOptions::new()
    }
}

impl<T: Real> TruncatedOptions<'_, T, TruncatedEigen<T>> {
    /// Computes the `k` largest eigenvalues of a symmetric `a`, and their vectors.
    ///
    /// # Errors
    /// As for the SVD, and if `a` is not symmetric.
    pub fn compute(
        self,
        a: impl Operator<T>,
        k: usize,
    ) -> Result<TruncatedEigen<T>, TruncatedError<TruncatedEigen<T>>> {
        use eigen::solve;
        let (settings, a) = (self.settings, &a as &dyn Operator<T>);
        judged(
            precompiled!(solve(settings: Settings<'a, T>, a: &'a dyn Operator<T>, k: usize) -> Result<(TruncatedEigen<T>, bool)>),
        )
    }
}

/// The `k` largest singular values and their vectors, of a dense matrix, a sparse one or any
/// [`Operator`], with every residual within 10⁻¹²·σ₁ (in `f32`, 4·√(m + n)·ε·σ₁).
///
/// Besides the matrix, it takes memory in proportion to (m + n)·k.
///
/// ```
/// let diagonal = (0..1000).map(|i| (i, i, 1.0 / (1 + i) as f64));
/// let a = decomp::SparseMat::from_triplets(2000, 1000, diagonal).unwrap();
/// let f = decomp::truncated_svd(&a, 2)?;
/// assert!((f.s[1] - 0.5).abs() < 1e-14);
/// assert_eq!((f.u.shape(), f.v.shape()), ((2000, 2), (1000, 2)));
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the tolerance is not reached, with the partial result; or if an entry is not finite, `k` is
/// over min(m, n), σ₁ overflows, or memory runs out.
#[doc(alias = "svds")]
pub fn truncated_svd<T: Real>(
    a: impl Operator<T>,
    k: usize,
) -> Result<TruncatedSvd<T>, TruncatedError<TruncatedSvd<T>>> {
    TruncatedSvd::options().compute(a, k)
}

/// [`truncated_svd`] of a matrix that has been checked.
pub(crate) fn leading_triplets<T: Real>(a: Source<'_, T>, k: usize) -> Result<TruncatedSvd<T>> {
    Ok(judged(svd::of_source(
        TruncatedSvd::options().settings,
        a,
        k,
    ))?)
}

/// The `k` largest eigenvalues of a symmetric matrix or [`Operator`], counting their signs, and
/// their vectors. The tolerance and memory are those of [`truncated_svd`].
///
/// ```
/// let e = decomp::truncated_eigen(&[[2.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, -9.0_f64]], 1)?;
/// assert!((e.values[0] - 3.0).abs() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`truncated_svd`], and if `a` is not symmetric.
#[doc(alias = "eigsh")]
pub fn truncated_eigen<T: Real>(
    a: impl Operator<T>,
    k: usize,
) -> Result<TruncatedEigen<T>, TruncatedError<TruncatedEigen<T>>> {
    TruncatedEigen::options().compute(a, k)
}
