//! The inverse of a triangle, for the truncated SVD.

pub(crate) fn invert_lower<T: core_mat::Real>(mut l: core_mat::MatMut<'_, T>) {
    let copy = l.view().to_mat();
    l.set_identity();
    super::Triangular::lower(copy.view()).solve(l);
}
