//! Measures nalgebra's symmetric eigen solver.

#![no_std]
#![no_main]

#[cortex_m_rt::entry]
fn main() -> ! {
    scree_firmware::probe::eigen(&mut |a, _, _, f| {
        let e = nalgebra::SMatrix::<f32, 6, 6>::from_column_slice(a).symmetric_eigen();
        f.s[..6].copy_from_slice(e.eigenvalues.as_slice());
        f.v[..36].copy_from_slice(e.eigenvectors.as_slice());
        true
    })
}
