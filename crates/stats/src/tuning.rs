//! The statistics' block sizes and crossovers, each with its reason. See [`core_mat::tuning`].

core_mat::tuning_table! {
    /// The fewest rows of a result that one thread forms at a time, by one product.
    strip_rows: 96, 5;
    /// The shorter side above which a truncated solver may beat the Gram matrix.
    truncated_order: 512, 14;
    /// The fewest rows whose triangular factor is first tried by way of their Gram matrix.
    quick_factor_rows: 1024, 28;
    /// The rows that an accumulator gathers before it factors them, so that each join is repaid.
    gathered_rows: 2048, 56;

    /// The cells of a run of rows that stays in the second-level cache.
    run_cells: 16 << 10, 64;
    /// The least work in a part of a sum over a table's rows, since each has a result to clear and add.
    part_work: 1 << 20, 1 << 8;
    /// The entries of all the parts' p×p sums in an expectation step, so that they take little memory.
    part_entries: 1 << 20, 1 << 8;
    /// The fewest rows in a product with a few axes, which are packed anew for each.
    axes_rows: 48, 5;
    /// The order from which a Cholesky factorization inverts a matrix faster than sweeping does.
    swept_order: 64, 6;
    /// The n·p·min(n, p) up to which a whole SVD is as cheap as following a few vectors.
    whole_svd_work: 1 << 17, 1 << 12;
    /// The entries of the steps that Anderson's method remembers. A long memory takes fewer passes,
    /// but on long vectors it costs more than a pass.
    history_entries: 1 << 19, 1 << 13;
    /// The rows that a blend fills between two reports of progress.
    reported_rows: 8192, 16;
    /// The most pairs of columns whose counts of shared gaps are remembered.
    remembered_pairs: 1 << 16, 16;

    /// The bytes of text in a block. Smaller blocks would share out better, but repeat more terms.
    text_block: 1 << 18, 1 << 10;
    /// The blocks of text between two reports of progress.
    reported_blocks: 64, 3;
    /// Merging twin documents pays if it does away with one row in this many.
    twin_rarity: 16, 16;
    /// The documents in one task of a topic model. Their lengths differ, so short tasks share out best.
    task_documents: 32, 3;
    /// The terms in one such task, which all cost the same.
    task_terms: 512, 7;
}
