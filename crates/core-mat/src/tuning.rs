//! The kernels' block sizes and crossovers, each with its reason. Each other crate has a table too.
//!
//! None depends on the CPU or on the threads, so results do not either. With the `testing` feature,
//! tests can `shrink` the tables so that small matrices take the paths meant for large ones. Without
//! it, every entry is a constant.

use crate::buffer::STACK_LEN;

/// Defines a crate's `Tuning`, from entries of the form `name: tuned, shrunk;`.
#[doc(hidden)]
#[macro_export]
macro_rules! tuning_table {
    ($($(#[$doc:meta])* $name:ident: $tuned:expr, $shrunk:expr;)*) => {
        /// The block sizes and crossovers.
        pub struct Tuning {
            $($(#[$doc])* pub $name: usize,)*
        }
        /// The table for real work. No entry of the shrunk one is larger.
        pub const TUNED: Tuning = Tuning { $($name: $tuned,)* };
        /// The table for tests.
        pub const SHRUNK: Tuning = Tuning { $($name: $shrunk,)* };

        /// The table in force.
        #[inline(always)]
        pub fn get() -> &'static Tuning {
            if $crate::tuning::is_shrunk() { &SHRUNK } else { &TUNED }
        }
    };
}

const HEAP: bool = cfg!(feature = "alloc");

tuning_table! {
    /// The least work, in multiply-adds, that is shared between threads: about 4 µs. Handing
    /// out a loop costs under 1 µs, and moving its data between caches the rest.
    parallel_work: 250_000, 1;
    /// The inner dimension of one pass of a matrix product. Longer passes read C less often;
    /// this one keeps a sliver of B in the first-level cache.
    multiply_depth: if HEAP { 256 } else { STACK_LEN / 16 }, 7;
    /// The same when the columns of B are contiguous, so that a sliver wastes no part of a cache line.
    column_depth: if HEAP { 512 } else { STACK_LEN / 16 }, 7;
    /// The same when A has only a few rows and the rows of B are far apart. B is then used too
    /// little to repay packing, and this many of its rows stream at once. When B has only a few
    /// columns, half as many of A's do.
    streamed_depth: if HEAP { 48 } else { STACK_LEN / 16 }, 5;
    /// The bytes of A that a product packs at a time, for each byte of a SIMD register: 384 kB
    /// with AVX-512, whose CPUs have at least 1 MB of second-level cache, and 192 kB with AVX2.
    multiply_block: if HEAP { 6 << 10 } else { 0 }, 0;
    /// The longest side of a product that is done with no planning or packing, on one thread.
    small_product_order: 72, 4;
    /// The same for one that threads may share.
    unpacked_product_order: 120, 6;
    /// A product whose operands both run along the inner dimension is done as dot products,
    /// with no packing, if one outer dimension is at most this.
    dot_product_width: 24, 3;
    /// The side of the diagonal blocks of symmetric and triangular products.
    diagonal_block: if HEAP { 96 } else { 16 }, 5;

    /// The bytes of each column that a transposition writes at a time. Its rows are read together, and
    /// more of them would share too few sets of the cache when their length is a power of two.
    transposed_bytes: 512, 128;
    /// The bytes of a transposed result from which it is written past the caches, which could not
    /// hold it beside its source anyway.
    streamed_bytes: 16 << 20, 4000;
    /// The entries from which a strided matrix is read a tile of long rows at a time. A smaller one
    /// stays in cache in whatever order it is read.
    gathered_entries: 1 << 19, 500;
    /// The fewest entries in each of the parts that threads take of a norm.
    norm_part_entries: 32_000, 8;
    /// The fewest entries for each column in one thread's part of a sparse product with Aᵀ. Each
    /// part has a whole result of its own to clear and add up.
    sparse_part_depth: 24, 1;
    /// The rows of a sparse matrix from which threads share the sorting of its entries into them.
    scattered_rows: 10_000, 12;
    /// The shortest side of a matrix that is multiplied by a few vectors where it lies, unpacked.
    thin_order: 64, 3;

    /// The bytes in a tile of a mapped matrix, which stays in the second-level cache.
    tile_bytes: 256 << 10, 1 << 10;
    /// The longest side of such a tile: a page of the data.
    tile_side: 512, 14;
    /// The fewest rows in one, so that reading the other operand of a product is repaid.
    tile_rows: 48, 5;
    /// The fewest rows in a thread's part of a sum over rows, for each column of the sum, so that
    /// adding the parts up is a small share of the work.
    part_aspect: 16, 2;
}

/// Whether [`is_shrunk`] can ever hold. Code for the shrunk tables alone is left out if not.
pub const CAN_SHRINK: bool = cfg!(feature = "testing");

#[cfg(feature = "testing")]
static IS_SHRUNK: core::sync::atomic::AtomicBool = core::sync::atomic::AtomicBool::new(false);

/// Whether the shrunk tables are in force.
#[inline(always)]
pub fn is_shrunk() -> bool {
    #[cfg(feature = "testing")]
    return IS_SHRUNK.load(core::sync::atomic::Ordering::Relaxed);
    #[cfg(not(feature = "testing"))]
    false
}

/// Switches the whole process to the shrunk tables, or back. No solver may be running.
#[cfg(feature = "testing")]
pub fn shrink(shrunk: bool) {
    IS_SHRUNK.store(shrunk, core::sync::atomic::Ordering::Relaxed);
}
