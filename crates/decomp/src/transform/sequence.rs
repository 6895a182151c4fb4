//! An orthogonal matrix kept as the product of the reflectors that built it.

use core_mat::{MatMut, MatRef, Scalar};

use super::Reflector;

/// Q = H₀·H₁·…, where Hₖ acts on the rows from k + `offset` down.
///
/// Column k of `v` holds that reflector's vector from row k + `offset`, its leading 1 included.
/// What lies above belongs to someone else.
#[derive(Clone, Copy)]
pub(crate) struct Reflectors<'a, T: Scalar> {
    pub v: MatRef<'a, T>,
    pub tau: &'a [T::Real],
    pub offset: usize,
}

impl<'a, T: Scalar> Reflectors<'a, T> {
    /// The Q of a QR factorization, whose vectors start on the diagonal.
    pub fn of_qr(v: MatRef<'a, T>, tau: &'a [T::Real]) -> Self {
        Self { v, tau, offset: 0 }
    }

    /// C ← Q·C. If `v` is not column-major, `spare` must hold one of its columns.
    #[doc(alias = "dormqr")]
    pub fn apply(self, mut c: MatMut<'_, T>, spare: &mut [T]) {
        #[cfg(feature = "alloc")]
        if self.tau.len().min(2 * c.ncols()) >= crate::tuning::get().strips_order
            && let Some(groups) = super::strips::groups_of(self)
        {
            return groups.apply(c);
        }
        #[cfg(feature = "alloc")]
        if super::short_strips::suits(c.shape()) {
            return super::short_strips::apply(&self, c);
        }
        for (k, &tau) in self.tau.iter().enumerate().rev() {
            let (m, start) = (self.v.nrows(), k + self.offset);
            let v = if self.v.is_col_major() {
                self.v.col(k)
            } else {
                (start..m).for_each(|i| spare[i] = self.v[(i, k)]);
                &spare[..m]
            };
            Reflector { tau, v, start }.apply_left(c.reborrow());
        }
    }
}
