# Simulates a small case and fits it with lm and limma. Run in this folder: Rscript make.R
library(limma)
set.seed(12)
save_table <- function(table, name) {
  write.table(table, gzfile(paste0(name, ".tsv.gz")), sep = "\t", quote = FALSE, row.names = FALSE)
}
n <- 40
genes <- sprintf("G%03d", 1:110)
samples <- data.frame(sample = sprintf("S%02d", 1:n), age = round(rnorm(n, 60, 9)), centre = sample(c("a", "b", "c"), n, TRUE))
features <- function(mod, gene) data.frame(mod, gene, feature = paste0(gene, "_", mod, ave(seq_along(gene), gene, FUN = seq_along)))
index <- rbind(
  features("cna", genes), features("methylation", rep(genes, sample(0:3, 110, TRUE))),
  features("rna", genes), features("protein", genes[-(1:10)]), features("phospho", rep(genes, sample(0:4, 110, TRUE)))
)
is_predictor <- index$mod %in% c("cna", "methylation")
values <- matrix(rnorm(nrow(index) * n), ncol = n, dimnames = list(index$feature, samples$sample))
values[index$mod == "methylation", ] <- plogis(values[index$mod == "methylation", ])
effect <- setNames(rnorm(110, 0.8, 0.3) * rbinom(110, 1, 0.6), genes)
for (row in which(!is_predictor)) {
  gene <- index$gene[row]
  values[row, ] <- values[row, ] * exp(rnorm(1, 0, 0.3)) + effect[gene] * values[paste0(gene, "_cna1"), ] + 0.03 * samples$age
}
gaps <- c(cna = 0, methylation = 0.02, rna = 0, protein = 0.1, phospho = 0.3)[index$mod]
values[matrix(runif(length(values)), ncol = n) < gaps] <- NA
values <- round(values, 3)

fits <- NULL
for (row in which(!is_predictor)) {
  own <- index[is_predictor & index$gene == index$gene[row], ]
  frame <- na.omit(data.frame(y = values[row, ], samples[-1], t(values[own$feature, , drop = FALSE])))
  full <- lm(y ~ ., frame)
  table <- coef(summary(full))[own$feature, , drop = FALSE]
  fits <- rbind(fits, data.frame(
    predictor = own$mod, gene = own$gene, feature = own$feature, outcome = index$mod[row], site = index$feature[row],
    beta = table[, 1], se = table[, 2], p = table[, 4], df = full$df.residual, sigma2 = sigma(full)^2,
    f_p = anova(lm(y ~ age + centre, frame), full)[2, "Pr(>F)"]
  ))
}

moderated <- NULL
for (flavor in c("default", "published")) for (part in split(fits, fits[c("predictor", "outcome")])) {
  part$n_sites <- ave(part$p, part$feature, FUN = length)
  part <- part[order(if (flavor == "default") part$p else part$f_p), ]
  part <- part[!duplicated(part$feature), ]
  prior <- squeezeVar(part$sigma2, part$df)
  v <- part$se^2 / part$sigma2
  nu <- part$df + prior$df.prior
  t <- part$beta / sqrt(v * prior$var.post)
  if (flavor == "default") t <- sign(t) * qt(-expm1(part$n_sites * log1p(-2 * pt(-abs(t), nu))) / 2, nu, lower.tail = FALSE)
  v0 <- tmixture.vector(t, sqrt(v), nu, 0.05)
  if (flavor == "default") v0 <- max(v0, median(v))
  moderated <- rbind(moderated, data.frame(flavor, part, t, prior_df = prior$df.prior, prior_var = prior$var.prior, v0))
}
save_table(samples, "samples")
save_table(cbind(index, values), "values")
save_table(moderated, "moderated")
