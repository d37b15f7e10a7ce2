# Times the installed COCOA package on the inputs in a folder. Prints the seconds.
suppressPackageStartupMessages(library(COCOA))
setwd(commandArgs(TRUE)[1])
as_ranges <- function(table) GRanges(table$chromosome, IRanges(table$start + 1, table$end))
targets <- read.delim("targets.tsv")
signal <- t(as.matrix(data.table::fread("signal.tsv")))
loci <- as_ranges(read.delim("loci.tsv"))
regions <- read.delim("regions.tsv")
sets <- GRangesList(lapply(split(regions, regions$region_set), as_ranges))
cat("\n", system.time({
  scores <- runCOCOA(signal, loci, sets, names(targets), targets, variationMetric = "cov", verbose = FALSE)
  runCOCOAPerm(signal, loci, sets, scores[names(targets)], targets, names(targets),
    variationMetric = "cov", nPerm = 5, useSimpleCache = FALSE, verbose = FALSE
  )
})[["elapsed"]])
