//! The data as the solvers see it: dense or sparse, weighted, and standardized a tile at a time.

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::{matrix_vector_add, multiply, multiply_add};
use core_mat::simd::{self, MAX_LANES};
use core_mat::{Mat, MatMut, MatRef, Real, SparseMat};
use decomp::internal::{cached_rows, unit_of};

use super::standardize::{Block, Standardizer, Tile};
use crate::Error;
use crate::numbers::{Total, buffer, finite, listed, matrix, matrix_buffer};
use crate::tuning;

/// Fewer variables than this may not fill a register, so SIMD lanes run over the observations.
pub(super) const NARROW: usize = MAX_LANES;

/// Fills a block with the rows from the given one on, unless memory runs out.
pub(super) type WriteRows<'a, T> = &'a (dyn Fn(usize, MatMut<'_, T>) -> Result<(), Error> + Sync);

/// The observations in a tile of `p` variables: enough for an efficient product, and otherwise
/// few enough to stay in cache.
pub(super) fn tile_height<W>(p: usize) -> usize {
    let depth = tuning::get().tile;
    (cached_rows::<W>(p.max(1)) / 8).clamp(depth / 2, depth)
}

/// `range` cut into pieces of at most `most`, as evenly as can be.
pub(super) fn pieces(range: Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> {
    let count = range.len().div_ceil(most.max(1));
    let (len, end) = (range.len().div_ceil(count.max(1)).max(1), range.end);
    range.step_by(len).map(move |i| i..end.min(i + len))
}

/// `a` with its row k in row `order[k]`.
pub(super) fn scattered(a: MatRef<'_, f64>, order: &[usize]) -> Result<Mat<f64>, Error> {
    let mut to = matrix(a.nrows(), a.ncols())?;
    for j in 0..a.ncols() {
        (0..a.nrows()).for_each(|k| to[(order[k], j)] = a[(k, j)]);
    }
    Ok(to)
}

/// A·B.
pub(super) fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<Mat<f64>, Error> {
    let mut c = matrix(a.nrows(), b.ncols())?;
    multiply(c.view_mut(), a, b);
    Ok(c)
}

/// A copy of `from`, whose columns are contiguous, in any type.
pub(super) fn converted<T: Real, W: Real>(from: MatRef<'_, T>) -> Result<Mat<W>, Error> {
    let mut to = matrix(from.nrows(), from.ncols())?;
    convert(to.view_mut(), from);
    Ok(to)
}

/// Copies `from`, whose columns are contiguous, to a matrix of another type.
pub(super) fn convert<T: Real, W: Real>(mut to: MatMut<'_, W>, from: MatRef<'_, T>) {
    for j in 0..from.ncols() {
        let pairs = to.col_mut(j).iter_mut().zip(from.col(j));
        pairs.for_each(|(to, x)| *to = W::from_f64(x.to_f64()));
    }
}

#[derive(Clone, Copy)]
pub(super) enum Data<'a, T: Real> {
    Dense(MatRef<'a, T>),
    Sparse(&'a SparseMat<T>),
}

impl<T: Real> Data<'_, T> {
    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Dense(x) => x.shape(),
            Self::Sparse(x) => x.shape(),
        }
    }

    /// Names the first entry that is not finite.
    pub fn check_finite(self) -> Result<(), Error> {
        match self {
            Self::Dense(x) => Ok(unit_of(x).map(drop)?),
            Self::Sparse(x) if MatRef::from(x.values()).norm_max().is_finite() => Ok(()),
            Self::Sparse(x) => (0..x.nrows()).try_for_each(|row| {
                let (cols, values) = x.row(row);
                let bad = values.iter().position(|x| !x.is_finite());
                bad.map(|k| cols[k] as usize).map_or(Ok(()), |col| {
                    Err(decomp::Error::NotFinite { row, col }.into())
                })
            }),
        }
    }

    /// Lends a block of the data, transposed, with contiguous columns.
    pub fn with_tile<R>(
        self,
        rows: Range<usize>,
        cols: Range<usize>,
        take: impl FnOnce(MatRef<T>) -> R,
    ) -> Result<R, Error> {
        if let Self::Dense(x) = self
            && x.t().is_col_major()
        {
            return Ok(take(x.block(rows, cols).t()));
        }
        let mut memory = matrix_buffer(cols.len(), rows.len())?;
        let mut tile = memory.matrix(cols.len(), rows.len());
        match self {
            Self::Dense(x) => tile.copy_from(x.block(rows, cols).t()),
            Self::Sparse(x) => {
                tile.fill(T::ZERO);
                for (k, (indices, values)) in rows.map(|i| x.row(i)).enumerate() {
                    let before = |col: usize| indices.partition_point(|&j| (j as usize) < col);
                    for at in before(cols.start)..before(cols.end) {
                        tile[(indices[at] as usize - cols.start, k)] = values[at];
                    }
                }
            }
        }
        Ok(take(tile.view()))
    }

    /// Lends a block of the data as it stands, with contiguous columns.
    fn with_block(
        self,
        rows: Range<usize>,
        cols: Range<usize>,
        take: impl FnOnce(MatRef<T>),
    ) -> Result<(), Error> {
        let lend = |block: MatRef<T>| {
            if block.is_col_major() {
                take(block);
                return Ok(());
            }
            let mut memory = matrix_buffer(block.nrows(), block.ncols())?;
            let mut copy = memory.matrix(block.nrows(), block.ncols());
            copy.copy_from(block);
            take(copy.view());
            Ok(())
        };
        match self {
            Self::Dense(x) => lend(x.block(rows, cols)),
            Self::Sparse(_) => self.with_tile(rows, cols, |tile| lend(tile.t()))?,
        }
    }
}

/// How much each row counts.
pub(super) struct Weights {
    /// √(weight/unit) for each row, unless all weigh 1.
    pub roots: Option<Vec<f64>>,
    /// A power of two near the largest weight.
    pub unit: f64,
    /// The sum of the weights.
    pub total: f64,
    /// The rows that have any weight.
    pub rows: usize,
}

impl Weights {
    pub fn equal(rows: usize) -> Self {
        Self {
            roots: None,
            unit: 1.0,
            total: rows as f64,
            rows,
        }
    }

    pub fn new(weights: Option<&[f64]>, rows: usize) -> Result<Self, Error> {
        let Some(weights) = weights else {
            return Ok(Self::equal(rows));
        };
        let total = check_weights(weights, rows)?;
        let unit = weights.iter().copied().fold(0.0, f64::max).binade();
        Ok(Self {
            roots: Some(listed(weights.iter().map(|w| Real::sqrt(w / unit)))?),
            unit,
            total,
            rows: weights.iter().filter(|&&w| w > 0.0).count(),
        })
    }

    pub fn root(&self, i: usize) -> f64 {
        self.roots.as_ref().map_or(1.0, |roots| roots[i])
    }

    /// The sum of the squares of the roots.
    pub fn mass(&self) -> f64 {
        self.total / self.unit
    }
}

/// The sum of `weights`, if they suit this many rows.
pub(super) fn check_weights(weights: &[f64], rows: usize) -> Result<f64, Error> {
    if weights.len() != rows {
        return Err(Error::WrongRows {
            expected: rows,
            given: weights.len(),
        });
    }
    if let Some(row) = weights.iter().position(|w| !(0.0..=f64::MAX).contains(w)) {
        return Err(Error::InvalidWeight { row });
    }
    finite(Total::of(weights.iter().copied()))
}

/// The data and its weights.
#[derive(Clone, Copy)]
pub(super) struct Table<'a, T: Real> {
    pub data: Data<'a, T>,
    pub weights: &'a Weights,
}

