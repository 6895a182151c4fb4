//! The statistics' block sizes and crossovers, each with its reason. See [`core_mat::tuning`].

core_mat::tuning_table! {
    /// The side of a tile of the data that is standardized and then multiplied. It is the inner
    /// dimension of one pass of a product, so a longer one would gain nothing.
    tile: 256, 7;
    /// The rows in a tile of a table with only a few columns, which stays in cache all the same.
    narrow_rows: 512, 14;
    /// The rows of a result that one thread forms at a time, by one product.
    strip_rows: 96, 5;
    /// The columns whose sums one thread keeps in its first-level cache.
    sum_cols: 8192, 224;
    /// The fewest rows in a thread's part of a Gram matrix's sum, for each column, so that adding the
    /// parts up is a small share of the work.
    part_aspect: 16, 2;
    /// The order above which threads share one Gram matrix, since one for each would leave the cache.
    shared_gram_order: 512, 14;
    /// The shorter side above which a truncated solver may beat the Gram matrix.
    truncated_order: 512, 14;
    /// The fewest rows whose triangular factor is first tried by way of their Gram matrix.
    quick_factor_rows: 1024, 28;
    /// The rows that an accumulator gathers before it factors them, so that each join is repaid.
    gathered_rows: 2048, 56;
}
