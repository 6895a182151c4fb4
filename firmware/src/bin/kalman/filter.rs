//! An extended Kalman filter that tracks a drone from its accelerometer and its ranges to four beacons.
//!
//! The 9 states are the position, the velocity and the accelerometer's bias. A range is not linear in
//! the position, so each correction uses its gradient at the current estimate.

use stats::decomp::{Error, fixed};
use stats::{Matrix, Vector};

use crate::flight::{ACCELERATION_NOISE, BEACONS, RANGE_NOISE, STEP};

/// An estimate, and the covariance of its error.
pub struct Filter {
    pub x: Vector<f32, 9>,
    pub p: Matrix<f32, 9, 9>,
}

impl Filter {
    /// A filter that knows little: the drone is within a few metres of the origin.
    pub const START: Self = Self {
        x: Vector::zeros(),
        p: Matrix::from_diagonal(&[4.0, 4.0, 4.0, 4.0, 4.0, 4.0, 0.1, 0.1, 0.1]),
    };

    /// Moves the estimate one step on.
    pub fn predict(&mut self, acceleration: [f32; 3]) {
        // An acceleration moves the states by G, and the bias is taken off the one that was measured.
        let (mut f, mut g) = (
            Matrix::<f32, 9, 9>::identity(),
            Matrix::<f32, 9, 3>::zeros(),
        );
        for i in 0..3 {
            (g[(i, i)], g[(3 + i, i)]) = (0.5 * STEP * STEP, STEP);
            (f[(i, 3 + i)], f[(i, 6 + i)], f[(3 + i, 6 + i)]) = (STEP, -0.5 * STEP * STEP, -STEP);
        }
        let q = g * (ACCELERATION_NOISE * ACCELERATION_NOISE) * g.t();
        self.x = f * self.x + g * Vector::from(acceleration);
        self.p = f * self.p * f.t() + q;
    }

    /// Corrects the estimate by measured ranges. Returns how surprising they were: the squared
    /// Mahalanobis distance from their prediction, which is 4 on average if the filter is right.
    pub fn correct(&mut self, ranges: [f32; 4]) -> Result<f32, Error> {
        let (mut h, mut innovation) = (Matrix::<f32, 4, 9>::zeros(), Vector::from(ranges));
        for (i, beacon) in BEACONS.into_iter().enumerate() {
            let offset = self.x.block::<3, 1>(0, 0) - Vector::from(beacon);
            let range = offset.norm();
            innovation[i] -= range;
            h.set_block(i, 0, &(offset / range).t());
        }
        let h_p = h * self.p;
        let s = h_p * h.t() + Matrix::from_diagonal(&[RANGE_NOISE * RANGE_NOISE; 4]);
        let s = fixed::cholesky(&s.symmetric_part())?;
        let gain = s.solve(&h_p)?.t();
        self.x += gain * innovation;
        self.p = (self.p - gain * h_p).symmetric_part();
        Ok(innovation.dot(&s.solve(&innovation)?))
    }
}
