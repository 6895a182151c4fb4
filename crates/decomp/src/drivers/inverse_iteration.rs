//! What `Auto` runs: [inverse iteration](crate::condensed::inverse_iteration) on each piece of the
//! reduced matrix that it takes, and divide and conquer on the others.

use core::cell::Cell;

use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Scalar};

use super::{divide_conquer, eigen, svd};
use crate::condensed::divide_conquer::{Problem, solve};
use crate::condensed::inverse_iteration;
use crate::condensed::selected::Taken;
use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::door::memory::buffer;
use crate::door::output::Factors;
use crate::tuning;

pub(crate) fn solve_svd<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
) -> Result<Taken> {
    let needed = divide_conquer::svd_scratch_len(a.nrows(), a.ncols());
    let (mut memory, pieces) = (buffer(needed)?, Pieces::new());
    let Some(mut svd) = svd::Problem::check(a, s, factors, (&mut memory, needed))? else {
        return Ok(pieces.taken());
    };
    let mut reduced = svd::Reduction::of(&mut svd)?; // A = Q·B·Pᵀ
    let is_graded = reduced.is_graded();
    reduced.solve(&mut svd, |mut b, mut factors, _| {
        if pieces.try_first(b.d.len(), || {
            let all = 0..b.d.len();
            inverse_iteration::singular(&mut b, (factors.reborrow(), all))
        })? {
            return Ok(());
        }
        solve(Problem::Singular, (b.d, b.e), is_graded, factors)
    })?; // B = U·Σ·Vᵀ
    phase("back-transform", || reduced.back_transform(&mut svd));
    svd.finish().map(|()| pieces.taken())
}

pub(crate) fn solve_eigen<T: Scalar>(
    a: (MatRef<'_, T>, Triangle),
    values: &mut [T::Real],
    vectors: Option<MatMut<'_, T>>,
) -> Result<Taken> {
    let count = vectors.as_ref().map_or(0, MatMut::ncols);
    let needed = divide_conquer::eigen_scratch_len(values.len());
    let (mut memory, pieces) = (buffer(needed)?, Pieces::new());
    let Some((mut eigen, a)) = eigen::Problem::check(a, values, vectors, (&mut memory, needed))?
    else {
        return Ok(pieces.taken());
    };
    let mut reduced = eigen::Reduction::of(a, count, &mut eigen.scratch)?; // A = Q·T·Qᵀ
    let is_graded = reduced.is_graded();
    reduced.solve(&mut eigen, |mut t, mut z, _| {
        if pieces.try_first(t.d.len(), || {
            let all = 0..t.d.len();
            inverse_iteration::eigen(&mut t, is_graded, (z.reborrow(), all))
        })? {
            return Ok(());
        }
        solve(Problem::Eigen, (t.d, t.e), is_graded, z)
    })?; // T = Z·Λ·Zᵀ
    phase("back-transform", || {
        reduced.back_transform(eigen.factors.reborrow().v)
    });
    eigen.finish().map(|()| pieces.taken())
}

/// The order of the largest piece so far, and its solver.
struct Pieces(Cell<(usize, Taken)>);

impl Pieces {
    #[inline]
    fn new() -> Self {
        Self(Cell::new((0, Taken::DivideConquer)))
    }

    #[inline]
    fn taken(&self) -> Taken {
        self.0.get().1
    }

    /// Offers a piece of order `n` to inverse iteration, and says whether that solved it.
    fn try_first(&self, n: usize, attempt: impl FnOnce() -> Result) -> Result<bool> {
        let taken = match (n >= tuning::get().inverse_iteration_order).then(attempt) {
            Some(Ok(())) => Taken::InverseIteration,
            None | Some(Err(Error::NoConvergence)) => Taken::DivideConquer,
            Some(Err(error)) => return Err(error),
        };
        if n > self.0.get().0 {
            self.0.set((n, taken));
        }
        Ok(matches!(taken, Taken::InverseIteration))
    }
}
