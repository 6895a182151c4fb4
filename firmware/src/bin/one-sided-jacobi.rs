//! Measures `one_sided_jacobi::svd_into`, at sizes chosen at run time.

#![no_std]
#![no_main]

use stats::decomp::{MatMut, MatRef, one_sided_jacobi};

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut scratch = [0.0; one_sided_jacobi::scratch_len(16, 8)];
    scree_firmware::probe::svd(&mut |a, m, n, f| {
        let u = MatMut::from_col_major(&mut f.u[..m * n], m, n);
        let v = MatMut::from_col_major(&mut f.v[..n * n], n, n);
        one_sided_jacobi::svd_into(
            MatRef::from_col_major(a, m, n),
            u,
            &mut f.s[..n],
            v,
            &mut scratch,
        )
        .is_ok()
    })
}
