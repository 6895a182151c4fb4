//! The borrowing solvers need exactly the scratch they ask for, wherever it is and whatever it holds.

use crate::layouts::{nan, only};
use crate::sweep::{Problem, Shape, Sweep, both_ways, default_setting, everywhere, pairs};
use core_mat::{Mat, MatRef, Real, Scalar};
use decomp::{EigenMethod, Error, SvdMethod, Triangle};
use decomp::{divide_conquer, golub_kahan, implicit_qr, one_sided_jacobi, two_sided_jacobi};
use scree_tests::matrices::Kind;
use scree_tests::solvers::{Answer, Job, Solver};

const GOLUB_KAHAN: Solver = Solver::Svd(SvdMethod::GolubKahan);
const ONE_SIDED: Solver = Solver::Svd(SvdMethod::Jacobi);
const IMPLICIT_QR: Solver = Solver::Eigen(EigenMethod::ImplicitQr);
const TWO_SIDED: Solver = Solver::Eigen(EigenMethod::Jacobi);
const DIVIDE_SVD: Solver = Solver::Svd(SvdMethod::DivideConquer);
const DIVIDE_EIGEN: Solver = Solver::Eigen(EigenMethod::DivideConquer);
const SOLVERS: [Solver; 6] = [
    GOLUB_KAHAN,
    ONE_SIDED,
    DIVIDE_SVD,
    IMPLICIT_QR,
    TWO_SIDED,
    DIVIDE_EIGEN,
];

fn scratch_len(solver: Solver, (m, n): Shape) -> usize {
    match solver {
        GOLUB_KAHAN => golub_kahan::scratch_len(m, n),
        ONE_SIDED => one_sided_jacobi::scratch_len(m, n),
        IMPLICIT_QR => implicit_qr::scratch_len(n),
        DIVIDE_SVD => divide_conquer::svd_scratch_len(m, n),
        DIVIDE_EIGEN => divide_conquer::eigen_scratch_len(n),
        _ => two_sided_jacobi::scratch_len(n),
    }
}

fn jobs(problem: &Problem) -> impl Iterator<Item = Job> {
    let vectors_only = matches!(problem.solver, DIVIDE_SVD | DIVIDE_EIGEN);
    let offered = move |&job: &Job| job != Job::Right && !(vectors_only && job == Job::Values);
    problem.jobs().into_iter().filter(offered)
}

/// Outputs of the right shapes, full of NaN.
fn blank<T: Scalar>(solver: Solver, (m, n): Shape, job: Job) -> Answer<T> {
    let factor = |rows| {
        let cols = if job == Job::Full { rows } else { m.min(n) };
        (job != Job::Values).then(|| Mat::from_fn(rows, cols, |_, _| nan()))
    };
    Answer {
        solver,
        left: factor(m).filter(|_| matches!(solver, Solver::Svd(_))),
        values: vec![nan(); m.min(n)],
        right: factor(n),
    }
}

fn solve_into<T: Scalar>(
    a: MatRef<T>,
    triangle: Triangle,
    out: &mut Answer<T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    let (u, v) = (
        out.left.as_mut().map(Mat::view_mut),
        out.right.as_mut().map(Mat::view_mut),
    );
    let s = &mut out.values[..];
    match (out.solver, u, v) {
        (GOLUB_KAHAN, Some(u), Some(v)) => golub_kahan::svd_into(a, u, s, v, scratch),
        (GOLUB_KAHAN, ..) => golub_kahan::values_into(a, s, scratch),
        (ONE_SIDED, Some(u), Some(v)) => one_sided_jacobi::svd_into(a, u, s, v, scratch),
        (ONE_SIDED, ..) => one_sided_jacobi::values_into(a, s, scratch),
        (DIVIDE_SVD, Some(u), Some(v)) => divide_conquer::svd_into(a, u, s, v, scratch),
        (DIVIDE_EIGEN, _, Some(z)) => divide_conquer::eigen_into(a, triangle, s, z, scratch),
        (IMPLICIT_QR, _, Some(z)) => implicit_qr::eigen_into(a, triangle, s, z, scratch),
        (IMPLICIT_QR, ..) => implicit_qr::values_into(a, triangle, s, scratch),
        (_, _, Some(z)) => two_sided_jacobi::eigen_into(a, triangle, s, z, scratch),
        _ => two_sided_jacobi::values_into(a, triangle, s, scratch),
    }
}

