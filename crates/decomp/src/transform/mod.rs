//! The orthogonal transformations: plane rotations, and Householder reflectors from one at a time
//! to thousands at once.
//!
//! - `rotation.rs`: one rotation.
//! - `log.rs`: many rotations in one pass.
//! - `reflector.rs`: one reflector, and all that small matrices need.
//! - `short.rs`: a reflector of two or three entries, for QR iteration on a Hessenberg matrix.
//! - `sequence.rs`: a product of reflectors, which is how an orthogonal factor is stored.
//! - `block.rs`: a panel of reflectors as matrix products, for use while factoring.
//! - `strips.rs`: all of a factor's reflectors at once, for the back-transformation.
//! - `short_strips.rs`: the same for a small matrix.

#[cfg(feature = "alloc")]
pub(crate) mod block;
pub(crate) mod log;
pub(crate) mod reflector;
pub(crate) mod rotation;
mod sequence;
pub(crate) mod short;
#[cfg(feature = "alloc")]
mod short_strips;
#[cfg(feature = "alloc")]
pub(crate) mod strips;

pub(crate) use reflector::Mirror;
pub use reflector::Reflector;
pub(crate) use sequence::Reflectors;
