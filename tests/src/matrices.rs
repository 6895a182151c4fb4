//! Seeded test matrices of any shape: the easy kinds, and the kinds on which solvers go wrong.
//!
//! Each is built in f64 and rounded once. What counts as tiny or huge follows the type asked for.

use crate::random::Random;
use core_mat::{Complex, Mat, MatRef, Real, Scalar};

/// A descending list of values that starts at one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spectrum {
    /// Equal steps down to ε.
    Even,
    /// Equal ratios down to ε.
    Geometric,
    /// Four clusters, whose neighbouring members are a few ε apart.
    Clustered,
    /// 1, ε, …, ε.
    OneLarge,
    /// 1, …, 1, ε.
    OneSmall,
    /// A tenth of the values between 1 and ½, the rest zero.
    LowRank,
}

impl Spectrum {
    /// The `k` values, for the ε of `T`.
    pub fn values<T: Real>(self, k: usize) -> Vec<f64> {
        let eps = T::EPSILON.to_f64();
        let (cluster, rank) = (k.div_ceil(4), k.div_ceil(10));
        let value = |i: usize| match self {
            _ if i == 0 => 1.0,
            Self::Even => 1.0 - (1.0 - eps) * position(i, k),
            Self::Geometric => eps.powf(position(i, k)),
            Self::Clustered => 1.0 - 0.25 * (i / cluster) as f64 - 2.0 * eps * (i % cluster) as f64,
            Self::OneLarge => eps,
            Self::OneSmall if i + 1 == k => eps,
            Self::OneSmall => 1.0,
            Self::LowRank if i < rank => 1.0 - 0.5 * position(i, rank),
            Self::LowRank => 0.0,
        };
        (0..k).map(value).collect()
    }
}

/// A family of matrices with a member of every shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Every entry zero.
    Zero,
    /// Ones on the diagonal.
    Identity,
    /// The identity plus entries whose squares underflow.
    NearIdentity,
    /// Entries uniform between −1 and 1.
    Uniform,
    /// Standard normal entries.
    Normal,
    /// The spectrum on the diagonal, with random signs.
    Diagonal(Spectrum),
    /// That diagonal between random orthogonal factors.
    Rotated(Spectrum),
    /// Uniform entries that shrink by a factor of ε along each row and each column.
    Graded,
    /// The same with the large entries last.
    GradedUpwards,
    /// Uniform entries times ε times the largest number (4e292 in f64).
    NearOverflow,
    /// Uniform entries times the smallest normal number over ε (1e-292 in f64).
    NearUnderflow,
    /// Uniform entries as large as is sure to leave every value finite.
    AtOverflow,
    /// Uniform entries of which a quarter are subnormal.
    AtUnderflow,
    /// Exactly rank-deficient: every row and column occurs about three times.
    Repeated,
    /// Every entry one.
    Ones,
    /// Overlapping, scattered blocks of ones among zeros.
    Blocks,
    /// A diagonal with repeated values and zeros, its rows and columns shuffled.
    PermutedDiagonal,
    /// Wilkinson's tridiagonal W⁺, whose large eigenvalues come in very close pairs.
    Wilkinson,
    /// Copies of W⁺ of order 21 (7 in a small matrix), joined by entries of √ε.
    GluedWilkinson,
    /// Kahan's triangle, nearly singular with no small diagonal entry to show it.
    Kahan,
}

impl Kind {
    /// Every kind, with every spectrum.
    pub fn all() -> Vec<Self> {
        use {Kind::*, Spectrum::*};
        let mut kinds = vec![Zero, Identity, NearIdentity, Uniform, Normal];
        for spectrum in [Even, Geometric, Clustered, OneLarge, OneSmall, LowRank] {
            kinds.extend([Diagonal(spectrum), Rotated(spectrum)]);
        }
        kinds.extend([Graded, GradedUpwards]);
        kinds.extend([NearOverflow, NearUnderflow, AtOverflow, AtUnderflow]);
        kinds.extend([Repeated, Ones, Blocks, PermutedDiagonal]);
        kinds.extend([Wilkinson, GluedWilkinson, Kahan]);
        kinds
    }

    /// The m×n member.
    pub fn matrix<T: Scalar>(self, m: usize, n: usize, seed: u64) -> Mat<T> {
        self.member(m, n, Symmetry::General, seed)
    }

    /// The exactly symmetric or Hermitian n×n member.
    pub fn symmetric<T: Scalar>(self, n: usize, seed: u64) -> Mat<T> {
        let a = self.member::<T>(n, n, Symmetry::Symmetric, seed);
        Mat::from_fn(n, n, |i, j| match i.cmp(&j) {
            std::cmp::Ordering::Less => a[(i, j)],
            std::cmp::Ordering::Equal => T::from_real(a[(i, i)].re()),
            std::cmp::Ordering::Greater => a[(j, i)].conj(),
        })
    }

