//! LAPACK's ratios for the factorizations of square systems, on one matrix.
//!
//! The lent forms run inside a larger array whose other entries must not change. Each ratio is an
//! error over what rounding explains, with 1-norms, and LAPACK accepts up to 30.

use crate::random::Random;
use core_mat::{Complex, Mat, MatMut, MatRef, Real, Scalar};
use decomp::{Cholesky, Error, Factorization, Factors, Ldlt, Triangle};

/// The type in which answers are checked: `f64`, or its complex numbers.
trait Wide: Scalar<Real = f64> {}
impl<W: Scalar<Real = f64>> Wide for W {}

/// Calls a function of `T` and of the [`Wide`] type that goes with it.
macro_rules! widely {
    ($function:ident $arguments:tt) => {
        if const { T::IS_COMPLEX } {
            $function::<T, Complex<f64>> $arguments
        } else {
            $function::<T, f64> $arguments
        }
    };
}

fn widened<T: Scalar, W: Wide>(a: MatRef<T>) -> Mat<W> {
    a.map(|x| x.converted())
}

fn nan<T: Scalar>() -> T {
    f64::NAN.converted()
}

/// What went wrong.
pub type Verdict = Result<(), String>;

/// Fails unless `error` is zero or under 30 times `scale`·ε.
pub fn under<T: Scalar>(what: &str, error: f64, scale: f64) -> Verdict {
    let ratio = error / scale / T::Real::EPSILON.to_f64();
    holds(
        error == 0.0 || ratio < 30.0,
        &format!("{what}: ratio {ratio:.2e}"),
    )
}

fn holds(condition: bool, fault: &str) -> Verdict {
    condition.then_some(()).ok_or_else(|| fault.into())
}

fn expected<R>(outcome: Result<R, Error>) -> Result<R, String> {
    outcome.map_err(|error| error.to_string())
}

/// `a` in f64, over the power of two of the largest entry of `like`.
fn scaled<T: Scalar, W: Wide>(a: MatRef<T>, like: MatRef<T>) -> Mat<W> {
    widened::<T, W>(a) * W::from_real(1.0 / like.largest_part().binade().to_f64())
}

fn part<T: Scalar>(a: MatRef<T>, keep: impl Fn(usize, usize) -> bool, other: T) -> Mat<T> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| {
        if keep(i, j) { a[(i, j)] } else { other }
    })
}

/// One triangle of `a`, with NaN in the other.
pub fn only<T: Scalar>(a: MatRef<T>, triangle: Triangle) -> Mat<T> {
    part(
        a,
        |i, j| i == j || (i > j) == (triangle == Triangle::Lower),
        nan(),
    )
}

/// Runs `work` on a copy of `a` that has a margin of NaN, and fails if it changes any NaN.
fn in_place<T: Scalar, R>(
    a: MatRef<T>,
    work: impl FnOnce(MatMut<T>) -> R,
) -> Result<(Mat<T>, R), String> {
    let (m, n) = a.shape();
    let mut memory = Mat::from_fn(m + 3, n + 2, |_, _| nan());
    memory
        .view_mut()
        .into_block(1..m + 1, 1..n + 1)
        .copy_from(a);
    let before = memory.clone();
    let result = work(memory.view_mut().into_block(1..m + 1, 1..n + 1));
    let mut pairs = before.as_slice().iter().zip(memory.as_slice());
    holds(
        pairs.all(|(x, y)| x.is_finite() || !y.is_finite()),
        "wrote outside",
    )?;
    Ok((memory.block(1..m + 1, 1..n + 1).to_mat(), result))
}

fn order_of(swaps: &[u32], n: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..n);
    (0..swaps.len()).for_each(|k| order.swap(k, swaps[k] as usize));
    order
}

/// Compares `rebuilt`, which is [`scaled`], with A in the given order of rows, and of columns if symmetric.
fn rebuilds<T: Scalar, W: Wide>(
    a: MatRef<T>,
    order: &[usize],
    is_symmetric: bool,
    rebuilt: Mat<W>,
) -> Verdict {
    let ((m, n), wide) = (a.shape(), scaled::<T, W>(a, a));
    let moved = Mat::from_fn(m, n, |i, j| {
        wide[(order[i], if is_symmetric { order[j] } else { j })]
    });
    under::<T>(
        "factors",
        (moved - rebuilt).norm_1(),
        wide.norm_1() * m.max(n) as f64,
    )
}

