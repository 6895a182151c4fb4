//! Measures nalgebra's SVD, which is compiled for each size.

#![no_std]
#![no_main]

use nalgebra::SMatrix;
use scree_firmware::probe::Factors;

macro_rules! sized {
    ($name:ident, $m:literal, $n:literal) => {
        #[inline(never)]
        fn $name(a: &[f32], f: &mut Factors) -> bool {
            let svd = SMatrix::<f32, $m, $n>::from_column_slice(a).svd(true, true);
            let (Some(u), Some(v_t)) = (svd.u, svd.v_t) else {
                return false;
            };
            f.u[..$m * $n].copy_from_slice(u.as_slice());
            f.s[..$n].copy_from_slice(svd.singular_values.as_slice());
            f.v[..$n * $n].copy_from_slice(v_t.transpose().as_slice());
            true
        }
    };
}

sized!(three, 3, 3);
sized!(six, 6, 6);
sized!(sixteen_by_eight, 16, 8);

#[cortex_m_rt::entry]
fn main() -> ! {
    scree_firmware::probe::svd(&mut |a, m, _, f| match m {
        3 => three(a, f),
        6 => six(a, f),
        _ => sixteen_by_eight(a, f),
    })
}
