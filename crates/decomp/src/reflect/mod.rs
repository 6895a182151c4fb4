//! Householder reflectors, from one at a time to thousands at once.
//!
//! - `single.rs`: the idea, and all that small matrices need.
//! - `sequence.rs`: a product of reflectors, which is how an orthogonal factor is stored.
//! - `block.rs`: a panel of reflectors as matrix products, for use while factoring.
//! - `strips.rs`: all of a factor's reflectors at once, for the back-transformation.

#[cfg(feature = "alloc")]
pub(crate) mod block;
mod sequence;
mod single;
#[cfg(feature = "alloc")]
pub(crate) mod strips;

pub(crate) use sequence::Reflectors;
#[cfg(feature = "alloc")]
pub(crate) use single::Mirror;
pub use single::Reflector;
pub(crate) use single::annihilate_in;