/// Judges the X for which A·X = B, column by column.
pub fn solves<T: Scalar>(a: MatRef<T>, x: MatRef<T>, b: MatRef<T>) -> Verdict {
    widely!(solves_in(a, x, b))
}

fn solves_in<T: Scalar, W: Wide>(a: MatRef<T>, x: MatRef<T>, b: MatRef<T>) -> Verdict {
    let (wide, x) = (scaled::<T, W>(a, a), widened::<T, W>(x));
    let (residual, norm) = (&wide * &x - scaled::<T, W>(b, a), wide.norm_1());
    (0..x.ncols()).try_for_each(|j| {
        under::<T>(
            "solution",
            residual.cols(j..=j).norm_1(),
            norm * x.cols(j..=j).norm_1(),
        )
    })
}

/// A right-hand side whose solution is of moderate size.
pub fn side<T: Scalar>(a: MatRef<T>, cols: usize) -> Mat<T> {
    widely!(side_in(a, cols))
}

fn side_in<T: Scalar, W: Wide>(a: MatRef<T>, cols: usize) -> Mat<T> {
    let mut random = Random::new(cols as u64);
    let [re, im] = [(); 2].map(|()| random.uniform_matrix(a.ncols(), cols));
    (widened::<T, W>(a) * re.zip_map(&im, W::from_parts)).map(|x| x.converted())
}

/// Checks solutions, the inverse and the condition estimate, which may only be too large if `a` is
/// singular to working precision. Then the first two may overflow.
fn operations<T: Scalar, W: Wide>(
    a: MatRef<T>,
    f: &Factorization<T>,
    lent: Option<Factors<T>>,
) -> Verdict {
    let (n, wide) = (a.ncols(), scaled::<T, W>(a, a));
    let estimate = f.reciprocal_condition().to_f64();
    let is_regular = estimate > T::Real::EPSILON.to_f64();
    for cols in [1, 3, 4 + n % 23] {
        let (b, c) = (side_in::<T, W>(a, cols), side_in::<T, W>(a.t(), cols));
        match (f.solve(&b), f.solve_transposed(c.t().to_mat().t())) {
            (Ok(x), Ok(y)) => solves_in::<T, W>(a, x.view(), b.view()).and(solves_in::<T, W>(
                a.t(),
                y.view(),
                c.view(),
            ))?,
            (x, y) => return holds(!is_regular, &format!("{:?}", x.and(y))),
        }
        if T::IS_COMPLEX && is_regular {
            let (adjoint, c) = (a.adjoint().to_mat(), c.view().conj().to_mat());
            solves_in::<T, W>(
                adjoint.view(),
                expected(f.solve_adjoint(&c))?.view(),
                c.view(),
            )?;
        }
        if let Some(lent) = lent.filter(|_| is_regular) {
            let (x, outcome) = in_place(b.view(), |x| lent.solve_in_place(x))?;
            expected(outcome).and(solves_in::<T, W>(a, x.view(), b.view()))?;
            let (y, outcome) = in_place(c.t(), |y| lent.solve_right_in_place(y))?;
            expected(outcome).and(solves_in::<T, W>(a.t(), y.t(), c.view()))?;
        }
    }
    let unit = a.largest_part().binade().to_f64();
    let inverse = match f.inverse() {
        Ok(inverse) => widened::<T, W>(inverse.view()) * W::from_real(unit),
        Err(error) => {
            return holds(
                !is_regular || estimate * unit * T::Real::MAX.to_f64() < 16.0,
                &error.to_string(),
            );
        }
    };
    let condition = wide.norm_1() * inverse.norm_1();
    if condition == f64::INFINITY {
        return holds(!is_regular, "the estimate missed an overflow");
    }
    under::<T>(
        "inverse",
        (&wide * &inverse - Mat::identity(n, n)).norm_1(),
        n as f64 * condition,
    )?;
    let is_close = (0.3..10.0).contains(&(estimate * condition));
    let is_hopeless = !is_regular && condition * T::Real::EPSILON.to_f64() > 0.3;
    holds(
        n == 0 || is_close || is_hopeless,
        &format!("estimate {estimate:e} for a condition of {condition:e}"),
    )
}

/// Whether the lent forms, which do not rescale, are held to the ratios.
fn is_in_range<T: Scalar>(a: MatRef<T>) -> bool {
    (T::Real::TINY / T::Real::from_usize(4)..T::Real::MAX / T::Real::from_usize(4096))
        .contains(&a.norm_max())
        || a.norm_max() == T::Real::ZERO
}

