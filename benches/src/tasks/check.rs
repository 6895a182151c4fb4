//! The checks of the tasks. Each tests what defines the answer, and scales the error so that its
//! limit is [`LIMIT`].

use super::input::sparse;
use super::text::topic_errors;
use crate::Number;
use crate::check::{Errors, descending, factor};
use crate::input::{like_matrix, matrix, right_factor, sides};
use anyhow::{Context, Result, bail, ensure};
use core_mat::kernels::norm;
use core_mat::{Mat, MatRef, Operator};
use decomp::{Svd, TruncatedSvd};
use scree_bench_harness::cases::{Case, Suite};
use scree_bench_peers::{Answer, Op, Problem};
use scree_tests::yardstick::{self, LIMIT, orthogonality, product_residual, widened, worse};

/// scikit-learn's default LSA is some percent off. It passes within this, so that its time counts.
const ROUGH_VALUES: f64 = 0.1;

/// PROPACK keeps its basis orthogonal only to about √ε, so its residuals can be far over any tolerance
/// that it is given. It passes within this, so that its time counts.
const SEMIORTHOGONAL: f64 = 1e-6;

/// The errors of an answer. `proved` holds the values of the first truncated decomposition that passed.
pub fn errors<T: Number>(
    case: Case,
    problem: &Problem<T>,
    answer: &Answer<T>,
    proved: &mut Option<Vec<f64>>,
) -> Result<Errors> {
    let k = || case.keep.context("no k");
    match case.op {
        Op::Lsa if answer.v.is_empty() => {
            let exact = proved.as_ref().context("no values to compare with")?;
            Ok(Errors::residual(
                LIMIT * yardstick::relative_error(&answer.values, exact) / ROUGH_VALUES,
            ))
        }
        Op::TruncatedSvd if answer.v.is_empty() => {
            leading_values(case, problem, &answer.values, proved)
        }
        Op::TruncatedSvd | Op::TruncatedEigen | Op::LowRank | Op::Lsa => {
            truncated(case.op, problem, k()?, answer, proved)
        }
        Op::SparseSolve | Op::SparseRefactor | Op::LowestModes => {
            super::structures::errors(case, problem, answer)
        }
        Op::Lda => topic_errors(problem, k()?, answer),
        Op::LeastSquares => least_squares(problem, 0.0, &answer.u),
        Op::Ridge => least_squares(problem, 1.0, &answer.u),
        Op::Qr => qr(matrix(problem), answer),
        Op::Sum | Op::Multiple | Op::Copy => entry_by_entry(case.op, problem, &answer.u),
        Op::FrobeniusNorm | Op::OneNorm => plain_norm(case.op, problem, &answer.values),
        Op::SparseTranspose | Op::SparseBuild => compressed_rows(case.op, problem, answer),
        Op::TransformRow => first_scores(matrix(problem), k()?, &answer.values),
        Op::Rank | Op::ConditionNumber | Op::SpectralNorm | Op::NuclearNorm => {
            number(case.op, matrix(problem), &answer.values)
        }
        Op::NullSpace | Op::Range => subspace(case.op, matrix(problem), &answer.u),
        Op::PseudoInverse => pseudo_inverse(matrix(problem), &answer.u),
        Op::Polar => polar(matrix(problem), answer),
        Op::NearestRotation => rotation(matrix(problem), &answer.u),
        Op::GeneralizedEigen => generalized_eigen(problem, answer),
        Op::ImputeLowRank => fixed_point(problem, k()?, &answer.u),
        Op::Impute => fills(problem, &answer.u),
        Op::Regression => regression(problem, k()?, &answer.values),
        op => bail!("{op:?} is not a task"),
    }
}

fn eps<T: Number>() -> f64 {
    T::EPSILON.to_f64()
}

/// The rounding error of one pass over A.
fn rounding<T: Number>(a: MatRef<T>) -> f64 {
    a.nrows().max(a.ncols()) as f64 * eps::<T>()
}

fn both(residual: f64, orthogonality: f64) -> Errors {
    let orthogonality = Some(orthogonality);
    Errors {
        residual,
        orthogonality,
    }
}

/// Scree's SVD in f64, once the yardstick has passed it.
fn proved_svd<T: Number>(a: MatRef<T>) -> Result<Svd<f64>> {
    let a = widened(a);
    let f = decomp::svd(&a)?;
    let ratios = yardstick::svd_ratios(a.view(), f.u.view(), &f.s, f.v.view());
    ensure!(ratios.passes(), "no SVD to compare with");
    Ok(f)
}

