//! Matrices whose answers came from other tools.

use crate::sweep::{Report, Sweep, distance, everywhere, from_rows, pairs, run};
use core_mat::{Mat, Real};
use decomp::Error;
use scree_tests::matrices::{Kind, rounded};
use scree_tests::solvers::{Job, Known, Solver, magnitudes};
use scree_tests::yardstick::value_ratio;
use serde_json::Value;

/// The matrix whose rows are the JSON lists at `pointer`.
pub fn json_matrix(json: &str, pointer: &str) -> Mat<f64> {
    from_rows(&json_at::<Vec<Vec<f64>>>(json, pointer))
}

/// The JSON value at `pointer`.
pub fn json_at<V: serde::de::DeserializeOwned>(json: &str, pointer: &str) -> V {
    let root: Value = serde_json::from_str(json).unwrap();
    V::deserialize(root.pointer(pointer).expect(pointer)).unwrap()
}

/// The tolerance on a fixture's numbers, relative to the largest: 1e-12 in f64, 5e-5 in f32.
pub fn tolerance<T: Real>() -> f64 {
    f64::max(1e-12, 400.0 * T::EPSILON.to_f64())
}

pub const FIVE_BY_FIVE: &str = include_str!("../fixtures/five_by_five.json");

/// One case of hard-matrices.txt, whose header describes the format.
struct Hard(&'static str);

impl Hard {
    fn all() -> Vec<Self> {
        let text = include_str!("../fixtures/hard-matrices.txt");
        text.split("\ncase ").skip(1).map(Self).collect()
    }

    fn fields(&self, key: &str) -> Vec<&'static str> {
        let lines = self.0.lines().filter_map(|line| line.split_once(' '));
        lines
            .filter(|line| line.0 == key)
            .map(|line| line.1)
            .collect()
    }

    fn numbers(&self, key: &str) -> Vec<Vec<f64>> {
        let parse = |line: &str| line.split(' ').map(|x| x.parse().unwrap()).collect();
        self.fields(key).into_iter().map(parse).collect()
    }

    fn check<T: Real>(&self, solver: Solver, report: &mut Report) {
        let a = rounded::<T>(from_rows(&self.numbers("row")).view());
        if self.fields("values") == ["error"] {
            for &job in solver.jobs() {
                let error = solver.solve(a.view(), job).err();
                let named = matches!(error, Some(Error::NotFinite { row, col }) if !a[(row, col)].is_finite());
                check!(report, named, "{job:?}: {error:?}");
            }
            return;
        }
        let mut values = self.numbers("values").concat();
        if matches!(solver, Solver::Svd(_)) {
            values = magnitudes(&values);
        }
        report.examine(solver, a.view(), solver.jobs(), &Known::all(values));
    }
}

impl std::fmt::Debug for Hard {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = self.0.lines().next().unwrap();
        write!(f, "{name} in {}", self.fields("type")[0])
    }
}

#[test]
fn matrices_that_broke_other_libraries() {
    fn check(sweep: &mut Sweep) {
        let cases = Hard::all();
        assert_eq!(cases.len(), 19);
        // A symmetric case is a fair test of the SVD too.
        let suits = |(case, solver): &(&Hard, Solver)| {
            matches!(solver, Solver::Svd(_)) || case.fields("problem") == ["eigen"]
        };
        let cases = pairs(&cases, Solver::all()).into_iter().filter(suits);
        sweep.each(cases, |&(case, solver), report| {
            match case.fields("type")[0] {
                "f32" => case.check::<f32>(solver, report),
                _ => case.check::<f64>(solver, report),
            }
        });
    }
    run(everywhere(), &[("its own type", check)]);
}

#[test]
fn five_by_five_matches_numpy_with_signs() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let a = rounded::<T>(json_matrix(FIVE_BY_FIVE, "/matrix").view());
        let s: Vec<f64> = json_at(FIVE_BY_FIVE, "/svd/singular_values");
        let [u, vt] = ["/svd/u", "/svd/vt"].map(|pointer| json_matrix(FIVE_BY_FIVE, pointer));
        sweep.each(
            pairs(Solver::SVD, Solver::SVD[0].jobs()),
            |&(solver, &job), report| {
                let answer = solver.solve(a.view(), job).unwrap();
                report.under("s", value_ratio(&answer.values, &s, 5), 50.0);
                if let Some(left) = answer.left {
                    report.under("U", distance(left.view(), u.view()), tolerance::<T>());
                }
                if let Some(right) = answer.right {
                    report.under("V", distance(right.view(), vt.t()), tolerance::<T>());
                }
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn the_short_functions_are_the_default_options() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let a = Kind::Normal.symmetric::<T>(30, 1);
        let (tall, report) = (a.view().cols(0..20), &mut sweep.report);
        let svd = |job| Solver::SVD[0].solve(tall, job).unwrap();
        let eigen = |job| Solver::EIGEN[0].solve(a.view(), job).unwrap();
        let (f, long) = (decomp::svd(tall).unwrap(), svd(Job::Vectors));
        check!(
            report,
            (Some(f.u), f.s, Some(f.v)) == (long.left, long.values, long.right)
        );
        let (e, long) = (decomp::symmetric_eigen(&a).unwrap(), eigen(Job::Vectors));
        check!(
            report,
            (e.values, Some(e.vectors)) == (long.values, long.right)
        );
        check!(
            report,
            decomp::singular_values(tall) == Ok(svd(Job::Values).values)
        );
        check!(
            report,
            decomp::symmetric_eigenvalues(&a) == Ok(eigen(Job::Values).values)
        );
    }
    sweep!(everywhere(), check);
}
