# Simulates the inputs in this folder, and records what the installed impute and sva packages make of them.
set.seed(3)
save <- function(values, name) {
  file <- gzfile(paste0(name, ".tsv.gz"), "w")
  write.table(signif(values, 14), file, sep = "\t", quote = FALSE, col.names = NA)
  close(file)
}
n <- 36
signal <- matrix(rnorm(80 * 3), 80) %*% matrix(rnorm(3 * n), 3) / 2 + rnorm(80) + rnorm(80 * n, sd = 0.4)
samples <- cbind(batch = rep(1:3, c(8, 12, 16)), age = round(rnorm(n, 60, 10)), smoker = rbinom(n, 1, 0.5))
beta <- round(plogis(signal * c(1, 1.3, 0.8)[samples[, "batch"]][col(signal)] + matrix(rnorm(240, sd = 0.4), 80)[, samples[, "batch"]]), 5)
dimnames(beta) <- list(sprintf("p%02d", 1:80), rownames(samples) <- sprintf("s%02d", 1:n))
beta[1, samples[, "batch"] == 2] <- 0.2
save(beta, "beta")
save(samples, "samples")
save(sva::ComBat(beta, samples[, "batch"]), "combat")
save(sva::ComBat(beta, samples[, "batch"], cbind(1, samples[, -1])), "combat_covariates")
save(sva::ComBat(beta, samples[, "batch"], par.prior = FALSE), "combat_nonparametric")

beta[runif(length(beta)) < 0.08] <- NA
beta[2:3, 1:20] <- NA
save(beta, "gapped")
save(impute::impute.knn(beta, k = 15)$data, "imputed")