/// The worst ‖Av − σu‖ or ‖Aᵀu − σv‖, and the distance from the proved values, which shows one that
/// was missed. The limit is four tolerances, but at least [`SEMIORTHOGONAL`]·σ₁; and 50·√ε for
/// orthogonality.
fn truncated<T: Number>(
    op: Op,
    problem: &Problem<T>,
    k: usize,
    answer: &Answer<T>,
    proved: &mut Option<Vec<f64>>,
) -> Result<Errors> {
    let (s, u) = (&answer.values, factor(&answer.u, problem.rows, k)?);
    let v = if op.is_symmetric() {
        u
    } else {
        factor(&answer.v, problem.cols, k)?
    };
    ensure!(s.len() == k, "{} values in place of {k}", s.len());
    let (mut av, mut atu) = (Mat::zeros(problem.rows, k), Mat::zeros(problem.cols, k));
    let mut apply = |a: &dyn Operator<T>| {
        a.apply(av.view_mut(), v);
        a.apply_transposed(atu.view_mut(), u);
    };
    match sparse(problem) {
        Some(a) => apply(&a),
        None => apply(&matrix(problem)),
    }
    let sigma = Mat::from_diagonal(s);
    let defects = [av - u * &sigma, atu - v * &sigma];
    let residuals = defects
        .iter()
        .flat_map(|d| (0..k).map(|j| norm(d.col(j)).to_f64()));
    let values = Vec::from_iter(descending(s).into_iter().map(T::to_f64));
    let misses = proved
        .iter()
        .flatten()
        .zip(&values)
        .map(|(a, b)| (a - b).abs());
    let tolerance = TruncatedSvd::<T>::options().tolerance_for((problem.rows, problem.cols));
    let (allowed, root) = (SEMIORTHOGONAL.max(4.0 * tolerance), eps::<T>().sqrt());
    let loss = |q: MatRef<T>| {
        (&widened(q).t().to_mat() * &widened(q) - Mat::identity(k, k)).norm_max() / root
    };
    let errors = both(
        LIMIT * residuals.chain(misses).fold(0.0, worse) / (allowed * values[0].abs()),
        worse(loss(u), loss(v)),
    );
    if errors.accept().is_ok() {
        proved.get_or_insert(values);
    }
    Ok(errors)
}

/// Values that come alone, against those of triplets that passed. The limit is four tolerances.
fn leading_values<T: Number>(
    case: Case,
    problem: &Problem<T>,
    values: &[T],
    proved: &mut Option<Vec<f64>>,
) -> Result<Errors> {
    if proved.is_none() {
        let whole = Case {
            suite: Suite::Truncated,
            ..case
        };
        let (answer, _) = super::contender(whole, problem).answer(problem)?;
        truncated(
            case.op,
            problem,
            case.keep.context("no k")?,
            &answer,
            proved,
        )?;
    }
    let exact = proved.as_ref().context("no values to compare with")?;
    let pairs = factor(values, exact.len(), 1)?.entries().zip(exact);
    let worst = pairs
        .map(|(found, exact)| (found.to_f64() - exact).abs())
        .fold(0.0, worse);
    Ok(Errors::residual(
        LIMIT * worst / (4.0 * problem.accuracy.absolute),
    ))
}

/// Aᵀ(B − AX) = λX.
fn least_squares<T: Number>(problem: &Problem<T>, ridge: f64, x: &[T]) -> Result<Errors> {
    let (a, b) = (widened(matrix(problem)), widened(sides(problem)));
    let x = widened(factor(x, problem.cols, b.ncols())?);
    let gradient = a.t() * &(&b - &(&a * &x)) - &x * ridge;
    let size = a.t().norm_1() * b.norm_1() + a.norm_1() * x.norm_1();
    Ok(Errors::residual(gradient.norm_1() / (size * eps::<T>())))
}

/// A = QR. The unit of `product_residual` grows with the longer side, which a long row would abuse.
fn qr<T: Number>(a: MatRef<T>, answer: &Answer<T>) -> Result<Errors> {
    let ((m, n), k) = (a.shape(), a.nrows().min(a.ncols()));
    let (q, r) = (factor(&answer.u, m, k)?, factor(&answer.v, k, n)?);
    let is_triangle = (0..k).all(|j| (j + 1..k).all(|i| r[(i, j)] == T::ZERO));
    ensure!(is_triangle, "R is not triangular");
    Ok(both(
        product_residual(a, q, r) * m.max(n) as f64 / m as f64,
        orthogonality(q),
    ))
}

