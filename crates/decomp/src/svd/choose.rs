//! Choosing a solver and a route for the shape, and finding the memory for them.

use core_mat::kernels::{copy_scaled, multiply_upper_triangular};
use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Real, precompiled, tuning};

use super::driver::sides;
use super::gram;
use super::options::{Svd, SvdMethod};
use crate::error::{Result, first_that_converges};
use crate::input::{unit_of, unscale};
use crate::memory::buffer;
use crate::output::{Factors, fix_signs};
use crate::qr::tall;
use crate::small::{self, single};

use crate::{divide_conquer, golub_kahan, one_sided_jacobi};

/// Computes the SVD, and returns the solver that did.
pub(super) fn solve<T: Real>(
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
    let ((m, n), wide) = (sides(a.nrows(), a.ncols()), a.nrows() < a.ncols());
    let thin = factors.reborrow().each().all(|factor| factor.ncols() == n);
    if method == SvdMethod::Auto
        && thin
        && small::suits::<T>(m, n)
        && phase("sweeps", || single::svd(a, s, factors.reborrow()))
    {
        return Ok(SvdMethod::Jacobi);
    }
    if method == SvdMethod::Jacobi
        || !thin
        || n < 2
        || m / 2 < n
        || m.saturating_mul(n) < tuning::get().tall_entries
    {
        return with_fallback(method, a, s, factors);
    }

    let (tall, mut oriented) = if wide {
        (a.t(), factors.reborrow().transposed())
    } else {
        (a, factors.reborrow())
    };
    let shortcut = (method == SvdMethod::Auto).then(|| gram::try_svd(tall, s, oriented.reborrow()));
    let method = match shortcut.transpose()?.flatten() {
        Some(method) => method,
        None => by_row_blocks(method, tall, phase("prepare", || unit_of(a))?, s, oriented)?,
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
    unit: T,
    s: &mut [T],
    Factors { u, mut v }: Factors<'_, T>,
) -> Result<SvdMethod> {
    let scale = T::ONE / unit;
    if let Some(u) = u {
        tall::with_factors(a, scale, u, &mut |r, u| {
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
            tall::triangular_factor(a.nrows(), a.ncols(), &rows)
        })?;
        method = with_fallback(method, r.view(), s, Factors { u: None, v })?;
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
    use SvdMethod::{Auto, DivideConquer, GolubKahan, Jacobi};
    let (m, n) = a.shape();
    let candidates = match method {
        Auto if s.len() < tuning::get().divide_conquer_order => &[GolubKahan, Jacobi],
        Auto => &[DivideConquer, GolubKahan, Jacobi][..],
        _ => core::slice::from_ref(&method),
    };
    first_that_converges(candidates, |method| {
        let factors = factors.reborrow();
        match method {
            Auto | GolubKahan => {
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

/// Starts Jacobi from the right vectors W of an ordinary SVD of R (Gao, Ma and Shao), which leaves
/// a sweep or two.
///
/// W need only be orthogonal: the error of R·W is small beside each *row* of R, and the pivoting
/// has put all of the bad scaling in the rows. But if R is graded beyond the working precision,
/// W knows nothing of its small values, and sweeps on Rᵀ converge sooner.
fn head_start<T: Real>(mut w: MatMut<'_, T>, x: MatMut<'_, T>) -> bool {
    let n = w.ncols();
    if n < tuning::get().jacobi_warm_order
        || w[(n - 1, n - 1)].abs() <= T::EPSILON * w[(0, 0)].abs()
    {
        return false;
    }
    let approximate = Svd::options()
        .method(SvdMethod::DivideConquer)
        .right_vectors(w.view());
    let Ok(approximate) = approximate else {
        return false;
    };
    multiply_upper_triangular(x, w.view(), approximate.v.view());
    w.copy_from(approximate.v.view());
    true
}
