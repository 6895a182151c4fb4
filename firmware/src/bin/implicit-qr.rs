//! Measures `implicit_qr::eigen_into`, at a size chosen at run time.

#![no_std]
#![no_main]

use stats::decomp::{MatMut, MatRef, Triangle, implicit_qr};

#[cortex_m_rt::entry]
fn main() -> ! {
    let mut scratch = [0.0; implicit_qr::scratch_len(6)];
    scree_firmware::probe::eigen(&mut |a, n, _, f| {
        let (a, z) = (
            MatRef::from_col_major(a, n, n),
            MatMut::from_col_major(&mut f.v[..n * n], n, n),
        );
        implicit_qr::eigen_into(a, Triangle::Both, &mut f.s[..n], z, &mut scratch).is_ok()
    })
}
