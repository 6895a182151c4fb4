//! Text models.
