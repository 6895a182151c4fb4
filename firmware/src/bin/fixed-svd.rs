//! Measures `fixed::svd`, which is compiled for each size.

#![no_std]
#![no_main]

use core::array::from_fn;

use scree_firmware::probe::Factors;
use stats::decomp::fixed;

#[inline(never)]
fn sized<const M: usize, const N: usize>(a: &[f32], f: &mut Factors) -> bool {
    let Ok(svd) = fixed::svd::<_, M, N>(&from_fn(|i| from_fn(|j| a[j * M + i]))) else {
        return false;
    };
    for j in 0..N {
        (0..M).for_each(|i| f.u[j * M + i] = svd.u[i][j]);
        (0..N).for_each(|i| f.v[j * N + i] = svd.v[i][j]);
        f.s[j] = svd.s[j];
    }
    true
}

#[cortex_m_rt::entry]
fn main() -> ! {
    scree_firmware::probe::svd(&mut |a, m, _, f| match m {
        3 => sized::<3, 3>(a, f),
        6 => sized::<6, 6>(a, f),
        _ => sized::<16, 8>(a, f),
    })
}
