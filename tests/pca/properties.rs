//! What must hold of every table: each route to a PCA keeps the promise of accuracy, and
//! permutations and powers of two change it as the mathematics says. A failure names its seed.

use crate::common::{Truth, by_type, centred, column};
use crate::structured::{power_of_two, structured};
use crate::sweep::{Report, Sweep, Tuning, distance};
use core_mat::{InstructionSet, Mat, MatRef, Real, SparseMat};
use scree_tests::random::Random;
use scree_tests::seeds;
use scree_tests::yardstick::{LIMIT, widened};
use stats::{Accumulator, Error, Folds, Keep, Pca, PcaOptions, Pcr};

/// A table, and what to ask of it.
struct Case<T: Real> {
    x: Mat<T>,
    scale: bool,
    keep: Keep,
    random: Random,
}

impl<T: Real> Case<T> {
    /// Most tables are small. The others are large enough for the truncated SVD under the shrunk
    /// tuning, or for products in `f32`, an accumulator's blocks and a long pivoted Cholesky
    /// factorization under the usual one.
    fn new(seed: u64, tuning: Tuning) -> Self {
        let mut random = Random::new(seed);
        let [(least_n, more_n), (least_p, more_p)] = match seed % 32 {
            0 if tuning == Tuning::Shrunk => [(70, 90), (70, 25)],
            0 => [(2048, 200), (10, 12)],
            1 if seed % 64 == 1 => [(300, 300), (20, 50)],
            1..8 => [(2, 12), (1, 40)],
            8..16 => [(2, 12), (1, 6)],
            _ => [(20, 100), (1, 20)],
        };
        let (n, p) = (
            least_n + random.below(more_n),
            least_p + random.below(more_p),
        );
        let most = p
            .min(n - 1)
            .min(if seed.is_multiple_of(32) { 3 } else { p });
        Self {
            x: structured(&mut random, (n, p)),
            scale: random.below(3) == 0,
            keep: [Keep::All, Keep::Count(1 + random.below(most))][random.below(2)],
            random,
        }
    }

    fn options(&self) -> PcaOptions<'static> {
        Pca::options().scale(self.scale).keep(self.keep)
    }

    /// The truth about `x`, unless it has no PCA.
    fn truth(&self, x: MatRef<T>) -> Option<Truth> {
        let truth = if self.scale {
            Truth::of_scaled(x)?
        } else {
            Truth::of(x)
        };
        (truth.s[0] > 0.0).then_some(truth)
    }

    /// The truth and the fit. The fit must fail if there is no truth, and only then.
    fn fitted(&self, report: &mut Report) -> Option<(Truth, Pca<T>)> {
        let (truth, fit) = (self.truth(self.x.view()), self.options().fit(&self.x));
        judge(report, "dense", &truth, fit.clone());
        truth.zip(fit.ok())
    }

    /// Pushes the rows in pieces to several accumulators, and merges those in any order.
    fn streamed(&mut self) -> Accumulator<T> {
        let ((n, p), random) = (self.x.shape(), &mut self.random);
        let mut shards = vec![Accumulator::new(p); 1 + random.below(5)];
        let (mut top, longest) = (0, [1, 5, n, 4 * n][random.below(4)]);
        while top < n {
            let (end, shard) = (
                n.min(top + 1 + random.below(longest)),
                random.below(shards.len()),
            );
            shards[shard].push(self.x.rows(top..end)).unwrap();
            top = end;
        }
        while shards.len() > 1 {
            let other = shards.swap_remove(random.below(shards.len()));
            let shard = random.below(shards.len());
            shards[shard].merge(&other).unwrap();
        }
        shards.remove(0)
    }
}

fn judge<T: Real>(
    report: &mut Report,
    route: &str,
    truth: &Option<Truth>,
    fit: Result<Pca<T>, Error>,
) {
    match (truth, fit) {
        (Some(truth), Ok(pca)) => report.within(route, |report| truth.check(report, &pca)),
        (None, Err(Error::NoVariance | Error::ConstantColumn { .. })) => check!(report, true),
        (_, fit) => check!(
            report,
            false,
            "{route}: {:?}",
            fit.map(|pca| pca.variance().to_vec())
        ),
    }
}

