//! Products of a mapped matrix Z, and sums over its rows. Each is an ordinary kernel on each tile.

use super::{MappedMat, pieces};
use crate::buffer::Buffer;
use crate::kernels::gram::Gram;
use crate::kernels::mapped_rows::same_type;
use crate::kernels::thin;
use crate::kernels::{
    Measure, add_scaled, matrix_vector_add, measure_columns, multiply, multiply_add,
    multiply_add_lower,
};
use crate::operator::{Product, assert_product};
use crate::{Mat, MatMut, MatRef, Operator, Real, threads, tuning};

impl<T: Real, W: Real> Operator<W> for MappedMat<'_, T, W> {
    fn shape(&self) -> (usize, usize) {
        Self::shape(*self)
    }

    fn apply(&self, mut y: MatMut<'_, W>, x: MatRef<'_, W>) {
        let ((m, n), tuning) = (self.shape(), tuning::get());
        assert_product(&y, (m, n), x);
        if m == 1 && self.try_one_row(y.reborrow(), x).is_some() {
            return;
        }
        let product = match self.is_transposed {
            false => Product::Plain,
            true => Product::Transposed,
        };
        if self.try_thin(product, y.reborrow(), x).is_some() {
            return;
        }
        // With a few vectors it waits for the data, so it reads long runs of that.
        let most = match self.is_col_major() && x.ncols() <= tuning.dot_product_width {
            true => tuning.tile_side,
            false => {
                (tuning.tile_bytes / 32 / n.max(1)).clamp(2 * tuning.tile_rows, tuning.tile_side)
            }
        };
        let height = m
            .div_ceil(m.div_ceil(most).max(1))
            .next_multiple_of(tuning.tile_rows);
        let work = threads::work([m, n, x.ncols() + threads::PASS]);
        threads::for_each(work, y.row_strips(height.max(1)), |(top, mut y)| {
            y.fill(W::ZERO);
            self.rows(top..top + y.nrows())
                .for_tiles(&mut |i, j, tile| {
                    let (y, x) = (
                        y.block_mut(i..i + tile.nrows(), ..),
                        x.rows(j..j + tile.ncols()),
                    );
                    multiply_add(y, W::ONE, tile, x);
                });
        });
    }

    fn apply_transposed(&self, y: MatMut<'_, W>, x: MatRef<'_, W>) {
        self.t().apply(y, x);
    }

    fn is_read_by_rows(&self) -> bool {
        !self.is_transposed && self.long_rows().is_some()
    }

    /// Each band of rows serves both products while it is in the cache.
    fn try_apply_gram(&self, mut y: MatMut<'_, W>, x: MatRef<'_, W>) -> bool {
        assert_product(&y, (self.shape().1, self.shape().1), x);
        if !self.is_transposed && self.try_thin(Product::Gram, y.reborrow(), x).is_some() {
            return true;
        }
        y.fill(W::ZERO);
        let added = self.try_add_over_bands(y, |band, sum| {
            let mut memory = Buffer::try_for_matrix(band.nrows(), x.ncols())?;
            let mut image = memory.matrix(band.nrows(), x.ncols());
            multiply(image.reborrow(), band, x);
            multiply_add(sum, W::ONE, band.t(), image.view());
            Some(())
        });
        added.is_some()
    }
}

impl<'a, T: Real, W: Real> MappedMat<'a, T, W> {
    /// Y ← Z·X for one row of the data, which would leave most of a product's registers empty. The
    /// benchmark row `transform-row` pays for it.
    fn try_one_row(self, mut y: MatMut<'_, W>, x: MatRef<'_, W>) -> Option<()> {
        (!self.is_transposed).then_some(())?;
        let mut memory = Buffer::try_new(x.ncols() + self.tile_len())?;
        let (sums, row) = memory.split_at_mut(x.ncols());
        sums.fill(W::ZERO);
        matrix_vector_add(sums, W::ONE, x.t(), self.tile(row).t().col(0));
        (0..x.ncols()).for_each(|k| y[(0, k)] = sums[k]);
        Some(())
    }

