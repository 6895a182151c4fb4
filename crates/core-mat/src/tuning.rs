//! Every block size and crossover, with its reason.
//!
//! None depends on the CPU or on the threads, so results do not either. Tests [`shrink`] the
//! table so that small matrices take the paths meant for large ones.

use crate::buffer::STACK_LEN;

macro_rules! table {
    ($($(#[$doc:meta])* $name:ident: $tuned:expr, $shrunk:expr;)*) => {
        /// The block sizes and crossovers.
        pub struct Tuning {
            $($(#[$doc])* pub $name: usize,)*
        }
        /// The table for real work. No entry of the shrunk one is larger.
        pub const TUNED: Tuning = Tuning { $($name: $tuned,)* };
        /// The table for tests.
        pub const SHRUNK: Tuning = Tuning { $($name: $shrunk,)* };
    };
}

const HEAP: bool = cfg!(feature = "alloc");

// name: tuned, shrunk;
table! {
    /// The least work, in multiply-adds, that is shared between threads: about 4 µs. Handing
    /// out a loop costs under 1 µs, and moving its data between caches the rest.
    parallel_work: 250_000, 1;
    /// The inner dimension of one pass of a matrix product. Longer passes read C less often;
    /// this one keeps a sliver of B in the first-level cache.
    multiply_depth: if HEAP { 256 } else { STACK_LEN / 16 }, 7;
    /// The same when A has only a few rows and the rows of B are far apart. B is then used too
    /// little to repay packing, and this many of its rows stream at once. When B has only a few
    /// columns, half as many of A's do.
    streamed_depth: if HEAP { 48 } else { STACK_LEN / 16 }, 5;
    /// The bytes of A that a product packs at a time, for each byte of a SIMD register: 384 kB
    /// with AVX-512, whose CPUs have at least 1 MB of second-level cache, and 192 kB with AVX2.
    multiply_block: if HEAP { 6 << 10 } else { 0 }, 0;
    /// A product whose operands both run along the inner dimension is done as dot products,
    /// with no packing, if one outer dimension is at most this.
    dot_product_width: 24, 3;
    /// The side of the diagonal blocks of symmetric and triangular products.
    diagonal_block: if HEAP { 96 } else { 16 }, 5;

    /// The width at which a QR panel stops being split and is factored a column at a time.
    qr_leaf: 8, 2;
    /// The width of a QR panel. Wider panels make faster products, and take longer to factor.
    qr_panel: 32, 4;
    /// The fewest entries of a matrix whose QR is blocked.
    qr_blocked_entries: 4096, 24;
    /// The order from which reflectors are applied in groups, to transposed strips. Those need
    /// the heap, which a problem under order 16 is promised not to touch.
    strips_order: 16, 7;
    /// The fewest entries in each part of a fused reduction pass, of which threads take one
    /// or more each.
    pass_part_entries: 32_000, 8;
    /// The fewest columns in each part of a pass that has more than two. Each part costs a
    /// vector addition on one thread.
    pass_part_cols: 128, 2;
    /// The half-width of the band between the two stages of a reduction. The first stage wants
    /// it wide, and the cost of the second is proportional to it.
    band: 32, 3;
    /// The bytes of matrix from which singular values alone are found in two stages. One stage
    /// streams the matrix for every column, which is fast only while it is in cache.
    two_stage_singular_bytes: 5 << 20, 16 * 16 * 4;
    /// The same for eigenvalues, whose one stage reads only a triangle, and only once.
    two_stage_eigenvalues_bytes: 7 << 20, 16 * 16 * 4;
    /// The same with vectors, whose second back-transformation costs more than streaming from
    /// the third-level cache does.
    two_stage_vectors_bytes: 24 << 20, 24 * 24 * 4;
    /// The sweeps of a QR iteration whose rotations are applied in one pass over the vectors.
    logged_sweeps: 32, 5;
    /// The most registers of matrix and vectors for which `Auto` runs Jacobi across the lanes.
    lane_jacobi_registers: 150, 12;
    /// The largest problem that divide and conquer hands to QR iteration.
    leaf: 12, 4;
    /// The columns of a merge's secular vectors that are made and multiplied at a time.
    merge_cols: 160, 5;
    /// The order from which `Auto` prefers divide and conquer to QR iteration.
    divide_conquer_order: 13, 9;
    /// The fewest entries of a tall matrix that is reduced in blocks of rows.
    tall_entries: 2048, 40;
    /// The bytes in such a block, which should stay in the second-level cache.
    tall_block_bytes: 256 << 10, 64;
    /// The fewest rows in a block for each of its columns, so that joining the blocks' triangles
    /// is a small part of the work.
    tall_block_aspect: 16, 2;
    /// The columns in a block of Jacobi rotations. Two blocks should stay in cache.
    jacobi_block: 24, 3;
    /// The fewest columns of like size for which one-sided Jacobi starts from an ordinary SVD.
    jacobi_warm_order: 10, 5;
    /// The fewest entries for each column in one thread's part of a sparse product with Aᵀ. Each
    /// part has a whole result of its own to clear and add up.
    sparse_part_depth: 24, 1;
    /// The shortest side of a matrix that is multiplied by a few vectors where it lies, unpacked.
    thin_order: 64, 3;
    /// The most vectors in a Lanczos block, which otherwise holds as many as take no longer to
    /// multiply than the matrix takes to read.
    lanczos_width: 16, 2;
    /// The blocks that a Lanczos basis holds besides the wanted vectors, or down to half as many if
    /// products are cheap beside keeping those orthogonal. Restarting sooner slows the convergence.
    lanczos_blocks: 30, 5;
}

#[cfg(feature = "std")]
static IS_SHRUNK: core::sync::atomic::AtomicBool = core::sync::atomic::AtomicBool::new(false);

/// The table in force.
#[inline(always)]
pub fn get() -> &'static Tuning {
    #[cfg(feature = "std")]
    if IS_SHRUNK.load(core::sync::atomic::Ordering::Relaxed) {
        return &SHRUNK;
    }
    &TUNED
}

/// Switches the whole process to the shrunk table, or back. No solver may be running.
#[cfg(feature = "std")]
pub fn shrink(shrunk: bool) {
    IS_SHRUNK.store(shrunk, core::sync::atomic::Ordering::Relaxed);
}

/// The matrix orders at which some path changes, but for the crossovers to two stages, which
/// depend on the type.
pub fn thresholds() -> impl Iterator<Item = usize> {
    let t = get();
    let blocks = [
        t.multiply_depth,
        t.dot_product_width,
        t.diagonal_block,
        t.qr_leaf,
        t.qr_panel,
        t.band,
    ];
    let solvers = [
        t.strips_order,
        t.leaf,
        t.merge_cols,
        t.divide_conquer_order,
        2 * t.jacobi_block,
        t.jacobi_warm_order,
    ];
    let areas = [
        t.qr_blocked_entries,
        2 * t.pass_part_entries,
        4 * t.pass_part_entries,
    ]
    .map(usize::isqrt);
    blocks.into_iter().chain(solvers).chain(areas)
}
