//! One-sided Jacobi sweeps on a tableau, with scaled rotations.
//!
//! A rotation is c·(x + t·y, y − t·x). The factor c need not be applied: each column carries a
//! scale instead, and is √scale times what is stored. That halves the multiplications, and only
//! c² = 1/(1 + t²) is ever needed, so a rotation waits for one square root and one division.

use core_mat::Real;
use core_mat::simd::{Lanes, Mask};

use super::tableau::{MOST_COLS, Pair, Tableau};

/// Matrices that need more sweeps than this go to the general solvers. Six to eight is usual.
const MOST_SWEEPS: usize = 16;

/// The least squared length of a column that is rotated. Products of such squares are normal
/// numbers, and a shorter column is rounding error anyway.
#[inline(always)]
pub(super) fn least_square<T: Real>() -> T {
    T::EPSILON * T::EPSILON / T::from_usize(16)
}

/// (x, y) ← (x + `from_y`·y, y − `from_x`·x), for the stored columns of a pair.
struct Turn<V> {
    pair: Pair,
    from_y: V,
    from_x: V,
}

impl<T: Real, V: Lanes<T>, const BATCH: bool> Tableau<'_, T, V, BATCH> {
    /// Makes the columns of A orthogonal, rotating the rows above `end` with them. Returns the
    /// matrices, as bits, that did not converge.
    ///
    /// A matrix is done, and left alone, after a whole sweep of rotations so small that they
    /// cannot have disturbed each other. So its bits do not depend on the rest of its batch.
    #[inline(always)]
    pub fn orthogonalize(&mut self, end: usize) -> u64 {
        let rounds = self.rounds();
        let (mut busy_in, mut unfinished) = ([u64::MAX; MOST_COLS], u64::MAX);
        let mut quiet = 0;
        for _ in 0..MOST_SWEEPS {
            for round in 1..rounds + 1 {
                let busy = self.round(round, end, unfinished);
                quiet = if busy == 0 { quiet + 1 } else { 0 };
                if quiet == rounds {
                    return 0;
                }
                if BATCH {
                    busy_in[round] = busy;
                    unfinished = busy_in[1..rounds + 1]
                        .iter()
                        .fold(0, |all, busy| all | busy);
                }
            }
        }
        if rounds == 0 { 0 } else { unfinished }
    }

    /// Rotates each pair of a round, in the `unfinished` matrices. Returns those in which a
    /// rotation was not small.
    #[inline(always)]
    fn round(&mut self, round: usize, end: usize, unfinished: u64) -> u64 {
        // Each rotation is applied while the next one waits for its square root.
        let (mut busy, mut waiting) = (0, None);
        self.for_pairs(
            round,
            #[inline(always)]
            |all, pair| {
                let allowed = if BATCH {
                    (unfinished >> (pair.group * V::LEN)) as Mask
                } else {
                    pair.paired
                };
                let (turn, large) = all.find_turn(pair, allowed);
                busy |= Self::matrices(pair.group, large);
                all.apply(core::mem::replace(&mut waiting, turn), end);
            },
        );
        self.apply(waiting, end);
        busy
    }

    #[inline(always)]
    fn apply(&mut self, turn: Option<Turn<V>>, end: usize) {
        let Some(Turn {
            pair,
            from_y,
            from_x,
        }) = turn
        else {
            return;
        };
        self.map_rows(
            1..end,
            pair,
            #[inline(always)]
            |x, y| (from_y.mul_add(y, x), from_x.neg_mul_add(x, y)),
        );
    }

    /// The rotation for the `allowed` lanes of a pair, whose scales it updates, and the lanes in
    /// which it is not small.
    #[inline(always)]
    fn find_turn(&mut self, pair: Pair, allowed: Mask) -> (Option<Turn<V>>, Mask) {
        let [xx, yy, xy] = self.products(pair);
        let (x_scale, y_scale) = (self.get(0, pair.p), Self::facing(self.get(0, pair.q), pair));
        let (alpha, beta, twice) = (x_scale * xx, y_scale * yy, xy + xy);
        let both_scales = V::splat(T::from_usize(4)) * (x_scale * y_scale);
        let coupling = (xy * xy) * both_scales;

        // t = 2γ / (gap + √(gap² + 4γ²)), for the true dot product γ. The nudge avoids 0/0.
        let gap = (alpha - beta).abs() + V::splat(T::TWO * T::MIN_POSITIVE.sqrt());
        let root = gap.mul_add(gap, coupling).sqrt();
        let (sum, lengths) = (gap + root, alpha * beta);
        let least = V::splat(least_square());
        let noise = V::splat(T::from_usize(16) * T::EPSILON * T::EPSILON) * lengths;
        let turning = allowed & noise.less(coupling) & least.less(alpha) & least.less(beta);
        if (BATCH || V::LEN == 1) && turning == 0 {
            return (None, 0);
        }
        let x_grows = beta.less(alpha) | pair.p_first & !alpha.less(beta);
        let t = twice.select(x_grows, V::zero() - twice).keep(turning) / sum;

        let cosine_squared = (sum / (root + root)).select(turning, V::splat(T::ONE));
        self.map_rows(
            0..1,
            pair,
            #[inline(always)]
            |x, y| (cosine_squared * x, cosine_squared * y),
        );
        // A rotation changes other cosines by at most its angle times a cosine.
        let magnified = V::splat(T::from_usize(4) / T::EPSILON) * coupling;
        let large = turning & (lengths.less(magnified) | (gap * gap).less(magnified));
        (
            Some(Turn {
                pair,
                from_y: t * y_scale,
                from_x: t * x_scale,
            }),
            large,
        )
    }

    /// xᵀx, yᵀy and xᵀy over the rows of A, as they are stored.
    #[inline(always)]
    fn products(&self, pair: Pair) -> [V; 3] {
        let width = self.width;
        assert!(pair.p + V::LEN <= width && pair.q + V::LEN <= width);
        let mut rest = &self.data[width..(1 + self.layout.m) * width];
        // Two sets of sums take turns, so that additions overlap.
        let (mut sums, mut others) = ([V::zero(); 3], [V::zero(); 3]);
        while let Some(row) = rest.split_off(..width) {
            let (x, y) = (
                V::load(&row[pair.p..]),
                Self::facing(V::load(&row[pair.q..]), pair),
            );
            sums = [
                x.mul_add(x, sums[0]),
                y.mul_add(y, sums[1]),
                x.mul_add(y, sums[2]),
            ];
            if V::LEN > 1 {
                core::mem::swap(&mut sums, &mut others);
            }
        }
        if V::LEN > 1 {
            [
                sums[0] + others[0],
                sums[1] + others[1],
                sums[2] + others[2],
            ]
        } else {
            sums
        }
    }
}
