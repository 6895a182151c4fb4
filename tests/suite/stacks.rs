//! Stacks of small matrices whose shape is known only at run time. Every kind of matrix shares one stack.

use crate::sweep::{Report, Shape, Sweep, Tuning, both_ways, every_set};
use core_mat::{Mat, MatRef, Real, Scalar};
use decomp::Triangle;
use decomp::batch::stack::{Job, Places};
use scree_tests::matrices::Kind;
use scree_tests::yardstick::{LIMIT, eigen_ratios, orthogonality, product_residual, svd_ratios};
use std::slice::from_ref;

/// The parts of one matrix's results.
type Found<T> = (Mat<T>, Vec<<T as Scalar>::Real>, Mat<T>);
/// The shape of the first part, the count of reals, and the shape of the second.
type Shapes = (Shape, usize, Shape);
/// The error ratio of the results for an A and a B.
type Judge<'a, T> = &'a dyn Fn(&Mat<T>, &Mat<T>, &Found<T>) -> f64;

const NONE: Shape = (0, 0);

/// The results for each matrix that is not declined.
fn run<T: Scalar>(job: Job, a: &[Mat<T>], b: &[Mat<T>], shapes: Shapes) -> Vec<Option<Found<T>>> {
    let rows = |all: &[Mat<T>]| Vec::from_iter(all.iter().flat_map(|a| a.t().entries()));
    let room = |(m, n): Shape| vec![T::ZERO; a.len() * m * n];
    let (mut first, mut second) = (room(shapes.0), room(shapes.2));
    let mut reals = vec![T::Real::ZERO; a.len() * shapes.1];
    let to = &mut Places {
        first: &mut first,
        reals: &mut reals,
        second: &mut second,
    };
    let declined = job.run(a[0].shape(), [&rows(a), &rows(b)], to).unwrap();
    let nth = |all: &[T], k: usize, (m, n): Shape| {
        MatRef::from_row_major(&all[k * m * n..][..m * n], m, n).to_mat()
    };
    let found = |k: usize| {
        let reals = reals[k * shapes.1..][..shapes.1].to_vec();
        (nth(&first, k, shapes.0), reals, nth(&second, k, shapes.2))
    };
    Vec::from_iter((0..a.len()).map(|k| (!declined.contains(&k)).then(|| found(k))))
}

/// Judges each result for the matrices that `make` gives. A normal random one must not be declined, one
/// with a NaN in its last row must be, and each must have the bits that it has alone.
fn examine<T: Scalar>(
    report: &mut Report,
    (job, shapes): (Job, Shapes),
    make: &dyn Fn(Kind) -> Mat<T>,
    error: Judge<T>,
) {
    let (kinds, mut bad) = (Kind::all(), make(Kind::Normal));
    let (m, n) = bad.shape();
    if job.group::<T>((m, n)).is_none() {
        return;
    }
    bad[(m - 1, n - 1)] = T::from_real(Real::from_f64(f64::NAN));
    let a = Vec::from_iter(kinds.iter().map(|&kind| make(kind)).chain([bad]));
    let cols = if let Job::Solve(cols) = job { cols } else { 0 };
    let b = Vec::from_iter((0..a.len()).map(|k| Kind::Uniform.matrix(m, cols, k as u64)));
    let all = run(job, &a, &b, shapes);
    check!(report, all[kinds.len()].is_none(), "{job:?} took a NaN");
    for (k, kind) in kinds.into_iter().enumerate() {
        let alone = run(job, &a[k..=k], &b[k..=k], shapes);
        check!(report, alone[0] == all[k], "{job:?} of {kind:?} alone");
        match &all[k] {
            Some(found) => {
                let error = error(&a[k], &b[k], found);
                report.under(format_args!("{job:?} of {kind:?}"), error, LIMIT);
            }
            None => check!(report, kind != Kind::Normal, "{job:?} declined"),
        }
    }
}

