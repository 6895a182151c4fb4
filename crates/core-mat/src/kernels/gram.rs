//! The Gram matrix ZᵀZ and the column sums of a mapped matrix Z, whose rows are made as they are packed.
//!
//! A general product would copy
//! a tile of it twice more, once for each operand, and need another pass for the sums. Here the tile
//! is written once, as *panels* that are one register of variables wide, and the same panels serve
//! on both sides. A strip of a few panels stays in the first-level cache while the others stream
//! past it, a few variables at a time.
//!
//! ```text
//! first strip     ■
//!                 ■ ■
//! second strip    ■ ■ ■          each square is one panel by one panel
//!                 ■ ■ ■ ■
//!                 ■ ■ ■ ■ ■
//! ```
//!
//! The next rows of the data are fetched during that arithmetic, so packing does not wait for memory.
//!
//! Only the first strip may be short, since a short strip is slow and the first has least to do.
//!
//! The benchmark's `pca` suite pays for it.

use core::ops::Range;

use super::mapped_rows::Rows;
use crate::buffer::{Buffer, try_collect};
use crate::mapped::{MappedMat, pieces};
use crate::simd::{self, Kernel, Lanes};
use crate::{MatMut, Real, threads, tuning};

/// The panels in a strip. Times two variables, that is 12 sums out of 16 registers; times four, 24
/// out of 32.
const STRIP: usize = 6;

/// Where the sums lie. Each strip has a column-major block that reaches to the diagonal.
#[derive(Clone, Copy)]
struct Layout {
    lanes: usize,
    panels: usize,
}

impl Layout {
    /// Each strip's panels, and the place of its block.
    #[inline(always)]
    fn strips(self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let mut offset = 0;
        let ends = ((self.panels + STRIP - 1) % STRIP + 1..self.panels + 1).step_by(STRIP);
        ends.map(move |end| {
            let (panels, start) = (end.saturating_sub(STRIP)..end, offset);
            offset += panels.len() * end * self.lanes * self.lanes;
            (panels, start..offset)
        })
    }
}

/// Running sums over the rows of Z, of its columns and of their products, in the type `W`.
pub(crate) struct Gram<W: Real> {
    variables: usize,
    layout: Layout,
    packed: Buffer<W>,
    sums: Buffer<W>,
    products: Buffer<W>,
    /// Whether `products` stands for zeros. Each block is cleared by the thread that adds to it.
    is_empty: bool,
}

/// The most rows that are added at a time. A strip of them takes 24 kB with AVX2.
#[inline]
fn depth() -> usize {
    tuning::get().multiply_depth / if simd::lanes::<f32>() > 8 { 3 } else { 2 }
}

impl<W: Real> Gram<W> {
    /// Sums of no rows of `p` variables, unless memory runs out.
    pub fn try_new(p: usize) -> Option<Self> {
        let lanes = simd::lanes::<W>();
        let panels = p.div_ceil(lanes);
        let (layout, mut sums) = (Layout { lanes, panels }, Buffer::try_new(panels * lanes)?);
        sums.fill(W::ZERO);
        Some(Self {
            variables: p,
            layout,
            packed: Buffer::try_new(panels * (depth() + 2) * lanes)?,
            sums,
            products: Buffer::try_new(layout.strips().last().map_or(0, |(_, block)| block.end))?,
            is_empty: true,
        })
    }

    /// Adds the rows of `z`, unless memory runs out.
    pub fn try_add<T: Real>(&mut self, z: MappedMat<'_, T, W>) -> Option<()> {
        let m = z.shape().0;
        pieces(m, depth()).try_for_each(|rows| {
            self.pack(z.rows(rows.clone()))?;
            let next = z.rows(rows.end..m.min(rows.end + rows.len()));
            self.multiply(rows.len(), next.contiguous_rows().and_then(Rows::addresses))
        })
    }

    /// Each thread takes a run of panels.
    fn pack<T: Real>(&mut self, z: MappedMat<'_, T, W>) -> Option<()> {
        let (Layout { lanes, panels }, (count, p)) = (self.layout, z.shape());
        let work = threads::work([p, count, 2 * threads::PASS]);
        let run = match z.contiguous_rows() {
            Some(_) => panels.div_ceil(threads::count(work)),
            None => depth().div_ceil(lanes),
        };
        let packed = self.packed.chunks_mut(run * panel_stride(count, lanes));
        let runs = packed.zip(self.sums.chunks_mut(run * lanes)).enumerate();
        let done = threads::try_for_each(work, runs, |(k, (packed, sums))| {
            let z = z.cols(k * run * lanes..p.min((k + 1) * run * lanes));
            let Some(rows) = z.contiguous_rows() else {
                return pack_tile(z, packed, sums).ok_or(());
            };
            W::dispatch(Pack {
                rows,
                count,
                packed,
                sums,
            });
            Ok(())
        });
        done.ok()
    }

