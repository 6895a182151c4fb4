//! The means and the sums of squares and products, in one pass over the data.
//!
//! Σx² − n·x̄² cancels when the mean dwarfs the spread. Σ(x − s)² − n·(x̄ − s)² does not if s is
//! within a standard deviation of the mean, and a small sample finds such an s. The pass itself
//! shows whether it did, and whether the squares stayed in range; if not, it is repeated.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::add_scaled;
use core_mat::profile::phase;
use core_mat::{ColumnMap, Entries, MappedMat, Mat, MatRef, Real};
use decomp::Monitor;

use super::PcaOptions;
use super::columns::Columns;
use super::weights::Weights;
use crate::Error;
use crate::error::check_finite;
use crate::numbers::{filled, granted, listed, matrix, position_of_largest, split_last_column};

/// Whether a pass finds the products of different columns, and in which type it forms them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Products {
    None,
    /// In the data's type, which is `f32`.
    Single,
    Double,
}

/// Weighted sums over the rows of the data, as `centring` maps them.
pub(super) struct Moments {
    pub centring: ColumnMap<f64>,
    /// Each column's sum of squares.
    pub squares: Vec<f64>,
    /// The lower triangle of the sums of products, if they were asked for.
    pub products: Mat<f64>,
}

impl Moments {
    /// The moments of dense data: about the mean, or about zero if the `options` do not centre.
    pub fn of<T: Real>(
        x: MatRef<'_, T>,
        weights: &Weights,
        options: PcaOptions<'_>,
        products: Products,
    ) -> Result<Self, Error> {
        let pass = Pass {
            x,
            weights,
            options,
            products,
        };
        if weights.rows < x.nrows() {
            // The pass does not read rows without weight.
            check_finite(Entries::Dense(x))?;
        }
        // A pass in the data's own units is not tried if one row shows that it would fail.
        let is_safe = |x: f64| x == 0.0 || pass.safe_squares().contains(&(x * x));
        let mut moments = None;
        if (0..x.ncols()).all(|j| is_safe(x[(0, j)].to_f64())) {
            let found = pass.about_sample(granted(ColumnMap::try_identity(x.ncols()))?)?;
            moments = Some(found).filter(|found| pass.stayed_in_range(found));
        }
        let moments = moments.map_or_else(|| pass.about_sample(pass.own_units()?), Ok)?;
        let mut columns = moments.centring.remainder.iter().zip(&moments.squares);
        match columns.any(|(off, squares)| weights.mass() * off * off > *squares) {
            true => pass.about_mean(moments.centring),
            false => Ok(moments),
        }
    }

    /// The columns that they describe, and the lower triangle of ZᵀZ if they hold it.
    pub fn into_columns(
        mut self,
        denominator: f64,
        scale: bool,
    ) -> Result<(Columns, Mat<f64>), Error> {
        let columns = Columns::new(self.centring, &self.squares, denominator, scale)?;
        let factors = &columns.by.after;
        for j in 0..self.products.ncols() {
            let pairs = self.products.col_mut(j).iter_mut().zip(factors).skip(j);
            pairs.for_each(|(x, other)| *x = *x * factors[j] * other);
        }
        Ok((columns, self.products))
    }
}

/// What to read, and what to find.
#[derive(Clone, Copy)]
struct Pass<'a, T: Real> {
    x: MatRef<'a, T>,
    weights: &'a Weights,
    options: PcaOptions<'a>,
    products: Products,
}