    /// The data, if it is long contiguous rows of the type `W`, with no factors.
    fn long_rows(self) -> Option<MatRef<'a, W>> {
        let ((m, n), tuning) = (self.size, tuning::get());
        let suits = self.factors.is_none() && m >= tuning.thin_order && n >= tuning.tile_side;
        same_type::<T, W>(self.dense().filter(|a| suits && a.t().is_col_major())?)
    }

    /// Forms a `product` of such rows with a few vectors, reading them where they lie. The columns' scales then
    /// move to the vectors, and no tile is written. The benchmark row `pca` 10000×5000 pays for it, and takes nearly
    /// twice as long by tiles.
    fn try_thin(self, product: Product, mut y: MatMut<'_, W>, x: MatRef<'_, W>) -> Option<()> {
        let a = (self.long_rows()).filter(|_| (2..=thin::MOST_VECTORS).contains(&x.ncols()))?;
        let n = a.ncols();
        let mut memory = Buffer::try_for_matrix(n, 3)?;
        let mut steps = memory.matrix(n, 3);
        let ([shift, remainder, scale], map) = (steps.cols_mut([0, 1, 2]), self.map);
        let moderate = W::TINY.sqrt()..W::ONE / W::TINY.sqrt();
        for (k, j) in (self.corner.1..self.corner.1 + n).enumerate() {
            let unit = if map.before[j] == W::ZERO {
                W::ZERO
            } else {
                W::ONE / map.before[j]
            };
            (shift[k], remainder[k]) = (map.shift[j] * unit, map.remainder[j] * unit);
            scale[k] = map.before[j] * map.after[j];
            (moderate.contains(&scale[k].abs()) || map.after[j] == W::ZERO).then_some(())?;
        }
        let rescale = |mut x: MatMut<'_, W>| {
            for j in 0..x.ncols() {
                (x.col_mut(j).iter_mut().zip(&*scale)).for_each(|(x, &scale)| *x *= scale);
            }
        };
        let mut memory = Buffer::try_for_matrix(x.nrows(), x.ncols())?;
        let mut scaled = memory.matrix(x.nrows(), x.ncols());
        scaled.copy_from(x);
        if product != Product::Transposed {
            rescale(scaled.reborrow());
        }
        thin::in_parts::<W, true>(product, y.reborrow(), a, [shift, remainder], scaled.view())?;
        if product != Product::Plain {
            rescale(y.reborrow());
        }
        // Sums of entries that were not scaled may have overflowed.
        y.view().norm_max().is_finite().then_some(())
    }
}