    /// Strips are dealt out to the threads from the longest down, so that they finish together.
    /// Meanwhile they fetch the memory at the addresses `ahead`.
    fn multiply(&mut self, count: usize, ahead: Option<Range<usize>>) -> Option<()> {
        let ahead = ahead.unwrap_or(self.sums.as_ptr().addr()..0);
        // A strip is multiplied by each panel up to its diagonal, and each such product has a share.
        let products: usize = self.layout.strips().map(|(strip, _)| strip.end).sum();
        let (share, mut fetched) = (ahead.len().div_ceil(products), ahead.start);
        let (side, variables) = (self.sums.len(), self.variables);
        let work = threads::work([side, side / 2, count]);
        let (packed, mut rest): (&[W], &mut [W]) = (&self.packed, &mut self.products);
        let (threads, Layout { lanes, panels }) = (threads::count(work), self.layout);
        // A strip that is more than a thread's share is cut up.
        let most = products.div_ceil(threads).max(2 * STRIP);
        let most = if most < panels { most / 2 } else { panels };
        let runs = self
            .layout
            .strips()
            .flat_map(|(strip, _)| pieces(strip.end, most).map(move |run| (strip.clone(), run)));
        let mut strips = try_collect(runs.map(|(strip, run)| Multiply {
            packed,
            count,
            variables,
            ahead: {
                let start = fetched;
                fetched += share * run.len();
                (start, share)
            },
            block:
                (rest.split_off_mut(..run.len() * strip.len() * lanes * lanes)).unwrap_or_default(),
            strip,
            run,
        }))?;
        strips.sort_unstable_by_key(|of| {
            let place = (panels - of.strip.end) / STRIP;
            (place % threads, place, of.run.start)
        });
        let is_empty = core::mem::take(&mut self.is_empty);
        threads::for_each(work, strips, |strip| {
            if is_empty {
                strip.block.fill(W::ZERO);
            }
            W::dispatch(strip)
        });
        Some(())
    }

    /// Moves the products into the lower triangle of `totals`, and the sums into its last column.
    /// Some rows must have been added.
    pub fn drain(&mut self, totals: MatMut<'_, f64>) {
        let (p, lanes) = (totals.nrows(), self.layout.lanes);
        let add = |to: &mut [f64], from: &[W]| {
            let pairs = to.iter_mut().zip(from);
            pairs.for_each(|(to, x)| *to += x.to_f64());
        };
        let (products, sums) = totals.split_cols(p);
        let work = threads::work([p, p, threads::PASS]);
        threads::for_each(work, products.col_strips(lanes), |(left, mut to)| {
            for (strip, block) in self
                .layout
                .strips()
                .filter(|(strip, _)| left < strip.end * lanes)
            {
                let (top, height) = (strip.start * lanes, strip.len() * lanes);
                for j in left..left + to.ncols() {
                    let from = &self.products[block.start + j * height..][..height];
                    add(
                        &mut to.col_mut(j - left)[top.max(j)..],
                        &from[top.max(j) - top..],
                    );
                }
            }
        });
        add(sums.into_col(0), &self.sums);
        self.is_empty = true;
        self.sums.fill(W::ZERO);
    }
}

/// The distance between panels of `count` rows. The gap spreads them over the sets of the cache.
#[inline(always)]
fn panel_stride(count: usize, lanes: usize) -> usize {
    (count + 2) * lanes
}

/// Packs rows that are not contiguous in the data, by way of a tile.
fn pack_tile<T: Real, W: Real>(
    z: MappedMat<'_, T, W>,
    packed: &mut [W],
    sums: &mut [W],
) -> Option<()> {
    let ((count, p), lanes) = (z.shape(), simd::lanes::<W>());
    let mut memory = Buffer::try_new(z.tile_len())?;
    let tile = z.tile(&mut memory);
    z.add_sums(tile, &mut sums[..p]);
    for (first, panel) in (0..p)
        .step_by(lanes)
        .zip(packed.chunks_mut(panel_stride(count, lanes)))
    {
        let (from, panel) = (
            tile.cols(first..p.min(first + lanes)),
            &mut panel[..count * lanes],
        );
        if from.ncols() < lanes {
            panel.fill(W::ZERO);
        }
        MatMut::from_col_stride(panel, from.ncols(), count, lanes).copy_from(from.t());
    }
    Some(())
}

/// Packs contiguous rows straight from the data.
struct Pack<'a, T: Real, W: Real> {
    rows: Rows<'a, T, W>,
    count: usize,
    packed: &'a mut [W],
    sums: &'a mut [W],
}

