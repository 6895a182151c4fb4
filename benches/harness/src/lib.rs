//! The part of the benchmark that does not call Scree: the [`options`], the list of [`cases`], the
//! [`peers`], the [`race`] that times them, and the [`report`].
//!
//! It is a crate of its own so that a change to Scree does not compile it again.

pub mod cases;
pub mod options;
pub mod peers;
pub mod process;
pub mod race;
pub mod report;
pub mod tasks;
pub mod workers;

/// The name by which the command line knows a choice.
pub fn name(choice: &impl clap::ValueEnum) -> String {
    let value = choice.to_possible_value();
    value.map_or_else(String::new, |value| value.get_name().to_owned())
}
