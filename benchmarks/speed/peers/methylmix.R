# Times the installed MethylMix package on the inputs in a folder. Prints the seconds.
suppressPackageStartupMessages(library(MethylMix))
setwd(commandArgs(TRUE)[1])
read <- function(name) t(as.matrix(read.delim(paste0(name, ".tsv"), row.names = 1)))
inputs <- lapply(c("tumours", "rna", "normals"), read)
# The package compares class(matrix) with one word, which has been an error since R 4.2. A one-word class passes.
inputs <- lapply(inputs, function(values) `attr<-`(values, "class", "matrix"))
cat("\n", system.time(suppressWarnings(do.call(MethylMix, inputs)))[["elapsed"]])
