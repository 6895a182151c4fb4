//! What follows from the graph and the order alone: the shape of the factor, and the plan of the work.

pub(super) mod fronts;
pub(super) mod parts;
pub(super) mod tree;
