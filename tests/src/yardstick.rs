//! The one measure of an answer: its error as a multiple of what rounding alone would cause.
//!
//! With 1-norms and ε the machine epsilon of the type that was solved in, the ratios are
//!
//! ```text
//! ‖A − UΣVᵀ‖ / (‖A‖·max(m, n)·ε)      ‖I − UᵀU‖ / (m·ε)      ‖I − VᵀV‖ / (n·ε)
//! ```
//!
//! and the same for A = ZΛZᵀ, with ᴴ in place of ᵀ for complex matrices.
//! Each is evaluated in f64 after dividing A by a power of two, so
//! entries at either end of the range are safe. A NaN anywhere gives a ratio that does not pass.

use core_mat::{Complex, ConjRef, Mat, MatRef, Real, Scalar};

/// LAPACK's test suite accepts a ratio under this.
pub const LIMIT: f64 = 50.0;

/// How far a factorization is from exact, in units of rounding error.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ratios {
    /// How far the product of the factors is from the matrix.
    pub residual: f64,
    /// How far the worse of the orthogonal factors is from orthogonal.
    pub orthogonality: f64,
}

impl Ratios {
    /// The larger ratio, or NaN if either is.
    pub fn worst(self) -> f64 {
        worse(self.residual, self.orthogonality)
    }

    /// Whether both ratios are under [`LIMIT`].
    pub fn passes(self) -> bool {
        self.worst() < LIMIT
    }
}

/// The larger of two errors. Unlike `f64::max` it keeps a NaN.
pub fn worse(a: f64, b: f64) -> f64 {
    if a.is_nan() || a > b { a } else { b }
}

/// Calls `function::<T, W>`, with `W` the widest type of the same kind as `T`.
macro_rules! widely {
    ($function:ident($($argument:expr),*)) => {
        match T::IS_COMPLEX {
            true => $function::<T, Complex<f64>>($($argument),*),
            false => $function::<T, f64>($($argument),*),
        }
    };
}

/// The ratios of A = U·diag(s)·Vᵀ, thin or full.
pub fn svd_ratios<T: Scalar>(a: MatRef<T>, u: MatRef<T>, s: &[T::Real], v: MatRef<T>) -> Ratios {
    Ratios {
        residual: widely!(residual(a, u, s, v)),
        orthogonality: worse(orthogonality(u), orthogonality(v)),
    }
}

/// The ratios of A = Z·diag(values)·Zᵀ. Both triangles of A are read.
pub fn eigen_ratios<T: Scalar>(a: MatRef<T>, values: &[T::Real], vectors: MatRef<T>) -> Ratios {
    Ratios {
        residual: widely!(residual(a, vectors, values, vectors)),
        orthogonality: orthogonality(vectors),
    }
}

/// The ratios of an SVD that came without its U.
///
/// W = A·V stands for UΣ, so A must equal W·Vᵀ and WᵀW must equal Σ². An error δ in A moves entry
/// (i, j) of WᵀW by δ·(σᵢ + σⱼ + δ). Each entry is held to that, because one bound for the whole
/// matrix would miss every error in the values under √ε·σ₁.
pub fn right_svd_ratios<T: Scalar>(a: MatRef<T>, s: &[T::Real], v: MatRef<T>) -> Ratios {
    widely!(without_u(a, s, v))
}

fn without_u<T: Scalar, W: Scalar<Real = f64>>(
    a: MatRef<T>,
    s: &[T::Real],
    v: MatRef<T>,
) -> Ratios {
    let unit = unit_of(a);
    let (scaled, axes) = (divided::<T, W>(a, unit), divided::<T, W>(v, 1.0));
    let delta = rounding_level::<T, W>(&scaled);
    let w = &scaled * &axes;
    let gram = w.adjoint() * &w;
    let sigma = |i: usize| s.get(i).map_or(0.0, |x| x.to_f64() / unit);
    let mut residual = ratio((&scaled - &(&w * axes.adjoint())).norm_1(), delta);
    for j in 0..gram.ncols() {
        for i in 0..=j {
            let exact = if i == j { sigma(j) * sigma(j) } else { 0.0 };
            let allowed = delta * (sigma(i).abs() + sigma(j).abs() + delta);
            residual = worse(
                residual,
                ratio((gram[(i, j)] - W::from_real(exact)).abs(), allowed),
            );
        }
    }
    Ratios {
        residual,
        orthogonality: orthogonality(v),
    }
}

/// ‖A − L·R‖ / (‖A‖·max(m, n)·ε) for an L of norm about one, such as the Q of A = Q·R.
pub fn product_residual<T: Scalar>(a: MatRef<T>, left: MatRef<T>, right: MatRef<T>) -> f64 {
    fn of<T: Scalar, W: Scalar<Real = f64>>(
        a: MatRef<T>,
        left: MatRef<T>,
        right: MatRef<T>,
    ) -> f64 {
        let unit = unit_of(a);
        distance::<T, W>(
            &divided(a, unit),
            &(divided::<T, W>(left, 1.0) * divided::<T, W>(right, unit)),
        )
    }
    widely!(of(a, left, right))
}

