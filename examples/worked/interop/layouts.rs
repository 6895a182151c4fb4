//! Every conversion, in every layout: each entry must be the other library's own, at its address.

use std::ptr;

use nalgebra::{DMatrix, DVector, Matrix2x3, Point2, RowDVector, Vector2};
use ndarray::{Array2, ArrayRef2, ArrayView2, ShapeBuilder, Slice, array, s};
use stats::{Mat, MatMut, MatRef, Matrix, Operator};

fn entry(i: usize, j: usize) -> f64 {
    (10 * i + j) as f64
}

#[track_caller]
fn assert_same<'a>(
    view: impl Into<MatRef<'a, f64>>,
    shape: (usize, usize),
    address: impl Fn(usize, usize) -> *const f64,
) {
    let view = view.into();
    assert_eq!(view.shape(), shape);
    for (i, j) in (0..shape.0).flat_map(|i| (0..shape.1).map(move |j| (i, j))) {
        assert!(ptr::eq(&view[(i, j)], address(i, j)), "({i}, {j})");
    }
}

/// All, a part, one and none, each forwards, backwards and in steps.
fn slices() -> impl Iterator<Item = Slice> {
    let ends = [(0, 6), (1, 5), (2, 3), (3, 3)].into_iter();
    ends.flat_map(|(start, end)| [1, -1, 2, -3].map(|step| Slice::new(start, Some(end), step)))
}

#[test]
fn ndarray_views_go_both_ways() {
    for by_columns in [false, true] {
        let whole = Array2::from_shape_fn((6, 7).set_f(by_columns), |(i, j)| entry(i, j));
        for (rows, cols) in slices().flat_map(|rows| slices().map(move |cols| (rows, cols))) {
            let part = whole.slice(s![rows, cols]);
            let (shape, at) = (part.dim(), |i, j| ptr::from_ref(&part[[i, j]]));
            assert_same(part, shape, at);
            assert_same(&part, shape, at);
            assert_same(&part as &ArrayRef2<f64>, shape, at);
            let back = ArrayView2::from(MatRef::from(part));
            assert_same(MatRef::from(part), back.dim(), |i, j| &back[[i, j]]);
            for (j, column) in part.columns().into_iter().enumerate() {
                assert_same(column, (shape.0, 1), |i, _| at(i, j));
                assert_same(&column, (shape.0, 1), |i, _| at(i, j));
            }
            let expected = Mat::from_fn(shape.0, shape.1, |i, j| part[[i, j]]);
            assert_eq!(
                Mat::from(whole.clone().slice_move(s![rows, cols])),
                expected
            );

            let mut copy = whole.clone();
            if let Ok(mut writable) = MatMut::try_from(copy.slice_mut(s![rows, cols])) {
                writable *= -1.0;
                assert_eq!(-&expected, MatRef::from(copy.slice(s![rows, cols])));
                assert_eq!(copy.sum(), whole.sum() - 2.0 * part.sum());
            } else {
                assert!(!by_columns || rows.step != 1 || cols.step < 0);
            }
        }
    }
    let row = array![1.0, 2.0];
    assert_eq!(
        MatRef::from(row.broadcast((3, 2)).unwrap()),
        [[1.0, 2.0]; 3]
    );
    let repeated = ArrayView2::from(MatRef::repeat_row(&[1.0, 2.0], 2));
    assert_eq!(repeated, array![[1.0, 2.0], [1.0, 2.0]]);
}

#[test]
fn nalgebra_views_copy_nothing() {
    let mut a = DMatrix::from_fn(6, 7, entry);
    assert_same(&a, (6, 7), |i, j| &a[(i, j)]);
    for shape in [(0, 2), (1, 1), (2, 3)] {
        for steps in [(0, 0), (1, 0), (0, 1), (2, 1)] {
            let part = a.view_with_steps((1, 2), shape, steps);
            assert_same(part, shape, |i, j| &part[(i, j)]);
            assert_same(&part, shape, |i, j| &part[(i, j)]);
        }
    }
    assert_same(a.row(2), (1, 7), |_, j| &a[(2, j)]);
    assert_same(a.column(3), (6, 1), |i, _| &a[(i, 3)]);
    assert_same(a.fixed_view::<2, 2>(4, 5), (2, 2), |i, j| {
        &a[(4 + i, 5 + j)]
    });

    let fixed = Matrix2x3::from_fn(entry);
    assert_same(&fixed, (2, 3), |i, j| &fixed[(i, j)]);
    assert_eq!(Matrix::from(fixed), Matrix::from_fn(entry));
    assert_eq!(Matrix2x3::from(Matrix::from_fn(entry)), fixed);
    let points = vec![
        Point2::new(1.0, 2.0),
        Point2::new(3.0, 4.0),
        Point2::origin(),
    ];
    assert_same(&points, (3, 2), |i, j| &points[i][j]);
    let vectors = [Vector2::new(1.0, 2.0)];
    assert_same(&vectors[..], (1, 2), |i, j| &vectors[i][j]);

    let mut image = DVector::zeros(7);
    a.apply_transposed((&mut image).into(), MatRef::from(&[1.0; 6]));
    assert_eq!(image, a.row_sum_tr());
    MatMut::from(a.view_mut((1, 1), (2, 3))).fill(-1.0);
    let is_inside = |i, j| (1..3).contains(&i) && (1..4).contains(&j);
    let expected = |i, j| if is_inside(i, j) { -1.0 } else { entry(i, j) };
    assert_eq!(a, DMatrix::from_fn(6, 7, expected));
}

#[test]
fn owned_matrices_hand_over_their_memory() {
    let a = Mat::from_fn(3, 2, entry);
    let address = a.as_slice().as_ptr();
    let a = Array2::from(a);
    assert_eq!((a[[2, 1]], a.as_ptr()), (21.0, address));
    let a = DMatrix::from(Mat::from(a));
    assert_eq!((a[(2, 1)], a.as_ptr()), (21.0, address));
    let a = Mat::from(a);
    assert_eq!((a[(2, 1)], a.as_slice().as_ptr()), (21.0, address));
    assert_eq!(
        DMatrix::from(a.t()),
        DMatrix::from_fn(2, 3, |j, i| entry(i, j))
    );
    assert_eq!(Mat::from(DVector::from(vec![1.0, 2.0])), [[1.0], [2.0]]);
    assert_eq!(Mat::from(RowDVector::from(vec![1.0, 2.0])), [[1.0, 2.0]]);
}