/// Solves in exactly the scratch asked for, `offset` entries into a buffer full of `filler`.
fn lend<T: Scalar>(p: &Problem, a: MatRef<T>, job: Job, offset: usize, filler: T) -> Answer<T> {
    let mut buffer = vec![filler; offset + scratch_len(p.solver, p.shape)];
    let mut answer = blank(p.solver, p.shape, job);
    solve_into(a, Triangle::Both, &mut answer, &mut buffer[offset..]).unwrap();
    answer
}

fn shapes(sweep: &Sweep) -> Vec<Shape> {
    let mut shapes = vec![
        (0, 0),
        (4, 0),
        (1, 1),
        (7, 1),
        (2, 2),
        (3, 3),
        (6, 5),
        (16, 16),
    ];
    shapes.extend(sweep.pick(
        [(67, 67), (75, 50), (620, 18)],
        [(41, 41), (31, 22), (90, 7)],
    ));
    both_ways(&shapes)
}

#[test]
fn exact_misaligned_scratch_full_of_nan_is_enough() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let kinds = [Kind::Normal, Kind::Zero, Kind::Repeated, Kind::NearOverflow];
        sweep.each(
            Problem::grid(&SOLVERS, &kinds, &shapes(sweep)),
            |p, report| {
                let a = p.matrix::<T>();
                let proven = lend(p, a.view(), Job::Vectors, 0, T::ZERO).values;
                let proven = Vec::from_iter(proven.iter().map(|x| x.to_f64()));
                for job in jobs(p) {
                    let answer = lend(p, a.view(), job, 1, nan());
                    let verdict = answer.judge(a.view(), job, &proven);
                    check!(report, verdict.is_ok(), "{job:?}: {verdict:?}");
                }
            },
        );
    }
    sweep_complex!(default_setting(), check);
    sweep!(everywhere(), check);
}

/// Up to order 15 nothing is ever allocated. Up to 47, nothing is once the thread has its buffers.
#[test]
fn small_problems_do_not_allocate() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = both_ways(&[
            (1, 1),
            (3, 3),
            (6, 6),
            (16, 8),
            (15, 15),
            (16, 16),
            (47, 47),
            (90, 30),
        ]);
        let solvers = [GOLUB_KAHAN, ONE_SIDED, IMPLICIT_QR, TWO_SIDED];
        for p in Problem::grid(&solvers, &[Kind::Normal, Kind::Repeated], &shapes) {
            let (a, mut answer) = (p.matrix::<T>(), blank(p.solver, p.shape, Job::Vectors));
            let mut scratch = vec![nan(); scratch_len(p.solver, p.shape)];
            let fresh_thread = rayon::ThreadPoolBuilder::new()
                .num_threads(1)
                .build()
                .unwrap();
            let counts = fresh_thread.install(|| {
                let mut solve =
                    || solve_into(a.view(), Triangle::Both, &mut answer, &mut scratch).unwrap();

                [(); 4].map(|()| scree_tests::allocator::allocations(&mut solve))
            });
            let count = counts[if p.shape.0.min(p.shape.1) <= 15 { 0 } else { 3 }];
            check!(sweep.report, count == 0, "{p:?} allocated {counts:?} times");
        }
    }
    sweep!(default_setting(), check);
}

