//! Scree.