    fn member<T: Scalar>(self, m: usize, n: usize, symmetry: Symmetry, seed: u64) -> Mat<T> {
        let a = self.build::<T::Real>(m, n, symmetry, seed);
        match T::IS_COMPLEX {
            true => self.turned(&a, symmetry, seed).map(|x| x.converted()),
            false => rounded(a.view()),
        }
    }

    /// The complex member, from the real one. Turning each row and each column by an angle keeps the
    /// values and the zeros. Where nothing depends on them, each entry gets an angle of its own.
    fn turned(self, a: &Mat<f64>, symmetry: Symmetry, seed: u64) -> Mat<Complex<f64>> {
        use Kind::*;
        let ((m, n), mut random) = (a.shape(), Random::new(!seed));
        let mut turn = || Complex::cis(std::f64::consts::PI * random.uniform());
        let rows = Vec::from_iter((0..m).map(|_| turn()));
        let cols = match symmetry {
            Symmetry::General => Vec::from_iter((0..n).map(|_| turn())),
            Symmetry::Symmetric => Vec::from_iter(rows.iter().map(Complex::conj)),
        };
        let by_lines = Mat::from_fn(m, n, |i, j| rows[i] * a[(i, j)] * cols[j]);
        match (self, symmetry) {
            (Identity, _) => a.cast(),
            (
                Uniform | Normal | Graded | GradedUpwards | NearOverflow | NearUnderflow
                | AtOverflow | AtUnderflow,
                _,
            ) => a.map(|x| turn() * x),
            (Rotated(_), _) => {
                let [re, im] = [by_lines.re(), by_lines.im()].map(|part| match symmetry {
                    Symmetry::General => Random::new(!seed).rotate(part.to_mat()),
                    Symmetry::Symmetric => Random::new(!seed).rotate_symmetric(part.to_mat()),
                });
                re.zip_map(&im, Complex::new)
            }
            _ => by_lines,
        }
    }

    /// The singular values of the m×n member up to rounding, where the construction gives them.
    ///
    /// They are also the magnitudes of the symmetric member's eigenvalues.
    pub fn singular_values<T: Scalar>(self, m: usize, n: usize) -> Option<Vec<f64>> {
        let k = m.min(n);
        let rank_one = |i| if i == 0 { ((m * n) as f64).sqrt() } else { 0.0 };
        match self {
            Self::Zero => Some(vec![0.0; k]),
            Self::Identity | Self::NearIdentity => Some(vec![1.0; k]),
            Self::Diagonal(spectrum) | Self::Rotated(spectrum) => {
                Some(spectrum.values::<T::Real>(k))
            }
            Self::Ones => Some((0..k).map(rank_one).collect()),
            _ => None,
        }
    }

    /// The member in f64. The upper triangle defines a symmetric one.
    fn build<T: Real>(self, m: usize, n: usize, symmetry: Symmetry, seed: u64) -> Mat<f64> {
        let random = &mut Random::new(seed);
        let [eps, tiny, huge] = [T::EPSILON, T::MIN_POSITIVE, T::MAX].map(T::to_f64);
        match self {
            Self::Zero => Mat::zeros(m, n),
            Self::Identity => Mat::identity(m, n),
            Self::NearIdentity => {
                &Mat::identity(m, n) + &(&random.uniform_matrix(m, n) * (tiny.sqrt() / 1024.0))
            }
            Self::Uniform => random.uniform_matrix(m, n),
            Self::Normal => random.normal_matrix(m, n),
            Self::Diagonal(spectrum) => {
                let values = spectrum.values::<T>(m.min(n));
                let signed: Vec<f64> = values.iter().map(|x| x * random.sign()).collect();
                diagonal(m, n, &signed)
            }
            Self::Rotated(spectrum) => {
                let d = Self::Diagonal(spectrum).build::<T>(m, n, symmetry, seed);
                match symmetry {
                    Symmetry::General => random.rotate(d),
                    Symmetry::Symmetric => random.rotate_symmetric(d),
                }
            }
            Self::Graded => graded(random.uniform_matrix(m, n), |t| eps.powf(t)),
            Self::GradedUpwards => graded(random.uniform_matrix(m, n), |t| eps.powf(1.0 - t)),
            Self::NearOverflow => &random.uniform_matrix(m, n) * (huge * eps),
            Self::NearUnderflow => &random.uniform_matrix(m, n) * (tiny / eps),
            Self::AtOverflow => &random.uniform_matrix(m, n) * (huge / (m.max(n) + 1) as f64),
            Self::AtUnderflow => &random.uniform_matrix(m, n) * (4.0 * tiny),
            Self::Repeated => repeated(m, n, random),
            Self::Ones => Mat::from_fn(m, n, |_, _| 1.0),
            Self::Blocks => blocks(m, n, random),
            Self::PermutedDiagonal => permuted_diagonal(m, n, symmetry, random),
            Self::Wilkinson => wilkinson(m, n, m.min(n), 1.0),
            Self::GluedWilkinson => wilkinson(m, n, if m.min(n) < 42 { 7 } else { 21 }, eps.sqrt()),
            Self::Kahan => kahan(m, n),
        }
    }
}