impl<T: Real, W: Real> Kernel<W> for Pack<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<W>>(self) {
        let stride = panel_stride(self.count, V::LEN);
        let (packed, sums) = (self.packed, self.sums);
        self.rows.for_groups::<V>(
            #[inline(always)]
            |panel, top, z, factors| {
                let to = &mut packed[panel * stride + top * V::LEN..][..z.len() * V::LEN];
                let mut halves = [V::zero(); 2];
                for (i, z) in z.iter().enumerate() {
                    z.store(&mut to[i * V::LEN..]);
                }
                if let Some(factors) = factors {
                    for (i, z) in z.iter().enumerate() {
                        halves[i % 2] = z.mul_add(V::splat(factors[i]), halves[i % 2]);
                    }
                } else {
                    for (i, &z) in z.iter().enumerate() {
                        halves[i % 2] = halves[i % 2] + z;
                    }
                }
                let sums = &mut sums[panel * V::LEN..];
                (halves[0] + halves[1] + V::load(sums)).store(sums);
            },
        );
    }
}

struct Multiply<'a, W: Real> {
    packed: &'a [W],
    /// The rows that are packed.
    count: usize,
    variables: usize,
    /// The first address to fetch, and the bytes for each panel.
    ahead: (usize, usize),
    strip: Range<usize>,
    /// The panels that it is multiplied by, and their part of its block.
    run: Range<usize>,
    block: &'a mut [W],
}

impl<W: Real> Kernel<W> for Multiply<'_, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<W>>(self) {
        match V::LEN {
            16 => self.in_panels::<V, 16>(),
            8 => self.in_panels::<V, 8>(),
            4 => self.in_panels::<V, 4>(),
            2 => self.in_panels::<V, 2>(),
            _ => self.in_panels::<V, 1>(),
        }
    }
}

impl<W: Real> Multiply<'_, W> {
    /// Multiplies the strip by each panel of the run. `L` is the number of lanes.
    #[inline(always)]
    fn in_panels<V: Lanes<W>, const L: usize>(self) {
        let (stride, packed) = (panel_stride(self.count, 1), self.packed.as_chunks::<L>().0);
        let (strip, block) = (self.strip, self.block.as_chunks_mut::<L>().0);
        for (k, panel) in self.run.enumerate() {
            let first = strip.start.max(panel);
            let mut product = Product {
                left: &packed[first * stride..],
                stride,
                right: &packed[panel * stride..][..self.count],
                variables: self.variables - panel * L,
                out: &mut block[k * L * strip.len() + first - strip.start..],
                height: strip.len(),
                ahead: (self.ahead.0 + k * self.ahead.1, self.ahead.1),
            };
            match strip.end - first {
                6 => product.add::<V, 6>(),
                5 => product.add::<V, 5>(),
                4 => product.add::<V, 4>(),
                3 => product.add::<V, 3>(),
                2 => product.add::<V, 2>(),
                _ => product.add::<V, 1>(),
            }
        }
    }
}

/// Some panels, `stride` apart, times another.
struct Product<'a, W, const L: usize> {
    left: &'a [[W; L]],
    stride: usize,
    right: &'a [[W; L]],
    /// The variables from the first of `right` on. The rest is padding.
    variables: usize,
    /// Has columns that are `height` apart.
    out: &'a mut [[W; L]],
    height: usize,
    /// The first address to fetch, and how many bytes.
    ahead: (usize, usize),
}

impl<W: Real, const L: usize> Product<'_, W, L> {
    /// For `M` panels on the left, takes as many variables at a time as the registers allow.
    #[inline(always)]
    fn add<V: Lanes<W>, const M: usize>(&mut self) {
        if L >= 4 && 4 * (M + 1) < V::REGISTERS {
            self.in_slivers::<V, M, 4>()
        } else if L >= 2 {
            self.in_slivers::<V, M, 2>()
        } else {
            self.in_slivers::<V, M, 1>()
        }
    }

    #[inline(always)]
    fn in_slivers<V: Lanes<W>, const M: usize, const N: usize>(&mut self) {
        let (count, mut left) = (self.right.len(), [self.right; M]);
        for r in 0..M {
            left[r] = &self.left[r * self.stride..][..count];
        }
        let slivers = self.variables.min(L).div_ceil(N);
        // Each row fetches a few bytes, in 256ths.
        let (mut fetched, pace) = (0, (self.ahead.1 << 8).div_ceil(count * slivers));
        for sliver in 0..slivers {
            for r in (0..N * self.height).step_by(2) {
                V::prefetch(
                    self.out
                        .as_ptr()
                        .wrapping_add(sliver * N * self.height + r)
                        .cast(),
                );
            }
            let mut sums = [[V::zero(); M]; N];
            for i in 0..count {
                V::prefetch(core::ptr::without_provenance(self.ahead.0 + (fetched >> 8)));
                fetched += pace;
                let mut b = [V::zero(); N];
                for c in 0..N {
                    b[c] = V::splat(self.right[i][sliver * N + c]);
                }
                for r in 0..M {
                    let a = V::load(&left[r][i]);
                    for c in 0..N {
                        sums[c][r] = a.mul_add(b[c], sums[c][r]);
                    }
                }
            }
            for c in 0..N {
                let out = &mut self.out[(sliver * N + c) * self.height..][..M];
                for r in 0..M {
                    (sums[c][r] + V::load(&out[r])).store(&mut out[r]);
                }
            }
        }
    }
}
