//! The phases that the SVD solvers share, in memory that the caller lends.

use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatRef, Real};

use crate::bidiagonal::{self, Bidiagonal, Bidiagonalization, Keep};
use crate::error::Result;
use crate::graded::{order_general, solve_pieces};
use crate::input::{check_factor, check_scratch, check_shape, scaled_copy, unit_of, unscale};
use crate::output::{Factors, fix_signs, set_identity, sort_descending};
use crate::qr::{self, Skip};
use crate::reflect::Reflectors;

/// The longer and the shorter side of a matrix.
pub(crate) const fn sides(rows: usize, cols: usize) -> (usize, usize) {
    if rows >= cols {
        (rows, cols)
    } else {
        (cols, rows)
    }
}

/// Whether QR first is less work. It halves the cost of the long side and adds a square problem.
const fn is_tall(m: usize, n: usize) -> bool {
    n >= 2 && m / 3 >= n
}

/// The scratch for [`through_bidiagonal`], if its solver takes `solver`.
pub(crate) const fn scratch_len(rows: usize, cols: usize, solver: usize) -> usize {
    let (m, n) = sides(rows, cols);
    let qr = if is_tall(m, n) {
        matrix_len(n, n).saturating_add(vector_len(n))
    } else {
        0
    };
    if n == 0 {
        return 0;
    }
    scratch::total(&[
        matrix_len(m, n),
        vector_len(m).saturating_add(vector_len(n)),
        qr,
        bidiagonal::reduction_len(m, n),
        vector_len(n),
        solver,
    ])
}

/// What every SVD does first and last. `solve` gets a matrix that is neither wide nor empty, and
/// its unit; it returns the unit that its values are in.
#[inline]
pub(crate) fn around<T: Real>(
    a: MatRef<'_, T>,
    s: &mut [T],
    mut factors: Factors<'_, T>,
    (scratch, needed): (&mut [T], usize),
    solve: impl FnOnce(MatRef<'_, T>, T, &mut [T], Factors<'_, T>, Scratch<'_, T>) -> Result<T>,
) -> Result {
    let ((m, n), k) = (a.shape(), a.nrows().min(a.ncols()));
    check_shape("s", (s.len(), 1), (k, 1))?;
    factors
        .u
        .iter()
        .try_for_each(|u| check_factor("u", u, m, k))?;
    factors
        .v
        .iter()
        .try_for_each(|v| check_factor("v", v, n, k))?;
    let scratch = check_scratch(scratch, needed)?;
    let unit = phase("prepare", || {
        factors.reborrow().each().for_each(set_identity);
        unit_of(a)
    })?;
    if k == 0 {
        return Ok(());
    }
    // A wide matrix is a tall one with U and V exchanged.
    let (tall, oriented) = if m >= n {
        (a, factors.reborrow())
    } else {
        (a.t(), factors.reborrow().transposed())
    };
    let unit = solve(tall, unit, s, oriented, scratch)?;
    phase("finish", || fix_signs(factors, k));
    unscale(s, unit)
}

/// The SVD by way of a bidiagonal matrix. `solve` gets each piece of that, and whether A is graded.
/// It leaves the values in the diagonal, and turns identities into the vectors.
#[inline]
pub(crate) fn through_bidiagonal<T: Real>(
    a: MatRef<'_, T>,
    s: &mut [T],
    factors: Factors<'_, T>,
    scratch: (&mut [T], usize),
    solve: impl Fn(Bidiagonal<'_, T>, bool, Factors<'_, T>, Scratch<'_, T>) -> Result,
) -> Result {
    around(
        a,
        s,
        factors,
        scratch,
        |a, unit, s, mut factors, mut scratch| {
            let (m, n) = a.shape();
            let mut a = phase("prepare", || scaled_copy(a, unit, &mut scratch));
            let orders = phase("prepare", || order_general(a.reborrow(), &mut scratch));
            let mut q = None;
            if is_tall(m, n) {
                // A = Q·R
                let (tau, mut r) = (scratch.vector(n), scratch.matrix(n, n));
                phase("qr", || {
                    qr::factor(a.reborrow(), tau, r.reborrow(), Skip::NOTHING)
                });
                q = Some(Reflectors::of_qr(
                    core::mem::replace(&mut a, r).into_view(),
                    tau,
                ));
            }

            // A = Q·B·Pᵀ
            let rows = a.nrows();
            let keep = Keep {
                q: factors.u.is_some(),
                p: factors.v.is_some(),
            };
            let mut reduced = Bidiagonalization::in_place(a, keep, &mut scratch)?;
            // B = U·Σ·Vᵀ
            let Bidiagonal { d, e } = reduced.bidiagonal();
            let solve = |d: &mut [T], e: &mut [T], factors: Factors<'_, T>| {
                solve(
                    Bidiagonal { d, e },
                    orders.is_some(),
                    factors,
                    scratch.reborrow(),
                )
            };
            phase("solve", || {
                solve_pieces((d, e), factors.reborrow(), |_, e, _| e == T::ZERO, solve)
            })?;
            // They are not negative, but a plain copy would link 900 bytes of `memcpy` into firmware.
            s.iter_mut()
                .zip(reduced.bidiagonal().d)
                .for_each(|(s, d)| *s = d.abs());
            phase("finish", || {
                sort_descending(s, factors.leading(n), scratch.indices(n))
            });

            phase("back-transform", || {
                if let Some(mut v) = factors.v {
                    reduced.apply_p(v.reborrow());
                    if let Some([_, cols]) = orders {
                        cols.undo(v);
                    }
                }
                if let Some(mut u) = factors.u {
                    let cols = rows.min(u.ncols());
                    reduced.apply_q(u.block_mut(..rows, ..cols));
                    if let Some(q) = q {
                        q.apply(u.reborrow(), &mut []);
                    }
                    if let Some([rows, _]) = orders {
                        rows.undo(u);
                    }
                }
            });
            Ok(unit)
        },
    )
}
