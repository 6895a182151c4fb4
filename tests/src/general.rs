//! The general eigenproblem: the matrices that are hard for it, and the checks of an answer.
//!
//! The ratios are those of LAPACK's tests, with 1-norms, and in `Complex<f64>`:
//!
//! ```text
//! ‖A·V − V·Λ‖ / (‖A‖·‖V‖·ε)      ‖A − Z·T·Zᴴ‖ / (‖A‖·n·ε)      ‖I − ZᴴZ‖ / (n·ε)
//! ```

use crate::matrices::{Spectrum, rounded};
use crate::random::Random;
use crate::yardstick::{LIMIT, orthogonality, worse};
use core_mat::{Complex, Mat, MatRef, Real, Scalar};
use decomp::{Balance, Eigen, Schur};

/// A complex number in the widest type.
pub type Z = Complex<f64>;

type Verdict = Result<(), String>;

/// A family of square matrices that are not symmetric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hard {
    /// A Jordan block of ones, transposed.
    Jordan,
    /// Jordan blocks of order 3, between orthogonal factors.
    HiddenJordan,
    /// A random strictly triangular matrix, between orthogonal factors.
    Nilpotent,
    /// The shift by one place. The corner's shifts leave it as it is.
    Cyclic,
    /// The same with a tiny entry in its corner (Forsythe's matrix).
    NearlyNilpotent,
    /// A random permutation, with signs.
    Permutation,
    /// The companion matrix of a polynomial whose coefficients fall as 1/k!.
    Companion,
    /// Exchanges of neighbours, coupled in a ring by tiny entries. Fixed shifts stall on these (Day).
    CoupledExchanges,
    /// Tridiagonal, with a zero diagonal and imaginary eigenvalues.
    Skew,
    /// One 2×2 rotation many times over, with more of them above the diagonal: a defective pair.
    RepeatedPair,
    /// Grcar's Toeplitz matrix, which is far from normal.
    Grcar,
    /// Frank's Hessenberg matrix, whose small eigenvalues are ill-conditioned.
    Frank,
    /// D·A·D⁻¹ for a random A, with D from 1 down to ε.
    BadlyScaled,
    /// A triangle with a tiny entry in its empty corner, which balancing spoils (Watkins).
    NearlyTriangular,
    /// Random, with zeros in its first and last two rows, its first two columns and its last.
    Bordered,
    /// A random triangle with this spectrum and some conjugate pairs, between orthogonal factors.
    Similar(Spectrum),
    /// The same between factors whose condition number is 1/√ε.
    Skewed(Spectrum),
}

impl Hard {
    /// Every family, with LAPACK's spectra.
    pub fn all() -> Vec<Self> {
        use {Hard::*, Spectrum::*};
        let mut all = vec![
            Jordan,
            HiddenJordan,
            Nilpotent,
            Cyclic,
            NearlyNilpotent,
            Permutation,
        ];
        all.extend([
            Companion,
            CoupledExchanges,
            Skew,
            RepeatedPair,
            Grcar,
            Frank,
        ]);
        all.extend([BadlyScaled, NearlyTriangular, Bordered]);
        for spectrum in [Even, Geometric, OneLarge, Clustered] {
            all.extend([Similar(spectrum), Skewed(spectrum)]);
        }
        all
    }

    /// The member of order `n`. A complex one has its rows and columns turned by opposite angles.
    pub fn matrix<T: Scalar>(self, n: usize, seed: u64) -> Mat<T> {
        let random = &mut Random::new(seed);
        let spectrum = match self {
            Self::Similar(spectrum) | Self::Skewed(spectrum) => spectrum.values::<T::Real>(n),
            _ => Vec::new(),
        };
        let a = self.build(n, T::Real::EPSILON.to_f64(), &spectrum, random);
        if !T::IS_COMPLEX {
            return rounded(a.view());
        }
        let turns = Vec::from_iter((0..n).map(|_| Z::cis(3.0 * random.uniform())));
        Mat::from_fn(n, n, |i, j| {
            (turns[i] * a[(i, j)] * turns[j].conj()).converted()
        })
    }

