//! One input and one check for every solver that is measured.

use core::hint::black_box;

/// Room for the largest case: column-major factors of A = U·diag(s)·Vᵀ. An eigen solver fills `v`.
pub struct Factors {
    /// m×n.
    pub u: [f32; 128],
    /// n values.
    pub s: [f32; 8],
    /// n×n.
    pub v: [f32; 64],
}

/// Takes a column-major matrix and its shape, and says whether it succeeded.
pub type Solver<'a> = &'a mut dyn FnMut(&[f32], usize, usize, &mut Factors) -> bool;

/// Measures `solver` on a pseudo-random m×n matrix, and says whether its answer is right.
#[inline(never)]
pub fn probe(name: &str, (m, n): (usize, usize), symmetric: bool, solver: Solver<'_>) -> bool {
    let (mut a, mut state) = ([0.0; 128], 1_u32);
    for x in &mut a[..m * n] {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        *x = (state >> 8) as f32 / 8_388_608.0 - 1.0;
    }
    for k in (0..m * n).filter(|k| symmetric && k % m < k / m) {
        a[k] = a[k % m * m + k / m];
    }
    let (mut f, mut solved) = (
        Factors {
            u: [0.0; 128],
            s: [0.0; 8],
            v: [0.0; 64],
        },
        false,
    );
    crate::measure(name, &mut || {
        solved = solver(black_box(&a[..m * n]), black_box(m), black_box(n), &mut f)
    });

    let u = if symmetric { &f.v[..] } else { &f.u[..] };
    let close = |x: f32, y: f32| (x - y).abs() < 8.0 * m as f32 * f32::EPSILON;
    let rebuilt = |k: usize| {
        (0..n)
            .map(|c| u[c * m + k % m] * f.s[c] * f.v[c * n + k / m])
            .sum()
    };
    let orthonormal = |q: &[f32], rows: usize| {
        let dot = |i: usize, j: usize| (0..rows).map(|r| q[i * rows + r] * q[j * rows + r]).sum();
        (0..n * n).all(|k| close(dot(k % n, k / n), if k % n == k / n { 1.0 } else { 0.0 }))
    };
    solved
        && (0..m * n).all(|k| close(rebuilt(k), a[k]))
        && orthonormal(u, m)
        && orthonormal(&f.v, n)
}

/// Probes an SVD at three shapes, and exits.
pub fn svd(solver: Solver<'_>) -> ! {
    let shapes = [("3x3", (3, 3)), ("6x6", (6, 6)), ("16x8", (16, 8))];
    crate::exit(
        shapes
            .into_iter()
            .all(|(name, shape)| probe(name, shape, false, solver)),
    )
}

/// Probes an eigen solver, and exits.
pub fn eigen(solver: Solver<'_>) -> ! {
    crate::exit(probe("6x6", (6, 6), true, solver))
}
