# Times the installed COCOA package's top regions on the inputs in a folder. Prints the seconds.
suppressPackageStartupMessages(library(COCOA))
setwd(commandArgs(TRUE)[1])
fcs <- as.matrix(read.delim("fcs.tsv"))
loci <- makeGRangesFromDataFrame(read.delim("loci.tsv"), starts.in.df.are.0based = TRUE)
regions <- read.delim("regions.tsv")
sets <- split(makeGRangesFromDataFrame(regions, starts.in.df.are.0based = TRUE), regions$region_set)
cat("\n", system.time(for (name in names(sets)) {
  getTopRegions(fcs, loci, sets[[name]], colnames(fcs))
})[["elapsed"]])