    fn build(self, n: usize, eps: f64, spectrum: &[f64], random: &mut Random) -> Mat<f64> {
        let (noise, order) = (random.uniform_matrix(n, n), random.permutation(n));
        let position = |i: usize| i as f64 / n.max(2) as f64;
        let (one, corner) = (f64::from, |i: usize, j: usize| i == 0 && j + 1 == n);
        let a = Mat::from_fn(n, n, |i, j| match self {
            Self::Jordan => one(i == j || i == j + 1),
            Self::HiddenJordan => one(i == j) * (i / 3 % 4) as f64 + one(j == i + 1 && j % 3 != 0),
            Self::Nilpotent => one(j > i) * noise[(i, j)],
            Self::Cyclic => one(i == (j + 1) % n),
            Self::NearlyNilpotent => one(i == j + 1) + one(corner(i, j)) * eps * eps,
            Self::Permutation => one(i == order[j]) * noise[(i, j)].signum(),
            Self::Companion if i == 0 => -(1..=j + 1).fold(1.0, |x, k| x / k as f64),
            Self::Companion => one(i == j + 1),
            Self::CoupledExchanges if i == j ^ 1 => 1.0,
            Self::CoupledExchanges => {
                one(i == (j + 1) % n) * eps.powf(0.25 + noise[(0, 0)].abs() / 2.0)
            }
            Self::Skew => one(i == j + 1) - one(j == i + 1),
            Self::RepeatedPair if i / 2 == j / 2 => [[0.6, -0.8], [0.8, 0.6]][i % 2][j % 2],
            Self::RepeatedPair => one(j == i + 2),
            Self::Grcar => one(j >= i && j <= i + 3) - one(i == j + 1),
            Self::Frank => one(i <= j + 1) * (n - i.max(j)) as f64,
            Self::BadlyScaled => noise[(i, j)] * eps.powf(position(order[i]) - position(order[j])),
            Self::NearlyTriangular if i == j => i as f64 + 1.0,
            Self::NearlyTriangular => one(j == i + 1) + one(corner(j, i)) * eps * eps,
            Self::Bordered => one(i >= 2 && i + 2 < n && j >= 2 && j + 1 < n) * noise[(i, j)],
            // Of each three places, the last two hold a pair.
            _ if i % 3 != 0 && j % 3 != 0 && i / 3 == j / 3 => {
                spectrum[i / 3 * 3 + 1] * [[0.6, -0.8], [0.8, 0.6]][i % 3 - 1][j % 3 - 1]
            }
            _ if i == j => spectrum[i] * noise[(i, i)].signum(),
            _ => one(j > i) * noise[(i, j)],
        });
        match self {
            Self::HiddenJordan | Self::Nilpotent | Self::Similar(_) => similar(&a, random),
            Self::Skewed(_) => {
                let a = similar(&a, random);
                let stretch = |i, j| eps.powf((position(i) - position(j)) / 2.0);
                similar(
                    &Mat::from_fn(n, n, |i, j| a[(i, j)] * stretch(i, j)),
                    random,
                )
            }
            _ => a,
        }
    }
}

/// Q·A·Qᵀ, for a random orthogonal Q.
pub fn similar(a: &Mat<f64>, random: &mut Random) -> Mat<f64> {
    let q = random.rotate(Mat::identity(a.nrows(), a.ncols()));
    &q * a * q.t()
}

/// The matrix in the widest type.
pub fn wide<T: Scalar>(a: MatRef<T>) -> Mat<Z> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].converted())
}

/// The rounding errors of a type, and whether it is real.
#[derive(Clone, Copy)]
struct Precision {
    eps: f64,
    /// The smallest normal number.
    least: f64,
    is_real: bool,
}

impl Precision {
    fn of<T: Scalar>() -> Self {
        let (eps, least) = (T::Real::EPSILON.to_f64(), T::Real::MIN_POSITIVE.to_f64());
        Self {
            eps,
            least,
            is_real: !T::IS_COMPLEX,
        }
    }

    /// A power of two near the largest entry of A, A over it, and the rounding error of that.
    fn scaled(self, a: &Mat<Z>) -> (f64, Mat<Z>, f64) {
        let unit = a.view().largest_part().binade();
        let a = a.map(|x| x.over(unit));
        let level = self.eps * a.norm_1().max(self.least / unit * a.nrows() as f64);
        (unit, a, level.max(f64::MIN_POSITIVE))
    }
}

fn under(what: &str, ratio: f64) -> Verdict {
    holds(
        &format!("{what} is {ratio:.1} times rounding error"),
        ratio < LIMIT,
    )
}

fn holds(fault: &str, is_true: bool) -> Verdict {
    is_true.then_some(()).ok_or_else(|| fault.into())
}

/// ‖A·V − V·Λ‖ / (‖A‖·‖V‖·ε), and beyond order 16 over n/16 too. LAPACK tests only small orders, and its own ratio
/// grows: at order 131 it is 36 for a cyclic permutation, and 64 for coupled exchanges.
pub fn vector_ratio<T: Scalar>(
    a: MatRef<T>,
    values: &[Complex<T::Real>],
    vectors: MatRef<Complex<T::Real>>,
) -> f64 {
    let values = wide(MatRef::from(values));
    residual(
        Precision::of::<T>(),
        &wide(a),
        values.as_slice(),
        &wide(vectors),
    )
}

fn residual(precision: Precision, a: &Mat<Z>, values: &[Z], v: &Mat<Z>) -> f64 {
    let (n, (unit, a, level)) = (a.nrows(), precision.scaled(a));
    let stretched = Mat::from_fn(n, n, |i, j| v[(i, j)] * values[j].over(unit));
    (&a * v - stretched).norm_1() / (level * v.norm_1().max(1.0) * (n as f64 / 16.0).max(1.0))
}

