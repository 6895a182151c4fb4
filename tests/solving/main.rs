//! The truncated SVD, low rank and least squares.
