//! Runs the Kalman filter over a flight, and measures its last step.

#![no_std]
#![no_main]

mod filter;
mod flight;

use filter::Filter;
use flight::{Flight, STEPS};
use scree_firmware::{exit, repeat};

#[cortex_m_rt::entry]
fn main() -> ! {
    let (mut flight, mut filter, mut sound) = (Flight::START, Filter::START, true);
    repeat(
        STEPS,
        || flight.advance(),
        |(acceleration, ranges)| {
            filter.predict(acceleration);
            sound &= core::hint::black_box(filter.correct(ranges).ok()).is_some();
        },
    );
    exit(sound && flight.agrees_with(filter.x.into(), filter.p.diagonal()))
}