/// Checks the values and the vectors of both sides, and that asking for less changes no bit.
pub fn examine_eigen<T: Scalar>(a: MatRef<T>) -> Verdict {
    let failed = |error: decomp::Error| error.to_string();
    let e = Eigen::options().two_sided(a).map_err(failed)?;
    let (values, sides) = (
        wide(MatRef::from(&e.values[..])),
        [&e.right, &e.left].map(|v| wide(v.view())),
    );
    judge_eigen(Precision::of::<T>(), &wide(a), values.as_slice(), &sides)?;
    let is_cosine = |s: &T::Real| (0.0..=1.0).contains(&s.to_f64());
    holds(
        "a condition is out of range",
        e.reciprocal_conditions.iter().all(is_cosine),
    )?;

    let options = Eigen::options().balance(Balance::Unchecked);
    let (both, right) = (
        options.two_sided(a).map_err(failed)?,
        options.compute(a).map_err(failed)?,
    );
    holds(
        "left vectors change the right ones",
        both.right == right.vectors,
    )?;
    holds(
        "vectors change the values",
        options.values(a).map_err(failed)? == right.values,
    )
}

fn judge_eigen(
    precision: Precision,
    a: &Mat<Z>,
    values: &[Z],
    [right, left]: &[Mat<Z>; 2],
) -> Verdict {
    let (n, eps) = (a.nrows(), precision.eps);
    let conjugates = Vec::from_iter(values.iter().map(Z::conj));
    under("the right residual", residual(precision, a, values, right))?;
    under(
        "the left residual",
        residual(precision, &a.adjoint().to_mat(), &conjugates, left),
    )?;

    // Small residuals would not show that one eigenvalue is there twice, and another missing.
    let (unit, scaled, level) = precision.scaled(a);
    let trace = (0..n)
        .map(|k| scaled[(k, k)] - values[k].over(unit))
        .sum::<Z>();
    under(
        "the error in the trace",
        Scalar::abs(&trace) / (level * n.max(1) as f64),
    )?;

    let moduli = Vec::from_iter(values.iter().map(|x| Scalar::abs(&x.over(unit))));
    let slack = 4.0 * eps * precision.least / unit;
    holds(
        "the values do not descend",
        moduli.is_sorted_by(|x, y| x * (1.0 + 4.0 * eps) + slack >= *y),
    )?;
    for v in [right, left].map(Mat::view) {
        for j in 0..n {
            under(
                "the error in a length",
                (v.column(j).norm_frobenius() - 1.0).abs() / eps,
            )?;
            let largest = v.col(j).iter().map(Scalar::abs).fold(0.0, worse);
            let leads = |x: &Z| x.im == 0.0 && x.re >= largest * (1.0 - 2.0 * eps.sqrt());
            holds(
                "no largest entry is real and positive",
                v.col(j).iter().any(leads),
            )?;
        }
        let mut j = 0;
        while precision.is_real && j < n {
            let partner = j + usize::from(values[j].im > 0.0);
            let mirrors = partner < n && v.column(j).conj().to_mat() == v.column(partner).to_mat();
            holds(
                "a value lacks its conjugate",
                mirrors && values[partner] == conjugates[j],
            )?;
            j = partner + 1;
        }
    }
    Ok(())
}

/// Checks that `f` is a Schur form of `a`, with its blocks in standard form.
pub fn judge_schur<T: Scalar>(a: MatRef<T>, f: &Schur<T>) -> Verdict {
    fn judge(precision: Precision, [a, t, z]: [Mat<Z>; 3]) -> Verdict {
        let (n, (unit, a, level)) = (a.nrows(), precision.scaled(&a));
        let rebuilt = &z * t.map(|x| x.over(unit)) * z.adjoint();
        under(
            "the Schur residual",
            (a - rebuilt).norm_1() / (level * n.max(1) as f64),
        )?;
        for (i, j) in (0..n).flat_map(|j| (j + 1..n).map(move |i| (i, j))) {
            let is_alone = precision.is_real && i == j + 1 && (j == 0 || t[(j, j - 1)].re == 0.0);
            let (b, c) = (t[(j, i)].re, t[(i, j)].re);
            let is_standard = t[(i, i)] == t[(j, j)] && b != 0.0 && (b < 0.0) != (c < 0.0);
            holds(
                "T is not in standard form",
                t[(i, j)] == Z::ZERO || is_alone && is_standard,
            )?;
        }
        Ok(())
    }
    under("the loss of orthogonality", orthogonality(f.z.view()))?;
    judge(Precision::of::<T>(), [a, f.t.view(), f.z.view()].map(wide))
}

/// Checks the Schur form, and again after moving a random half of its eigenvalues to the top.
pub fn examine_schur<T: Scalar>(a: MatRef<T>, random: &mut Random) -> Verdict {
    let mut f = decomp::schur(a).map_err(|error| error.to_string())?;
    judge_schur(a, &f)?;
    // Eigenvalues that cannot be told apart may refuse to pass each other. It is a Schur form all the same.
    match f.reorder(|_, _| random.sign() > 0.0) {
        Ok(_) | Err(decomp::Error::Inaccurate) => judge_schur(a, &f),
        Err(error) => Err(error.to_string()),
    }
    .map_err(|fault| format!("after reordering, {fault}"))
}
