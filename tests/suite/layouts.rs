//! Input in any memory layout gives the same quality of answer, and nothing beside it is read.

use crate::sweep::{Problem, Sweep, both_ways, everywhere, pairs};
use core_mat::{Mat, MatRef, Real, Scalar};
use decomp::{SymmetricEigen, Triangle};
use scree_tests::matrices::{Kind, Spectrum};
use scree_tests::solvers::Solver;
use scree_tests::yardstick::{LIMIT, eigen_ratios, value_ratio};

#[derive(Clone, Copy, Debug)]
pub enum Layout {
    ColMajor,
    RowMajor,
    PaddedColumns,
    PaddedRows,
    Scattered,
    /// Both strides negative.
    Backwards,
}

pub const LAYOUTS: [Layout; 6] = [
    Layout::ColMajor,
    Layout::RowMajor,
    Layout::PaddedColumns,
    Layout::PaddedRows,
    Layout::Scattered,
    Layout::Backwards,
];

impl Layout {
    fn orient<T: Scalar>(self, a: MatRef<T>) -> MatRef<T> {
        match self {
            Self::Backwards => a.reverse_rows().reverse_cols(),
            _ => a,
        }
    }
}

/// A copy of a matrix in some layout, with NaN in every gap.
pub struct Stored<T> {
    data: Vec<T>,
    layout: Layout,
    offset: usize,
    shape: (usize, usize),
    strides: (usize, usize),
}

impl<T: Scalar> Stored<T> {
    /// The copy starts `offset` entries into its buffer.
    pub fn new(a: MatRef<T>, layout: Layout, offset: usize) -> Self {
        let (a, (m, n)) = (layout.orient(a), a.shape());
        let strides = match layout {
            Layout::ColMajor | Layout::Backwards => (1, m),
            Layout::RowMajor => (n, 1),
            Layout::PaddedColumns => (1, m + 3),
            Layout::PaddedRows => (n + 5, 1),
            Layout::Scattered => (2, 2 * m + 1),
        };
        let mut data = vec![nan(); offset + m * strides.0 + n * strides.1];
        for (j, i) in (0..n).flat_map(|j| (0..m).map(move |i| (j, i))) {
            data[offset + i * strides.0 + j * strides.1] = a[(i, j)];
        }
        Self {
            data,
            layout,
            offset,
            shape: (m, n),
            strides,
        }
    }

    pub fn view(&self) -> MatRef<'_, T> {
        let ((m, n), (down, across)) = (self.shape, self.strides);
        let stored = MatRef::from_strides(&self.data[self.offset..], m, n, down, across);
        self.layout.orient(stored)
    }
}

pub fn nan<T: Scalar>() -> T {
    f64::NAN.converted()
}

/// The matrix with NaN wherever a solver told to read `triangle` must not look.
pub fn only<T: Scalar>(a: &Mat<T>, triangle: Triangle) -> Mat<T> {
    Mat::from_fn(a.nrows(), a.ncols(), |i, j| match triangle {
        Triangle::Lower if i < j => nan(),
        Triangle::Upper if i > j => nan(),
        _ => a[(i, j)],
    })
}

/// The plain functions take a shortcut at order 2, which must change nothing.
#[test]
fn order_2_is_the_same_with_options_as_without() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let entries = [
            [3.0, -1.0, -1.0, 0.5],
            [1.0, 2.0, 3.0, -4.0],
            [0.0; 4],
            [1.0, 0.0, 0.0, f64::NAN],
        ];
        sweep.each(pairs(entries, LAYOUTS), |&(entries, layout), report| {
            let a = Mat::from_col_major(entries.map(T::from_f64).to_vec(), 2, 2);
            let stored = Stored::new(a.view(), layout, 1);
            check!(
                report,
                decomp::svd(stored.view()) == decomp::Svd::options().compute(&a)
            );
            let plain = decomp::symmetric_eigen(stored.view());
            check!(report, plain == SymmetricEigen::options().compute(&a));
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn every_solver_takes_every_layout() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let tall = sweep.pick((900, 17), (70, 9));
        let shapes = both_ways(&[(0, 3), (1, 1), (9, 1), (6, 6), (35, 35), (29, 20), tall]);
        let kinds = [
            Kind::Normal,
            Kind::Rotated(Spectrum::Geometric),
            Kind::NearOverflow,
        ];
        let problems = Problem::grid(&Solver::all(), &kinds, &shapes);
        sweep.each(pairs(problems, &LAYOUTS[1..]), |(p, layout), report| {
            let a = Stored::new(p.matrix::<T>().view(), **layout, 1);
            report.examine(p.solver, a.view(), &p.jobs(), &p.known::<T>());
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_zero_stride_repeats_a_row_or_column() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs(Solver::SVD, [(0, 1), (1, 0), (0, 0)]);
        sweep.each(cases, |&(solver, (down, across)), report| {
            let data = Kind::Normal.matrix::<T>(50, 1, 1);
            let a = MatRef::from_strides(data.as_slice(), 50, 13, down, across);
            report.examine(solver, a, solver.jobs(), &Default::default());
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn only_the_named_triangle_is_read() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let kinds = [Kind::Normal, Kind::NearUnderflow];
        let problems = Problem::grid(&Solver::EIGEN, &kinds, &[(2, 2), (9, 9), (41, 41)]);
        let cases = pairs(problems, pairs([Triangle::Lower, Triangle::Upper], LAYOUTS));
        sweep.each(cases, |&(problem, (triangle, layout)), report| {
            let Solver::Eigen(method) = problem.solver else {
                unreachable!()
            };
            let a = problem.matrix::<T>();
            let half = Stored::new(only(&a, triangle).view(), layout, 0);
            let options = || SymmetricEigen::options().method(method).triangle(triangle);
            let e = options().compute(half.view()).unwrap();
            let ratios = eigen_ratios(a.view(), &e.values, e.vectors.view());
            report.under("vectors", ratios.worst(), LIMIT);
            let proven = Vec::from_iter(e.values.iter().map(|x| x.to_f64()));
            let alone = options().values(half.view()).unwrap().values;
            report.under("values", value_ratio(&alone, &proven, a.nrows()), LIMIT);
        });
    }
    sweep!(everywhere(), check);
}