/// Both tunings, on the CPU's own instructions.
fn settings() -> Vec<crate::sweep::Setting> {
    let set: InstructionSet = crate::sweep::default_setting()[0].0;
    vec![(set, Tuning::Normal), (set, Tuning::Shrunk)]
}

#[test]
fn every_route_agrees_with_jacobi() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let tuning = sweep.tuning;
        sweep.each(seeds(1000), |&seed, report| {
            let mut case = Case::<T>::new(seed, tuning);
            let (options, truth) = (case.options(), case.truth(case.x.view()));
            let sparse = SparseMat::from_dense(&case.x).unwrap();
            judge(report, "dense", &truth, options.fit(&case.x));
            judge(
                report,
                "row-major",
                &truth,
                options.fit(case.x.t().to_mat().t()),
            );
            judge(report, "sparse", &truth, options.fit_sparse(&sparse));
            judge(
                report,
                "streamed",
                &truth,
                options.fit_accumulated(&case.streamed()),
            );
            let Some(truth) = truth else { return };
            let (c, n) = (stats::covariance(&case.x).unwrap(), case.x.nrows());
            let pca = options.fit_covariance(&c, None, n).unwrap();
            let allowed = LIMIT * T::EPSILON.to_f64() * pca.total_variance().to_f64();
            for (variance, s) in pca.variance().iter().zip(&truth.s) {
                report.under(
                    "from covariances",
                    (variance.to_f64() - s * s).abs(),
                    allowed,
                );
            }
        });
    }
    sweep!(settings(), check);
}

#[test]
fn a_whole_weight_is_that_many_rows() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let tuning = sweep.tuning;
        sweep.each(seeds(300), |&seed, report| {
            let mut case = Case::<T>::new(seed, tuning);
            let (n, p) = case.x.shape();
            let counts = Vec::from_iter((0..n).map(|i| case.random.below(3) + usize::from(i < 2)));
            let rows = Vec::from_iter((0..n).flat_map(|i| std::iter::repeat_n(i, counts[i])));
            let truth = case.truth(Mat::from_fn(rows.len(), p, |i, j| case.x[(rows[i], j)]).view());
            let weights = Vec::from_iter(counts.iter().map(|&count| count as f64));
            let options = case.options().keep(Keep::All);
            let mut streamed = Accumulator::new(p);
            streamed.push_weighted(&case.x, &weights).unwrap();
            let sparse = SparseMat::from_dense(&case.x).unwrap();
            judge(
                report,
                "dense",
                &truth,
                options.weights(&weights).fit(&case.x),
            );
            judge(
                report,
                "sparse",
                &truth,
                options.weights(&weights).fit_sparse(&sparse),
            );
            judge(
                report,
                "streamed",
                &truth,
                options.fit_accumulated(&streamed),
            );
        });
    }
    sweep!(settings(), check);
}

#[test]
fn permutations_move_the_axes_and_powers_of_two_scale_the_variances() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let tuning = sweep.tuning;
        sweep.each(seeds(500), |&seed, report| {
            let mut case = Case::<T>::new(seed, tuning);
            let ((n, p), options) = (case.x.shape(), case.options());
            let Some((mut truth, pca)) = case.fitted(report) else {
                return;
            };
            let (rows, cols) = (case.random.permutation(n), case.random.permutation(p));
            let permuted = Mat::from_fn(n, p, |i, j| case.x[(rows[i], cols[j])]);
            truth.z = Mat::from_fn(n, p, |i, j| truth.z[(i, cols[j])]);
            judge(report, "permuted", &Some(truth), options.fit(&permuted));

            // A scaled fit does not see even a unit for each column.
            let mut power =
                || T::from_f64(power_of_two(&mut case.random, by_type::<T, _>(20, 300)));
            let common = power();
            let units = Vec::from_iter((0..p).map(|_| if case.scale { power() } else { common }));
            let scaled = options
                .fit(&Mat::from_fn(n, p, |i, j| case.x[(i, j)] * units[j]))
                .unwrap();
            let unit = if case.scale { T::ONE } else { common };
            check!(report, scaled.loadings() == pca.loadings());
            check!(report, scaled.variance_ratio() == pca.variance_ratio());
            check!(
                report,
                scaled.standard_deviation()[0] == unit * pca.standard_deviation()[0]
            );
        });
    }
    sweep!(settings(), check);
}

