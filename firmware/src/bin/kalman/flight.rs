//! A simulated flight and its sensors, in plain arrays. Units are metres and seconds.

use core::array::from_fn;

/// The time between readings.
pub const STEP: f32 = 0.05;
/// The readings in a flight.
pub const STEPS: usize = 400;
pub const BEACONS: [[f32; 3]; 4] = [
    [9.0, 9.0, -6.0],
    [-9.0, 9.0, 8.0],
    [-9.0, -9.0, -6.0],
    [9.0, -9.0, 8.0],
];
/// The standard deviations of the sensors.
pub const ACCELERATION_NOISE: f32 = 0.1;
pub const RANGE_NOISE: f32 = 0.05;

/// The true position, velocity and bias.
pub struct Flight {
    pub state: [f32; 9],
    seed: u32,
}

impl Flight {
    pub const START: Self = Self {
        state: [1.0, -0.5, 0.5, 0.5, 2.0, -1.0, 0.2, -0.3, 0.15],
        seed: 1,
    };

    /// Flies one step of a loop round the origin. Returns the measured acceleration and ranges.
    pub fn advance(&mut self) -> ([f32; 3], [f32; 4]) {
        let measured = from_fn(|i| {
            let acceleration = -0.5 * self.state[i];
            self.state[i] += STEP * (self.state[3 + i] + 0.5 * STEP * acceleration);
            self.state[3 + i] += STEP * acceleration;
            acceleration + self.state[6 + i] + ACCELERATION_NOISE * self.noise()
        });
        let ranges = BEACONS.map(|beacon| {
            let offset: [f32; 3] = from_fn(|i| self.state[i] - beacon[i]);
            stats::Real::sqrt(offset.iter().map(|x| x * x).sum::<f32>())
                + RANGE_NOISE * self.noise()
        });
        (measured, ranges)
    }

    /// Whether each state of an estimate is near the truth, and within four of its own standard deviations.
    pub fn agrees_with(&self, estimate: [f32; 9], variances: [f32; 9]) -> bool {
        let square = |i: usize| (estimate[i] - self.state[i]) * (estimate[i] - self.state[i]);
        (0..9).all(|i| square(i) < 16.0 * variances[i] && variances[i] < 0.05 * 0.05)
    }

    /// A uniform number of mean 0 and variance 1.
    fn noise(&mut self) -> f32 {
        self.seed = self
            .seed
            .wrapping_mul(1_664_525)
            .wrapping_add(1_013_904_223);
        1.732_050_8 * ((self.seed >> 8) as f32 / 8_388_608.0 - 1.0)
    }
}