/// How much further multipliers may go because complex pivots are chosen by their parts.
fn reach<T: Scalar>() -> f64 {
    (T::PARTS as f64).sqrt()
}

/// LU of a matrix of any shape, and if it is square, all that can be done with that.
pub fn check_lu<T: Scalar>(a: MatRef<T>) -> Verdict {
    widely!(check_lu_in(a))
}

fn check_lu_in<T: Scalar, W: Wide>(a: MatRef<T>) -> Verdict {
    let ((m, n), k) = (a.shape(), a.nrows().min(a.ncols()));
    let mut pivots = vec![u32::MAX; k];
    let (lu, outcome) = in_place(a, |a| decomp::lu::factor_in_place(a, &mut pivots))?;
    if is_in_range(a) {
        let zero = (0..k).find(|&j| lu[(j, j)] == T::ZERO);
        holds(
            outcome == zero.map_or(Ok(()), |col| Err(Error::Singular { col })),
            "the first zero pivot",
        )?;
        let l =
            widened::<T, W>(part(lu.cols(..k), |i, j| i > j, T::ZERO).view()) + Mat::identity(m, k);
        holds(
            l.norm_max() <= reach::<T>() * (1.0 + T::PARTS as f64 * T::Real::EPSILON.to_f64()),
            "a multiplier is over 1",
        )?;
        let u = part(lu.rows(..k), |i, j| i <= j, T::ZERO);
        rebuilds::<T, W>(
            a,
            &order_of(&pivots, m),
            false,
            l * scaled::<T, W>(u.view(), a),
        )?;
    }
    match decomp::lu(a) {
        Err(Error::NotSquare { .. }) if m != n => Ok(()),
        Err(error) => holds(Err(error) == outcome || !is_in_range(a), &error.to_string()),
        Ok(f) => {
            if is_in_range(a) {
                let rebuilt = widened::<T, W>(expected(f.l())?.view())
                    * scaled::<T, W>(expected(f.u())?.view(), a);
                rebuilds::<T, W>(a, &expected(f.order())?, false, rebuilt)?;
            }
            operations::<T, W>(
                a,
                &f,
                Factors::lu(&lu, &pivots).ok().filter(|_| is_in_range(a)),
            )
        }
    }
}

/// L·D·Lᵀ of a symmetric matrix.
pub fn check_ldlt<T: Scalar>(a: MatRef<T>) -> Verdict {
    widely!(check_ldlt_in(a))
}

fn check_ldlt_in<T: Scalar, W: Wide>(a: MatRef<T>) -> Verdict {
    let (n, lower) = (a.ncols(), only(a, Triangle::Lower));
    let (mut beside, mut pivots) = (vec![T::ONE; n], vec![u32::MAX; n]);
    let mut scratch = vec![nan(); decomp::ldlt::scratch_len(n)];
    let factor =
        |a: MatMut<T>| decomp::ldlt::factor_in_place(a, &mut beside, &mut pivots, &mut scratch);
    let (ld, outcome) = in_place(lower.view(), factor)?;
    if is_in_range(a) {
        let l =
            widened::<T, W>(part(ld.view(), |i, j| i > j, T::ZERO).view()) + Mat::identity(n, n);
        holds(l.norm_max() < 2.8 * reach::<T>(), "L is not bounded")?;
        let d = Mat::from_fn(n, n, |i, j| {
            [
                ld[(i, i)],
                if i > j { beside[j] } else { beside[i].conj() },
                T::ZERO,
            ][i.abs_diff(j).min(2)]
        });
        rebuilds::<T, W>(
            a,
            &order_of(&pivots, n),
            true,
            &l * scaled::<T, W>(d.view(), a) * l.adjoint(),
        )?;
    }
    match Ldlt::new(lower.view().conj().to_mat().t(), Triangle::Upper) {
        Err(error) => holds(Err(error) == outcome || !is_in_range(a), &error.to_string()),
        Ok(f) => {
            if is_in_range(a) {
                let (l, d) = (widened::<T, W>(expected(f.l())?.view()), expected(f.d())?);
                rebuilds::<T, W>(
                    a,
                    &expected(f.order())?,
                    true,
                    &l * scaled::<T, W>(d.view(), a) * l.adjoint(),
                )?;
            }
            operations::<T, W>(
                a,
                &f,
                Factors::ldlt(&ld, &beside, &pivots)
                    .ok()
                    .filter(|_| is_in_range(a)),
            )
        }
    }
}

