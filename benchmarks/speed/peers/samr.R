# Seconds for SAM's q-values, of the first group against the rest.
folder <- commandArgs(TRUE)[1]
values <- t(as.matrix(read.delim(file.path(folder, "values.tsv"))))
group <- read.delim(file.path(folder, "samples.tsv"))$subtype
data <- list(x = values, y = 1 + (group == 0), geneid = rownames(values), genenames = rownames(values), logged2 = TRUE)
seconds <- system.time({
  fit <- samr::samr(data, resp.type = "Two class unpaired", testStatistic = "wilcoxon", nperms = 100)
  samr::samr.compute.siggenes.table(fit, 0, data, samr::samr.compute.delta.table(fit), all.genes = TRUE)
})[["elapsed"]]
cat("\n", seconds, "\n")
