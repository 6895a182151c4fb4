//! Text models. The checks on Deerwester's example and on MED are in `cargo xtask conformance`.

/// Runs a generic check in both types.
macro_rules! both_types {
    ($($check:ident),* $(,)?) => {
        mod both_types {
            $(#[test]
            fn $check() {
                super::$check::<f64>();
                super::$check::<f32>();
            })*
        }
    };
}

mod corpus;
mod counts;
mod fuzz;
mod lda;
mod lsa;
mod memory;
mod words;