/// Each entry takes at most one operation, so it must be the rounded result exactly.
fn entry_by_entry<T: Number>(op: Op, problem: &Problem<T>, found: &[T]) -> Result<Errors> {
    let found = factor(found, problem.rows, problem.cols)?;
    for (i, j) in (0..problem.cols).flat_map(|j| (0..problem.rows).map(move |i| (i, j))) {
        let x = problem.entry(&problem.a, i, j);
        let exact = match op {
            Op::Sum => x + problem.entry(&problem.b, i, j),
            Op::Multiple => x + x,
            _ => x,
        };
        ensure!(found[(i, j)] == exact, "entry ({i}, {j}) is wrong");
    }
    Ok(Errors::default())
}

fn plain_norm<T: Number>(op: Op, problem: &Problem<T>, found: &[T]) -> Result<Errors> {
    let column = |j| (0..problem.rows).map(move |i| problem.entry(&problem.a, i, j).to_f64().abs());
    let columns = (0..problem.cols).map(column);
    let exact = match op {
        Op::OneNorm => columns.map(Iterator::sum).fold(0.0, worse),
        _ => columns
            .map(|all| all.map(|x| x * x).sum::<f64>())
            .sum::<f64>()
            .sqrt(),
    };
    let error = (factor(found, 1, 1)?[(0, 0)].to_f64() / exact - 1.0).abs();
    Ok(Errors::residual(error / rounding(matrix(problem))))
}

/// The values, their columns and the lengths of the rows, against the entries sorted by comparison.
fn compressed_rows<T: Number>(op: Op, problem: &Problem<T>, answer: &Answer<T>) -> Result<Errors> {
    let a = sparse(problem).context("not sparse")?;
    let turned = |(i, j, x)| {
        if op == Op::SparseTranspose {
            (j, i, x)
        } else {
            (i, j, x)
        }
    };
    let mut entries = Vec::from_iter(a.entries().map(turned));
    entries.sort_unstable_by_key(|&(i, j, _)| (i, j));
    let mut counts = vec![T::ZERO; turned((a.nrows(), a.ncols(), T::ZERO)).0];
    entries.iter().for_each(|&(i, ..)| counts[i] += T::ONE);
    let (values, columns): (Vec<T>, Vec<T>) = entries
        .iter()
        .map(|&(_, j, x)| (x, T::from_usize(j)))
        .unzip();
    ensure!(
        (&values, &columns, &counts) == (&answer.values, &answer.u, &answer.v),
        "the entries differ"
    );
    Ok(Errors::default())
}

/// The first row of U·Σ, up to the signs of the axes. The unit is √ε, as for a PCA.
fn first_scores<T: Number>(x: MatRef<T>, k: usize, scores: &[T]) -> Result<Errors> {
    let (f, scores) = (proved_svd(centred(x).0.view())?, factor(scores, k, 1)?);
    let error = |j: usize| (scores[(j, 0)].to_f64().abs() - (f.u[(0, j)] * f.s[j]).abs()).abs();
    let deviation = f.s[0] / (x.nrows() as f64).sqrt();
    Ok(Errors::residual(
        (0..k).map(error).fold(0.0, worse) / (deviation * eps::<T>().sqrt()),
    ))
}

fn rank<T: Number>(a: MatRef<T>, s: &[f64]) -> usize {
    s.iter()
        .filter(|&&sigma| sigma > rounding(a) * s[0])
        .count()
}

fn number<T: Number>(op: Op, a: MatRef<T>, values: &[T]) -> Result<Errors> {
    let (s, found) = (proved_svd(a)?.s, factor(values, 1, 1)?[(0, 0)].to_f64());
    let condition = s[0] / s[s.len() - 1];
    let (exact, unit) = match op {
        Op::Rank => {
            ensure!(found == rank(a, &s) as f64, "rank {found}");
            return Ok(Errors::default());
        }
        Op::ConditionNumber => (condition, condition * eps::<T>()),
        Op::SpectralNorm => (s[0], rounding(a)),
        _ => (s.iter().sum(), rounding(a)),
    };
    Ok(Errors::residual((found / exact - 1.0).abs() / unit))
}

