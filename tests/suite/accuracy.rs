//! Every solver and job on every kind and shape of matrix, under LAPACK's ratio of 50.

use crate::sweep::{Problem, Shape, Sweep, Tuning};
use crate::sweep::{both_ways, default_setting, every_set, everywhere, pairs};
use core_mat::{Mat, Real, profile};
use decomp::{SymmetricEigen, Triangle, tuning};
use scree_tests::matrices::{Kind, Spectrum, geometric, with_singular_values};
use scree_tests::random::Random;
use scree_tests::solvers::{Job, Known, Solver};
use scree_tests::yardstick::{LIMIT, orthogonality, worse};
use std::collections::BTreeSet;

/// Above this order each matrix near a threshold is of one kind.
const MEDIUM: usize = 50;

/// Above this order only `Auto` is run, on the default instruction set.
const LARGE: usize = 200;

/// One kind with no deflation, one with much, and one that is singular.
const FEW_KINDS: [Kind; 3] = [
    Kind::Uniform,
    Kind::Rotated(Spectrum::Clustered),
    Kind::Repeated,
];

fn examine<T: Real>(sweep: &mut Sweep, solvers: &[Solver], kinds: &[Kind], shapes: &[Shape]) {
    let problems = Problem::grid(solvers, kinds, &both_ways(shapes));
    sweep.each(problems, Problem::examine::<T>);
}

fn automatic() -> Vec<Solver> {
    Solver::all().into_iter().filter(|s| s.is_auto()).collect()
}

/// The orders just under, at and just over each threshold that is `wanted`.
fn around_thresholds(wanted: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    let thresholds = thresholds().filter(|&t| wanted(t));
    thresholds
        .flat_map(|t| t.saturating_sub(1)..=t + 1)
        .collect()
}

#[test]
fn empty_and_tiny_matrices() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = Vec::from_iter(pairs(0..6, 0..6).into_iter().filter(|(m, n)| m >= n));
        examine::<T>(sweep, &Solver::all(), &Kind::all(), &shapes);
    }
    sweep!(everywhere(), check);
}

#[test]
fn every_kind_square() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let orders = sweep.pick([8, 16, 21, 33, 50, 67], [7, 12, 17, 24, 33, 43]);
        examine::<T>(sweep, &Solver::all(), &Kind::all(), &orders.map(|n| (n, n)));
    }
    sweep!(everywhere(), check);
}

#[test]
fn every_kind_tall_and_wide() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(37, 1), (19, 2), (20, 19), (31, 22), (40, 13), (90, 6)];
        examine::<T>(sweep, &Solver::SVD, &Kind::all(), &shapes);
    }
    sweep!(everywhere(), check);
}

/// Some vectors of these matrices have an entry within one rounding of the sign rule's bar.
#[test]
fn near_ties_for_the_leading_entry() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(16, 16), (37, 37), (76, 15), (88, 15)];
        examine::<T>(sweep, &Solver::all(), &[Kind::GluedWilkinson], &shapes);
    }
    sweep!(everywhere(), check);
}

#[test]
fn every_kind_at_real_sizes() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(131, 131), (150, 101), (700, 45), (5000, 11)];
        examine::<T>(sweep, &Solver::all(), &Kind::all(), &shapes);
    }
    sweep!(default_setting(), check);
}

#[test]
fn random_kinds_at_random_shapes() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (random, kinds) = (&mut Random::new(7), Kind::all());
        let mut problems = Vec::new();
        for _ in 0..100 {
            let (m, n) = (random.below(64), random.below(48));
            let kind = kinds[random.below(kinds.len())];
            problems.extend(Problem::grid(&Solver::SVD, &[kind], &[(m, n)]));
            problems.extend(Problem::grid(&Solver::EIGEN, &[kind], &[(m, m)]));
        }
        sweep.each(problems, Problem::examine::<T>);
    }
    sweep!(everywhere(), check);
}

/// One square matrix of each order. The kinds take turns, so each threshold meets all three.
fn in_turns(solvers: &[Solver], orders: BTreeSet<usize>) -> Vec<Problem> {
    let kinds = orders.into_iter().zip(FEW_KINDS.iter().cycle());
    kinds
        .flat_map(|(n, &kind)| Problem::grid(solvers, &[kind], &[(n, n)]))
        .collect()
}

#[test]
fn both_sides_of_the_small_thresholds() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let orders = around_thresholds(|t| t <= MEDIUM);
        let shapes = Vec::from_iter(orders.into_iter().map(|n| (n, n)));
        examine::<T>(sweep, &Solver::all(), &FEW_KINDS, &shapes);
        let orders = around_thresholds(|t| t > MEDIUM && t <= LARGE);
        sweep.each(in_turns(&Solver::all(), orders), Problem::examine::<T>);
    }
    sweep!(everywhere(), check);
}

