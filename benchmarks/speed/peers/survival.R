# Times the installed survival package on the inputs in a folder. Prints the seconds.
library(survival)
setwd(commandArgs(TRUE)[1])
patients <- read.delim("patients.tsv")
features <- read.delim("features.tsv")
cat("\n", system.time(for (x in features) coxph(Surv(time, event) ~ x + age, patients))[["elapsed"]])
