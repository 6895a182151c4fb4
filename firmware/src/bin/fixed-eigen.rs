//! Measures `fixed::symmetric_eigen`.

#![no_std]
#![no_main]

use core::array::from_fn;

use stats::decomp::fixed;

#[cortex_m_rt::entry]
fn main() -> ! {
    scree_firmware::probe::eigen(&mut |a, _, _, f| {
        let Ok(e) = fixed::symmetric_eigen::<_, 6>(&from_fn(|i| from_fn(|j| a[j * 6 + i]))) else {
            return false;
        };
        (0..36).for_each(|k| f.v[k] = e.vectors[k % 6][k / 6]);
        f.s[..6].copy_from_slice(&e.values);
        true
    })
}
