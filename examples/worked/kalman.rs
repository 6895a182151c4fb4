//! An extended Kalman filter with 9 states, on matrices that live on the stack.
//!
//! The filter is `firmware/src/bin/kalman/filter.rs`, and the same file runs on a microcontroller. This
//! flies it, and checks that it finds the truth and knows how well it has.

#[path = "../../firmware/src/bin/kalman/filter.rs"]
mod filter;
#[path = "../../firmware/src/bin/kalman/flight.rs"]
mod flight;

use filter::Filter;
use flight::{Flight, STEP, STEPS};
use scree_examples::{Result, show};
use stats::Vector;

fn main() -> Result {
    let (mut flight, mut filter) = (Flight::START, Filter::START);
    let mut surprises = Vec::new();
    println!("seconds   error in position   in velocity   in bias");
    for step in 1..=STEPS {
        let (acceleration, ranges) = flight.advance();
        filter.predict(acceleration);
        surprises.push(filter.correct(ranges)?);
        if step.is_power_of_two() || step == STEPS {
            let error = filter.x - Vector::from(flight.state);
            let [position, velocity, bias] = [0, 3, 6].map(|i| error.block::<3, 1>(i, 0).norm());
            println!(
                "{:7.2} {position:19.3} {velocity:13.3} {bias:9.3}",
                step as f32 * STEP
            );
        }
    }
    show("The estimate", &filter.x.t().cast());
    assert!(flight.agrees_with(filter.x.into(), filter.p.diagonal()));

    // Once the filter has settled, the surprise is χ² with 4 degrees of freedom.
    let settled = &surprises[STEPS / 4..];
    let mean = settled.iter().sum::<f32>() / settled.len() as f32;
    println!("\nThe mean surprise is {mean:.2}, and should be near 4.");
    assert!((mean - 4.0).abs() < 0.4);
    Ok(())
}

#[test]
fn shows_what_it_says() -> Result {
    main()
}
