//! The route for a few components of a large table: a truncated SVD, which only multiplies by Z.
//!
//! It searches first in the data's own type, and goes on in `f64` if that leaves a component unsettled.
//! How many products it takes depends on gaps in the spectrum that are not known beforehand, so the
//! search is given up once it has cost as much as the Gram matrix would.

use alloc::vec::Vec;
use core::cell::Cell;

use core_mat::{MappedMat, MatRef, Operator, Real, Storage};
use decomp::{TruncatedError, TruncatedMethod, TruncatedSvd};

use super::Keep;
use super::columns::Columns;
use super::fit::{Job, dense_gram_work};
use super::gram::{Operators, tolerance};
use super::model::Axes;
use super::noise::noise_of_svd;
use crate::numbers::{converted, into_type, is_single, listed, matrix};
use crate::{Error, tuning};

/// The products with a block of vectors that a search takes when the spectrum decays.
const USUAL_PRODUCTS: f64 = 8.0;

/// Whether a table is centred once, into a copy of up to 256 MB, and not anew for each product. A
/// tall one never is. A step then reads it once, in any layout. The row `pca` 3000×5000 pays for it
/// with `--layout column-major`. Long contiguous rows are read once as they are.
fn is_copied((n, p): (usize, usize)) -> bool {
    n < 2 * p && n.saturating_mul(p) <= 1 << 25
}

/// Up to this order, components that only Jacobi's method can find are left to the dense routes.
const MOST_FOR_JACOBI: usize = 2048;

/// The count that is tried first for a share of the variance. It then triples until it is enough.
const FIRST_COUNT: usize = 16;

/// A search for the leading components, with its costs in multiply-adds of a Gram matrix.
pub(super) struct Search<'a> {
    job: Job<'a>,
    shape: (usize, usize),
    /// The cost of a product with one vector.
    product: f64,
    /// The cost of finding all components instead.
    budget: f64,
    spent: Cell<f64>,
    first_count: usize,
}

impl<'a> Search<'a> {
    /// The search, if it is likely to pay.
    pub fn of_dense(job: Job<'a>, (n, p): (usize, usize), is_low_rank: bool) -> Option<Self> {
        // Products with a few vectors wait for memory. At a low rank they are few, and all in `f32`.
        let cost = match (is_low_rank, is_copied((n, p))) {
            (true, _) => 0.5,
            (false, true) => 2.0,
            (false, false) => 3.0,
        };
        Self::new(job, (n, p), cost * n as f64 * p as f64, f64::MAX)
    }

    /// The same, given the costs of a `product` and of a `gram` matrix that skips the zeros.
    pub fn new(job: Job<'a>, (n, p): (usize, usize), product: f64, gram: f64) -> Option<Self> {
        // A share may take any number of components, so less is risked on it.
        let (first_count, margin) = match job.options.keep {
            Keep::Count(count) => (count.max(1), 1.5),
            Keep::Variance(share) if share < 1.0 => (FIRST_COUNT, 8.0),
            _ => return None,
        };
        let order = n.min(p) as f64;
        let search = Self {
            job,
            shape: (n, p),
            product,
            budget: gram.min(dense_gram_work(n, p)) + 4.0 * order * order * order,
            spent: Cell::new(0.0),
            first_count,
        };
        (n.min(p) > tuning::get().truncated_order && search.pays(first_count, margin))
            .then_some(search)
    }

    /// The cost of each vector in a search for `count` components, keeping it orthogonal included.
    fn per_vector(&self, count: usize) -> f64 {
        self.product + 4.0 * (self.shape.0 as f64 + self.shape.1 as f64) * count as f64
    }

    fn pays(&self, count: usize, margin: f64) -> bool {
        let usual = USUAL_PRODUCTS * (count + 8) as f64 * self.per_vector(count);
        count < self.job.available && margin * usual < self.budget
    }

    /// [`run`](Self::run) on dense data, or on a copy of it.
    pub fn run_dense<T: Real>(
        &self,
        quick: MappedMat<'_, T>,
        precise: &dyn Operator<f64>,
        columns: &Columns,
    ) -> Result<Option<Axes<T>>, Error> {
        if !is_copied(self.shape) || quick.is_read_by_rows() {
            return self.run((&quick, precise), columns);
        }
        let mut copy = matrix(self.shape.1, self.shape.0)?;
        quick.t().write(copy.view_mut());
        self.run((&copy.t(), precise), columns)
    }

