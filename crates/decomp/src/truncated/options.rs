//! What users call: the options of a truncated decomposition.

use alloc::boxed::Box;

use core::ops::ControlFlow;

use core_mat::{MatRef, Operator, Scalar, precompiled};

use super::part::{self, Call, Request, Which};
use super::results::{TruncatedEigen, TruncatedError, TruncatedMethod, TruncatedSvd};
use super::source::Source;
use super::{eigen, svd};
use crate::door::error::Result;
use crate::door::progress::{Monitor, Progress};

/// The settings of a truncated decomposition whose result is `R`, from [`TruncatedSvd::options`] or
/// [`TruncatedEigen::options`].
#[derive(Debug)]
#[must_use]
pub struct TruncatedOptions<'a, T: Scalar, R> {
    settings: Settings<'a, T>,
    request: Request<'a, T>,
    /// What serves the request. Only the methods that make one name it, so that a program which wants
    /// the largest values links no factorization.
    solver: Option<Solver<T, R>>,
}

type Solver<T, R> = fn(Call<'_, T>) -> Result<(R, bool)>;

impl<T: Scalar, R> Copy for TruncatedOptions<'_, T, R> {}

impl<T: Scalar, R> Clone for TruncatedOptions<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings<'a, T: Scalar> {
    pub method: TruncatedMethod,
    pub tolerance: Option<f64>,
    pub max_iterations: Option<usize>,
    pub start: Option<MatRef<'a, T>>,
    pub seed: u64,
    pub monitor: Monitor<'a>,
}

impl<'a, T: Scalar, R> TruncatedOptions<'a, T, R> {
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
            request: Request::default(),
            solver: None,
        }
    }

    /// Runs the solver of the request, or else the one for the `largest` values.
    fn run(
        self,
        a: &dyn Operator<T>,
        k: usize,
        largest: impl FnOnce(Settings<'a, T>) -> Result<(R, bool)>,
    ) -> Result<R, TruncatedError<R>> {
        judged(match self.solver {
            Some(solver) => solver((self.settings, self.request, a, k)),
            None => largest(self.settings),
        })
    }

    /// Chooses the algorithm.
    pub fn method(mut self, method: TruncatedMethod) -> Self {
        self.settings.method = method;
        self
    }

    /// The largest residual to accept, as a share of ‖A‖₂. By default it is 10⁻¹², or 4·√(m + n)·ε
    /// if that is more, as it is in `f32`. With a mass it is a share of (‖A‖₂ + |λ|·‖M‖₂)·‖z‖.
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

impl<T: Scalar> TruncatedSvd<T> {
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

impl<'a, T: Scalar> TruncatedOptions<'a, T, TruncatedSvd<T>> {
    /// Chooses among the min(m, n) singular values. A sparse matrix is factored for the smallest and
    /// the nearest.
    ///
    /// ```
    /// use decomp::{SparseMat, TruncatedSvd, Which};
    ///
    /// let a = SparseMat::from_triplets(900, 800, (0..800).map(|j| (j, j, 1.0 + j as f64))).unwrap();
    /// let f = TruncatedSvd::options().which(Which::Smallest).compute(&a, 2)?;
    /// assert!((f.s[0] - 2.0).abs() < 1e-14 && (f.s[1] - 1.0).abs() < 1e-14);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn which(mut self, which: Which) -> Self {
        self.request.which = which;
        self.solver = Some(part::svd::solve::<T>);
        self
    }

    /// Supplies (AᴴA − `shift`²·I)⁻¹ in place of a factorization, or for a wide A the same with A·Aᴴ.
    /// The shift is that of [`Which::Near`], or for [`Which::Smallest`] is at most the smallest value.
    pub fn inverse(mut self, shift: f64, inverse: &'a dyn Operator<T>) -> Self {
        self.request.inverse = Some((shift, inverse));
        self.which(self.request.which)
    }

    /// Computes `k` singular values of `a`, by default the largest, and their vectors.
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
        let a = &a as &dyn Operator<T>;
        self.run(a, k, |settings| {
            precompiled!(Scalar: solve(settings: Settings<'a, T>, a: &'a dyn Operator<T>, k: usize) -> Result<(TruncatedSvd<T>, bool)>)
        })
    }
}

