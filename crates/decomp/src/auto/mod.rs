//! What allocates its result: the options, the choice of a route, and the fallback.

pub(crate) mod eigen;
pub(crate) mod general;
mod part;
pub(crate) mod rank;
pub(crate) mod solve;
pub(crate) mod svd;
pub mod tall;
