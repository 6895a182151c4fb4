//! Imputation.
