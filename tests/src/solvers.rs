//! Every solver behind one call, and everything that an answer must satisfy.

use crate::yardstick::{LIMIT, Ratios, eigen_ratios, right_svd_ratios, svd_ratios, value_ratio};
use core_mat::{Mat, MatRef, Real, Scalar};
use decomp::{EigenMethod, Error, Svd, SvdMethod, SymmetricEigen, Vectors};
use std::fmt;

/// A problem and the method asked to solve it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solver {
    /// The singular value decomposition.
    Svd(SvdMethod),
    /// The symmetric eigenproblem.
    Eigen(EigenMethod),
}

/// What is asked of a solver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    /// The thin SVD, or eigenvalues with their vectors.
    Vectors,
    /// The SVD with square factors.
    Full,
    /// Singular values and right vectors.
    Right,
    /// Values alone.
    Values,
}

/// What any solver returns for any job.
#[derive(Clone, Debug)]
pub struct Answer<T: Scalar> {
    /// The solver that ran.
    pub solver: Solver,
    /// The left singular vectors.
    pub left: Option<Mat<T>>,
    /// The singular values or eigenvalues.
    pub values: Vec<T::Real>,
    /// The right singular vectors or the eigenvectors.
    pub right: Option<Mat<T>>,
}

/// The values that are known beforehand, descending.
#[derive(Clone, Debug, Default)]
pub struct Known {
    /// The first few values, or all of them.
    pub first: Vec<f64>,
    /// The last few values.
    pub last: Vec<f64>,
}

/// The errors of an answer, each of which must be under [`LIMIT`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// The errors of the factorization; zero for values alone.
    pub ratios: Ratios,
    /// The error of the values.
    pub values: f64,
}

/// Why an answer is not acceptable.
#[derive(Clone, Debug)]
pub enum Fault {
    /// There was no answer.
    Refused(Error),
    /// The answer names `Auto`, or another method than the one asked for.
    WrongSolver(Solver),
    /// A factor or the list of values has the wrong size.
    WrongShape,
    /// The values do not descend, or a singular value is negative.
    WrongOrder,
    /// The leading entry of this vector is not positive.
    WrongSign(usize),
    /// A ratio is not under [`LIMIT`].
    Inaccurate(Score),
}

impl Solver {
    /// Every SVD method.
    pub const SVD: [Self; 4] = [
        Self::Svd(SvdMethod::Auto),
        Self::Svd(SvdMethod::GolubKahan),
        Self::Svd(SvdMethod::DivideConquer),
        Self::Svd(SvdMethod::Jacobi),
    ];

    /// Every eigen method.
    pub const EIGEN: [Self; 4] = [
        Self::Eigen(EigenMethod::Auto),
        Self::Eigen(EigenMethod::ImplicitQr),
        Self::Eigen(EigenMethod::DivideConquer),
        Self::Eigen(EigenMethod::Jacobi),
    ];

    /// Every method of both problems.
    pub fn all() -> Vec<Self> {
        [Self::SVD, Self::EIGEN].concat()
    }

    /// Whether the library chooses the method.
    pub fn is_auto(self) -> bool {
        self == Self::Svd(SvdMethod::Auto) || self == Self::Eigen(EigenMethod::Auto)
    }

    /// Everything this solver can be asked for.
    pub fn jobs(self) -> &'static [Job] {
        match self {
            Self::Svd(_) => &[Job::Vectors, Job::Full, Job::Right, Job::Values],
            Self::Eigen(_) => &[Job::Vectors, Job::Values],
        }
    }

    /// Does one job through the allocating interface.
    pub fn solve<T: Scalar>(self, a: MatRef<T>, job: Job) -> Result<Answer<T>, Error> {
        let (solver, left, values, right) = match (self, job) {
            (Self::Svd(method), Job::Vectors | Job::Full) => {
                let full = job == Job::Full;
                let vectors = if full { Vectors::Full } else { Vectors::Thin };
                let f = Svd::options().method(method).vectors(vectors).compute(a)?;
                (Self::Svd(f.method), Some(f.u), f.s, Some(f.v))
            }
            (Self::Svd(method), Job::Right) => {
                let f = Svd::options().method(method).right_vectors(a)?;
                (Self::Svd(f.method), None, f.s, Some(f.v))
            }
            (Self::Svd(method), Job::Values) => {
                let f = Svd::options().method(method).values(a)?;
                (Self::Svd(f.method), None, f.s, None)
            }
            (Self::Eigen(method), Job::Values) => {
                let e = SymmetricEigen::options().method(method).values(a)?;
                (Self::Eigen(e.method), None, e.values, None)
            }
            (Self::Eigen(method), _) => {
                let e = SymmetricEigen::options().method(method).compute(a)?;
                (Self::Eigen(e.method), None, e.values, Some(e.vectors))
            }
        };
        Ok(Answer {
            solver,
            left,
            values,
            right,
        })
    }

    /// Does and judges each job.
    ///
    /// The first job also supplies the values that are not `known`, so it should be
    /// [`Job::Vectors`]: a small residual with orthogonal factors proves its values (Weyl).
    pub fn examine<T: Scalar>(
        self,
        a: MatRef<T>,
        jobs: &[Job],
        known: &Known,
    ) -> Vec<(Job, Result<Score, Fault>)> {
        let mut exact = None;
        let mut judge = |job| {
            let answer = self.solve(a, job).map_err(Fault::Refused)?;
            if answer.solver.is_auto() || !(self.is_auto() || answer.solver == self) {
                return Err(Fault::WrongSolver(answer.solver));
            }
            let exact = exact.get_or_insert_with(|| known.completed_by(&answer.values));
            answer.judge(a, job, exact)
        };
        jobs.iter().map(|&job| (job, judge(job))).collect()
    }
}