#[test]
fn both_sides_of_the_large_thresholds() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let orders = around_thresholds(|t| t > LARGE);
        sweep.each(in_turns(&automatic(), orders), |problem, report| {
            let (a, known) = (problem.matrix::<T>(), problem.known::<T>());
            report.examine(
                problem.solver,
                a.view(),
                &[Job::Vectors, Job::Values],
                &known,
            );
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn both_sides_of_each_crossover_to_two_stages() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (t, svd, eigen) = (tuning::get(), Solver::SVD[0], Solver::EIGEN[0]);
        // A pass reads half of a symmetric matrix.
        let with_vectors =
            t.two_stage_vectors_bytes / core_mat::simd::lanes::<f64>().clamp(2, 8) * 8;
        let mut crossovers = vec![
            (svd, Job::Values, t.two_stage_singular_bytes),
            (eigen, Job::Values, 2 * t.two_stage_eigenvalues_bytes),
        ];
        // At their real size the crossovers with vectors take minutes. The next test has those stages.
        if core_mat::tuning::is_shrunk() {
            crossovers = vec![
                (svd, Job::Vectors, with_vectors),
                (eigen, Job::Vectors, 2 * with_vectors),
            ];
        }
        for ((solver, job, bytes), stages) in pairs(crossovers, [1, 2]) {
            let n = ((bytes - 1) / size_of::<T>()).isqrt() + stages - 1;
            let problem = Problem::grid(&[solver], &[Kind::Uniform], &[(n, n)]);
            sweep.each(problem, |problem, report| {
                let (a, known) = (problem.matrix::<T>(), Known::default());
                // The vectors prove the values, and change stages at a larger order.
                let mut jobs = vec![Job::Vectors, job];
                jobs.dedup();
                let (_, phases) =
                    profile::record(|| report.examine(solver, a.view(), &jobs, &known));
                let chased = phases.iter().any(|(name, _)| *name == "chase");
                check!(report, chased == (stages == 2), "not in {stages} stages");
            });
        }
    }
    sweep!(default_setting(), check);
    sweep!(every_set(Tuning::Shrunk), check);
}

#[test]
fn vectors_through_two_stages_of_real_size() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (t, report) = (tuning::get(), &mut sweep.report);
        let is_chased = |phases: Vec<(&str, _)>| phases.iter().any(|(name, _)| *name == "chase");

        // A few eigenvectors take two stages as soon as the values alone do.
        let n = (2 * t.two_stage_eigenvalues_bytes / size_of::<T>()).isqrt() + 3;
        let a = Problem::grid(&Solver::EIGEN[..1], &[Kind::Uniform], &[(n, n)])[0].matrix::<T>();
        let options = decomp::SymmetricEigen::options().leading_vectors(n / 5);
        let (e, phases) = profile::record(|| options.compute(&a).unwrap());
        let ratios = partial_ratio(&a, &e.values[..n / 5], &e.vectors);
        check!(
            report,
            is_chased(phases) && ratios < LIMIT,
            "ratio {ratios}"
        );

        if T::PRECISION == 53 {
            let n = (t.two_stage_vectors_bytes / core_mat::simd::lanes::<f64>().max(2)).isqrt() + 3;
            let a = Problem::grid(&Solver::SVD[..1], &[Kind::Uniform], &[(n, n)])[0].matrix::<T>();
            let examine =
                || report.examine(Solver::SVD[0], a.view(), &[Job::Vectors], &Known::default());
            let (_, phases) = profile::record(examine);
            check!(report, is_chased(phases), "not in two stages");
        }
    }

    /// The worse of ‖A·Z − Z·Λ‖ and ‖I − ZᵀZ‖, as ratios.
    fn partial_ratio<T: Real>(a: &Mat<T>, values: &[T], z: &Mat<T>) -> f64 {
        let residual = (a * z - z * Mat::from_diagonal(values)).norm_1() / a.norm_1();
        let unit = a.nrows() as f64 * T::EPSILON.to_f64();
        worse(residual.to_f64() / unit, orthogonality(z.view()))
    }
    sweep!(default_setting(), check);
}

#[test]
fn every_aspect_ratio_from_square_to_tall() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let n = sweep.pick(24, 12);
        let shapes = Vec::from_iter((n..=5 * n).map(|m| (m, n)));
        examine::<T>(sweep, &Solver::SVD, &[Kind::Normal], &shapes);
    }
    sweep!(everywhere(), check);
}

#[test]
fn very_tall_and_very_wide() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(50_000, 20), (3001, 150)];
        examine::<T>(sweep, &automatic(), &FEW_KINDS, &shapes);
    }
    sweep!(default_setting(), check);
}