/// ‖A·X − Y·diag(values)‖ / (‖A‖·max(m, n)·ε), for some of the vectors of A.
pub fn partial_residual<T: Scalar>(
    a: ConjRef<T>,
    x: MatRef<T>,
    values: &[T::Real],
    y: MatRef<T>,
) -> f64 {
    fn of<T: Scalar, W: Scalar<Real = f64>>(
        a: MatRef<T>,
        x: MatRef<T>,
        values: &[T::Real],
        y: MatRef<T>,
    ) -> f64 {
        let unit = unit_of(a);
        let a = divided::<T, W>(a, unit);
        let scaled = Mat::from_fn(y.nrows(), values.len(), |i, j| {
            y[(i, j)].converted::<W>().times(values[j].to_f64() / unit)
        });
        ratio(
            (&a * divided::<T, W>(x, 1.0) - scaled).norm_1(),
            rounding_level::<T, W>(&a),
        )
    }
    let a = a.to_mat();
    widely!(of(a.view(), x, values, y))
}

/// ‖I − QᵀQ‖ / (m·ε) for a Q of m rows.
pub fn orthogonality<T: Scalar>(q: MatRef<T>) -> f64 {
    fn defect<T: Scalar, W: Scalar<Real = f64>>(q: MatRef<T>) -> f64 {
        let (k, q) = (q.ncols(), divided::<T, W>(q, 1.0));
        (Mat::<W>::identity(k, k) - q.adjoint() * &q).norm_1()
    }
    ratio(
        widely!(defect(q)),
        q.nrows() as f64 * T::Real::EPSILON.to_f64(),
    )
}

/// The largest error among `computed`, over `order`·ε times the largest of the `exact` values.
///
/// Lists of different lengths are infinitely far apart.
pub fn value_ratio<T: Real>(computed: &[T], exact: &[f64], order: usize) -> f64 {
    if computed.len() != exact.len() {
        return f64::INFINITY;
    }
    let largest = exact.iter().map(|x| x.abs()).fold(0.0, worse);
    let errors = computed.iter().zip(exact);
    let errors = errors.map(|(c, x)| ratio((c.to_f64() - x).abs(), largest));
    ratio(errors.fold(0.0, worse), order as f64 * T::EPSILON.to_f64())
}

/// The largest error among `computed`, each relative to its own `exact` value.
pub fn relative_error<T: Real>(computed: &[T], exact: &[f64]) -> f64 {
    if computed.len() != exact.len() {
        return f64::INFINITY;
    }
    let errors = computed.iter().zip(exact);
    let errors = errors.map(|(c, x)| ratio((c.to_f64() - x).abs(), x.abs()));
    errors.fold(0.0, worse)
}

/// The same matrix in f64.
pub fn widened<T: Real>(a: MatRef<T>) -> Mat<f64> {
    divided(a, 1.0)
}

fn residual<T: Scalar, W: Scalar<Real = f64>>(
    a: MatRef<T>,
    u: MatRef<T>,
    s: &[T::Real],
    v: MatRef<T>,
) -> f64 {
    let unit = unit_of(a);
    let weights: Vec<f64> = s.iter().map(|x| x.to_f64() / unit).collect();
    let us = Mat::from_fn(u.nrows(), s.len(), |i, j| {
        u[(i, j)].converted::<W>().times(weights[j])
    });
    let v = divided::<T, W>(v.cols(0..s.len()), 1.0);
    distance::<T, W>(&divided(a, unit), &(&us * v.adjoint()))
}

fn distance<T: Scalar, W: Scalar<Real = f64>>(a: &Mat<W>, rebuilt: &Mat<W>) -> f64 {
    ratio((a - rebuilt).norm_1(), rounding_level::<T, W>(a))
}

fn rounding_level<T: Scalar, W: Scalar<Real = f64>>(a: &Mat<W>) -> f64 {
    a.norm_1() * a.nrows().max(a.ncols()) as f64 * T::Real::EPSILON.to_f64()
}

/// An exact answer passes even where no error at all is allowed, as for a zero matrix.
fn ratio(error: f64, allowed: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / allowed }
}

/// A power of two near the largest entry, so that dividing by it is exact.
fn unit_of<T: Scalar>(a: MatRef<T>) -> f64 {
    let exponent = a.largest_part().to_f64().to_bits() & f64::INFINITY.to_bits();
    f64::max(f64::from_bits(exponent), f64::MIN_POSITIVE)
}

fn divided<T: Scalar, W: Scalar<Real = f64>>(a: MatRef<T>, unit: f64) -> Mat<W> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| {
        a[(i, j)].converted::<W>().over(unit)
    })
}
