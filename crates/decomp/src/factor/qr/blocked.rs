//! Householder QR at the speed of matrix products.
//!
//! A panel of columns is factored on its own, and threads then update the rest of the matrix with
//! its reflectors as one block. Where there is no memory for that, they are applied one by one.
//!
//! The benchmark's `hard-tall` suite pays for it.

use core_mat::buffer::Buffer;
use core_mat::kernels::multiply;
use core_mat::{MatMut, MatRef, Scalar, threads};

use super::{Skip, move_to_r, tiled, unblocked};
use crate::factor::look_ahead::look_ahead;
use crate::factor::packed::{Packed, Right};
use crate::transform::Reflector;
use crate::transform::block::BlockReflector;
use crate::tuning;

/// See [`super::factor`]. Writes only the upper triangle of `r`.
pub(super) fn factor<T: Scalar>(
    a: MatMut<'_, T>,
    tau: &mut [T::Real],
    r: MatMut<'_, T>,
    skip: Skip<T>,
) {
    let (tuning, (m, n)) = (tuning::get(), a.shape());
    if m * n < tuning.qr_blocked_entries || n <= 2 * tuning.qr_leaf || m <= tuning.qr_leaf {
        unblocked::factor_skipping(a, tau, r, skip);
    } else if n <= 4 * tuning.qr_panel && m * size_of::<T>() <= tuning.tall_block_bytes / 2 {
        tiled::factor(a, tau, r, skip);
    } else if tau.len() > 2 * tuning.qr_panel {
        by_panels(a, tau, r, skip, tuning.qr_panel);
    } else {
        by_panels(a, tau, r, skip, tuning.qr_leaf);
    }
}

/// What remains to be factored, or a panel of it.
struct Corner<'a, T: Scalar> {
    a: MatMut<'a, T>,
    tau: &'a mut [T::Real],
    r: MatMut<'a, T>,
}

/// A panel's reflectors. They are also a `block`, unless all are the identity or memory is short.
struct Factored<'a, T: Scalar> {
    v: MatRef<'a, T>,
    tau: &'a [T::Real],
    block: Option<Block<'a, T>>,
}

/// A block reflector that many strips take. Its V is packed once for all of them, in both of its roles.
struct Block<'a, T> {
    q: BlockReflector<'a, T>,
    v: Packed<T>,
    v_adjoint: Buffer<T>,
}

impl<'a, T: Scalar> Block<'a, T> {
    fn new(v: MatRef<'a, T>, tau: &[T::Real]) -> Option<Self> {
        let (m, k) = v.shape();
        let mut v_adjoint = Buffer::try_new(m * k)?;
        MatMut::from_col_major(&mut v_adjoint, k, m).copy_from(v.adjoint());
        Some(Self {
            q: BlockReflector::new(v, tau).ok()?,
            v: Packed::of([v.into()]).ok()?,
            v_adjoint,
        })
    }

    /// C ← C − V·Tᴴ·Vᴴ·C, or nothing if memory is short.
    #[doc(alias = "dlarfb")]
    fn apply_adjoint(&self, c: MatMut<'_, T>) -> Option<()> {
        let ((m, k), n) = (self.q.v.shape(), c.ncols());
        let mut memory = Buffer::try_for_matrix(k, 2 * n)?;
        let (mut along, mut y) = memory.matrix(k, 2 * n).split_cols(n);
        multiply(
            along.reborrow(),
            MatRef::from_col_major(&self.v_adjoint, k, m),
            c.view(),
        );
        multiply(y.reborrow(), self.q.t().adjoint(), along.view());
        self.v.update(c, 0, Right::Given(y.view().into()));
        Some(())
    }
}

impl<T: Scalar> Factored<'_, T> {
    /// C ← Qᴴ·C.
    fn apply_adjoint(&self, mut c: MatMut<'_, T>) {
        let at_once = |block: &Block<'_, T>| block.apply_adjoint(c.reborrow()).is_some();
        if self.block.as_ref().is_some_and(at_once) {
            return;
        }
        for (start, &tau) in self.tau.iter().enumerate() {
            let v = self.v.col(start);
            Reflector { tau, v, start }.apply_left(c.reborrow());
        }
    }
}

fn by_panels<'a, T: Scalar>(
    a: MatMut<'a, T>,
    tau: &'a mut [T::Real],
    r: MatMut<'a, T>,
    mut skip: Skip<T>,
    width: usize,
) {
    let (first, mut rest) = Corner { a, tau, r }.split_panel(width);
    let mut block = first.factor(skip, rest.a.ncols() > 0);
    while let Some(panel) = block {
        // The top rows of the columns after the panel are finished by this update.
        let (reach, done) = (panel.v.nrows(), panel.tau.len());
        let update = |mut a: MatMut<'_, T>, r: MatMut<'_, T>| {
            panel.apply_adjoint(a.block_mut(..reach, ..));
            move_to_r(a.into_block(..done, ..), r.into_block(..done, ..));
        };
        let work = threads::work([
            reach,
            rest.a.ncols(),
            if panel.block.is_some() { 2 * done } else { 0 },
        ]);
        let (mut next, mut later) = rest.split_panel(width);
        skip = skip.after(done);
        let (more, strip) = (
            later.a.ncols() > 0,
            tuning::get().qr_panel.next_multiple_of(6),
        );
        let ahead = || {
            update(next.a.reborrow(), next.r.reborrow());
            next.below(done).factor(skip, more)
        };
        let strips = later
            .a
            .reborrow()
            .col_strips(strip)
            .zip(later.r.reborrow().col_strips(strip));
        block = look_ahead(work, ahead, strips, |((_, a), (_, r))| update(a, r));
        rest = later.below(done);
    }
}

impl<'a, T: Scalar> Corner<'a, T> {
    /// The next panel, and the columns after it. If no reflectors remain, all is one panel.
    fn split_panel(self, width: usize) -> (Self, Self) {
        let count = width.min(self.tau.len());
        let cols = if count == 0 { self.a.ncols() } else { count };
        let ((a, a_rest), (r, r_rest)) = (self.a.split_cols(cols), self.r.split_cols(cols));
        let (tau, tau_rest) = self.tau.split_at_mut(count);
        (
            Self { a, tau, r },
            Self {
                a: a_rest,
                tau: tau_rest,
                r: r_rest,
            },
        )
    }

    /// Drops the first `rows` rows.
    fn below(self, rows: usize) -> Self {
        Self {
            a: self.a.into_block(rows.., ..),
            r: self.r.into_block(rows.., ..),
            ..self
        }
    }

    /// Factors a panel, and returns what the update needs if `more` columns await one.
    fn factor(self, skip: Skip<T>, more: bool) -> Option<Factored<'a, T>> {
        let (count, reach) = (self.tau.len(), skip.reach(self.a.nrows(), self.tau.len()));
        let mut a = self.a.into_block(..reach, ..);
        factor(a.reborrow(), self.tau, self.r.into_block(..count, ..), skip);
        let reflects = self.tau.iter().any(|&tau| tau != T::Real::ZERO);
        let (v, tau) = (a.into_view(), &*self.tau);
        let block = (more && reflects).then(|| Block::new(v, tau));
        more.then(|| Factored {
            v,
            tau,
            block: block.flatten(),
        })
    }
}
