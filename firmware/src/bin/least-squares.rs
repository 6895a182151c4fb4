//! Measures `least_squares::solve_into` on a cubic fit, and checks it against the pseudo-inverse.

#![no_std]
#![no_main]

use core::array::from_fn;
use core::hint::black_box;

use scree_firmware::{exit, measure};
use stats::decomp::{MatMut, MatRef, least_squares, pseudo_inverse};

const POINTS: usize = 16;
const EXACT: [f32; 4] = [3.0, -2.0, 0.5, 1.0];

#[cortex_m_rt::entry]
fn main() -> ! {
    let powers = |t: f32| [1.0, t, t * t, t * t * t];
    let a: [[f32; 4]; POINTS] = black_box(from_fn(|i| powers(i as f32 / 8.0 - 1.0)));
    let b = a.map(|row| (0..4).map(|j| row[j] * EXACT[j]).sum::<f32>());

    let (mut x, mut residual, mut rank) = ([0.0; 4], [0.0; POINTS], None);
    let mut scratch = [0.0; least_squares::scratch_len(POINTS, 4, 1)];
    measure("16x4", &mut || {
        let x = MatMut::from_col_major(&mut x, 4, 1);
        let residual = MatMut::from_col_major(&mut residual, POINTS, 1);
        rank = least_squares::solve_into(&a, MatRef::from(&b[..]), x, residual, &mut scratch).ok();
    });

    let mut inverse = [0.0; 4 * POINTS];
    let mut scratch = [0.0; pseudo_inverse::scratch_len(POINTS, 4)];
    let view = MatMut::from_col_major(&mut inverse, 4, POINTS);
    let inverted = pseudo_inverse::invert_into(&a, view, &mut scratch) == Ok(4);
    let by_inverse = |j: usize| (0..POINTS).map(|i| inverse[4 * i + j] * b[i]).sum::<f32>();
    let agrees = (0..4).all(|j| (by_inverse(j) - EXACT[j]).abs() < 1e-4);
    exit(rank == Some(4) && x == EXACT && inverted && agrees)
}
