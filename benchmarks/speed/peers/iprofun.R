# Times the installed iProFun package on the inputs in a folder. Prints the seconds of the observed pass, and of
# one permutation of each trait.
suppressPackageStartupMessages(library(iProFun))
setwd(commandArgs(TRUE)[1])
read <- function(name) read.delim(paste0(name, ".tsv"))
outcomes <- c("rna", "protein", "phospho")
traits <- lapply(outcomes, read)
covariates <- lapply(paste0(outcomes, "_covariates"), read)
predictors <- list(read("cna"))
observed <- system.time({
  fits <- iProFun.reg(traits, predictors, covariates, var.ID = "gene", var.ID.additional = "site")
})[["elapsed"]]
permuted <- system.time(
  iProFun.eFDR(fits, traits, predictors, covariates, 0.05, permutate_number = 1, var.ID = "gene", var.ID.additional = "site")
)[["elapsed"]]
cat("\n", observed, permuted)
