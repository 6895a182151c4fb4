//! Square systems: structured ones against LAPACK's ratios, and whole numbers in wild units against exact
//! fractions.

use super::{Verdict, structured};
use crate::exact::Exact;
use crate::matrices::rounded;
use crate::random::Random;
use crate::systems::{check_cholesky, check_ldlt, check_lu, check_pivoted, side, solves, under};
use crate::yardstick::widened;
use core_mat::{Complex, Mat, Real, Scalar};
use decomp::Error;

pub(super) fn check<T: Real>(random: &mut Random) -> Verdict {
    match random.below(5) {
        0 => in_wild_units::<T>(random),
        1 => factors::<Complex<T>>(random),
        _ => factors::<T>(random),
    }
}

/// A structured matrix, whose complex entries are each turned by a multiple of 45°.
fn turned<T: Scalar>(random: &mut Random, m: usize, n: usize) -> Mat<T> {
    let a = structured::<T::Real>(random, m, n);
    let turns = [(1.0, 0.0), (1.0, 1.0), (0.0, 1.0), (-1.0, 1.0)];
    Mat::from_fn(m, n, |i, j| {
        let (re, im) = turns[if T::IS_COMPLEX { random.below(4) } else { 0 }];
        Complex::new(re, im).converted::<T>().times(a[(i, j)])
    })
}

fn factors<T: Scalar>(random: &mut Random) -> Verdict {
    let reach = [5, 12, 40][random.below(3)];
    let (m, n) = (1 + random.below(reach), 1 + random.below(reach));
    let (kind, mut a) = (random.below(5), turned::<T>(random, n, n));
    let verdict = match kind {
        0 => check_lu(a.view()),
        1 => {
            a = turned(random, m, n);
            check_lu(a.view())
        }
        2 => {
            a = Mat::from_fn(n, n, |i, j| {
                if i == j {
                    T::from_real(a[(i, i)].re())
                } else {
                    a[(i, j)]
                }
            });
            core_mat::kernels::mirror_lower(a.view_mut());
            check_ldlt(a.view())
        }
        3 => {
            a = turned(random, m, n);
            cholesky_and_its_changes(&a)
        }
        _ => {
            let mut whole = || T::Real::from_usize(random.below(5)) - T::Real::TWO;
            let g = Mat::from_fn(m, n, |_, _| T::from_parts(whole(), whole()));
            a = g.adjoint() * &g;
            check_pivoted(a.view())
        }
    };
    verdict.map_err(|fault| format!("{fault}, in system {kind} on\n{a:?}"))
}

/// GᴴG is shifted to be safely definite. Its factor then gains a row of G, and loses it again.
fn cholesky_and_its_changes<T: Scalar>(g: &Mat<T>) -> Verdict {
    let (n, unit) = (g.ncols(), g.norm_max().binade());
    let g = g.map(|x| x.over(unit));
    let (mut a, v) = (g.adjoint() * &g, g.row(0).adjoint().to_mat());
    let shift = (a.norm_1() + T::Real::ONE) * T::Real::EPSILON.sqrt();
    (0..n).for_each(|k| a[(k, k)] += T::from_real(shift));
    check_cholesky(a.view())?;

    let fault = |error: Error| error.to_string();
    let (mut f, b) = (decomp::cholesky(&a).map_err(fault)?, side(a.view(), 1));
    f.update(&v).map_err(fault)?;
    let raised = &a + &v * v.adjoint();
    solves(raised.view(), f.solve(&b).map_err(fault)?.view(), b.view())?;
    f.downdate(&v).map_err(fault)?;
    solves(a.view(), f.solve(&b).map_err(fault)?.view(), b.view())
}

/// The units of the equations and of the unknowns cost `solve` nothing.
fn in_wild_units<T: Real>(random: &mut Random) -> Verdict {
    let (n, range) = (1 + random.below(6), T::MAX.to_f64().log2() as usize / 4);
    let mut whole =
        |cols| Mat::from_fn(n, cols, |_, _| random.sign() * (1 + random.below(4)) as f64);
    let (a, b) = (whole(n), whole(1));
    let mut units = || {
        Mat::from_diagonal(&Vec::from_iter(
            (0..n).map(|_| 2.0_f64.powi(random.below(2 * range) as i32 - range as i32)),
        ))
    };
    let (rows, cols) = (units(), units());
    let found = decomp::solve(
        &rounded::<T>((&rows * &a * &cols).view()),
        &rounded::<T>((&rows * &b).view()),
    );
    let exactly = |b: &Mat<f64>| {
        Exact::of(a.view())
            .solve(&Exact::of(b.view()))
            .map(|x| x.rounded())
    };
    let verdict = match (found, exactly(&b).zip(exactly(&Mat::identity(n, n)))) {
        (Err(Error::Singular { .. }), None) => Ok(()),
        (Ok(x), Some((exact, inverse))) => {
            let scale = a.norm_1() * inverse.norm_1() * exact.norm_1();
            under::<T>("error", (&cols * widened(x.view()) - exact).norm_1(), scale)
        }
        (found, _) => Err(format!("{found:?}")),
    };
    verdict
        .map_err(|fault| format!("{fault}, solving with\n{a:?} in the units {rows:?} and {cols:?}"))
}