/// Adds what some rows give to a sum, unless memory runs out.
type Add<'a, Rows, S> = &'a (dyn Fn(Rows, MatMut<'_, S>) -> Option<()> + Sync);

/// The sums over the rows. Their bits do not depend on the threads. They return `None`, and leave
/// arbitrary numbers in `totals`, if memory runs out.
impl<T: Real, W: Real> MappedMat<'_, T, W> {
    /// Cuts the rows into stages, between which a long pass can report its progress, and gives the first row
    /// of each. With a sum of this `width`, a stage takes a fraction of a second if that is efficient.
    pub fn stages(self, width: usize) -> impl Iterator<Item = (usize, Self)> {
        let ((m, n), tuning) = (self.shape(), tuning::get());
        // If there are rows enough for four threads to have a sum each, a stage keeps them together.
        let least = match 4 * tuning.part_aspect * width {
            for_four if m >= for_four => 2 * for_four,
            _ => width.max(16 * tuning.multiply_depth),
        };
        let most = ((1 << 31) / threads::work([n.max(1), width + 32])).saturating_mul(8);
        pieces(m, most.max(least)).map(move |rows| (rows.start, self.rows(rows)))
    }

    /// Has `add` add to a sum what each band of whole rows gives, and adds that sum to `totals`.
    pub fn try_add_over_bands(
        self,
        totals: MatMut<'_, W>,
        add: impl Fn(MatRef<'_, W>, MatMut<'_, W>) -> Option<()> + Sync,
    ) -> Option<()> {
        self.in_parts(totals, &|z, mut sum| {
            z.try_for_bands(&mut |_, band| add(band, sum.reborrow()))
        })
    }

    /// Adds the lower triangle of ZᵀZ to `totals`, and the sums of the columns to one more column of it.
    /// In those, a row of the data is multiplied by its factor again, so that they too are weighted.
    ///
    /// Short runs of rows are added up in the type `W`, and the runs in `f64`.
    ///
    /// # Panics
    /// Unless `totals` is n×(n + 1), for n columns.
    #[doc(alias = "dsyrk")]
    pub fn try_add_gram(self, totals: MatMut<'_, f64>) -> Option<()> {
        let (n, tuning) = (self.shape().1, tuning::get());
        assert!(totals.shape() == (n, n + 1), "the totals must be n×(n + 1)");
        // A few contiguous columns are best left unpacked.
        if self.is_col_major() && n <= tuning.dot_product_width {
            return self.in_parts(totals, &|z, sum| z.add_unpacked_products(sum));
        }
        self.in_parts(totals, &|z, mut sum| {
            let mut gram = Gram::try_new(n)?;
            for run in pieces(z.shape().0, 32 * tuning.multiply_depth) {
                gram.try_add(z.rows(run))?;
                gram.drain(sum.reborrow());
            }
            Some(())
        })
    }

    /// [`try_add_gram`](Self::try_add_gram) with only the diagonal of ZᵀZ, as one column.
    ///
    /// # Panics
    /// Unless `totals` is n×2, for n columns.
    pub fn try_add_squares(self, totals: MatMut<'_, f64>) -> Option<()> {
        assert!(
            totals.shape() == (self.shape().1, 2),
            "the totals must be n×2"
        );
        self.in_parts(totals, &|z, sum| {
            let (m, n) = z.shape();
            let strips = sum.row_strips(8 * tuning::get().tile_side);
            let added =
                threads::try_for_each(threads::work([m, n, threads::PASS]), strips, |(j, sum)| {
                    let strip = z.cols(j..j + sum.nrows());
                    strip.add_squares(sum).ok_or(())
                });
            added.ok()
        })
    }

    fn add_unpacked_products(self, mut totals: MatMut<'_, f64>) -> Option<()> {
        let (m, n) = self.shape();
        let mut own = Mat::try_zeros(n, n + 1)?;
        self.try_for_bands(&mut |top, band| {
            multiply_add_lower(own.view_mut().into_block(.., ..n), W::ONE, band.t(), band);
            self.rows(top..m).add_sums(band, own.col_mut(n));
            move_into(totals.reborrow(), own.view_mut());
            Some(())
        })
    }

    fn add_squares(self, mut totals: MatMut<'_, f64>) -> Option<()> {
        let (m, n) = self.shape();
        let mut own = Mat::try_zeros(n.min(tuning::get().tile_side), 2)?;
        self.for_tiles(&mut |top, left, tile| {
            let mut own = own.view_mut().into_block(..tile.ncols(), ..);
            measure_columns(own.col_mut(0), Measure::Squares(W::ONE), tile);
            self.rows(top..m).add_sums(tile, own.col_mut(1));
            move_into(totals.block_mut(left..left + tile.ncols(), ..), own);
        });
        Some(())
    }

    /// Adds the weighted sums of the columns of a `tile` that starts in the first row.
    pub(crate) fn add_sums(self, tile: MatRef<'_, W>, sums: &mut [W]) {
        let factors = &mut [W::ONE; tuning::TUNED.tile_side][..tile.nrows()];
        let given = self.factors().filter(|_| !self.is_transposed);
        let pairs = factors.iter_mut().zip(given.unwrap_or_default());
        pairs.for_each(|(to, &factor)| *to = W::from_f64(factor));
        matrix_vector_add(sums, W::ONE, tile.t(), factors);
    }

    /// Threads take rows and a sum each, in parts that are long enough to repay that. If there are
    /// too few of those, `add` shares out the entries instead.
    fn in_parts<S: Real>(self, mut totals: MatMut<'_, S>, add: Add<'_, Self, S>) -> Option<()> {
        let ((m, n), (rows, cols), tuning) = (self.shape(), totals.shape(), tuning::get());
        if m == 0 || n == 0 {
            return Some(());
        }
        let least = (tuning.norm_part_entries / n).max(tuning.part_aspect * cols);
        let parts = 1 << (m / least.max(1)).clamp(1, 16).ilog2();
        if parts == 1 {
            return add(self, totals);
        }
        let mut memory = Buffer::try_for_matrix(rows, cols)?;
        let mut sum = memory.matrix(rows, cols);
        let mut work = threads::work([m, n, cols + threads::PASS]);
        if cols > rows {
            work = threads::work_of_parts(work, parts, rows * cols);
        }
        threads::sum_of_parts(sum.reborrow(), parts, work, &|k, sum| {
            let height = m.div_ceil(parts);
            add(self.rows(m.min(k * height)..m.min((k + 1) * height)), sum)
        })?;
        (0..cols).for_each(|k| add_scaled(totals.col_mut(k), S::ONE, sum.col(k)));
        Some(())
    }
}

/// Adds `from` to `totals`, and clears it.
fn move_into<W: Real>(mut totals: MatMut<'_, f64>, mut from: MatMut<'_, W>) {
    for j in 0..from.ncols() {
        let pairs = totals.col_mut(j).iter_mut().zip(from.col_mut(j));
        pairs.for_each(|(total, x)| *total += core::mem::take(x).to_f64());
    }
}