    /// The axes, unless they proved too dear or too inaccurate to find this way.
    pub fn run<T: Real, W: Real>(
        &self,
        z: Operators<'_, W>,
        columns: &Columns,
    ) -> Result<Option<Axes<T>>, Error> {
        let (keep, total) = (self.job.options.keep, Real::sqrt(columns.total()));
        let mut count = self.first_count;
        loop {
            let Some(found) = self.leading::<T, W>(z, count, columns.resolution::<T>())? else {
                return Ok(None);
            };
            if let Some(kept) = keep.count_in_leading::<T>(&found.deviations, total)? {
                let loadings = converted(found.loadings.cols(..kept))?;
                let axes = found.with(loadings);
                let can_do_better = self.shape.0.min(self.shape.1) <= MOST_FOR_JACOBI;
                return Ok((!(can_do_better && axes.call_for_jacobi(columns))).then_some(axes));
            }
            count *= 3;
            if !self.pays(count, 4.0) {
                return Ok(None);
            }
        }
    }

    /// The first `count` axes, each accurate enough for data of the type `T`, or too small to be told
    /// from zero at this `resolution`.
    ///
    /// A singular value is within its residual of a true one. Those far below the first need smaller
    /// residuals, at best an SVD's, and the search then goes on to reach them. One in `f32` starts with
    /// an SVD's, and its rounding is what shows.
    fn leading<T: Real, W: Real>(
        &self,
        (quick, precise): Operators<'_, W>,
        count: usize,
        resolution: f64,
    ) -> Result<Option<Axes<f64>>, Error> {
        let (tolerance, epsilon) = (tolerance::<T>(), W::EPSILON.to_f64());
        let coarse = f64::max(32.0 * epsilon, 1e-3 * tolerance);
        let (axes, residuals) = self.lanczos(quick, count, coarse, None)?;
        let (first, last) = (axes.deviations[0], axes.deviations[count - 1]);
        let is_settled = |(&s, residual): (&f64, W)| {
            let error = match is_single::<W>() {
                true => 4.0 * epsilon * first,
                false => 2.0 * residual.to_f64(),
            };
            error <= tolerance * s || (is_single::<T>() && s <= 32.0 * resolution * first)
        };
        if residuals.is_some_and(|all| axes.deviations.iter().zip(all).all(is_settled)) {
            return Ok(Some(axes));
        } else if self.spent.get() >= self.budget {
            return Ok(None);
        }
        let fine = f64::max(0.5 * tolerance * last / first, resolution).max(32.0 * f64::EPSILON);
        let (axes, residuals) = self.lanczos(precise, count, fine, Some(axes.loadings.view()))?;
        Ok(residuals.map(|_| axes))
    }

    /// The best axes that the rest of the budget buys, and their residuals if they meet the `tolerance`, or
    /// stop at the rounding error of the table's longest sums.
    fn lanczos<W: Real>(
        &self,
        z: &dyn Operator<W>,
        count: usize,
        tolerance: f64,
        start: Option<MatRef<'_, W>>,
    ) -> Result<(Axes<f64>, Option<Vec<W>>), Error> {
        // A step multiplies a block of vectors by Z and by Zᵀ, and takes half as long in `f32`.
        let width = match z.storage() {
            Storage::Dense(_) => 4.0,
            _ => 8.0,
        };
        let step = width * self.per_vector(count) * if is_single::<W>() { 1.0 } else { 2.0 };
        let steps = ((self.budget - self.spent.get()) / step) as usize + 1;
        let options = TruncatedSvd::options().method(TruncatedMethod::Lanczos);
        let options = start.map_or(options, |start| options.start(start));
        let options = options.tolerance(tolerance).max_iterations(steps);
        let (found, converged) = match options.monitor(self.job.options.monitor).compute(z, count) {
            Err(TruncatedError::NotConverged(partial)) => (*partial, false),
            found => (found.map_err(decomp::Error::from)?, true),
        };
        self.spent
            .update(|spent| spent + found.iterations as f64 * step);
        let first = found.s[0].to_f64();
        let rounding = Real::sqrt((self.shape.0 + self.shape.1) as f64) * f64::EPSILON * first;
        let converged = converged || found.residuals.iter().all(|r| r.to_f64() <= rounding);
        let axes = Axes {
            deviations: listed(found.s.iter().map(|s| s.to_f64()))?,
            complete: false,
            noise: noise_of_svd(first, self.shape).max(2.0 * W::EPSILON.to_f64() * first),
            loadings: into_type(found.v)?,
        };
        Ok((axes, converged.then_some(found.residuals)))
    }
}