fn square_of<T: Scalar, W: Wide>(l: MatRef<T>, a: MatRef<T>) -> Mat<W> {
    let l = widened::<T, W>(l) * W::from_real(1.0 / a.largest_part().binade().to_f64().sqrt());
    &l * l.adjoint()
}

/// Cholesky's factorization of a positive definite matrix, from each triangle, and with pivoting.
pub fn check_cholesky<T: Scalar>(a: MatRef<T>) -> Verdict {
    widely!(check_cholesky_in(a))
}

fn check_cholesky_in<T: Scalar, W: Wide>(a: MatRef<T>) -> Verdict {
    let (f, same) = (expected(decomp::cholesky(a))?, Vec::from_iter(0..a.ncols()));
    rebuilds::<T, W>(a, &same, true, square_of::<T, W>(f.l(), a))?;
    for triangle in [Triangle::Lower, Triangle::Upper] {
        let half = only(a, triangle);
        holds(
            expected(Cholesky::new(&half, triangle))?.l() == f.l(),
            "the triangle matters",
        )?;
        let (l, outcome) = in_place(half.view(), |a| {
            decomp::cholesky::factor_in_place(a, triangle)
        })?;
        let lent = expected(outcome.and(Factors::cholesky(&l, triangle)))?;
        operations::<T, W>(a, &f, Some(lent).filter(|_| is_in_range(a)))?;
    }
    check_pivoted_in::<T, W>(a)
}

/// Pivoted Cholesky of a semidefinite matrix.
pub fn check_pivoted<T: Scalar>(a: MatRef<T>) -> Verdict {
    widely!(check_pivoted_in(a))
}

fn check_pivoted_in<T: Scalar, W: Wide>(a: MatRef<T>) -> Verdict {
    let f = expected(decomp::pivoted_cholesky(a))?;
    let l = f.l();
    holds(
        (1..f.rank()).all(|k| l[(k, k)].re() <= l[(k - 1, k - 1)].re()),
        "the diagonal rises",
    )?;
    rebuilds::<T, W>(a, &expected(f.order())?, true, square_of::<T, W>(l, a))?;
    if f.rank() < a.ncols() {
        return holds(
            matches!(f.inverse(), Err(Error::Singular { .. })),
            "inverted a singular matrix",
        );
    }
    operations::<T, W>(a, &f, None)
}

/// Solves on both sides with each triangle of a square matrix, in each layout.
pub fn check_triangular<T: Scalar>(a: MatRef<T>, cols: usize) -> Verdict {
    widely!(check_triangular_in(a, cols))
}

fn check_triangular_in<T: Scalar, W: Wide>(a: MatRef<T>, cols: usize) -> Verdict {
    let n = a.ncols();
    for (triangle, is_unit) in [
        (Triangle::Lower, false),
        (Triangle::Upper, false),
        (Triangle::Lower, true),
        (Triangle::Upper, true),
    ] {
        let mut stored = only(a, triangle);
        let mut t = part(a, |i, j| stored[(i, j)].is_finite(), T::ZERO);
        for k in 0..if is_unit { n } else { 0 } {
            (t[(k, k)], stored[(k, k)]) = (T::ONE, nan());
        }
        let (by_rows, reversed) = (stored.t().to_mat(), stored.view().reverse_rows().to_mat());
        for stored in [stored.view(), by_rows.t(), reversed.view().reverse_rows()] {
            let f = expected(if is_unit {
                Factors::unit_triangular(stored, triangle)
            } else {
                Factors::triangular(stored, triangle)
            })?;
            let (b, c) = (
                side_in::<T, W>(t.view(), cols),
                side_in::<T, W>(t.t(), cols),
            );
            let (x, outcome) = in_place(b.view(), |x| f.solve_in_place(x))?;
            expected(outcome).and(solves_in::<T, W>(t.view(), x.view(), b.view()))?;
            let (y, outcome) = in_place(c.t(), |y| f.solve_right_in_place(y))?;
            expected(outcome).and(solves_in::<T, W>(t.t(), y.t(), c.view()))?;
            if cols == 1 {
                let (x, outcome) = in_place(a, |x| f.inverse_into(x))?;
                expected(outcome).and(solves_in::<T, W>(
                    t.view(),
                    x.view(),
                    Mat::identity(n, n).view(),
                ))?;
            }
        }
    }
    Ok(())
}
