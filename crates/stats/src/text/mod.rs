//! Models of a collection of documents.
