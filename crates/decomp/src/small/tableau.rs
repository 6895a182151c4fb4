//! The table of numbers that the lanes work on.
//!
//! It is stored by rows. Along a row lie either the columns of one matrix, or each column for
//! every matrix of a batch, so a register holds the same row of several columns either way.
//!
//! ```text
//! row 0           a number for each column: first its scale, at last its value
//! rows 1..=m      A
//! n more rows     V for an SVD, or a copy of A for an eigenproblem
//! last row        each matrix's unit
//! ```
//!
//! In round r, column j meets column j XOR r. Over all r below a power of two, every pair meets
//! once; and a round's partners are one shuffle away. If all n columns are in one register, column j
//! may instead meet (r − j) mod n, which takes only n rounds.

use core::marker::PhantomData;
use core::ops::Range;

use core_mat::Real;
use core_mat::simd::{Lanes, MAX_LANES, Mask, lanes_below};

/// The most columns that a tableau takes.
pub(crate) const MOST_COLS: usize = 32;

/// The shape of a tableau, which does not depend on the instruction set.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub m: usize,
    pub n: usize,
    /// The number of matrices: 1, or up to 64 that fill whole registers of any instruction set.
    pub count: usize,
}

impl Layout {
    /// The layout for a batch of m×n matrices.
    pub const fn of_batch<T>(m: usize, n: usize) -> Self {
        // The smallest matrices have so few pairs that only more groups can keep the CPU busy.
        // Rows that are a power of two apart would crowd into a few cache sets.
        let bytes = if n <= 4 {
            256
        } else if n.is_multiple_of(8) {
            192
        } else {
            128
        };
        let count = bytes / size_of::<T>();
        Self { m, n, count }
    }

    /// The numbers in a row.
    #[inline(always)]
    pub const fn width(self) -> usize {
        (self.n * self.count).next_multiple_of(if core_mat::simd::HAS_SIMD {
            MAX_LANES
        } else {
            1
        })
    }

    /// The numbers in the whole.
    #[inline(always)]
    pub const fn len(self) -> usize {
        (self.m + self.n + 2) * self.width()
    }

    /// The rows that hold A.
    #[inline(always)]
    pub fn upper(self) -> Range<usize> {
        1..1 + self.m
    }

    /// The n rows below A.
    #[inline(always)]
    pub fn lower(self) -> Range<usize> {
        1 + self.m..1 + self.m + self.n
    }
}

/// A tableau, as registers of type `V`. A *group* is the matrices that share registers.
pub(crate) struct Tableau<'a, T, V, const BATCH: bool> {
    pub data: &'a mut [T],
    pub layout: Layout,
    /// The numbers in a row.
    pub width: usize,
    /// The registers that a group has in each row.
    pub registers: usize,
    /// Whether column j meets (r − j) mod n.
    mirrored: bool,
    register: PhantomData<V>,
}

/// Two registers of columns that meet: each lane of `p` and a lane of `q`. They are
/// given as positions in a row, and may be the same.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub group: usize,
    pub p: usize,
    pub q: usize,
    shuffle: Shuffle,
    /// The lanes that have a partner other than themselves.
    pub paired: Mask,
    /// The lanes in which the column of `p` comes before its partner.
    pub p_first: Mask,
}

/// Which lane of `q` each lane of `p` meets.
#[derive(Clone, Copy)]
enum Shuffle {
    Xor(usize),
    Mirror { sum: usize, n: usize },
}

impl<'a, T: Real, V: Lanes<T>, const BATCH: bool> Tableau<'a, T, V, BATCH> {
    #[inline(always)]
    pub fn new(data: &'a mut [T], layout: Layout) -> Self {
        Self {
            data: &mut data[..layout.len()],
            layout,
            width: layout.width(),
            registers: if BATCH {
                layout.n
            } else {
                layout.n.div_ceil(V::LEN)
            },
            mirrored: false,
            register: PhantomData,
        }
    }

