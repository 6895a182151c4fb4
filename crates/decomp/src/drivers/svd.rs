//! The phases that the SVD solvers share, in memory that the caller lends.

use core_mat::kernels::copy_scaled;
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::{MatRef, Scalar};

use crate::door::error::Result;
use crate::door::graded::{Order, order_general, solve_pieces};
use crate::door::input::{check_factor, check_scratch, check_shape, sides, unit_of, unscale};
use crate::door::output::{Factors, fix_signs, set_identity, sort_descending};
use crate::factor::qr::{self, Skip};
use crate::reduce::bidiagonal::{self, Bidiagonal, Bidiagonalization, Keep};
use crate::reduce::padded::{self, Padded};
use crate::transform::Reflectors;

/// Whether QR first is less work. It halves the cost of the long side and adds a square problem.
const fn is_tall(m: usize, n: usize) -> bool {
    n >= 2 && m / 3 >= n
}

/// The scratch for a [`Reduction`], if its solver takes `solver`.
pub(crate) const fn scratch_len(rows: usize, cols: usize, solver: usize) -> usize {
    let (m, n) = sides(rows, cols);
    let qr = if is_tall(m, n) {
        padded::len(n, n).saturating_add(vector_len(n))
    } else {
        0
    };
    if n == 0 {
        return 0;
    }
    scratch::total(&[
        padded::len(m, n),
        vector_len(m).saturating_add(vector_len(n)),
        qr,
        bidiagonal::reduction_len(m, n),
        vector_len(n),
        solver,
    ])
}

/// The checked arguments of an SVD. A wide matrix is a tall one with U and V exchanged.
pub(crate) struct Problem<'a, T: Scalar> {
    /// Neither wide nor empty.
    pub a: MatRef<'a, T>,
    /// What `a` is divided by, and so what the values are found in.
    pub unit: T::Real,
    pub s: &'a mut [T::Real],
    /// They start as identities.
    pub factors: Factors<'a, T>,
    pub scratch: Scratch<'a, T>,
    is_transposed: bool,
}

impl<'a, T: Scalar> Problem<'a, T> {
    /// The problem, or `None` if the matrix is empty and nothing is left to do.
    #[inline(always)]
    pub fn check(
        a: MatRef<'a, T>,
        s: &'a mut [T::Real],
        mut factors: Factors<'a, T>,
        (scratch, needed): (&'a mut [T], usize),
    ) -> Result<Option<Self>> {
        let ((m, n), k) = (a.shape(), a.nrows().min(a.ncols()));
        check_shape("s", (s.len(), 1), (k, 1))?;
        if let Some(u) = &factors.u {
            check_factor("u", u, m, k)?;
        }
        if let Some(v) = &factors.v {
            check_factor("v", v, n, k)?;
        }
        let scratch = check_scratch(scratch, needed)?;
        phase("prepare", || {
            factors.reborrow().each().for_each(set_identity)
        });
        let (unit, is_transposed) = (phase("prepare", || unit_of(a))?, m < n);
        let (a, factors) = match is_transposed {
            true => (a.t(), factors.transposed()),
            false => (a, factors),
        };
        Ok((k > 0).then_some(Self {
            a,
            unit,
            s,
            factors,
            scratch,
            is_transposed,
        }))
    }

    /// The same problem with other values, and the factors of `a` that go with them.
    #[cfg(feature = "alloc")]
    pub fn with_results(self, s: &'a mut [T::Real], factors: Factors<'a, T>) -> Self {
        Self { s, factors, ..self }
    }

    /// Fixes the signs, and takes the values back to the caller's units.
    #[inline(always)]
    pub fn finish(mut self) -> Result {
        if self.is_transposed {
            self.factors.conjugate();
        }
        let factors = match self.is_transposed {
            true => self.factors.transposed(),
            false => self.factors,
        };
        phase("finish", || fix_signs(factors, self.s.len()));
        unscale(self.s, self.unit)
    }
}

/// A = Q·B·Pᵀ, with B bidiagonal.
pub(crate) struct Reduction<'a, T: Scalar> {
    /// The order that the rows and the columns were put in first, if A is graded.
    orders: Option<[Order<'a>; 2]>,
    /// The Q of a QR that came next, if A is tall. It was then R that was reduced.
    tall: Option<Reflectors<'a, T>>,
    reduced: Bidiagonalization<'a, T>,
}

impl<'a, T: Scalar> Reduction<'a, T> {
    #[inline(always)]
    pub fn of(svd: &mut Problem<'a, T>) -> Result<Self> {
        let (q, p) = (svd.factors.u.is_some(), svd.factors.v.is_some());
        let vectors = if q || p { svd.s.len() } else { 0 };
        Self::keeping(svd, Keep { q, p, vectors })
    }

