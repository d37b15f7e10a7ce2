# Seconds to train nearest shrunken centroids and to cross-validate them.
folder <- commandArgs(TRUE)[1]
values <- t(as.matrix(read.delim(file.path(folder, "values.tsv"))))
data <- list(x = values, y = factor(read.delim(file.path(folder, "samples.tsv"))$subtype))
seconds <- system.time(pamr::pamr.cv(pamr::pamr.train(data), data))[["elapsed"]]
cat("\n", seconds, "\n")