impl Known {
    /// Every value is known.
    pub fn all(values: Vec<f64>) -> Self {
        Self {
            first: values,
            last: Vec::new(),
        }
    }

    fn completed_by<T: Real>(&self, values: &[T]) -> Vec<f64> {
        let mut all = self.first.clone();
        all.extend(values.iter().skip(all.len()).map(|x| x.to_f64()));
        all.truncate(all.len().saturating_sub(self.last.len()));
        all.extend(&self.last);
        all
    }
}

impl<T: Scalar> Answer<T> {
    /// Checks shapes, order, signs and accuracy.
    ///
    /// Values are held to 50·k·ε of the largest, with k = min(m, n). For a very tall matrix k is
    /// √max(m, n), which is how rounding grows in a sum down one column.
    pub fn judge(&self, a: MatRef<T>, job: Job, exact: &[f64]) -> Result<Score, Fault> {
        let (m, n) = (a.nrows(), a.ncols());
        self.check_shapes(m, n, job)?;
        let ratios = match (self.solver, &self.left, &self.right) {
            (_, Some(u), Some(v)) => svd_ratios(a, u.view(), &self.values, v.view()),
            (Solver::Svd(_), None, Some(v)) => right_svd_ratios(a, &self.values, v.view()),
            (Solver::Eigen(_), None, Some(z)) => eigen_ratios(a, &self.values, z.view()),
            (_, _, None) => Ratios::default(),
        };
        let values = value_ratio(&self.values, exact, m.min(n).max(m.max(n).isqrt()));
        let score = Score { ratios, values };
        if !(ratios.passes() && values < LIMIT) {
            return Err(Fault::Inaccurate(score));
        }
        self.check_order()?;
        let wrong_sign = self.right.as_ref().and_then(|v| first_wrong_sign(v.view()));
        wrong_sign.map_or(Ok(score), |column| Err(Fault::WrongSign(column)))
    }

    /// Every number of the answer, in a form that tells 0 from −0.
    pub fn bits(&self) -> Vec<u64> {
        let factors = self.left.iter().chain(&self.right);
        [bits(&self.values), bits(factors.flat_map(Mat::as_slice))].concat()
    }

    fn check_shapes(&self, m: usize, n: usize, job: Job) -> Result<(), Fault> {
        let fits = |factor: &Option<Mat<T>>, rows| {
            let cols = if job == Job::Full { rows } else { m.min(n) };
            let shape = factor.as_ref().map(|f| (f.nrows(), f.ncols()));
            shape.is_none_or(|shape| shape == (rows, cols))
        };
        let right = self.values.len() == m.min(n) && fits(&self.left, m) && fits(&self.right, n);
        right.then_some(()).ok_or(Fault::WrongShape)
    }

    fn check_order(&self) -> Result<(), Fault> {
        let signed = matches!(self.solver, Solver::Eigen(_));
        let in_range = signed || self.values.iter().all(|x| x.to_f64().is_sign_positive());
        let right = in_range && self.values.is_sorted_by(|x, y| x >= y);
        right.then_some(()).ok_or(Fault::WrongOrder)
    }
}

/// The first column whose first entry within a factor 1 − √ε of its largest is not real and positive.
pub fn first_wrong_sign<T: Scalar>(vectors: MatRef<T>) -> Option<usize> {
    (0..vectors.ncols()).find(|&j| {
        // The gap to the largest is exact, where a rounded bar would admit an entry just under it.
        let largest = vectors.cols(j..=j).norm_max();
        // A complex magnitude is itself rounded, so an entry that close to the bar may be on either side.
        let (bar, doubt) = (
            largest * T::Real::EPSILON.sqrt(),
            largest * T::Real::EPSILON * Real::from_usize(4 * (T::PARTS - 1)),
        );
        let is_positive = |x: T| x.re() > T::Real::ZERO && x.im() == T::Real::ZERO;
        let mut candidates = vectors
            .column(j)
            .entries()
            .filter(|x| largest - x.abs() <= bar + doubt);
        !candidates
            .find(|&x| is_positive(x) || largest - x.abs() <= bar - doubt)
            .is_some_and(is_positive)
    })
}

/// The singular values of a symmetric matrix with these eigenvalues.
pub fn magnitudes(eigenvalues: &[f64]) -> Vec<f64> {
    let mut values = Vec::from_iter(eigenvalues.iter().map(|x| x.abs()));
    values.sort_by(|x, y| y.total_cmp(x));
    values
}

/// The numbers in a form that tells 0 from −0 and lets NaN equal itself.
pub fn bits<'a, T: Scalar>(numbers: impl IntoIterator<Item = &'a T>) -> Vec<u64> {
    let parts = numbers
        .into_iter()
        .flat_map(|x| T::parts(std::slice::from_ref(x)));
    parts.map(|x| x.to_f64().to_bits()).collect()
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(error) => write!(f, "refused: {error}"),
            Self::WrongSolver(solver) => write!(f, "reports that {solver:?} ran"),
            Self::WrongShape => write!(f, "the result has the wrong shape"),
            Self::WrongOrder => write!(f, "the values are out of order or negative"),
            Self::WrongSign(column) => write!(f, "vector {column} has the wrong sign"),
            Self::Inaccurate(Score { ratios, values }) => write!(
                f,
                "residual {:.2e}, orthogonality {:.2e}, values {values:.2e} (limit {LIMIT})",
                ratios.residual, ratios.orthogonality
            ),
        }
    }
}

impl std::error::Error for Fault {}
