# Times the installed sva package's ComBat on the inputs in a folder. Prints the seconds for the parametric prior on
# every feature, and for the non-parametric one on the first 500.
suppressPackageStartupMessages(library(sva))
setwd(commandArgs(TRUE)[1])
values <- t(as.matrix(read.delim("values.tsv")))
batch <- read.delim("samples.tsv")$batch
seconds <- function(...) system.time(suppressMessages(ComBat(..., batch = batch)))[["elapsed"]]
cat("\n", seconds(values), seconds(values[1:500, ], par.prior = FALSE))
