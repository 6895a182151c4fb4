//! The general eigenproblem of structured matrices, real and complex.

use super::{Verdict, structured};
use crate::general::{Hard, examine_eigen, examine_schur};
use crate::random::Random;
use core_mat::{Complex, Mat, Real, Scalar};

pub(super) fn check<T: Real>(random: &mut Random) -> Verdict {
    let reach = [3, 5, 8, 16, 40][random.below(5)];
    let (n, families) = (1 + random.below(reach), Hard::all());
    let a = match random.below(4) {
        0 => families[random.below(families.len())].matrix(n, random.below(1 << 30) as u64),
        _ => structured::<T>(random, n, n),
    };
    match random.below(3) {
        0 => examine(
            &a.zip_map(&structured::<T>(random, n, n), Complex::new),
            random,
        ),
        _ => examine(&a, random),
    }
}

fn examine<T: Scalar>(a: &Mat<T>, random: &mut Random) -> Verdict {
    let verdict = examine_eigen(a.view()).and_then(|()| examine_schur(a.view(), random));
    verdict.map_err(|fault| format!("{fault}, on\n{a:?}"))
}