/// AQ = 0 or QQᵀA = A, for an orthonormal Q of as many columns as the rank says.
fn subspace<T: Number>(op: Op, a: MatRef<T>, basis: &[T]) -> Result<Errors> {
    let (r, (m, n)) = (rank(a, &proved_svd(a)?.s), a.shape());
    if op == Op::Range {
        let q = factor(basis, m, r)?;
        return Ok(both(
            product_residual(a, q, (q.t() * a).view()),
            orthogonality(q),
        ));
    }
    let q = factor(basis, n, n - r)?;
    let image = (widened(a) * widened(q)).norm_1() / a.norm_1().to_f64();
    Ok(both(image / rounding(a), orthogonality(q)))
}

/// Against V·Σ⁻¹·Uᵀ, for a matrix of full rank.
fn pseudo_inverse<T: Number>(a: MatRef<T>, x: &[T]) -> Result<Errors> {
    let (f, x) = (proved_svd(a)?, widened(factor(x, a.ncols(), a.nrows())?));
    let inverses = Vec::from_iter(f.s.iter().map(|s| 1.0 / s));
    let exact = &f.v * Mat::from_diagonal(&inverses) * f.u.t();
    let condition = f.s[0] / f.s[f.s.len() - 1];
    Ok(Errors::residual(
        (x - &exact).norm_1() / (exact.norm_1() * condition * eps::<T>()),
    ))
}

/// A = UH. With U orthonormal, H is the right factor exactly when its trace is Σσ.
fn polar<T: Number>(a: MatRef<T>, answer: &Answer<T>) -> Result<Errors> {
    let (m, n) = a.shape();
    let (u, h) = (factor(&answer.u, m, n)?, factor(&answer.v, n, n)?);
    let shortfall = trace_shortfall(a, &widened(h), proved_svd(a)?.s.iter().sum());
    Ok(both(
        worse(product_residual(a, u, h), shortfall),
        orthogonality(u),
    ))
}

/// RᵀA is symmetric with the trace Σσ; or, if det A < 0, with the last σ negated.
fn rotation<T: Number>(a: MatRef<T>, r: &[T]) -> Result<Errors> {
    let (r, s) = (factor(r, a.nrows(), a.ncols())?, proved_svd(a)?.s);
    let trace = s.iter().sum::<f64>()
        - if is_reflection(widened(a)) {
            2.0 * s[s.len() - 1]
        } else {
            0.0
        };
    ensure!(!is_reflection(widened(r)), "it is a reflection");
    Ok(both(
        trace_shortfall(a, &(widened(r).t() * widened(a)), trace),
        orthogonality(r),
    ))
}

/// How far H is from being symmetric with this trace.
fn trace_shortfall<T: Number>(a: MatRef<T>, h: &Mat<f64>, trace: f64) -> f64 {
    let found: f64 = (0..h.ncols()).map(|j| h[(j, j)]).sum();
    worse(
        (found / trace - 1.0).abs(),
        (h - h.t()).norm_1() / h.norm_1(),
    ) / rounding(a)
}

/// Whether the determinant is negative, by Gaussian elimination on the columns.
fn is_reflection(mut a: Mat<f64>) -> bool {
    let (n, mut negative) = (a.ncols(), false);
    for k in 0..n {
        let larger = |best: usize, j: usize| {
            if a[(k, j)].abs() > a[(k, best)].abs() {
                j
            } else {
                best
            }
        };
        let pivot = (k..n).fold(k, larger);
        a.view_mut().swap_cols(k, pivot);
        negative ^= (pivot != k) ^ (a[(k, k)] < 0.0);
        for j in k + 1..n {
            let multiple = a[(k, j)] / a[(k, k)];
            (k..n).for_each(|i| a[(i, j)] -= multiple * a[(i, k)]);
        }
    }
    negative
}

/// AX = BXΛ and XᵀBX = I.
fn generalized_eigen<T: Number>(problem: &Problem<T>, answer: &Answer<T>) -> Result<Errors> {
    let (n, unit) = (problem.cols, rounding(matrix(problem)));
    let (a, b) = (widened(matrix(problem)), widened(right_factor(problem)));
    let (x, values) = (
        widened(factor(&answer.u, n, n)?),
        widened(factor(&answer.values, n, 1)?),
    );
    let bx = &b * &x;
    let defect = &a * &x - &bx * Mat::from_diagonal(values.col(0));
    Ok(both(
        defect.norm_1() / (a.norm_1() * x.norm_1() * unit),
        (x.t() * &bx - Mat::identity(n, n)).norm_1() / unit,
    ))
}