/// The Gram matrix squares the condition number. Wherever that path hands over to QR, the matrices
/// on both sides of the handover are here.
#[test]
fn tall_matrices_at_every_condition_number() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (m, n) = sweep.pick((1201, 14), (61, 6));
        let steps = -T::EPSILON.to_f64().log2() as i32 * 2;
        let conditions = (0..=steps).map(|step| 2.0_f64.powf(f64::from(step) / 2.0));
        let cases = pairs(conditions, ["geometric", "one small", "one large"]);
        sweep.each(cases, |&(condition, spectrum), report| {
            let mut values = geometric(n, 1.0 / condition);
            match spectrum {
                "one small" => values[..n - 1].fill(1.0),
                "one large" => values[1..].fill(1.0 / condition),
                _ => {}
            }
            let a = with_singular_values::<T>(m, n, &values, condition.to_bits());
            let (jobs, known) = ([Job::Vectors, Job::Right, Job::Values], Known::all(values));
            for solver in Solver::SVD {
                report.examine(solver, a.view(), &jobs, &known);
            }
            report.examine(Solver::SVD[0], a.t(), &jobs, &known);
        });
    }
    sweep!(everywhere(), check);
}

/// A low rank has a route of its own, which a corner of the matrix chooses. That corner may mislead.
#[test]
fn tall_matrices_at_every_rank() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let n = sweep.pick(36, 16);
        let ranks = [1, 2, n / 4, n / 2 - 3, n / 2, n / 2 + 1, n - 1];
        let cases = pairs(pairs(ranks, [3 * n, 30 * n]), [false, true]);
        sweep.each(cases, |&((rank, m), misleads), report| {
            let mut values = geometric(rank, 0.01);
            values.resize(n, 0.0);
            let mut a = with_singular_values::<T>(m, n, &values, rank as u64);
            let mut known = Known::all(values);
            if misleads {
                // The last rows have directions of their own.
                let extra = Kind::Uniform.matrix::<T>(rank, n, 5) * T::from_f64(0.05);
                a.block_mut(m - rank.., ..).copy_from(&extra);
                known = Known::default();
            }
            let jobs = [Job::Vectors, Job::Right, Job::Values];
            report.examine(Solver::SVD[0], a.view(), &jobs, &known);
            report.examine(Solver::SVD[0], a.t(), &jobs, &known);
            if rank == 2 && m == 30 * n {
                let (_, phases) = profile::record(|| decomp::svd(&a));
                check!(report, phases.iter().any(|phase| phase.0 == "project"));
            }
        });
    }
    sweep!(everywhere(), check);
}

/// The small route must read only the triangle that is named, and leave an identity as it is.
#[test]
fn small_triangles_and_identities() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(2..=24, |&n, report| {
            let a = Kind::Uniform.symmetric::<T>(n, 3);
            let whole = decomp::symmetric_eigen(&a).unwrap();
            let nan = T::from_f64(f64::NAN);
            let lower = Mat::from_fn(n, n, |i, j| if i >= j { a[(i, j)] } else { nan });
            for (a, triangle) in [
                (lower.view(), Triangle::Lower),
                (lower.t(), Triangle::Upper),
            ] {
                let found = SymmetricEigen::options().triangle(triangle).compute(a);
                check!(report, found.unwrap() == whole);
            }
            let identity = Mat::<T>::identity(n, n);
            let f = decomp::svd(&Mat::<T>::identity(n, n + 5)).unwrap();
            check!(report, f.u == identity && f.v == Mat::identity(n + 5, n));
            check!(
                report,
                decomp::symmetric_eigen(&identity).unwrap().vectors == identity
            );
        });
    }
    sweep!(every_set(Tuning::Normal), check);
}

/// The sweeps above are worth little if small matrices stop reaching the paths meant for large.
#[test]
fn shrunk_tuning_reaches_every_phase() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let mut seen = BTreeSet::new();
        let shapes = [(7, 7), (43, 43), (61, 6)];
        for problem in Problem::grid(&Solver::all(), &FEW_KINDS, &shapes) {
            let a = problem.matrix::<T>();
            let (_, phases) = profile::record(|| problem.solver.solve(a.view(), Job::Vectors));
            seen.extend(phases.into_iter().map(|(name, _)| name));
        }
        let phases = "gram qr reduce band chase solve back-transform expand precondition sweeps";
        for phase in phases.split(' ') {
            check!(sweep.report, seen.contains(phase), "{phase} never ran");
        }
    }
    sweep!(every_set(Tuning::Shrunk), check);
}

/// The matrix orders at which some path changes, but for the crossovers to two stages, which
/// depend on the type.
fn thresholds() -> impl Iterator<Item = usize> {
    let (kernels, t) = (core_mat::tuning::get(), tuning::get());
    let products = [
        kernels.multiply_depth,
        kernels.dot_product_width,
        kernels.diagonal_block,
    ];
    let reductions = [t.plain_order, t.qr_leaf, t.qr_panel, t.band, t.strips_order];
    let solvers = [
        t.leaf,
        t.merge_cols,
        t.inverse_iteration_order,
        2 * t.jacobi_block,
        t.jacobi_warm_order,
    ];
    let areas = [
        t.qr_blocked_entries,
        2 * t.pass_part_entries,
        4 * t.pass_part_entries,
    ];
    (products.into_iter().chain(reductions).chain(solvers)).chain(areas.map(usize::isqrt))
}
