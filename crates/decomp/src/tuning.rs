//! The solvers' block sizes and crossovers, each with its reason. See [`core_mat::tuning`].

core_mat::tuning_table! {
    /// The most columns of a matrix that is reduced by the plain algorithm. Fusing its passes saves
    /// nothing while a column is about one register.
    plain_order: 3, 3;
    /// The bytes of a symmetric matrix whose reduction holds both triangles. They stay in the first-level cache.
    cached_symmetric_bytes: 33 << 10, 300;
    /// The most rows of a general one that is held twice over, which bounds the scratch for that.
    cached_rows: 48, 6;
    /// The width at which a QR panel stops being split and is factored a column at a time.
    qr_leaf: 8, 2;
    /// The width of a QR panel. Wider panels make faster products, and take longer to factor.
    qr_panel: 32, 4;
    /// The fewest entries of a matrix whose QR is blocked.
    qr_blocked_entries: 4096, 24;
    /// The largest order that is factored or solved by the plain algorithm. It is less than a tile.
    plain_solve_order: 3, 1;
    /// The same for L·D·Lᵀ, whose searches are no quicker in registers. It is at most 4.
    plain_ldlt_order: 4, 2;
    /// The largest that is factored or solved by code with no loops, which is written out for up to 8.
    short_order: 8, 2;
    /// The largest that L·D·Lᵀ factors without moving its rows. From there on, passing over
    /// whole columns costs more than exchanging rows. It is at most 64.
    unmoved_order: 64, 5;
    /// The same for LU, which passes over all the later columns in each step.
    unmoved_lu_order: 24, 4;
    /// The bytes of the largest matrix that a factorization keeps in one core's cache.
    tiled_bytes: 640 << 10, 800;
    /// The bytes of the largest that Cholesky factors where it lies, with threads that each keep some rows.
    banded_bytes: 6 << 20, 6000;
    /// The fewest rows in each of their bands. A band is read once from a far cache for as many columns.
    band_rows: 32, 4;
    /// The most columns in a panel of a larger one. Wider panels pass over the rest less often, and take
    /// longer to factor.
    factor_panel: 96, 8;
    /// The bytes of a packed panel that stay in the second-level cache during an update.
    packed_block_bytes: 192 << 10, 1;
    /// The largest triangle that is solved without splitting it: a strip of unknowns then stays in the
    /// first-level cache. With one right-hand side it is four times that, from where threads pay.
    triangle_leaf: 192, 9;
    /// The columns of a pivoted Cholesky or L·D·Lᵀ factorization between updates of the rest. Each
    /// costs a product with those before it in its panel.
    pivoted_panel: 32, 3;
    /// The fewest columns that update a Cholesky factor by reflectors, which must copy it twice, and not by rotations.
    reflected_updates: 24, 2;
    /// The bytes of the largest factors that a strip of sides goes through whole, with a column in each lane.
    /// A strip then stays in the second-level cache. It is a third of that if a triangle is read across its columns.
    lane_solve_bytes: 40 << 20, 4000;
    /// The fewest columns of a larger inverse that are solved for at a time. Narrow strips skip more zeros,
    /// and wide ones read the factors less often.
    inverse_strip: 48, 5;

    /// The order from which reflectors are applied in groups, to transposed strips. Those need
    /// the heap, which a problem under order 16 is promised not to touch.
    strips_order: 18, 7;
    /// The most rows that take reflectors one by one in such a strip, which then lies on the stack. It is
    /// whole registers.
    short_strip_rows: 32, 6;
    /// The fewest entries in each part of a fused reduction pass, of which threads take one
    /// or more each.
    pass_part_entries: 32_000, 8;
    /// The fewest columns in each part of a pass that has more than two. Each part costs a
    /// vector addition on one thread.
    pass_part_cols: 128, 2;
    /// The bytes in a column from which such a pass takes twice as many columns together. Its vectors no
    /// longer stay in the first-level cache, and are then read half as often.
    long_column_bytes: 6000, 80;
    /// The half-width of the band between the two stages of a reduction. The first stage wants
    /// it wide, and the cost of the second is proportional to it.
    band: 32, 3;
    /// The bytes of matrix from which singular values alone are found in two stages. One stage
    /// streams the matrix for every column, which is fast only while it is in cache.
    two_stage_singular_bytes: 5 << 20, 16 * 16 * 4;
    /// The same for eigenvalues, whose one stage reads only a triangle, and only once.
    two_stage_eigenvalues_bytes: 7 << 20, 16 * 16 * 4;
    /// The same with vectors, whose second back-transformation costs more than streaming much of the
    /// matrix from memory does. Each halving of the registers from 512 bits doubles it, and so do complex numbers.
    two_stage_vectors_bytes: 36 << 20, 12 * 24 * 4;
    /// The sweeps of a QR iteration whose rotations are applied in one pass over the vectors.
    logged_sweeps: 32, 5;
    /// The most registers of matrix and vectors for which `Auto` runs Jacobi across the lanes.
    lane_jacobi_registers: 150, 12;
    /// The most entries of a stack's matrices that are factored in eight lanes, which share the first-level cache.
    stack_entries: 600, 600;
    /// The most columns of those that Jacobi's method takes. It does several times the arithmetic of QR iteration.
    stack_jacobi_order: 10, 10;
    /// The bytes of the columns that a Hessenberg reduction takes one at a time. Each rewrites the rest,
    /// which is fast only in the second-level cache.
    fused_hessenberg_bytes: 600 << 10, 300;
    /// The columns in a panel of a larger one.
    hessenberg_panel: 32, 3;
    /// The order from which its Q is formed from groups of reflectors, which must be packed first.
    formed_order: 40, 9;
    /// The reflectors that it then takes at a time. Fewer skip more zeros, and pass over Q more often.
    formed_reflectors: 144, 7;
    /// The order from which a Hessenberg matrix gets sweeps of many shifts, and early deflation.
    multishift_order: 80, 9;
    /// The bulges in such a sweep, as a percentage of the square root of its rows. More of them make the
    /// passes over the matrix rarer, and the work on one thread longer.
    bulges_percent: 90, 90;
    /// The rows in the window of early deflation, for each bulge, which takes two as shifts.
    window_per_bulge: 3, 3;
    /// The percentage of a window that must deflate for another look to cost less than a sweep.
    skipped_sweep_percent: 14, 14;
    /// The eigenvalues in a row that fail to deflate before the rest of a window is left untried.
    deflation_failures: 4, 4;
    /// The rows that each bulge of such a sweep moves at a time. More of them make the passes over the rest
    /// of the matrix rarer, and the work on one thread longer.
    bulge_leg: 48, 5;
    /// The rows of a Schur form's eigenvectors that are solved for between matrix products.
    substituted_rows: 32, 4;
    /// The columns of those vectors that are multiplied by Z at a time. Narrow strips skip more zeros.
    transformed_cols: 96, 5;
    /// The largest problem that divide and conquer hands to QR iteration.
    leaf: 12, 4;
    /// The columns of a merge's secular vectors that are made and multiplied at a time.
    merge_cols: 160, 5;
    /// The order from which `Auto` prefers inverse iteration to QR iteration.
    inverse_iteration_order: 5, 4;
    /// The order from which a part of the spectrum is found without the rest.
    selected_order: 40, 3;
    /// The fewest entries of a tall matrix that is reduced in blocks of rows.
    tall_entries: 2048, 40;
    /// The bytes in such a block, which should stay in the second-level cache.
    tall_block_bytes: 256 << 10, 64;
    /// The fewest rows in a block for each of its columns, so that joining the blocks' triangles
    /// is a small part of the work.
    tall_block_aspect: 16, 2;
    /// The fewest rows for each column from which a tall matrix is factored through a sketch, whose own QR
    /// costs as much as three of them.
    sketch_aspect: 8, 2;
    /// The columns in a block of Jacobi rotations. Two blocks should stay in cache.
    jacobi_block: 24, 3;
    /// The fewest columns of like size for which one-sided Jacobi starts from an ordinary SVD.
    jacobi_warm_order: 10, 5;
    /// The most vectors in a Lanczos block, which otherwise holds as many as take no longer to
    /// multiply than the matrix takes to read.
    lanczos_width: 16, 2;
    /// The most entries of a dense matrix that is read from the second-level caches, so that a wide
    /// Lanczos block saves nothing.
    cached_entries: 1 << 18, 400;
    /// The same for the last-level cache, which keeps up with the arithmetic of four vectors.
    near_entries: 1 << 22, 1600;
    /// The least order at which an iteration reads only one triangle of a symmetric matrix.
    symmetric_order: 512, 20;
    /// The blocks that a Lanczos basis holds besides the wanted vectors, or down to half as many if
    /// products are cheap beside keeping those orthogonal. Restarting sooner slows the convergence.
    lanczos_blocks: 30, 5;
    /// The fewest rows of a Gram matrix's source that are multiplied at a time: one pass of a product.
    gram_rows: 256, 7;
    /// The flops of a sparse factorization, for each vertex and edge, above which nested dissection is likely
    /// to save more time than it takes.
    dissection_flops: 8000, 4;
    /// The most vertices in a piece that nested dissection leaves to minimum degree. In a large graph it is
    /// up to five times that.
    dissection_leaf: 400, 6;
    /// The cube of a cut, for each edge of its graph, above which it is also sought through coarser graphs.
    coarsening_flops: 300, 1;
    /// The vertices at which coarsening stops.
    coarsest_graph: 100, 8;
    /// What a front costs whatever its size, in the time that moving half an entry of its update takes.
    front_cost: 400, 10;
    /// What a stored zero costs in a few dozen solves, in the same unit.
    zero_cost: 10, 10;
    /// The least work in a part of the tree of fronts, in flops. Each part has its own lists.
    part_flops: 2_000_000, 60_000;
    /// The order of a front from which threads share its products, and no longer take a front each.
    shared_front: 1500, 14;
    /// The order of a front from which threads share its sums and copies.
    shared_assembly: 256, 12;
    /// The most columns of a front that are eliminated one by one.
    front_leaf: 8, 2;
    /// The most rows of a front that are updated where they lie, with nothing packed.
    unpacked_front: 256, 7;
    /// The most columns of L in one update, which bounds its scratch.
    update_depth: 256, 9;
    /// The columns in each product of the first stage's symmetric update. So many stream at once.
    streamed_cols: 48, 5;
}
