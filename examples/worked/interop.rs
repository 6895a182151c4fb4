//! Decomposing ndarray's and nalgebra's matrices where they lie, and handing the results back.
//!
//! A `MatRef` is a slice, a shape and two strides, so it can view either library's memory. A `Mat`
//! is a `Vec` of one column after another, which either library can take over. The solvers still
//! make their own working copy, as they do of any input.
//!
//! This example needs `--features interop`.

use nalgebra::DMatrix;
use ndarray::{Array2, ShapeBuilder, array, s};
use scree_examples::{Result, assert_close, show, show_row};
use stats::{MatRef, decomp};

fn main() -> Result {
    with_ndarray()?;
    with_nalgebra()
}

fn with_ndarray() -> Result {
    let a = array![
        [4.0, 1.0, 3.0],
        [2.0, 5.0, 1.0],
        [1.0, 2.0, 6.0],
        [2.0, 8.0, 1.0]
    ];

    // ndarray stores one row after another by default.
    let memory = a.as_slice().ok_or("the array is not in standard layout")?;
    let view = MatRef::from_row_major(memory, a.nrows(), a.ncols());
    show("An ndarray, viewed", view);
    assert!(std::ptr::eq(&view[(3, 1)], &a[[3, 1]]));

    // A part with gaps is no slice, so give the memory of the whole and the strides of the part.
    let part = a.slice(s![..;2, 1..]);
    let [row_stride, col_stride] = [0, 1].map(|axis| usize::try_from(part.strides()[axis]));
    let (rows, cols) = part.dim();
    let strided = MatRef::from_strides(&memory[1..], rows, cols, row_stride?, col_stride?);
    show("Every other row, from column 1 on", strided);
    assert!(std::ptr::eq(&strided[(1, 1)], &part[[1, 1]]));
    assert_close(
        &decomp::singular_values(strided)?,
        &decomp::singular_values(&[[1.0, 3.0], [2.0, 6.0]])?,
    );

    let f = decomp::svd(view)?;
    show_row("σ", &f.s);
    let address = f.u.as_slice().as_ptr();
    let u = Array2::from_shape_vec(f.u.shape().f(), f.u.into_vec())?;
    let v = Array2::from_shape_vec(f.v.shape().f(), f.v.into_vec())?;
    assert_eq!(u.as_ptr(), address);

    let rebuilt = (u * ndarray::aview1(&f.s)).dot(&v.t());
    assert!((rebuilt - &a).iter().all(|x: &f64| x.abs() < 1e-13));
    Ok(())
}

fn with_nalgebra() -> Result {
    let a = DMatrix::from_row_slice(3, 3, &[4.0, 1.0, 2.0, 1.0, 5.0, 3.0, 2.0, 3.0, 6.0]);

    // nalgebra stores one column after another.
    let view = MatRef::from_col_major(a.as_slice(), a.nrows(), a.ncols());
    show("A nalgebra matrix, viewed", view);
    assert!(std::ptr::eq(&view[(2, 1)], &a[(2, 1)]));

    let e = decomp::symmetric_eigen(view)?;
    show_row("Its eigenvalues", &e.values);
    let address = e.vectors.as_slice().as_ptr();
    let z = DMatrix::from_vec(3, 3, e.vectors.into_vec());
    assert_eq!(z.as_ptr(), address);

    for (z, &value) in z.column_iter().zip(&e.values) {
        assert!((&a * z - z * value).norm() < 1e-13);
    }
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