/// ‖A·X − B‖ / (‖A‖·‖X‖·n·ε).
fn residual<T: Scalar>(a: &Mat<T>, x: &Mat<T>, b: &Mat<T>) -> f64 {
    let level = a.norm_1().to_f64() * x.norm_1().to_f64() * T::Real::EPSILON.to_f64();
    (a * x - b).norm_1().to_f64() / (level * a.nrows() as f64)
}

fn systems<T: Scalar>(sweep: &mut Sweep) {
    sweep.each([1, 2, 3, 4, 7, 12], |&n, report| {
        let make = &|kind: Kind| kind.matrix::<T>(n, n, 5);
        for cols in [1, 3] {
            let job = (Job::Solve(cols), ((n, cols), 0, NONE));
            examine(report, job, make, &|a, b, x| residual(a, &x.0, b));
        }
        let (square, identity) = (((n, n), 0, NONE), Mat::identity(n, n));
        examine(report, (Job::Inverse, square), make, &|a, _, x| {
            residual(a, &x.0, &identity)
        });

        // The logarithm moves by up to the condition number times the backward error.
        let distance = |a: &Mat<T>, sign: T, log: f64| {
            let f = decomp::lu(a).unwrap();
            let (exact, rounding) = (f.log_determinant(), T::Real::EPSILON.to_f64());
            let error = (sign - exact.sign).abs().to_f64() + (log - exact.log_abs.to_f64()).abs();
            error / (rounding * (n as f64 / f.reciprocal_condition().to_f64() + log.abs()))
        };
        let job = (Job::LogDeterminant, ((1, 1), 1, NONE));
        examine(report, job, make, &|a, _, (sign, log, _)| {
            distance(a, sign[(0, 0)], log[0].to_f64())
        });
        let job = (Job::Determinant, ((1, 1), 0, NONE));
        examine(report, job, make, &|a, _, (found, ..)| {
            let (found, exact) = (found[(0, 0)], decomp::lu(a).unwrap().determinant());
            match (T::Real::MIN_POSITIVE..T::Real::MAX).contains(&exact.abs()) {
                true => distance(a, found.direction(), found.abs().to_f64().ln()),
                false if exact.is_finite() => (found.abs() / T::Real::MIN_POSITIVE).to_f64(),
                false => LIMIT * f64::from(found.is_finite()),
            }
        });
    });
}

/// `a` with NaN outside one triangle.
fn only<T: Scalar>(a: &Mat<T>, triangle: Triangle) -> Mat<T> {
    let is_read = |i, j| i == j || (i < j) == (triangle == Triangle::Upper);
    let nan = T::from_real(Real::from_f64(f64::NAN));
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| match is_read(i, j) {
        true => a[(i, j)],
        false => nan,
    })
}

/// The inverse of [`only`], for a Hermitian matrix.
fn whole<T: Scalar>(a: &Mat<T>) -> Mat<T> {
    a.zip_map(
        &a.adjoint().to_mat(),
        |x, y| if x.is_finite() { x } else { y },
    )
}

fn symmetric<T: Scalar>(sweep: &mut Sweep) {
    let triangles = [Triangle::Lower, Triangle::Upper];
    let cases = crate::sweep::pairs([1, 2, 3, 5, 8], triangles);
    sweep.each(cases, |&(n, triangle), report| {
        let definite = &|kind: Kind| match kind.symmetric::<T>(n, 6) {
            a if kind == Kind::Normal => only(&(&a * &a + Mat::identity(n, n)), triangle),
            a => only(&a, triangle),
        };
        let job = (Job::Cholesky(triangle), ((n, n), 0, NONE));
        examine(report, job, definite, &|a, _, (f, ..)| {
            let (f, h) = (f.clone(), f.adjoint().to_mat());
            let (l, r) = if triangle == Triangle::Lower {
                (f, h)
            } else {
                (h, f)
            };
            let unit = l.norm_max().binade();
            let (l, r) = (l.map(|x| x.over(unit)), r.map(|x| x.times(unit)));
            product_residual(whole(a).view(), l.view(), r.view())
        });
        let job = (Job::Eigen(triangle), (NONE, n, (n, n)));
        examine(report, job, definite, &|a, _, (_, values, z)| {
            assert!(values.is_sorted_by(|x, y| x >= y));
            eigen_ratios(whole(a).view(), values, z.view()).worst()
        });
    });
}