impl<T: Real> Pass<'_, T> {
    /// One pass in the units of `by`, about the mean of some rows spread over the data. That is found
    /// as an offset from the heaviest row, so that a constant column gives that constant exactly.
    fn about_sample(self, mut by: ColumnMap<f64>) -> Result<Moments, Error> {
        const SAMPLE: usize = 64;
        if self.options.center {
            let ((n, p), x) = (self.x.shape(), self.x);
            let heaviest = position_of_largest(self.weights.roots.iter().flatten().copied());
            let (before, origin, offsets) =
                (&by.before[..p], &mut by.shift[..p], &mut by.remainder[..p]);
            (0..p).for_each(|j| origin[j] = x[(heaviest, j)].to_f64() * before[j]);
            // An irregular step, so that data with a period is not sampled in phase with it.
            let step = n / n.min(SAMPLE);
            let mut mass = f64::MIN_POSITIVE;
            for i in (0..n.min(SAMPLE)).map(|k| k * step + k * k * 7 / 3 % step) {
                let weight = self.weights.of(i);
                for j in 0..if weight > 0.0 { p } else { 0 } {
                    offsets[j] += weight * (x[(i, j)].to_f64() * before[j] - origin[j]);
                }
                mass += weight;
            }
            offsets.iter_mut().for_each(|offset| *offset /= mass);
        }
        self.about_mean(by)
    }

    /// One pass, about a number near the mean that `by` has. The results are then moved to the true one.
    fn about_mean(self, mut by: ColumnMap<f64>) -> Result<Moments, Error> {
        let (p, data, monitor) = (self.x.ncols(), Entries::Dense(self.x), self.options.monitor);
        for (shift, off) in by.shift.iter_mut().zip(&mut by.remainder) {
            *shift += core::mem::take(off);
            if self.products == Products::Single {
                *shift = T::from_f64(*shift).to_f64();
            }
        }
        let (mut products, sums) = match self.products {
            Products::None => sums_of(self.weights.view(data, &by), 1, monitor)?,
            Products::Double => sums_of(self.weights.view(data, &by), p, monitor)?,
            Products::Single => {
                let own_type = granted(by.try_rounded::<T>())?;
                sums_of(self.weights.view(data, &own_type), p, monitor)?
            }
        };
        if self.options.center {
            (0..p).for_each(|j| by.remainder[j] = sums[j] / self.weights.mass());
        }
        let diagonal = |j: usize| products[(j, j.min(products.ncols() - 1))];
        let squares = listed((0..p).map(|j| diagonal(j) - by.remainder[j] * sums[j]))?;
        if self.products == Products::None {
            products = Mat::zeros(0, 0);
        }
        for j in 0..products.ncols() {
            add_scaled(&mut products.col_mut(j)[j..], -sums[j], &by.remainder[j..]);
        }
        Ok(Moments {
            centring: by,
            squares,
            products,
        })
    }

    /// The sums of squares that leave room on both sides in the type of the products.
    fn safe_squares(self) -> Range<f64> {
        match self.products {
            Products::Single => 1e-20..1e20,
            _ => 1e-200..1e200,
        }
    }

    /// Whether nothing overflowed, and nothing that matters underflowed. A column that seems
    /// constant is taken to be so, unless all do or it is to be scaled.
    fn stayed_in_range(self, found: &Moments) -> bool {
        let safe = |squares: &f64| self.safe_squares().contains(squares);
        let mut columns = found.squares.iter().zip(&found.centring.remainder);
        found.squares.iter().any(safe)
            && columns
                .all(|(sum, &off)| safe(sum) || (!self.options.scale && *sum == 0.0 && off == 0.0))
    }

    /// Divides each column by the power of two of its largest entry that has any weight.
    fn own_units(self) -> Result<ColumnMap<f64>, Error> {
        check_finite(Entries::Dense(self.x))?;
        let (n, p) = self.x.shape();
        let mut largest = filled(T::ZERO, p)?;
        for i in (0..n).filter(|&i| self.weights.root(i) > 0.0) {
            (0..p).for_each(|j| largest[j] = largest[j].max(self.x[(i, j)].abs()));
        }
        Ok(ColumnMap {
            before: listed(largest.iter().map(|x| 1.0 / x.binade().to_f64()))?,
            ..granted(ColumnMap::try_identity(p))?
        })
    }
}

/// The lower triangle of ZᵀZ, or with a `width` of 1 only its diagonal; and the weighted sums of Z.
pub(crate) fn sums_of<T: Real, W: Real>(
    z: MappedMat<'_, T, W>,
    width: usize,
    monitor: Monitor<'_>,
) -> Result<(Mat<f64>, Vec<f64>), decomp::Error> {
    let (n, mut totals) = (z.shape().0, matrix(z.shape().1, width + 1)?);
    for (top, stage) in z.stages(width) {
        monitor.report("sums", top, Some(n))?;
        granted(phase("gram", || match width {
            1 => stage.try_add_squares(totals.view_mut()),
            _ => stage.try_add_gram(totals.view_mut()),
        }))?;
    }
    monitor.report("sums", n, Some(n))?;
    split_last_column(totals)
}
