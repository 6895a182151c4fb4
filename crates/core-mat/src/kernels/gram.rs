//! The Gram matrix ZᵀZ and the column sums of Z, from a source that makes its rows as they are packed.
//!
//! A source may centre, scale and weight its data, so Z is never held. A general product would copy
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
//! Only the first strip may be short, since a short strip is slow and the first has least to do.

use core::ops::Range;

use crate::buffer::{Buffer, try_collect};
use crate::simd::{self, Kernel, Lanes};
use crate::{MatMut, Real, threads, tuning};

/// Some rows of a matrix Z, with at least a register of variables, that are made as they are read.
pub trait Rows<W: Real>: Copy + Sync {
    /// The numbers of rows and of variables.
    fn shape(self) -> (usize, usize);

    /// The same rows with only these variables, which fill a register.
    fn variables(self, range: Range<usize>) -> Self;

    /// Calls `take` for each register of variables and each group of rows: with the index of the
    /// register, the first row, the values in each row, and each row's factor in the column sums.
    /// Registers begin at [`register_start`]. It must be `#[inline(always)]`.
    fn for_groups<V: Lanes<W>>(self, take: impl FnMut(usize, usize, &[V], &[W]));
}

/// The first variable in register `k` of `p` variables. The last register overlaps the one before
/// it, so that all are full.
#[inline(always)]
pub fn register_start(k: usize, lanes: usize, p: usize) -> usize {
    (k * lanes).min(p - lanes)
}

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
pub struct Gram<W: Real> {
    layout: Layout,
    packed: Buffer<W>,
    sums: Buffer<W>,
    products: Buffer<W>,
    /// Whether `products` stands for zeros. Each block is cleared by the thread that adds to it.
    is_empty: bool,
}

/// The most rows that are added at a time. A strip of them takes 24 kB with AVX2.
pub fn depth() -> usize {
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
            layout,
            packed: Buffer::try_new(panels * (depth() + 2) * lanes)?,
            sums,
            products: Buffer::try_new(layout.strips().last().map_or(0, |(_, block)| block.end))?,
            is_empty: true,
        })
    }

    /// Adds at most [`depth`] rows, unless memory runs out.
    pub fn try_add(&mut self, rows: impl Rows<W>) -> Option<()> {
        self.pack(rows);
        self.multiply(rows.shape().0)
    }

    /// Each thread takes a run of panels. The last run has two or more, as its last may overlap.
    fn pack(&mut self, rows: impl Rows<W>) {
        let (Layout { lanes, panels }, (count, p)) = (self.layout, rows.shape());
        let (stride, work) = (
            panel_stride(count, lanes),
            threads::work([p, count, 2 * threads::PASS]),
        );
        let run = panels.div_ceil(threads::count(work)).max(2);
        let packed = self.packed[..panels * stride].rchunks_mut(run * stride);
        let runs = packed.zip(self.sums.rchunks_mut(run * lanes)).enumerate();
        threads::for_each(work, runs, |(k, (packed, sums))| {
            let end = (panels - k * run) * lanes;
            let rows = rows.variables(end - sums.len()..end.min(p));
            W::dispatch(Pack { rows, packed, sums })
        });
    }

    /// Strips are dealt out to the threads from the longest down, so that they finish together.
    fn multiply(&mut self, count: usize) -> Option<()> {
        let side = self.sums.len();
        let work = threads::work([side, side / 2, count]);
        let (packed, mut rest): (&[W], &mut [W]) = (&self.packed, &mut self.products);
        let mut strips = try_collect(self.layout.strips().map(|(strip, block)| Multiply {
            packed,
            count,
            strip,
            block: rest.split_off_mut(..block.len()).unwrap_or_default(),
        }))?;
        let threads = threads::count(work);
        strips.sort_unstable_by_key(|of| {
            let place = (self.layout.panels - of.strip.end) / STRIP;
            (place % threads, place)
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
        let (p, Layout { lanes, panels }) = (totals.nrows(), self.layout);
        // Adds a panel's register to the variables from `first` on that are in no earlier panel.
        let add = |to: &mut [f64], from: &[W], panel: usize, first: usize| {
            let start = register_start(panel, lanes, p);
            let first = first.max(panel * lanes).min(p);
            let pairs = to[first..].iter_mut().zip(&from[first - start..lanes]);
            pairs.for_each(|(to, x)| *to += x.to_f64());
        };
        let (products, sums) = totals.split_cols(p);
        let work = threads::work([p, p, threads::PASS]);
        threads::for_each(
            work,
            products.col_strips(lanes).enumerate(),
            |(own, (left, mut to))| {
                let skipped = left - register_start(own, lanes, p);
                for (strip, block) in self.layout.strips().filter(|(strip, _)| own < strip.end) {
                    for j in 0..to.ncols() {
                        let from = &self.products
                            [block.start + (left + skipped + j) * strip.len() * lanes..];
                        for panel in strip.start.max(own)..strip.end {
                            add(
                                to.col_mut(j),
                                &from[(panel - strip.start) * lanes..],
                                panel,
                                left + j,
                            );
                        }
                    }
                }
            },
        );
        let sums = sums.into_col(0);
        (0..panels).for_each(|k| add(sums, &self.sums[k * lanes..], k, 0));
        self.is_empty = true;
        self.sums.fill(W::ZERO);
    }
}

/// The distance between panels of `count` rows. The gap spreads them over the sets of the cache.
#[inline(always)]
fn panel_stride(count: usize, lanes: usize) -> usize {
    (count + 2) * lanes
}

struct Pack<'a, R, W> {
    rows: R,
    packed: &'a mut [W],
    sums: &'a mut [W],
}

impl<R: Rows<W>, W: Real> Kernel<W> for Pack<'_, R, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<W>>(self) {
        let stride = panel_stride(self.rows.shape().0, V::LEN);
        let (packed, sums) = (self.packed, self.sums);
        self.rows.for_groups::<V>(
            #[inline(always)]
            |panel, top, z, roots| {
                let to = &mut packed[panel * stride + top * V::LEN..][..z.len() * V::LEN];
                let mut sum = V::zero();
                for (i, (&z, &root)) in z.iter().zip(roots).enumerate() {
                    z.store(&mut to[i * V::LEN..]);
                    sum = z.mul_add(V::splat(root), sum);
                }
                let sums = &mut sums[panel * V::LEN..];
                (sum + V::load(sums)).store(sums);
            },
        );
    }
}

struct Multiply<'a, W: Real> {
    packed: &'a [W],
    /// The rows that are packed.
    count: usize,
    strip: Range<usize>,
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
    /// Multiplies the strip by each panel up to its diagonal. `L` is the number of lanes.
    #[inline(always)]
    fn in_panels<V: Lanes<W>, const L: usize>(self) {
        let (stride, packed) = (panel_stride(self.count, 1), self.packed.as_chunks::<L>().0);
        let (strip, block) = (self.strip, self.block.as_chunks_mut::<L>().0);
        for panel in 0..strip.end {
            let first = strip.start.max(panel);
            let mut product = Product {
                left: &packed[first * stride..],
                stride,
                right: &packed[panel * stride..][..self.count],
                out: &mut block[panel * L * strip.len() + first - strip.start..],
                height: strip.len(),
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
    /// Has columns that are `height` apart.
    out: &'a mut [[W; L]],
    height: usize,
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
        for sliver in 0..L / N {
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