#[test]
fn scores_are_the_standardized_rows_times_the_axes_in_any_layout() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let tuning = sweep.tuning;
        sweep.each(seeds(300), |&seed, report| {
            let mut case = Case::<T>::new(seed, tuning);
            let Some((truth, pca)) = case.fitted(report) else {
                return;
            };
            let (n, p) = case.x.shape();
            let root = ((n - 1) as f64).sqrt();
            let z = Mat::from_fn(n, p, |i, j| root * truth.z[(i, j)]);
            let exact = &z * &widened(pca.loadings());
            let allowed = LIMIT * T::EPSILON.to_f64() * z.norm_inf();
            let (transposed, i) = (case.x.t().to_mat(), case.random.below(n));
            let sparse = pca.transform_sparse(&SparseMat::from_dense(&case.x).unwrap());
            for scores in [
                pca.transform(&case.x),
                pca.transform(transposed.t()),
                sparse,
            ] {
                report.under(
                    "scores",
                    distance(scores.unwrap().view(), exact.view()),
                    allowed,
                );
            }
            let mut alone = Mat::zeros(pca.components(), 1);
            pca.projection()
                .project(transposed.col(i), alone.col_mut(0))
                .unwrap();
            // A projection has only the rounded mean.
            let mean = (0..p).map(|j| (pca.mean()[j] / pca.scale().map_or(T::ONE, |s| s[j])).abs());
            let coarser = allowed + (T::EPSILON * mean.sum()).to_f64();
            report.under(
                "projection",
                distance(alone.t(), exact.rows(i..=i)),
                coarser,
            );
            let one = pca.transform(case.x.rows(i..=i)).unwrap();
            report.under("one row", distance(one.view(), exact.rows(i..=i)), allowed);

            let (row, col) = (i, case.random.below(p));
            case.x[(row, col)] = T::from_f64([f64::NAN, f64::INFINITY][case.random.below(2)]);
            let (transposed, named) = (
                case.x.t().to_mat(),
                Some(decomp::Error::NotFinite { row, col }.into()),
            );
            for pca in [pca.truncated(Keep::Count(0)).unwrap(), pca] {
                for x in [case.x.view(), transposed.t()] {
                    check!(report, pca.transform(x).err() == named);
                    check!(report, pca.q_residuals(x).err() == named);
                    check!(report, pca.row_cos2(x).err() == named);
                    let error = pca.t_squared(x).err();
                    check!(
                        report,
                        error == named || matches!(error, Some(Error::EmptyComponent { .. }))
                    );
                }
            }
        });
    }
    sweep!(settings(), check);
}

#[test]
fn a_regression_explains_what_its_predictions_do() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let tuning = sweep.tuning;
        // The others draw dependent columns whose means are 10¹³ times their spread.
        sweep.each(
            seeds(300).chain([3360, 3720, 9409, 10816]),
            |&seed, report| {
                let mut case = Case::<T>::new(seed, tuning);
                let n = case.x.nrows();
                let y =
                    Vec::from_iter((0..n).map(|i| T::from_usize(i % 2 + 2 * case.random.below(3))));
                let options = Pcr::options().scale(case.scale).keep(case.keep);
                let folds = Folds::Interleaved(2 + case.random.below(n.min(6) - 1));
                for options in [options, options.cross_validate(folds)] {
                    let Ok(pcr) = options.fit(&case.x, &y) else {
                        return check!(report, case.truth(case.x.view()).is_none());
                    };
                    // Rounding a coefficient to the type moves a prediction by ε times its term.
                    let z = centred(case.x.view());
                    let term = |j: usize| {
                        pcr.coefficients()[j].to_f64().abs() * z.cols(j..=j).norm_frobenius()
                    };
                    let spread = centred(column(&y)).norm_frobenius();
                    let terms = (0..z.ncols()).map(term).sum::<f64>() / spread;
                    let residual =
                        (column(&pcr.predict(&case.x).unwrap()) - column(&y)).norm_frobenius();
                    let unexplained = residual.to_f64() / spread / ((n - 1) as f64).sqrt();
                    let error = (1.0 - unexplained * unexplained - pcr.r_squared().to_f64()).abs();
                    let moved = LIMIT * T::EPSILON.to_f64() * (1.0 + terms);
                    report.under("R²", error, moved * (2.0 + moved));
                }
            },
        );
    }
    sweep!(settings(), check);
}
