//! The 2×2 blocks on the diagonal of a Schur form.
//!
//! ```text
//! [a b]     λ = (a + d)/2 ± √(p² + b·c),     p = (a − d)/2
//! [c d]
//! ```
//!
//! A block is made triangular if its type has that square root. If not, it is brought to *standard form*: a = d,
//! and b and c have opposite signs. Its eigenvalues are then a ± i·√|b|·√|c|, in which nothing cancels.

use core_mat::simd::Lanes;
use core_mat::{MatRef, Real, Scalar};

use super::size;
use crate::reduce::hessenberg::Hessenberg;
use crate::transform::rotation::hypot;
use crate::transform::short::Short;

/// A block, by rows.
#[derive(Clone, Copy)]
pub(super) struct Block<T>(pub [[T; 2]; 2]);

/// The eigenvalues of a block, and a vector of the first. The second is the nearer to d.
pub(super) struct Roots<T> {
    first: T,
    pub second: T,
    vector: [T; 2],
}

impl<T: Scalar> Block<T> {
    /// The block that starts in row `k`.
    #[inline(always)]
    pub fn at(h: MatRef<'_, T>, k: usize) -> Self {
        let h = h.block(k..k + 2, k..k + 2);
        Self([[h[(0, 0)], h[(0, 1)]], [h[(1, 0)], h[(1, 1)]]])
    }

    /// The eigenvalues or, if they are complex and the type is real, their imaginary part.
    #[inline(always)]
    pub fn roots(self) -> Result<Roots<T>, T::Real> {
        let [[a, b], [c, d]] = self.0;
        let p = (a - d).times(T::Real::HALF);
        let unit = (size(p) + size(b) + size(c)).binade();
        let scale = T::Real::ONE / unit;
        let discriminant = p.times(scale) * p.times(scale) + b.times(scale) * c.times(scale);
        if !T::IS_COMPLEX && discriminant.re() < T::Real::ZERO {
            return Err((-discriminant.re()).sqrt() * unit);
        }
        // The root takes the sign that does not cancel p.
        let root = discriminant.sqrt();
        let sign = (p.times(scale).conj() * root).re().direction();
        let z = p + root.times(sign * unit);
        Ok(Roots {
            first: d + z,
            second: match z == T::ZERO {
                true => d,
                false => d - b.divided_by(z) * c,
            },
            vector: [z, c],
        })
    }

    /// The standard form of a real block whose eigenvalues have this `imaginary` part, and the first column of the
    /// reflector that leads to it.
    ///
    /// A rotation by θ keeps b − c, and turns the vector (a − d, b + c) by 2θ. It is to end at (0, ±ρ).
    fn standard(self, imaginary: T::Real) -> (Self, [T; 2]) {
        let [[a, b], [c, d]] = self.0.map(|row| row.map(|x| x.re()));
        let (half, sign) = (T::Real::HALF, (b + c).direction());
        let rho = hypot(a - d, b + c);
        // One new entry is a sum in which nothing cancels, and the other follows from their product.
        let large = half * (rho + (b - c).abs()) * sign;
        let small = -(imaginary / large) * imaginary;
        let (upper, lower) = match (b - c) * sign >= T::Real::ZERO {
            true => (large, small),
            false => (small, large),
        };
        // A reflector is that rotation with one column negated.
        let block = [[half * (a + d), -upper], [-lower, half * (a + d)]];
        let first = [(b + c).abs() + rho, (d - a) * sign];
        (
            Self(block.map(|row| row.map(T::from_real))),
            first.map(T::from_real),
        )
    }

    /// The triangular or standard form, and the reflector that leads to it, unless the block has that form.
    #[inline(never)]
    fn reduced(self) -> Option<(Self, Short<T, 2>)> {
        let ([[a, b], [c, d]], zero) = (self.0, T::Real::ZERO);
        let is_standard = a == d && b != T::ZERO && (b.re() < zero) != (c.re() < zero);
        if c == T::ZERO || !T::IS_COMPLEX && is_standard {
            return None;
        }
        Some(match self.roots() {
            Ok(roots) => {
                let p = Short::annihilate(roots.vector).0;
                let upper = p.of_column([p.of_row([a, b])[1], p.of_row([c, d])[1]])[0];
                (Self([[roots.first, upper], [T::ZERO, roots.second]]), p)
            }
            Err(imaginary) => {
                let (mut block, first) = self.standard(imaginary);
                if block.0[0][1] == T::ZERO {
                    // That entry has underflowed. Exchanging the two vectors makes the block triangular.
                    block.0 = [[block.0[0][0], -block.0[1][0]], [T::ZERO, block.0[1][1]]];
                    return Some((block, Short::annihilate([-first[1], first[0]]).0));
                }
                (block, Short::annihilate(first).0)
            }
        })
    }
}

impl<T: Scalar> Hessenberg<'_, T> {
    /// Makes the block that starts in row `k` triangular, or else standard. It has split from the rest.
    #[doc(alias = "dlanv2")]
    #[inline(always)]
    pub(super) fn standardize<V: Lanes<T>>(&mut self, k: usize) {
        if let Some((Block([[a, b], [c, d]]), p)) = Block::at(self.h.view(), k).reduced() {
            let (reach, mut h) = (self.reach(&(k..k + 2)), self.h.block_mut(k.., k..));
            (h[(0, 0)], h[(0, 1)], h[(1, 0)], h[(1, 1)]) = (a, b, c, d);
            self.reflect_around::<V, 2>((p, k), k..k + 2, reach);
        }
    }
}

/// The order of the block that starts in row `k` of a Schur form.
#[inline(always)]
pub(crate) fn order_from<T: Scalar>(t: MatRef<'_, T>, k: usize) -> usize {
    1 + usize::from(!T::IS_COMPLEX && k + 1 < t.ncols() && t[(k + 1, k)] != T::ZERO)
}

/// The order of the block that ends before row `end`.
#[inline(always)]
pub(crate) fn order_before<T: Scalar>(t: MatRef<'_, T>, end: usize) -> usize {
    if end < 2 { 1 } else { order_from(t, end - 2) }
}

/// The parts of the eigenvalue in row `k` of a Schur form. Of a pair, the one above the axis is first.
#[inline(always)]
pub(crate) fn value_in<T: Scalar>(t: MatRef<'_, T>, k: usize) -> (T::Real, T::Real) {
    let imaginary = |j: usize| t[(j, k)].abs().sqrt() * t[(k, j)].abs().sqrt();
    match (order_before(t, k + 1), order_from(t, k)) {
        (2, _) => (t[(k, k)].re(), -imaginary(k - 1)),
        (_, 2) => (t[(k, k)].re(), imaginary(k + 1)),
        _ => (t[(k, k)].re(), t[(k, k)].im()),
    }
}