impl<T: Scalar> TruncatedEigen<T> {
    /// The default settings, to change before computing. See [`TruncatedSvd::options`].
    pub fn options<'a>() -> TruncatedOptions<'a, T, Self> {
        TruncatedOptions::new()
    }
}

impl<'a, T: Scalar> TruncatedOptions<'a, T, TruncatedEigen<T>> {
    /// Chooses the part of the spectrum. A sparse matrix is factored for the smallest values and the
    /// nearest. It may be singular or indefinite.
    ///
    /// ```
    /// use decomp::{SparseMat, TruncatedEigen, Which};
    ///
    /// // A free chain of 1000 springs has the values 4·sin²(j·π/2002), from j = 0.
    /// let spring = |i| [(i, i, 1.0), (i + 1, i + 1, 1.0), (i, i + 1, -1.0), (i + 1, i, -1.0)];
    /// let a = SparseMat::<f64>::from_triplets(1001, 1001, (0..1000).flat_map(spring)).unwrap();
    /// let e = TruncatedEigen::options().which(Which::Smallest).compute(&a, 2)?;
    /// let second = 4.0 * (std::f64::consts::PI / 2002.0).sin().powi(2);
    /// assert!((e.values[0] / second - 1.0).abs() < 1e-12 && e.values[1].abs() < 1e-20);
    /// assert!(e.is_certified);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn which(mut self, which: Which) -> Self {
        self.request.which = which;
        self.solver = Some(part::eigen::solve::<T>);
        self
    }

    /// Solves A·z = λ·M·z with this positive semidefinite M. A singular one has as many finite values
    /// as its rank, and serves only [`Which::Smallest`] and [`Which::Near`].
    pub fn mass(mut self, mass: &'a dyn Operator<T>) -> Self {
        self.request.mass = Some(mass);
        self.which(self.request.which)
    }

    /// Supplies (A − `shift`·M)⁻¹ in place of a factorization, as an operator without entries needs.
    /// The shift is that of [`Which::Near`], or for [`Which::Smallest`] is below the smallest value.
    pub fn inverse(mut self, shift: f64, inverse: &'a dyn Operator<T>) -> Self {
        self.request.inverse = Some((shift, inverse));
        self.which(self.request.which)
    }

    /// Computes `k` eigenvalues of a symmetric or Hermitian `a`, by default the largest, and their vectors.
    ///
    /// # Errors
    /// As for the SVD; if `a` or the mass is not symmetric; or if the mass is indefinite, or its rank
    /// is under `k`.
    pub fn compute(
        self,
        a: impl Operator<T>,
        k: usize,
    ) -> Result<TruncatedEigen<T>, TruncatedError<TruncatedEigen<T>>> {
        use eigen::solve;
        let a = &a as &dyn Operator<T>;
        self.run(a, k, |settings| {
            precompiled!(Scalar: solve(settings: Settings<'a, T>, a: &'a dyn Operator<T>, k: usize) -> Result<(TruncatedEigen<T>, bool)>)
        })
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
pub fn truncated_svd<T: Scalar>(
    a: impl Operator<T>,
    k: usize,
) -> Result<TruncatedSvd<T>, TruncatedError<TruncatedSvd<T>>> {
    TruncatedSvd::options().compute(a, k)
}

/// [`truncated_svd`] of a matrix that has been checked.
pub(crate) fn leading_triplets<T: Scalar>(a: Source<'_, T>, k: usize) -> Result<TruncatedSvd<T>> {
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
pub fn truncated_eigen<T: Scalar>(
    a: impl Operator<T>,
    k: usize,
) -> Result<TruncatedEigen<T>, TruncatedError<TruncatedEigen<T>>> {
    TruncatedEigen::options().compute(a, k)
}