    /// The same, when the factors do not show what is wanted.
    #[inline(always)]
    pub fn keeping(svd: &mut Problem<'a, T>, keep: Keep) -> Result<Self> {
        let ((m, n), scratch) = (svd.a.shape(), &mut svd.scratch);
        let mut a = Padded::new(m, n, scratch);
        phase("prepare", || {
            copy_scaled(a.matrix(), T::Real::ONE / svd.unit, svd.a)
        });
        let orders = phase("prepare", || order_general(a.matrix(), scratch));
        let mut tall = None;
        if is_tall(m, n) {
            let (tau, mut r) = (scratch.reals(n), Padded::new(n, n, scratch));
            phase("qr", || {
                qr::factor(a.matrix(), tau, r.matrix(), Skip::NOTHING)
            });
            tall = Some(Reflectors::of_qr(a.into_matrix().into_view(), tau));
            a = r;
        }

        let reduced = Bidiagonalization::in_place(a, keep, scratch)?;
        Ok(Self {
            orders,
            tall,
            reduced,
        })
    }

    #[cfg(feature = "alloc")]
    pub fn is_graded(&self) -> bool {
        self.orders.is_some()
    }

    #[cfg(feature = "alloc")]
    pub fn bidiagonal(&mut self) -> Bidiagonal<'_, T::Real> {
        self.reduced.bidiagonal()
    }

    /// B = U·Σ·Vᵀ, sorted. `solver` gets each piece of B. It leaves the values in the diagonal, and
    /// turns identities into the vectors.
    #[inline(always)]
    pub fn solve(
        &mut self,
        Problem {
            s,
            factors,
            scratch,
            ..
        }: &mut Problem<'_, T>,
        solver: impl Fn(Bidiagonal<'_, T::Real>, Factors<'_, T::Real>, Scratch<'_, T::Real>) -> Result,
    ) -> Result {
        let (Bidiagonal { d, e }, n) = (self.reduced.bidiagonal(), s.len());
        let is_cut = |_, e, _| e == T::Real::ZERO;
        let piece = |d: &mut [_], e: &mut [_], factors: Factors<'_, _>| {
            solver(Bidiagonal { d, e }, factors, scratch.parts())
        };
        let mut real = factors.narrowed(n);
        phase("solve", || {
            solve_pieces((d, e), real.reborrow(), is_cut, piece)
        })?;
        // They are not negative, but a plain copy would link 900 bytes of `memcpy` into firmware.
        s.iter_mut().zip(d).for_each(|(s, d)| *s = d.abs());
        phase("finish", || sort_descending(s, real, scratch.indices(n)));
        factors.widen(n);
        Ok(())
    }

    /// U ← Q·U and V ← P·V, which turns the vectors of B into those of A.
    #[inline(always)]
    pub fn back_transform(&mut self, svd: &mut Problem<'_, T>) {
        let (Factors { u, v }, (m, n)) = (svd.factors.reborrow(), svd.a.shape());
        if let Some(mut v) = v {
            self.reduced.apply_p(v.reborrow());
            if let Some([_, cols]) = self.orders {
                cols.undo(v);
            }
        }
        if let Some(mut u) = u {
            let rows = if self.tall.is_some() { n } else { m };
            let cols = rows.min(u.ncols());
            self.reduced.apply_q(u.block_mut(..rows, ..cols));
            if let Some(q) = self.tall {
                q.apply(u.reborrow(), &mut []);
            }
            if let Some([rows, _]) = self.orders {
                rows.undo(u);
            }
        }
    }
}
