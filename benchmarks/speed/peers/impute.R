# Times the installed impute package on the inputs in a folder. Prints the seconds, and its error against the truth.
setwd(commandArgs(TRUE)[1])
read <- function(name) t(as.matrix(read.delim(paste0(name, ".tsv"))))
gapped <- read("gapped")
seconds <- system.time(filled <- impute::impute.knn(gapped, k = 15)$data)[["elapsed"]]
cat("\n", seconds, sqrt(mean((filled - read("truth"))[is.na(gapped)]^2)))
