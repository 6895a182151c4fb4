//! The filter of `kalman/filter.rs`, line for line, on nalgebra.

#![no_std]
#![no_main]

#[path = "kalman/flight.rs"]
mod flight;

use flight::{ACCELERATION_NOISE, BEACONS, Flight, RANGE_NOISE, STEP, STEPS};
use nalgebra::{SMatrix, SVector};
use scree_firmware::{exit, repeat};

struct Filter {
    x: SVector<f32, 9>,
    p: SMatrix<f32, 9, 9>,
}

impl Filter {
    fn predict(&mut self, acceleration: [f32; 3]) {
        let (mut f, mut g) = (
            SMatrix::<f32, 9, 9>::identity(),
            SMatrix::<f32, 9, 3>::zeros(),
        );
        for i in 0..3 {
            (g[(i, i)], g[(3 + i, i)]) = (0.5 * STEP * STEP, STEP);
            (f[(i, 3 + i)], f[(i, 6 + i)], f[(3 + i, 6 + i)]) = (STEP, -0.5 * STEP * STEP, -STEP);
        }
        let q = g * (ACCELERATION_NOISE * ACCELERATION_NOISE) * g.transpose();
        self.x = f * self.x + g * SVector::from(acceleration);
        self.p = f * self.p * f.transpose() + q;
    }

    fn correct(&mut self, ranges: [f32; 4]) -> Option<f32> {
        let (mut h, mut innovation) = (SMatrix::<f32, 4, 9>::zeros(), SVector::from(ranges));
        for (i, beacon) in BEACONS.into_iter().enumerate() {
            let offset = self.x.fixed_rows::<3>(0) - SVector::from(beacon);
            let range = offset.norm();
            innovation[i] -= range;
            h.fixed_view_mut::<1, 3>(i, 0)
                .copy_from(&(offset / range).transpose());
        }
        let h_p = h * self.p;
        let s = h_p * h.transpose() + SMatrix::from_diagonal_element(RANGE_NOISE * RANGE_NOISE);
        let s = s.symmetric_part().cholesky()?;
        let gain = s.solve(&h_p).transpose();
        self.x += gain * innovation;
        self.p = (self.p - gain * h_p).symmetric_part();
        Some(innovation.dot(&s.solve(&innovation)))
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let p = SMatrix::from_diagonal(&[4.0, 4.0, 4.0, 4.0, 4.0, 4.0, 0.1, 0.1, 0.1].into());
    let (mut flight, mut filter, mut sound) = (
        Flight::START,
        Filter {
            x: SVector::zeros(),
            p,
        },
        true,
    );
    repeat(
        STEPS,
        || flight.advance(),
        |(acceleration, ranges)| {
            filter.predict(acceleration);
            sound &= core::hint::black_box(filter.correct(ranges)).is_some();
        },
    );
    exit(sound && flight.agrees_with(filter.x.into(), filter.p.diagonal().into()))
}
