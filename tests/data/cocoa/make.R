# Simulates a small case and scores it with the installed COCOA package. Run in this folder: Rscript make.R
suppressPackageStartupMessages(library(COCOA))
set.seed(11)
save_table <- function(table, name) {
  write.table(table, gzfile(paste0(name, ".tsv.gz")), sep = "\t", quote = FALSE, row.names = FALSE)
}
as_ranges <- function(table) GRanges(table$chromosome, IRanges(table$start + 1, table$end))
draw_intervals <- function(n, widths) {
  start <- sample(20000, n)
  data.frame(chromosome = sample(c("chr1", "chr2"), n, TRUE), start = start, end = start + widths)
}

samples <- sprintf("S%02d", 1:24)
targets <- data.frame(score = round(rnorm(24), 2), stage = sample(1:3, 24, TRUE), row.names = samples)
signal <- round(plogis(outer(rnorm(300, 0, 0.5), targets$score) + rnorm(300 * 24)), 2)
colnames(signal) <- samples
signal[sample(length(signal), 200)] <- NA
signal[7, ] <- 0.5
regions <- cbind(region_set = rep(c("a", "b", "c"), each = 40), draw_intervals(120, sample(100:900, 120)))
sets <- GRangesList(lapply(split(regions, regions$region_set), as_ranges))
loci <- rbind(cbind(kind = "bases", draw_intervals(300, 1)), cbind(kind = "peaks", draw_intervals(300, sample(50:400, 300))))
orders <- rbind(1:24, t(replicate(3, sample(24))))

metrics <- list(
  bases = c("regionMean", "regionMedian", "simpleMean", "simpleMedian"),
  peaks = c("proportionWeightedMean", "simpleMean", "simpleMedian")
)
scores <- NULL
for (kind in names(metrics)) for (metric in metrics[[kind]]) for (variation in c("cov", "cor", "spearmanCor")) {
  for (absolute in c(TRUE, FALSE)) for (order in seq_len(nrow(orders))) {
    found <- suppressWarnings(runCOCOA(
      signal, as_ranges(loci[loci$kind == kind, ]), sets, names(targets), targets,
      sampleOrder = orders[order, ], variationMetric = variation, scoringMetric = metric,
      absVal = absolute, verbose = FALSE
    ))
    for (target in names(targets)) {
      scores <- rbind(scores, data.frame(
        kind, metric, variation, absolute, perm = order - 2, target, region_set = names(sets),
        score = found[[target]], n_loci = found$signalCoverage, n_regions = found$regionSetCoverage
      ))
    }
  }
}
save_table(signal, "signal")
save_table(targets, "targets")
save_table(loci, "loci")
save_table(regions, "regions")
save_table(orders[-1, ] - 1, "permutations")
save_table(scores, "scores")
