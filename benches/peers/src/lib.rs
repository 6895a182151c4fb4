//! What a contender in the benchmark is, and faer and nalgebra as contenders.
//!
//! Their generic solvers take minutes to compile. They are instantiated here, where nothing depends
//! on Scree, so a change to Scree does not compile them again.

mod contender;
#[cfg(feature = "faer")]
mod faer;
#[cfg(feature = "faer")]
mod faer_sparse;
#[cfg(feature = "nalgebra")]
mod nalgebra;
mod problem;

pub use contender::{Contender, Run, Sink};
pub use problem::{Accuracy, Answer, Layout, Op, Pattern, Problem};

/// Whether faer is compiled in.
pub const HAS_FAER: bool = cfg!(feature = "faer");

/// Whether nalgebra is compiled in.
pub const HAS_NALGEBRA: bool = cfg!(feature = "nalgebra");

/// f32 or f64, with the contenders that are compiled for it.
pub trait Scalar: bytemuck::Pod + Default + Into<f64> {
    /// The first letter of LAPACK's routines for this type.
    const LETTER: char;

    /// The number of this type nearest to `x`.
    fn nearest(x: f64) -> Self;

    /// faer, run sequentially (one thread) or on this many threads of the rayon pool.
    fn faer(op: Op, keep: Option<usize>, threads: usize) -> Option<Contender<Self>>;

    /// faer on complex numbers whose parts are of this type.
    fn faer_complex(op: Op, threads: usize) -> Option<Contender<Self>>;

    /// nalgebra on those.
    fn nalgebra_complex(op: Op) -> Option<Contender<Self>>;

    /// nalgebra on the heap.
    fn nalgebra(op: Op, rows: usize, cols: usize) -> Option<Contender<Self>>;

    /// nalgebra on its fixed-size type, if one of this order is compiled in.
    fn nalgebra_fixed(op: Op, order: usize) -> Option<Contender<Self>>;
}

macro_rules! scalar {
    ($type:ty, $letter:literal) => {
        #[allow(
            unused_variables,
            reason = "without the features there is no contender"
        )]
        impl Scalar for $type {
            const LETTER: char = $letter;

            fn nearest(x: f64) -> Self {
                x as Self
            }

            #[inline(never)]
            fn faer(op: Op, keep: Option<usize>, threads: usize) -> Option<Contender<Self>> {
                #[cfg(feature = "faer")]
                return faer::contender(op, keep, threads);
                #[cfg(not(feature = "faer"))]
                None
            }

            #[inline(never)]
            fn faer_complex(op: Op, threads: usize) -> Option<Contender<Self>> {
                #[cfg(feature = "faer")]
                return faer::dense::<Self, num_complex::Complex<Self>>(op, threads);
                #[cfg(not(feature = "faer"))]
                None
            }

            #[inline(never)]
            fn nalgebra_complex(op: Op) -> Option<Contender<Self>> {
                #[cfg(feature = "nalgebra")]
                return Some(nalgebra::complex(op));
                #[cfg(not(feature = "nalgebra"))]
                None
            }

            #[inline(never)]
            fn nalgebra(op: Op, rows: usize, cols: usize) -> Option<Contender<Self>> {
                #[cfg(feature = "nalgebra")]
                return nalgebra::on_the_heap(op, rows, cols);
                #[cfg(not(feature = "nalgebra"))]
                None
            }

            #[inline(never)]
            fn nalgebra_fixed(op: Op, order: usize) -> Option<Contender<Self>> {
                #[cfg(feature = "nalgebra")]
                return nalgebra::of_fixed_size(op, order);
                #[cfg(not(feature = "nalgebra"))]
                None
            }
        }
    };
}

scalar!(f32, 's');
scalar!(f64, 'd');