/// The places of the gaps, once it is clear that every other cell came back unchanged.
fn gaps<T: Number>(problem: &Problem<T>, filled: MatRef<T>) -> Result<Vec<(usize, usize)>> {
    let (a, mut gaps) = (matrix(problem), Vec::new());
    for at in (0..problem.cols).flat_map(|j| (0..problem.rows).map(move |i| (i, j))) {
        if a[at].is_finite() {
            ensure!(filled[at] == a[at], "the observed cell {at:?} changed");
        } else {
            gaps.push(at);
        }
    }
    Ok(gaps)
}

/// The fills are those of the table's own approximation of rank k, in units of the tolerance.
fn fixed_point<T: Number>(problem: &Problem<T>, k: usize, filled: &[T]) -> Result<Errors> {
    let filled = factor(filled, problem.rows, problem.cols)?;
    let (gaps, f) = (gaps(problem, filled)?, proved_svd(filled)?);
    let fitted = f.u.cols(..k) * Mat::from_diagonal(&f.s[..k]) * f.v.cols(..k).t();
    let changes = gaps
        .iter()
        .map(|&at| (fitted[at] - filled[at].to_f64()).abs());
    Ok(Errors::residual(
        changes.fold(0.0, worse) / problem.accuracy.absolute,
    ))
}

/// By how many percent the error of the fills exceeds that of regressing each column on all the
/// others, with no gap in them. Column means are over 100.
fn fills<T: Number>(problem: &Problem<T>, filled: &[T]) -> Result<Errors> {
    let (m, n) = (problem.rows, problem.cols);
    let (truth, filled) = (like_matrix(problem, &problem.b), factor(filled, m, n)?);
    let gaps = gaps(problem, filled)?;
    let f = proved_svd(centred(truth).0.view())?;
    let unexplained = |j| {
        let precision: f64 =
            f.s.iter()
                .enumerate()
                .map(|(c, s)| (f.v[(j, c)] / s).powi(2))
                .sum();
        1.0 / (precision * m as f64)
    };
    let floors = Vec::from_iter((0..n).map(unexplained));
    let error: f64 = gaps
        .iter()
        .map(|&at| (filled[at] - truth[at]).to_f64().powi(2))
        .sum();
    let floor: f64 = gaps.iter().map(|&(_, j)| floors[j]).sum();
    Ok(Errors::residual(
        100.0 * ((error / floor).sqrt() - 1.0).abs(),
    ))
}

fn centred<T: Number>(x: MatRef<T>) -> (Mat<f64>, Vec<f64>) {
    let (mut x, mut means) = (widened(x), Vec::new());
    for j in 0..x.ncols() {
        means.push(x.col(j).iter().sum::<f64>() / x.nrows() as f64);
        x.col_mut(j).iter_mut().for_each(|entry| *entry -= means[j]);
    }
    (x, means)
}

/// The slopes, then the intercept, against Vₖ·Σₖ⁻¹·Uₖᵀ·y. The unit is √ε, as for a PCA.
fn regression<T: Number>(problem: &Problem<T>, k: usize, coefficients: &[T]) -> Result<Errors> {
    let ((x, means), (y, y_mean)) = (
        centred(matrix(problem)),
        centred(factor(&problem.b, problem.rows, 1)?),
    );
    let f = proved_svd(x.view())?;
    let inverses = Vec::from_iter(f.s[..k].iter().map(|s| 1.0 / s));
    let mut exact =
        (f.v.cols(..k) * (Mat::from_diagonal(&inverses) * (f.u.cols(..k).t() * &y))).into_vec();
    let shift: f64 = exact
        .iter()
        .zip(&means)
        .map(|(slope, mean)| slope * mean)
        .sum();
    exact.push(y_mean[0] - shift);
    let (slopes, intercept) =
        factor(coefficients, exact.len(), 1).map(|_| coefficients.split_at(problem.cols))?;
    let size: f64 = exact
        .iter()
        .zip(&means)
        .map(|(slope, mean)| (slope * mean).abs())
        .sum();
    let error = worse(
        yardstick::value_ratio(slopes, &exact[..problem.cols], 1) * eps::<T>(),
        (intercept[0].to_f64() - exact[problem.cols]).abs() / (size + y_mean[0].abs()),
    );
    Ok(Errors::residual(error / eps::<T>().sqrt()))
}
