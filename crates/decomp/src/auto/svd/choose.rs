//! Choosing a solver and a route for the shape, and finding the memory for them.

use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Real, Scalar, precompiled};

use super::gram;
use super::options::SvdMethod;
use super::tall::through_r;
use crate::door::error::{Error, Result, first_that_converges};
use crate::door::input::{sides, unit_of};
use crate::door::memory::buffer;
use crate::door::output::{Factors, fix_signs};
use crate::drivers::{divide_conquer, golub_kahan, inverse_iteration, one_sided_jacobi};
use crate::factor::products::multiply_in_place;
use crate::factor::qr::precise;
use crate::factor::qr::tall::Noise;
use crate::small::single;
use crate::tuning;

/// Computes an SVD, and returns the solver that did.
pub(super) type Solve<T> =
    fn(MatRef<'_, T>, &mut [<T as Scalar>::Real], Factors<'_, T>) -> Result<SvdMethod>;

/// The same for a tall matrix, unless that is better solved like any other.
type SolveTall<T> =
    fn(MatRef<'_, T>, &mut [<T as Scalar>::Real], Factors<'_, T>) -> Result<Option<SvdMethod>>;

/// The solver that the caller asked for.
pub(crate) fn named<T: Scalar>(
    method: SvdMethod,
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    precompiled!(Scalar: by_name(method: SvdMethod, a: MatRef<'a, T>, s: &'a mut [T::Real], factors: Factors<'a, T>) -> Result<SvdMethod>)
}

fn by_name<T: Scalar>(
    method: SvdMethod,
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    let (any, tall): (Solve<T>, SolveTall<T>) = match method {
        SvdMethod::GolubKahan => (iterate, |a, s, f| through_r(iterate, Noise::Drop, a, s, f)),
        SvdMethod::DivideConquer => (divide, |a, s, f| through_r(divide, Noise::Drop, a, s, f)),
        // QR without pivoting would cost Jacobi the accuracy of small rows, if there are any.
        SvdMethod::Jacobi => (rotate, |a, s, f| match precise::has_small_rows(a) {
            true => Ok(None),
            false => through_r(rotate, Noise::Keep, a, s, f),
        }),
        _ => return auto(a, s, factors),
    };
    by_shape(any, tall, a, s, factors)
}

/// The fastest route.
pub(crate) fn auto<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        s: &mut [T::Real],
        mut factors: Factors<'_, T>,
    ) -> Result<SvdMethod> {
        if !T::IS_COMPLEX
            && is_thin(&mut factors, s.len())
            && single::svd(a.re(), s, factors.reborrow().into_parts())
        {
            return Ok(SvdMethod::LaneJacobi);
        }
        let tall: SolveTall<T> = |a, s, mut factors| match gram::try_svd(a, s, factors.reborrow())?
        {
            true => Ok(Some(SvdMethod::Gram)),
            false => through_r(with_fallback, Noise::Drop, a, s, factors),
        };
        by_shape(with_fallback, tall, a, s, factors)
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, s: &'a mut [T::Real], factors: Factors<'a, T>) -> Result<SvdMethod>)
}

fn is_thin<T: Scalar>(factors: &mut Factors<'_, T>, n: usize) -> bool {
    factors.reborrow().each().all(|factor| factor.ncols() == n)
}

/// Offers a large matrix with one long side to `tall`, and gives any other to `any`.
fn by_shape<T: Scalar>(
    any: Solve<T>,
    tall: SolveTall<T>,
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    mut factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    let (m, n) = sides(a.nrows(), a.ncols());
    let is_large = m.saturating_mul(n) >= tuning::get().tall_entries;
    if n >= 2 && m / 2 >= n && is_large && is_thin(&mut factors, n) {
        if a.nrows() == m {
            if let Some(method) = tall(a, s, factors.reborrow())? {
                return Ok(method);
            }
        } else if let Some(method) = (tall(a.t(), s, factors.reborrow().transposed()))
            // A bad entry is named by its place in the caller's matrix.
            .map_err(|error| unit_of(a).err().unwrap_or(error))?
        {
            factors.conjugate();
            phase("finish", || fix_signs(factors, n));
            return Ok(method);
        }
    }
    any(a, s, factors)
}

/// Runs the solver that is faster at this size, and the other if that does not converge.
fn with_fallback<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    mut factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    let mut solvers: [Solve<T>; 2] = [in_lanes, iterate];
    if s.len() < tuning::get().inverse_iteration_order {
        solvers.reverse();
    }
    first_that_converges(solvers, |solve| solve(a, s, factors.reborrow()))
}

fn in_lanes<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    inverse_iteration::solve_svd(a, s, factors).map(Into::into)
}

fn iterate<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    let mut scratch = buffer(golub_kahan::scratch_len(a.nrows(), a.ncols()))?;
    golub_kahan::solve(a, s, factors, &mut scratch).map(|()| SvdMethod::GolubKahan)
}

fn divide<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    let mut scratch = buffer(divide_conquer::svd_scratch_len(a.nrows(), a.ncols()))?;
    divide_conquer::solve_svd(a, s, factors, &mut scratch).map(|()| SvdMethod::DivideConquer)
}

fn rotate<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    let mut scratch = buffer(one_sided_jacobi::scratch_len(a.nrows(), a.ncols()))?;
    one_sided_jacobi::solve(a, s, factors, &mut scratch, Some(head_start))
        .map(|()| SvdMethod::Jacobi)
}

/// Turns the columns of X by the right vectors of an ordinary SVD (Gao, Ma and Shao), which leaves
/// Jacobi a sweep or two.
///
/// Those vectors need only be orthogonal: the error of the product is small beside each *row* of X,
/// and the pivoting has put all of the bad scaling in the rows. But an ordinary SVD knows nothing
/// of values far below its largest, so each run of columns of like size gets one of its own.
fn head_start<T: Scalar>(
    mut x: MatMut<'_, T>,
    mut w: Option<MatMut<'_, T>>,
    mut spare: MatMut<'_, T>,
) -> Result {
    let (n, mut end) = (x.ncols(), 0);
    while end < n {
        let start = end;
        let least = x[(start, start)].abs() * T::Real::EPSILON.sqrt() / T::Real::from_usize(16);
        end = (start + 1..n)
            .find(|&j| x[(j, j)].abs() < least)
            .unwrap_or(n);
        if end - start < tuning::get().jacobi_warm_order || least == T::Real::ZERO {
            continue;
        }
        let (run, mut turn) = (
            x.block_mut(start.., start..end),
            spare.block_mut(..end - start, ..end - start),
        );
        let factors = Factors::right(turn.reborrow());
        match by_name(
            SvdMethod::DivideConquer,
            run.view(),
            &mut buffer(end - start)?,
            factors,
        ) {
            Err(Error::NoConvergence) => continue,
            outcome => outcome?,
        };
        multiply_in_place(run, turn.view())?;
        if let Some(w) = &mut w {
            multiply_in_place(w.block_mut(.., start..end), turn.view())?;
        }
    }
    Ok(())
}
