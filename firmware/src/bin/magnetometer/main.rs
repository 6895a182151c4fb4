//! Calibrates a magnetometer, and then watches it for magnetic disturbances.
//!
//! The earth's field has one strength, so readings from all directions should lie on a sphere.
//! Iron on the board shifts and stretches that into an ellipsoid. An SVD fits the ellipsoid, an
//! eigendecomposition undoes it, and a PCA that was fitted on a desktop judges later readings.

#![no_std]
#![no_main]

mod model;

use core::array::from_fn;

use scree_firmware::{exit, measure};
use stats::decomp::{self, MatMut, MatRef, fixed, golub_kahan};
use stats::{Projection, Real};

type Vector = [f32; 3];

/// The readings of a calibration, and the coefficients of a quadric surface.
const READINGS: usize = 26;
const TERMS: usize = 10;

/// Maps a reading to the field, in units of the earth's.
struct Calibration {
    centre: Vector,
    correction: [Vector; 3],
}

impl Calibration {
    fn fit(readings: &[Vector; READINGS]) -> Result<Self, decomp::Error> {
        // The surface rᵀ·Q·r + 2·bᵀr + c = 0 that fits best is the last right singular vector.
        let terms = readings.map(|[x, y, z]| {
            [
                x * x,
                y * y,
                z * z,
                2.0 * x * y,
                2.0 * x * z,
                2.0 * y * z,
                2.0 * x,
                2.0 * y,
                2.0 * z,
                1.0,
            ]
        });
        let (mut u, mut s, mut v) = ([0.0; READINGS * TERMS], [0.0; TERMS], [0.0; TERMS * TERMS]);
        let mut scratch = [0.0; golub_kahan::scratch_len(READINGS, TERMS)];
        let u_view = MatMut::from_col_major(&mut u, READINGS, TERMS);
        golub_kahan::svd_into(
            &terms,
            u_view,
            &mut s,
            MatMut::from_col_major(&mut v, TERMS, TERMS),
            &mut scratch,
        )?;
        let k = &v[(TERMS - 1) * TERMS..];

        // With Q = Z·Λ·Zᵀ, the centre is −Q⁻¹·b, and √Q takes the ellipsoid to a sphere.
        let q =
            fixed::symmetric_eigen(&[[k[0], k[3], k[4]], [k[3], k[1], k[5]], [k[4], k[5], k[2]]])?;
        let function_of_q = |f: &dyn Fn(f32) -> f32| -> [Vector; 3] {
            from_fn(|i| {
                from_fn(|j| {
                    (0..3)
                        .map(|c| q.vectors[i][c] * f(q.values[c]) * q.vectors[j][c])
                        .sum()
                })
            })
        };
        let b = [k[6], k[7], k[8]];
        let centre = function_of_q(&|value| -1.0 / value).map(|row| dot(row, b));
        let level = -dot(b, centre) - k[9];
        Ok(Self {
            centre,
            correction: function_of_q(&|value| Real::sqrt(value / level)),
        })
    }

    fn field(&self, reading: Vector) -> Vector {
        self.correction
            .map(|row| dot(row, from_fn(|i| reading[i] - self.centre[i])))
    }
}

/// The squared distance of a field from those that a level vehicle meets as it turns.
fn surprise(field: Vector) -> Result<f32, stats::Error> {
    let usual = Projection::new(&model::MEAN, None, MatRef::from(&model::LOADINGS))?;
    let (mut scores, mut nearest) = ([0.0; 2], [0.0; 3]);
    usual.project(&field, &mut scores)?;
    usual.reconstruct(&scores, &mut nearest)?;
    let away = from_fn(|i| field[i] - nearest[i]);
    Ok(dot(away, away))
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Stands in for the sensor: what it reads in a given field.
fn read_sensor(field: Vector) -> Vector {
    let (stretch, offset) = (
        [[1.2, 0.1, 0.0], [0.1, 0.9, -0.05], [0.0, -0.05, 1.05]],
        [0.3, -0.2, 0.15],
    );
    from_fn(|i| dot(stretch[i], field) + offset[i])
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // Turn the board to face each corner, edge and side of a cube.
    let readings = from_fn(|k| {
        let cell = if k < 13 { k } else { k + 1 };
        let towards = [cell % 3, cell / 3 % 3, cell / 9].map(|step| step as f32 - 1.0);
        read_sensor(towards.map(|x| x / Real::sqrt(dot(towards, towards))))
    });
    let mut calibration = None;
    measure("calibrate", &mut || {
        calibration = Calibration::fit(&readings).ok()
    });
    let Some(calibration) = calibration else {
        exit(false)
    };

    let (usual, disturbed) = (model::level_field(0.6, 0.8), [0.5, 0.1, 0.3]);
    let found = calibration.field(read_sensor(usual));
    let mut calm = Ok(f32::NAN);
    measure("score", &mut || calm = surprise(found));
    let alarmed = surprise(calibration.field(read_sensor(disturbed)));
    exit(
        (0..3).all(|i| (found[i] - usual[i]).abs() < 1e-4)
            && calm.is_ok_and(|q| q < 1e-6)
            && alarmed.is_ok_and(|q| q > 0.1),
    )
}
