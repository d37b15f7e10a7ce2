# Times the installed sva package's ComBat on the inputs in a folder. Prints the seconds.
suppressPackageStartupMessages(library(sva))
setwd(commandArgs(TRUE)[1])
values <- t(as.matrix(read.delim("values.tsv")))
batch <- read.delim("samples.tsv")$batch
cat("\n", system.time(suppressMessages(ComBat(values, batch)))[["elapsed"]])
