//! Choosing a solver and a route for the shape, and finding the memory for them.

use core_mat::kernels::copy_scaled;
use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Real, precompiled};

use super::columns::Columns;
use super::gram;
use super::options::SvdMethod;
use crate::door::error::{Error, Result, first_that_converges};
use crate::door::input::sides;
use crate::door::input::{unit_of, unscale};
use crate::door::memory::buffer;
use crate::door::output::{Factors, fix_signs};
use crate::drivers::{divide_conquer, golub_kahan, one_sided_jacobi};
use crate::factor::products::multiply_in_place;
use crate::factor::qr::precise;
use crate::factor::qr::tall::{self, Noise};
use crate::small::single;
use crate::tuning;

/// Computes the SVD, and returns the solver that did.
pub(crate) fn solve<T: Real>(
    method: SvdMethod,
    a: MatRef<'_, T>,
    s: &mut [T],
    factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    precompiled!(route(method: SvdMethod, a: MatRef<'a, T>, s: &'a mut [T], factors: Factors<'a, T>) -> Result<SvdMethod>)
}

fn route<T: Real>(
    method: SvdMethod,
    a: MatRef<'_, T>,
    s: &mut [T],
    mut factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    let method = match method {
        SvdMethod::LaneJacobi | SvdMethod::Gram => SvdMethod::Auto,
        method => method,
    };
    let ((m, n), wide) = (sides(a.nrows(), a.ncols()), a.nrows() < a.ncols());
    let thin = factors.reborrow().each().all(|factor| factor.ncols() == n);
    if method == SvdMethod::Auto && thin && single::svd(a, s, factors.reborrow()) {
        return Ok(SvdMethod::LaneJacobi);
    }
    if !thin || n < 2 || m / 2 < n || m.saturating_mul(n) < tuning::get().tall_entries {
        return with_fallback(method, a, s, factors);
    }

    let (tall, mut oriented) = if wide {
        (a.t(), factors.reborrow().transposed())
    } else {
        (a, factors.reborrow())
    };
    // QR without pivoting would cost Jacobi the accuracy of small rows, if there are any.
    if method == SvdMethod::Jacobi && precise::has_small_rows(tall) {
        return with_fallback(method, a, s, factors);
    }
    let method = if method == SvdMethod::Auto && gram::try_svd(tall, s, oriented.reborrow())? {
        SvdMethod::Gram
    } else {
        let unit = phase("prepare", || unit_of(a))?;
        let noise = match phase("prepare", || Columns::of(tall, unit))? {
            Columns::Alike if method != SvdMethod::Jacobi => Noise::Drop,
            Columns::Alike | Columns::Graded => Noise::Keep,
            // Blocks of rows would mix the rows of different blocks.
            Columns::GradedBlocks => return with_fallback(method, a, s, factors),
        };
        by_row_blocks(method, tall, (unit, noise), s, oriented)?
    };
    if wide {
        phase("finish", || fix_signs(factors, n));
    }
    Ok(method)
}

/// The SVD of a tall matrix from that of its R.
fn by_row_blocks<T: Real>(
    mut method: SvdMethod,
    a: MatRef<'_, T>,
    (unit, noise): (T, Noise),
    s: &mut [T],
    Factors { u, mut v }: Factors<'_, T>,
) -> Result<SvdMethod> {
    let scale = T::ONE / unit;
    if let Some(u) = u {
        tall::with_factors(a, scale, noise, u, &mut |r, u| {
            method = with_fallback(
                method,
                r,
                s,
                Factors {
                    u: Some(u),
                    v: v.as_mut().map(MatMut::reborrow),
                },
            )?;
            Ok(())
        })?;
    } else {
        let rows = |top: usize, block: MatMut<'_, T>| {
            let rows = a.rows(top..top + block.nrows());
            copy_scaled(block, scale, rows);
        };
        let r = phase("qr", || {
            tall::triangular_factor(a.nrows(), a.ncols(), noise, &rows)
        })?;
        method = with_fallback(method, r.view(), s, Factors::right(v))?;
    }
    unscale(s, unit).map(|()| method)
}

/// Runs `method`. `Auto` tries each solver in turn until one converges.
fn with_fallback<T: Real>(
    method: SvdMethod,
    a: MatRef<'_, T>,
    s: &mut [T],
    mut factors: Factors<'_, T>,
) -> Result<SvdMethod> {
    use SvdMethod::{Auto, DivideConquer, GolubKahan, Gram, Jacobi, LaneJacobi};
    let (m, n) = a.shape();
    let candidates = match method {
        Auto if s.len() < tuning::get().divide_conquer_order => &[GolubKahan, Jacobi],
        Auto => &[DivideConquer, GolubKahan, Jacobi][..],
        _ => core::slice::from_ref(&method),
    };
    first_that_converges(candidates, |method| {
        let factors = factors.reborrow();
        match method {
            Auto | LaneJacobi | Gram | GolubKahan => {
                golub_kahan::solve(a, s, factors, &mut buffer(golub_kahan::scratch_len(m, n))?)
            }
            DivideConquer => divide_conquer::solve_svd(
                a,
                s,
                factors,
                &mut buffer(divide_conquer::svd_scratch_len(m, n))?,
            ),
            Jacobi => one_sided_jacobi::solve(
                a,
                s,
                factors,
                &mut buffer(one_sided_jacobi::scratch_len(m, n))?,
                Some(head_start),
            ),
        }
    })
}

/// Turns the columns of X by the right vectors of an ordinary SVD (Gao, Ma and Shao), which leaves
/// Jacobi a sweep or two.
///
/// Those vectors need only be orthogonal: the error of the product is small beside each *row* of X,
/// and the pivoting has put all of the bad scaling in the rows. But an ordinary SVD knows nothing
/// of values far below its largest, so each run of columns of like size gets one of its own.
fn head_start<T: Real>(
    mut x: MatMut<'_, T>,
    mut w: Option<MatMut<'_, T>>,
    mut spare: MatMut<'_, T>,
) -> Result {
    let (n, mut end) = (x.ncols(), 0);
    while end < n {
        let start = end;
        let least = x[(start, start)].abs() * T::EPSILON.sqrt() / T::from_usize(16);
        end = (start + 1..n)
            .find(|&j| x[(j, j)].abs() < least)
            .unwrap_or(n);
        if end - start < tuning::get().jacobi_warm_order || least == T::ZERO {
            continue;
        }
        let (run, mut turn) = (
            x.block_mut(start.., start..end),
            spare.block_mut(..end - start, ..end - start),
        );
        let factors = Factors::right(turn.reborrow());
        match route(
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