#[test]
fn the_place_and_contents_of_scratch_change_no_bit() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            Problem::grid(&SOLVERS, &[Kind::Normal], &shapes(sweep)),
            |p, report| {
                let a = p.matrix::<T>();
                for job in jobs(p) {
                    let expected = lend(p, a.view(), job, 0, T::ZERO).bits();
                    for (offset, filler) in [(1, nan()), (3, T::MAX), (6, T::ONE), (13, nan())] {
                        let same = lend(p, a.view(), job, offset, filler).bits() == expected;
                        check!(report, same, "{job:?}: other bits at offset {offset}");
                    }
                }
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn short_scratch_is_an_error_that_gives_both_lengths() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let problems = Problem::grid(&SOLVERS, &[Kind::Normal], &[(3, 3), (20, 20), (50, 7)]);
        sweep.each(problems, |p, report| {
            let (a, needed) = (p.matrix::<T>(), scratch_len(p.solver, p.shape));
            for (job, given) in pairs(jobs(p), [0, needed - 1]) {
                let (out, scratch) = (&mut blank(p.solver, p.shape, job), &mut vec![nan(); given]);
                let result = solve_into(a.view(), Triangle::Both, out, scratch);
                let expected = Err(Error::ScratchTooShort { needed, given });
                check!(report, result == expected, "{job:?}: {result:?}");
            }
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn outputs_of_the_wrong_shape_are_an_error() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            Problem::grid(&SOLVERS, &[Kind::Normal], &[(5, 5), (9, 5)]),
            |p, report| {
                let right = || blank::<T>(p.solver, p.shape, Job::Vectors);
                let mut outputs = vec![
                    blank(p.solver, (4, 4), jobs(p).last().unwrap()),
                    right(),
                    right(),
                    right(),
                ];
                outputs[1].values.push(T::ZERO);
                outputs[2].right = Some(Mat::zeros(6, 5));
                outputs[3].right = Some(Mat::zeros(5, 4));
                if right().left.is_some() {
                    let left = Some(Mat::zeros(p.shape.0, 7));
                    outputs.push(Answer { left, ..right() });
                }
                for (index, out) in outputs.iter_mut().enumerate() {
                    let scratch = &mut vec![T::ZERO; scratch_len(p.solver, p.shape)];
                    let result = solve_into(p.matrix::<T>().view(), Triangle::Both, out, scratch);
                    let refused = matches!(result, Err(Error::WrongShape { .. }));
                    check!(report, refused, "output {index}: {result:?}");
                }
            },
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn the_borrowing_solvers_check_their_input_and_honour_the_triangle() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            Problem::grid(&SOLVERS, &[Kind::Normal], &[(2, 2)]),
            |p, report| {
                let a = p.matrix::<T>();
                let scratch = &mut vec![T::ZERO; scratch_len(p.solver, p.shape)];
                for job in jobs(p) {
                    let (upper, out) = (
                        only(&a, Triangle::Upper),
                        &mut blank(p.solver, p.shape, job),
                    );
                    let result = solve_into(upper.view(), Triangle::Both, out, scratch);
                    check!(
                        report,
                        result == Err(Error::NotFinite { row: 1, col: 0 }),
                        "{result:?}"
                    );
                    if matches!(p.solver, Solver::Eigen(_)) {
                        solve_into(upper.view(), Triangle::Upper, out, scratch).unwrap();
                        check!(
                            report,
                            out.bits() == lend(p, a.view(), job, 0, T::ZERO).bits()
                        );
                    }
                }
            },
        );
    }
    sweep!(default_setting(), check);
}

/// Firmware sizes a static buffer with the query, so no run-time switch may change it.
#[test]
fn scratch_can_be_sized_at_compile_time() {
    const LENGTH: usize = golub_kahan::scratch_len(4, 3);
    fn check<T: Real>(sweep: &mut Sweep) {
        let (a, mut s) = (Mat::<T>::identity(4, 3), [T::ZERO; 3]);
        let result = golub_kahan::values_into(a.view(), &mut s, &mut [T::ZERO; LENGTH]);
        check!(sweep.report, result.is_ok() && s == [T::ONE; 3]);
    }
    sweep!(everywhere(), check);
}
