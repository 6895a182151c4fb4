# Prints the best time of each call, in milliseconds. Run it with and without the library preloaded.
set.seed(1)
square <- matrix(rnorm(1e6), 1000)
symmetric <- square + t(square)
tall <- matrix(rnorm(4e6), 20000)
general <- square[1:500, 1:500]

calls <- expression(svd(square), prcomp(tall), eigen(symmetric, TRUE), eigen(general), solve(square))
for (call in calls) {
  best <- min(replicate(3, system.time(eval(call))[["elapsed"]]))
  cat(sprintf("%-24s%6.0f\n", deparse(call), 1000 * best))
}