#[derive(Clone, Copy)]
enum Symmetry {
    General,
    Symmetric,
}

/// The matrix with each entry rounded to `T`.
pub fn rounded<T: Scalar>(a: MatRef<f64>) -> Mat<T> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| a[(i, j)].converted())
}

/// The m×n matrix with these min(m, n) values on its diagonal.
pub fn diagonal(m: usize, n: usize, values: &[f64]) -> Mat<f64> {
    Mat::from_fn(m, n, |i, j| if i == j { values[i] } else { 0.0 })
}

/// A dense m×n matrix that has these min(m, n) singular values, up to rounding.
pub fn with_singular_values<T: Real>(m: usize, n: usize, values: &[f64], seed: u64) -> Mat<T> {
    rounded(Random::new(seed).rotate(diagonal(m, n, values)).view())
}

/// `k` values in equal ratios from one down to `last`.
pub fn geometric(k: usize, last: f64) -> Vec<f64> {
    (0..k).map(|i| last.powf(position(i, k))).collect()
}

/// Where item `i` of `k` lies between the first (0) and the last (1).
fn position(i: usize, k: usize) -> f64 {
    i as f64 / (k.max(2) - 1) as f64
}

fn graded(a: Mat<f64>, weight: impl Fn(f64) -> f64) -> Mat<f64> {
    let (m, n) = (a.nrows(), a.ncols());
    let [rows, cols] = [m, n].map(|k| Vec::from_iter((0..k).map(|i| weight(position(i, k)))));
    Mat::from_fn(m, n, |i, j| rows[i] * a[(i, j)] * cols[j])
}

fn repeated(m: usize, n: usize, random: &mut Random) -> Mat<f64> {
    let (rows, cols) = (m.div_ceil(3), n.div_ceil(3));
    let core = random.uniform_matrix(rows, cols);
    // A square core is symmetric, so that mirroring a triangle keeps the repeats.
    Mat::from_fn(m, n, |i, j| match (i % rows, j % cols) {
        (i, j) if m == n => core[(i.min(j), i.max(j))],
        place => core[place],
    })
}

fn blocks(m: usize, n: usize, random: &mut Random) -> Mat<f64> {
    // Each index belongs to the blocks whose bits it has; half belong to none.
    let choices = [0b001, 0b010, 0b011, 0b100, 0, 0, 0, 0];
    let member = Vec::from_iter((0..m.max(n)).map(|_| choices[random.below(choices.len())]));
    Mat::from_fn(m, n, |i, j| f64::from(member[i] & member[j] != 0))
}

fn permuted_diagonal(m: usize, n: usize, symmetry: Symmetry, random: &mut Random) -> Mat<f64> {
    let rows = random.permutation(m);
    let cols = match symmetry {
        Symmetry::General => random.permutation(n),
        // Exchanging neighbours in pairs is the kind of permutation that is symmetric.
        Symmetry::Symmetric => (0..n).map(|i| rows[(i ^ 1).min(n - 1)]).collect(),
    };
    let mut a = Mat::zeros(m, n);
    for (k, (&i, &j)) in rows.iter().zip(&cols).enumerate() {
        a[(i, j)] = ((k / 2 + 3) % 5) as f64 - 1.0;
    }
    a
}

fn wilkinson(m: usize, n: usize, order: usize, glue: f64) -> Mat<f64> {
    Mat::from_fn(m, n, |i, j| match i.abs_diff(j) {
        0 => ((i % order) as f64 - (order - 1) as f64 / 2.0).abs(),
        1 if i.max(j) % order == 0 => glue,
        1 => 1.0,
        _ => 0.0,
    })
}

fn kahan(m: usize, n: usize) -> Mat<f64> {
    let (s, c) = 1.2_f64.sin_cos();
    Mat::from_fn(m, n, |i, j| match i.cmp(&j) {
        std::cmp::Ordering::Less => -c * s.powi(i as i32),
        std::cmp::Ordering::Equal => s.powi(i as i32),
        std::cmp::Ordering::Greater => 0.0,
    })
}
