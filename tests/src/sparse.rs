//! Sparse symmetric matrices, and the check of their factorizations against dense answers.

use crate::random::Random;
use crate::systems::{Verdict, side, solves, under};
use core_mat::{Complex, Mat, Real, Scalar, SparseMat};
use decomp::Error;
use decomp::sparse::{Analysis, Factorization, Inertia, Ordering};
use std::f64::consts::PI;

/// Every kind of order.
pub const ORDERINGS: [Ordering; 4] = [
    Ordering::Auto,
    Ordering::MinimumDegree,
    Ordering::NestedDissection,
    Ordering::Natural,
];

/// The pairs of neighbours in a grid with these sides.
fn grid_edges(sides: &[usize]) -> Vec<(usize, usize)> {
    let (n, mut step, mut edges) = (sides.iter().product(), 1, Vec::new());
    for &side in sides {
        edges.extend(
            (0..n)
                .filter(|i| i / step % side > 0)
                .map(|i| (i, i - step)),
        );
        step *= side;
    }
    edges
}

/// The Laplacian of a grid whose edge is held fixed.
pub fn grid(sides: &[usize]) -> SparseMat {
    let n = sides.iter().product();
    let edges = grid_edges(sides).into_iter();
    let beside = edges.flat_map(|(i, j)| [(i, j, -1.0), (j, i, -1.0)]);
    let diagonal = (0..n).map(|i| (i, i, 2.0 * sides.len() as f64));
    SparseMat::from_triplets(n, n, beside.chain(diagonal)).unwrap()
}

/// Its eigenvalues, ascending.
pub fn grid_eigenvalues(sides: &[usize]) -> Vec<f64> {
    let mut values = vec![0.0];
    for &side in sides {
        let of_line = |k: usize| 4.0 * (k as f64 * PI / (2 * side + 2) as f64).sin().powi(2);
        let sums = (1..=side).flat_map(|k| values.iter().map(move |x| x + of_line(k)));
        values = sums.collect();
    }
    values.sort_by(f64::total_cmp);
    values
}

/// The order, which is at most `most`, and the entries below the diagonal of a pattern of some kind.
fn pattern(random: &mut Random, most: usize) -> (usize, Vec<(usize, usize)>) {
    let (n, few, kind) = (1 + random.below(most), 1 + random.below(4), random.below(9));
    if kind < 2 {
        let longest = (n as f64).powf(1.0 / f64::from(2 + kind as u8)).round() as usize;
        let sides = Vec::from_iter((0..2 + kind).map(|_| longest - random.below(longest) / 3));
        return (sides.iter().product(), grid_edges(&sides));
    }
    let pairs = (0..n).flat_map(|i| (0..i).map(move |j| (i, j)));
    let edges = pairs.filter(|&(i, j)| match kind {
        2 => i - j <= few,
        3 => j < few || random.below(4 * n) == 0,
        4 => i % few == j % few && random.below(8) == 0,
        5 => i >= n / 2 && j < n / 2 && (i - j == n / 2 || random.below(n) < few),
        6 => i / (6 * few) == j / (6 * few) || random.below(8 * n) == 0,
        7 => j == i / 2,
        _ => random.below(n) < 2 * few,
    });
    (n, edges.collect())
}

/// The kinds of values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Values {
    /// The diagonal outweighs the rest of its row.
    Definite,
    /// All are standard normal.
    Indefinite,
    /// The diagonal is zero, or nearly, so that most pivots must be pairs.
    Hollow,
    /// −1, 0 and 1, which give exact ties and singular matrices.
    Whole,
}

