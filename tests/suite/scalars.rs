//! Generic code with Scree's bounds, alone and beside those of `num-traits`.

use core_mat::{Mat, Real, Scalar};
use num_traits::Float;

#[test]
fn real_and_float_can_bound_one_type() {
    fn largest_value<T: Real + Float>(x: T, y: T) -> T {
        let entry = x.abs().sqrt().max(y).min(T::infinity()).copysign(y);
        assert!(entry.is_finite() && entry.ln().is_finite());
        let a = Mat::from_diagonal(&[entry, T::one(), Real::sqrt(Float::abs(x)), T::epsilon()]);
        decomp::singular_values(&a).unwrap()[0]
    }
    assert_eq!(largest_value(-9.0_f32, 2.0), 3.0);
    assert_eq!(largest_value(-9.0_f64, 4.0), 4.0);
}

#[test]
fn the_real_type_of_a_literal_is_inferred() {
    fn parts<T: Scalar>(x: T) -> [T::Real; 2] {
        [T::from_real(x.conj().re()).re(), x.abs()]
    }
    let single: f32 = parts(-2.0)[0];
    assert!(single == -2.0 && (parts(-4.0)[1] - 16.0_f64.sqrt()).abs() == 0.0);
}

#[test]
fn only_numbers_are_finite() {
    let given = [
        f32::MAX,
        -f32::MAX,
        0.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    assert_eq!(
        given.map(|x| Scalar::is_finite(&x)),
        given.map(f32::is_finite)
    );
}
