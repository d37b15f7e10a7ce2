# Seconds for consensus clustering as the MethylMix paper ran it.
values <- t(as.matrix(read.delim(file.path(commandArgs(TRUE)[1], "values.tsv"))))
pdf(NULL)
seconds <- system.time(suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(
  values, maxK = 6, reps = 1000, pItem = 0.8, clusterAlg = "km", distance = "euclidean", seed = 1
)))[["elapsed"]]
cat("\n", seconds, "\n")