fn rectangles<T: Scalar>(sweep: &mut Sweep) {
    let shapes = both_ways(&[(1, 1), (4, 1), (2, 2), (3, 2), (3, 3), (9, 4), (8, 8)]);
    sweep.each(shapes, |&(m, n), report| {
        let (k, make) = (m.min(n), &|kind: Kind| kind.matrix::<T>(m, n, 7));
        let of_qr = |a: &Mat<T>, q: &Mat<T>, r: &Mat<T>| {
            assert!((0..k).all(|j| r.col(j)[j + 1..].iter().all(|&x| x == T::ZERO)));
            assert!((0..k).all(|j| r[(j, j)].im() == T::Real::ZERO));
            product_residual(a.view(), q.view(), r.view()) + orthogonality(q.view())
        };
        for cols in [k, m] {
            let job = (Job::Qr(cols), ((m, cols), 0, (cols, n)));
            examine(report, job, make, &|a, _, (q, _, r)| of_qr(a, q, r));
        }
        let thin = |a: &Mat<T>, job, shapes| run(job, from_ref(a), &[], shapes).remove(0).unwrap();
        let job = (Job::Triangle, ((k, n), 0, NONE));
        examine(report, job, make, &|a, _, (r, ..)| {
            of_qr(a, &thin(a, Job::Qr(k), ((m, k), 0, (k, n))).0, r)
        });
        let job = (Job::Reflectors, ((m, n), 0, (1, k)));
        examine(report, job, make, &|a, _, (packed, _, taus)| {
            let q = (0..k).fold(Mat::identity(m, m), |q, j| {
                let mut v = Mat::from_fn(m, 1, |i, _| if i > j { packed[(i, j)] } else { T::ZERO });
                v[(j, 0)] = T::ONE;
                &q - (&q * &v).map(|x| x * taus[(0, j)]) * v.adjoint()
            });
            let r = Mat::from_fn(m, n, |i, j| if i <= j { packed[(i, j)] } else { T::ZERO });
            of_qr(a, &q, &r)
        });

        let factors = ((m, k), k, (n, k));
        examine(report, (Job::Svd, factors), make, &|a, _, (u, s, v)| {
            assert!(s.is_sorted_by(|x, y| x >= y));
            svd_ratios(a.view(), u.view(), s, v.view()).worst()
        });
        let job = (Job::SingularValues, (NONE, k, NONE));
        examine(report, job, make, &|a, _, (_, s, _)| {
            let (u, _, v) = thin(a, Job::Svd, factors);
            svd_ratios(a.view(), u.view(), s, v.view()).worst()
        });
        let job = (Job::PseudoInverse(&[0.01]), ((n, m), 0, NONE));
        examine(report, job, make, &|a, _, (x, ..)| {
            let (u, s, v) = thin(a, Job::Svd, factors);
            let rank = s.partition_point(|x| x.to_f64() > 0.01 * s[0].to_f64());
            let left = Mat::from_fn(n, rank, |i, j| v[(i, j)]);
            let right = Mat::from_fn(rank, m, |i, j| u[(j, i)].over(s[i]));
            product_residual(x.view(), left.view(), right.view())
        });
    });
}

#[test]
fn a_stack_of_systems_is_solved() {
    sweep!(every_set(Tuning::Normal), systems);
    sweep_complex!(every_set(Tuning::Normal), systems);
}

#[test]
fn a_stack_of_symmetric_matrices_is_read_from_one_triangle() {
    sweep!(every_set(Tuning::Normal), symmetric);
    sweep_complex!(every_set(Tuning::Normal), symmetric);
}

#[test]
fn a_stack_of_any_shape_has_a_qr_and_an_svd() {
    sweep!(every_set(Tuning::Normal), rectangles);
    sweep_complex!(every_set(Tuning::Normal), rectangles);
}
