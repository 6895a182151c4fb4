//! The means and the sums of squares and products, in one pass over the data.
//!
//! Σx² − n·x̄² cancels when the mean dwarfs the spread. Σ(x − s)² − n·(x̄ − s)² does not if s is
//! within a standard deviation of the mean, and a small sample finds such an s. The pass itself
//! shows whether it did, and whether the squares stayed in range; if not, it is repeated.
//!
//! Everything is added up in `f64`, whatever the data's type.

use alloc::{vec, vec::Vec};

use core_mat::buffer::Buffer;
use core_mat::kernels::{matrix_vector_add, multiply_add_lower};
use core_mat::{Mat, MatMut, MatRef, Real};
use decomp::Error;
use decomp::internal::{sum_over_rows, unit_of};

use super::PcaOptions;
use super::standardize::{Standardizer, block_height};

/// The data, in its own type.
#[derive(Clone, Copy)]
pub(super) enum Data<'a> {
    Single(MatRef<'a, f32>),
    Double(MatRef<'a, f64>),
}

impl Data<'_> {
    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Single(x) => x.shape(),
            Self::Double(x) => x.shape(),
        }
    }

    /// Fills the columns of `block` with the rows from `top` on.
    fn copy(self, top: usize, mut block: MatMut<'_, f64>) {
        let (p, count) = block.shape();
        match self {
            Self::Double(x) => block.copy_from(x.rows(top..top + count).t()),
            Self::Single(x) => {
                let mut memory = Buffer::for_matrix(p, count);
                let mut single = memory.matrix(p, count);
                single.copy_from(x.rows(top..top + count).t());
                for j in 0..count {
                    block
                        .col_mut(j)
                        .iter_mut()
                        .zip(single.col(j))
                        .for_each(|(to, &x)| *to = x.into());
                }
            }
        }
    }

    /// Calls `take` with the first row and the standardized, transposed rows of each block.
    pub fn for_blocks(
        self,
        rows: core::ops::Range<usize>,
        by: &Standardizer<f64>,
        mut take: impl FnMut(usize, MatRef<'_, f64>),
    ) {
        let p = self.shape().1;
        let height = block_height::<f64>(p).min(rows.len()).max(1);
        let mut memory = Buffer::for_matrix(p, height);
        for top in rows.clone().step_by(height) {
            let mut block = memory.matrix(p, height.min(rows.end - top));
            self.copy(top, block.reborrow());
            by.apply(block.reborrow());
            take(top, block.view());
        }
    }

    /// For each column, the reciprocal of its largest entry's power of two.
    fn reciprocal_units(self) -> Result<Vec<f64>, Error> {
        fn of<T: Real>(x: MatRef<'_, T>) -> Result<Vec<f64>, Error> {
            unit_of(x)?;
            Ok((0..x.ncols())
                .map(|j| 1.0 / x.cols(j..=j).norm_max().binade().to_f64())
                .collect())
        }
        match self {
            Self::Single(x) => of(x),
            Self::Double(x) => of(x),
        }
    }
}

/// Sums over the rows of the data, as `centring` maps them.
pub(super) struct Moments {
    pub centring: Standardizer<f64>,
    /// Each column's sum of squares.
    pub squares: Vec<f64>,
    /// The lower triangle of the sums of products, if there are more rows than columns.
    pub products: Option<Mat<f64>>,
}

impl Moments {
    pub fn of(x: Data<'_>, options: PcaOptions) -> Result<Self, Error> {
        let (n, p) = x.shape();
        let first_pass = |before| {
            let by = Standardizer {
                before,
                ..Standardizer::identity(p)
            };
            Self::about(
                x,
                if options.center {
                    with_sampled_shift(x, by)
                } else {
                    by
                },
                options.center,
            )
        };
        let mut moments = first_pass(vec![1.0; p])?;
        if !moments.is_in_range(options.scale) {
            moments = first_pass(x.reciprocal_units()?)?;
        }
        let Self {
            centring, squares, ..
        } = &mut moments;
        if centring
            .remainder
            .iter()
            .zip(squares)
            .any(|(off, squares)| n as f64 * off * off > *squares)
        {
            let improved = centring.shift.iter_mut().zip(&mut centring.remainder);
            improved.for_each(|(shift, off)| *shift += core::mem::take(off));
            moments = Self::about(x, moments.centring, true)?;
        }
        Ok(moments)
    }

    /// One pass, about the shift of `centring`. If `center`, the results are then moved to the mean.
    fn about(x: Data<'_>, mut centring: Standardizer<f64>, center: bool) -> Result<Self, Error> {
        let (n, p) = x.shape();
        let width = if n > p { p } else { 1 };
        // The products, or else the squares, and then a column for the sums.
        let mut totals = sum_over_rows(n, (p, width + 1), &|rows, totals| {
            let (mut products, sums) = totals.split_cols(width);
            let (sums, ones) = (sums.into_col(0), vec![1.0; block_height::<f64>(p)]);
            x.for_blocks(rows, &centring, |_, block| {
                matrix_vector_add(sums, 1.0, block, &ones[..block.ncols()]);
                if n > p {
                    return multiply_add_lower(products.reborrow(), 1.0, block, block.t());
                }
                for row in 0..block.ncols() {
                    products
                        .col_mut(0)
                        .iter_mut()
                        .zip(block.col(row))
                        .for_each(|(sum, x)| *sum += x * x);
                }
            });
        })?
        .into_vec();
        let sums = totals.split_off(p * width);
        let mut products = Mat::from_col_major(totals, p, width);
        if center {
            centring.remainder = sums.iter().map(|sum| sum / n as f64).collect();
        }
        let off = &centring.remainder;
        let squares = (0..p)
            .map(|j| products[(j, j.min(width - 1))] - off[j] * sums[j])
            .collect();
        let products = (n > p).then(|| {
            (0..p).for_each(|j| (j..p).for_each(|i| products[(i, j)] -= off[i] * sums[j]));
            products
        });
        Ok(Self {
            centring,
            squares,
            products,
        })
    }

    /// Whether nothing overflowed, and nothing that matters underflowed. With scaling, every
    /// column matters.
    fn is_in_range(&self, scale: bool) -> bool {
        let large_enough = |&squares: &f64| squares > 1e-200;
        let mut all = self.squares.iter();
        all.clone().all(|squares| squares.abs() < 1e200)
            && if scale {
                all.all(large_enough)
            } else {
                all.any(large_enough)
            }
    }
}

/// Sets the shift to the mean of some rows spread over the data. It is found as an offset from the
/// first row, so that a constant column's shift is that constant exactly.
fn with_sampled_shift(x: Data<'_>, mut by: Standardizer<f64>) -> Standardizer<f64> {
    const SAMPLE: usize = 64;
    let (n, p) = x.shape();
    let count = n.min(SAMPLE);
    let mut memory = Buffer::for_matrix(p, count);
    let mut sample = memory.matrix(p, count);
    // An irregular step, so that data with a period is not sampled in phase with it.
    (0..count).for_each(|k| {
        x.copy(
            k * (n / count) + k * k * 7 / 3 % (n / count),
            sample.block_mut(.., k..=k),
        )
    });
    by.apply(sample.reborrow());
    for (j, shift) in by.shift.iter_mut().enumerate() {
        let first = sample[(j, 0)];
        *shift = first + (0..count).map(|k| sample[(j, k)] - first).sum::<f64>() / count as f64;
    }
    by
}