impl Values {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Definite, Self::Indefinite, Self::Hollow, Self::Whole];

    /// A Hermitian matrix with some pattern, of about `most` rows or fewer.
    pub fn matrix<T: Scalar>(self, random: &mut Random, most: usize) -> SparseMat<T> {
        let (n, edges) = pattern(random, most);
        let order = random.permutation(n);
        let small = [0.0, 1e-12, 1e-3][random.below(3)];
        let mut draw = || match self {
            Self::Whole => random.below(3) as f64 - 1.0,
            _ => random.normal(),
        };
        let (mut sums, mut entries) = (vec![0.0; n], Vec::new());
        for (i, j) in edges {
            let x = Complex::new(draw(), draw());
            (sums[i], sums[j]) = (sums[i] + x.abs(), sums[j] + x.abs());
            entries.extend([(order[i], order[j], x), (order[j], order[i], x.conj())]);
        }
        for (&i, sum) in order.iter().zip(sums) {
            let x = match self {
                Self::Definite => sum + 0.01,
                Self::Hollow => small * draw(),
                _ => draw(),
            };
            entries.extend((x != 0.0).then_some((i, i, x.into())));
        }
        let entries = entries.iter().map(|&(i, j, x)| (i, j, x.converted()));
        SparseMat::from_triplets(n, n, entries).unwrap()
    }
}

/// Checks a matrix of any kind, real or complex.
pub fn check_any<T: Real>(random: &mut Random) -> Verdict {
    fn run<T: Scalar>(random: &mut Random) -> Verdict {
        let (values, most) = (Values::ALL[random.below(4)], [6, 20, 70][random.below(3)]);
        let (a, ordering) = (values.matrix::<T>(random, most), ORDERINGS[random.below(4)]);
        check(&a, ordering).map_err(|fault| format!("{fault}, by {ordering:?} on\n{a:?}"))
    }
    [run::<T>, run::<T>, run::<Complex<T>>][random.below(3)](random)
}

/// Checks the factorizations of `a` against its dense eigenvalues, and their solutions by LAPACK's ratio.
pub fn check<T: Scalar>(a: &SparseMat<T>, ordering: Ordering) -> Verdict {
    let (dense, text) = (a.to_dense(), |error: Error| error.to_string());
    let values = decomp::symmetric_eigenvalues(&dense).map_err(text)?;
    let values = Vec::from_iter(values.iter().map(|x| x.to_f64()));
    let norm = values.iter().fold(0.0, |norm, x| x.abs().max(norm));
    let blur = 30.0 * T::Real::EPSILON.to_f64() * norm;
    let surely = |sign: f64| values.iter().filter(|&x| sign * x > blur).count();
    let counts = |found: Inertia| {
        let total = found.positive + found.negative + found.zero;
        (found.positive >= surely(1.0) && found.negative >= surely(-1.0) && total == values.len())
            .then_some(())
            .ok_or_else(|| format!("{found:?}, with the eigenvalues {values:?}"))
    };
    let is_regular = surely(1.0) + surely(-1.0) == values.len();
    let judge = |f: Factorization<T>| {
        counts(f.inertia())?;
        for cols in [1, 2, 3, 11] {
            let b: Mat<T> = side(dense.view(), cols);
            match f.solve(&b) {
                Err(Error::Overflow) if !is_regular => {}
                x => solves(dense.view(), x.map_err(text)?.view(), b.view())?,
            }
            // Refinement would hide a fault in the factors.
            let mut x = b.clone();
            if f.solve_in_place(x.view_mut()).is_ok() {
                solves(dense.view(), x.view(), b.view())?;
            }
        }
        if !is_regular {
            return Ok(());
        }
        let logs = values.iter().map(|x| x.abs().ln());
        let scale = values.iter().map(|x| norm / x.abs() + x.abs().ln().abs());
        let (found, sign) = (f.log_determinant(), (-1.0_f64).powi(surely(-1.0) as i32));
        under::<T>("sign", (found.sign - sign.converted()).abs().to_f64(), 1.0)?;
        let error = found.log_abs.to_f64() - logs.sum::<f64>();
        under::<T>("determinant", error.abs(), scale.sum())
    };

    let analysis = Analysis::with_ordering(a, ordering).map_err(text)?;
    counts(analysis.inertia(a).map_err(text)?)?;
    match analysis.ldlt(a) {
        Err(Error::Singular { .. }) if !is_regular => {}
        f => judge(f.map_err(text)?)?,
    }
    match analysis.cholesky(a) {
        Err(Error::NotPositiveDefinite { order }) => {
            let leading = decomp::symmetric_eigenvalues(dense.block(..order, ..order));
            (leading.map_err(text)?[order - 1].to_f64() <= blur)
                .then_some(())
                .ok_or_else(|| format!("the leading block of order {order} is definite"))
        }
        f => judge(f.map_err(text)?),
    }
}