impl<'a, T: Real> Table<'a, T> {
    pub fn shape(self) -> (usize, usize) {
        self.data.shape()
    }

    pub fn standardized<W: Real>(
        self,
        by: &'a Standardizer<f64>,
    ) -> Result<Standardized<'a, T, W>, Error> {
        Ok(Standardized {
            table: self,
            by: by.rounded()?,
        })
    }
}

/// The matrix Z whose rows are the data's, standardized and multiplied by the roots of their
/// weights. It is in the working type `W`, and is never held whole.
pub(super) struct Standardized<'a, T: Real, W: Real> {
    pub table: Table<'a, T>,
    pub by: Cow<'a, Standardizer<W>>,
}

impl<T: Real, W: Real> Standardized<'_, T, W> {
    /// Calls `take` with each run of at most `height` of `rows`, and with the transpose of those
    /// rows of Z in the columns `cols`.
    pub fn for_tiles(
        &self,
        (rows, cols): (Range<usize>, Range<usize>),
        height: usize,
        take: &mut dyn FnMut(Range<usize>, MatMut<'_, W>),
    ) -> Result<(), Error> {
        let mut memory = matrix_buffer(cols.len(), height.min(rows.len()))?;
        if cols.len() < simd::lanes::<W>() {
            let mut upright = matrix_buffer(height.min(rows.len()), cols.len())?;
            return pieces(rows, height).try_for_each(|rows| {
                let mut block = upright.matrix(rows.len(), cols.len());
                let mut tile = memory.matrix(cols.len(), rows.len());
                self.write_block((rows.start, cols.start), block.reborrow())?;
                tile.copy_from(block.view().t());
                take(rows, tile);
                Ok(())
            });
        }
        self.for_sources((rows, cols.clone()), height, &mut |rows, source| {
            let mut tile = memory.matrix(cols.len(), rows.len());
            source.write(tile.reborrow());
            take(rows, tile);
            Ok(())
        })
    }

    /// The same, with tiles that are yet to be standardized. `cols` must fill a register.
    pub fn for_sources(
        &self,
        (rows, cols): (Range<usize>, Range<usize>),
        height: usize,
        take: &mut impl FnMut(Range<usize>, Tile<'_, T, W>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Table { data, weights } = self.table;
        for rows in pieces(rows, height) {
            data.with_tile(rows.clone(), cols.clone(), |from| {
                let tile = Tile {
                    by: &self.by,
                    first: cols.start,
                    roots: weights.roots.as_ref().map(|roots| &roots[rows.clone()]),
                    from,
                };
                take(rows, tile)
            })??;
        }
        Ok(())
    }

    /// Fills `out` with the block of Z that starts in row `top` and column `first`.
    pub fn write_block(
        &self,
        (top, first): (usize, usize),
        out: MatMut<'_, W>,
    ) -> Result<(), Error> {
        let Table { data, weights } = self.table;
        let depth = tuning::get().tile;
        let height = if out.ncols() < NARROW {
            tuning::get().narrow_rows
        } else {
            tile_height::<W>(out.ncols())
        };
        for (i, strip) in out.row_strips(height) {
            let rows = top + i..top + i + strip.nrows();
            for (j, mut to) in strip.col_strips(depth) {
                let cols = first + j..first + j + to.ncols();
                data.with_block(rows.clone(), cols, |from| {
                    W::dispatch(Block {
                        by: &self.by,
                        first: first + j,
                        roots: weights.roots.as_ref().map(|roots| &roots[rows.clone()]),
                        from,
                        to: to.reborrow(),
                    })
                })?;
            }
        }
        Ok(())
    }

    /// Adds Z·V to `out`, for as many rows of Z as it has from `top` on.
    pub fn add_product(
        &self,
        top: usize,
        v: MatRef<'_, W>,
        mut out: MatMut<'_, W>,
    ) -> Result<(), Error> {
        let (n, p) = (out.nrows(), v.nrows());
        let is_col_major = matches!(self.table.data, Data::Dense(x) if x.is_col_major());
        if n == 1 {
            return self.add_row_product(top, v, out);
        }
        let width = cached_rows::<W>(n.max(1)).max(tuning::get().tile);
        for cols in pieces(0..p, width) {
            let v = v.rows(cols.clone());
            if p < NARROW || is_col_major {
                let mut memory = matrix_buffer(n, cols.len())?;
                let mut block = memory.matrix(n, cols.len());
                self.write_block((top, cols.start), block.reborrow())?;
                multiply_add(out.reborrow(), W::ONE, block.view(), v);
            } else {
                self.for_tiles((top..top + n, cols), n, &mut |_, tile| {
                    multiply_add(out.reborrow(), W::ONE, tile.view().t(), v)
                })?;
            }
        }
        Ok(())
    }

    /// The same for one row, which would leave most of a product's register tile empty.
    fn add_row_product(
        &self,
        row: usize,
        v: MatRef<'_, W>,
        mut out: MatMut<'_, W>,
    ) -> Result<(), Error> {
        let mut sums = buffer(v.ncols())?;
        sums.fill(W::ZERO);
        self.for_tiles((row..row + 1, 0..v.nrows()), 1, &mut |_, z| {
            matrix_vector_add(&mut sums, W::ONE, v.t(), z.col(0))
        })?;
        (0..v.ncols()).for_each(|k| out[(0, k)] += sums[k]);
        Ok(())
    }
}
