//! PCA and regression.
