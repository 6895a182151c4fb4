# Usage: Rscript swiss.R FILE
# Saves its results in FILE, or, if that exists, fails unless they are the same up to signs.
x <- as.matrix(swiss)
z <- x[, 1:3] + 1i * x[, 4:6]
signed <- function(v) sweep(v, 2, apply(v, 2, function(v) v[1] / Mod(v[1])), "/")
of_svd <- function(f) list(f$d, signed(f$u), signed(f$v))
of_eigen <- function(e) list(e$values, signed(e$vectors))
pca <- prcomp(swiss, scale. = TRUE)
message_of <- function(call) tryCatch(call, error = conditionMessage)

results <- list(
  svd = of_svd(svd(x)), wide = of_svd(svd(t(x))), complex_svd = of_svd(svd(z)),
  prcomp = list(pca$sdev, signed(pca$rotation), signed(pca$x)),
  symmetric = of_eigen(eigen(cor(x))), hermitian = of_eigen(eigen(Conj(t(z)) %*% z)),
  general = of_eigen(eigen(x[1:6, ])), complex_general = of_eigen(eigen(z[1:3, ])),
  solve = solve(crossprod(x), colSums(x)), inverse = solve(x[1:6, ]), complex_solve = solve(z[1:3, ]),
  chol = chol(cov(x)), det = det(cov(x)), missing = is.na(det(matrix(c(1, NA, 2, 3), 2))),
  singular = message_of(solve(matrix(1, 3, 3))), indefinite = message_of(chol(diag(c(1, -1, 1))))
)

file <- commandArgs(TRUE)[1]
if (file.exists(file)) stopifnot(all.equal(results, readRDS(file), tolerance = 1e-10)) else saveRDS(results, file)