    /// The same tableau with the mirrored order of rounds, if that is possible and shorter.
    #[inline(always)]
    pub fn mirrored(&mut self) -> Option<Tableau<'_, T, V, BATCH>> {
        let shorter = !BATCH && V::LEN >= 8 && self.registers == 1 && self.layout.n < self.rounds();
        shorter.then_some(Tableau {
            data: self.data,
            width: MAX_LANES,
            registers: 1,
            mirrored: true,
            ..*self
        })
    }

    /// The rounds in a sweep. They count from 1.
    #[inline(always)]
    pub fn rounds(&self) -> usize {
        if self.mirrored {
            self.layout.n
        } else {
            self.layout.n.next_power_of_two() - 1
        }
    }

    #[inline(always)]
    pub fn groups(&self) -> usize {
        if BATCH { self.layout.count / V::LEN } else { 1 }
    }

    /// Where in a row the `k`th register of a group is.
    #[inline(always)]
    pub fn position(&self, group: usize, k: usize) -> usize {
        if BATCH {
            k * self.layout.count + group * V::LEN
        } else {
            k * V::LEN
        }
    }

    /// The lanes of the `k`th register that hold a column.
    #[inline(always)]
    pub fn in_use(&self, k: usize) -> Mask {
        lanes_below(if BATCH {
            V::LEN
        } else {
            V::LEN.min(self.layout.n - k * V::LEN)
        })
    }

    /// The lanes of the `k`th register that hold column `j`.
    #[inline(always)]
    pub fn lanes_of(&self, j: usize, k: usize) -> Mask {
        match BATCH {
            true => {
                if j == k {
                    Mask::MAX
                } else {
                    0
                }
            }
            false => Mask::from(j / V::LEN == k) << (j % V::LEN),
        }
    }

    /// The matrices, as bits, that have a column in these lanes of a group.
    #[inline(always)]
    pub fn matrices(group: usize, lanes: Mask) -> u64 {
        if BATCH {
            u64::from(lanes & lanes_below(V::LEN)) << (group * V::LEN)
        } else {
            u64::from(lanes != 0)
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize, position: usize) -> V {
        V::load(&self.data[row * self.width + position..])
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, position: usize, value: V) {
        value.store(&mut self.data[row * self.width + position..]);
    }

    /// Each lane's own matrix's number in column `j` of a row.
    #[inline(always)]
    pub fn entry(&self, group: usize, row: usize, j: usize) -> V {
        if BATCH {
            self.get(row, self.position(group, j))
        } else {
            V::splat(self.data[row * self.width + j])
        }
    }

    /// Combines the lanes that belong to one matrix, and gives each the result.
    #[inline(always)]
    pub fn across(mut x: V, combine: impl Fn(V, V) -> V) -> V {
        for level in 0..if BATCH { 0 } else { V::LEN.ilog2() } {
            x = combine(x, x.shuffle_xor(1 << level));
        }
        x
    }

    /// Calls `meet` on each pair of a round.
    #[inline(always)]
    pub fn for_pairs(&mut self, round: usize, mut meet: impl FnMut(&mut Self, Pair)) {
        let (apart, pattern) = if BATCH {
            (round, 0)
        } else if self.mirrored {
            (0, 1)
        } else {
            (round / V::LEN, round % V::LEN)
        };
        // Within a register, the column that comes first lacks the round's highest bit.
        let mut p_first = if apart > 0 {
            Mask::MAX
        } else {
            [0x5555, 0x3333, 0x0f0f, 0x00ff][pattern.ilog2() as usize % 4]
        };
        let (mut shuffle, mut paired) = (Shuffle::Xor(pattern), Mask::MAX);
        if self.mirrored {
            // Lanes up to the sum are mirrored among themselves, and so are the rest.
            let (sum, n) = (round - 1, self.layout.n);
            let middle = |twice: usize| Mask::from(twice.is_multiple_of(2)) << (twice / 2);
            p_first = lanes_below(sum.div_ceil(2))
                | lanes_below((sum + n).div_ceil(2)) & !lanes_below(sum + 1);
            (shuffle, paired) = (Shuffle::Mirror { sum, n }, !(middle(sum) | middle(sum + n)));
        }
        for k in 0..self.registers {
            // The last register may hold so few columns that none of them meet.
            let is_idle = !BATCH && !self.mirrored && apart == 0 && self.in_use(k) & !p_first == 0;
            if (k..self.registers).contains(&(k ^ apart)) && !is_idle {
                for group in 0..self.groups() {
                    let (p, q) = (self.position(group, k), self.position(group, k ^ apart));
                    meet(
                        self,
                        Pair {
                            group,
                            p,
                            q,
                            shuffle,
                            paired,
                            p_first,
                        },
                    );
                }
            }
        }
    }

    /// `x` with each lane moved to its partner's.
    #[inline(always)]
    pub fn facing(x: V, pair: Pair) -> V {
        match pair.shuffle {
            _ if BATCH => x,
            Shuffle::Xor(pattern) => x.shuffle_xor(pattern),
            Shuffle::Mirror { sum, n } => x.shuffle_mirror(sum, n),
        }
    }

    /// Replaces the pair's entries (x, y) in each of `rows` by `map(x, y)`.
    #[inline(always)]
    pub fn map_rows(&mut self, rows: Range<usize>, pair: Pair, map: impl Fn(V, V) -> (V, V)) {
        let width = self.width;
        assert!(pair.p + V::LEN <= width && pair.q + V::LEN <= width);
        let mut rest = &mut self.data[rows.start * width..rows.end * width];
        while let Some(row) = rest.split_off_mut(..width) {
            let (x, y) = map(
                V::load(&row[pair.p..]),
                Self::facing(V::load(&row[pair.q..]), pair),
            );
            if BATCH || pair.p != pair.q {
                Self::facing(y, pair).store(&mut row[pair.q..]);
            }
            x.store(&mut row[pair.p..]);
        }
    }

    /// Sorts the columns of the rows above `end` so that row 0 descends, by Batcher's bitonic
    /// network, whose comparisons are rounds too.
    #[inline(always)]
    pub fn sort(&mut self, end: usize) {
        for merged in 1..=self.layout.n.next_power_of_two().ilog2() {
            for level in (0..merged).rev() {
                let round = if level + 1 == merged {
                    (1 << merged) - 1
                } else {
                    1 << level
                };
                self.for_pairs(
                    round,
                    #[inline(always)]
                    |all, pair| {
                        let (x, y) = (all.get(0, pair.p), Self::facing(all.get(0, pair.q), pair));
                        let exchange = x.less(y) & pair.p_first | y.less(x) & !pair.p_first;
                        all.map_rows(
                            0..end,
                            pair,
                            #[inline(always)]
                            |x, y| (y.select(exchange, x), x.select(exchange, y)),
                        );
                    },
                );
            }
        }
    }
}
