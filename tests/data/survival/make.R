# Writes the hard_* tables: gaps in the features, strata, ties, deaths at time 0, and a feature that hardly varies.
library(survival)
set.seed(4)
n <- 120
input <- data.frame(
  sample = sprintf("p%03d", 1:n), age = round(rnorm(n, 60, 10)), site = sample(c("a", "b", "c"), n, TRUE),
  stage = sample(c("I", "II", "III"), n, TRUE), matrix(round(rnorm(n * 4), 1), n, dimnames = list(NULL, paste0("f", 1:4)))
)
input$time <- floor(rexp(n, exp(0.7 * input$f1 + 0.03 * (input$age - 60))) * 12)
input$event <- rbinom(n, 1, 0.7)
input$f2[sample(n, 25)] <- NA
input$f3 <- ifelse(runif(n) < 0.1, NA, round(input$f3 / 2))
input$f4 <- input$f4 * 1e-3 + 1000
rows <- list()
for (feature in paste0("f", 1:4)) for (ties in c("efron", "breslow")) for (transform in c("km", "rank", "identity")) {
  input$x <- input[[feature]]
  fit <- coxph(Surv(time, event) ~ x + age + stage + strata(site), input, ties = ties)
  zph <- cox.zph(fit, transform)$table
  input$high <- input$x > median(input$x, na.rm = TRUE)
  rows[[length(rows) + 1]] <- data.frame(
    feature, ties, transform, coef = coef(fit)[["x"]], se = sqrt(vcov(fit)[1, 1]), n = fit$n, loglik = fit$loglik[2],
    loglik_covariates = coxph(Surv(time, event) ~ age + stage + strata(site), input[!is.na(input$x), ], ties = ties)$loglik[2],
    concordance = fit$concordance[["concordance"]], ph_chisq = zph["x", "chisq"], ph_global_pvalue = zph["GLOBAL", "p"],
    logrank_chisq = survdiff(Surv(time, event) ~ high + strata(site), input)$chisq
  )
}
save_table <- function(table, name) {
  write.table(table, gzfile(paste0(name, ".tsv.gz")), sep = "\t", quote = FALSE, row.names = FALSE)
}
save_table(input[setdiff(names(input), c("x", "high"))], "hard_input")
save_table(do.call(rbind, rows), "hard_fits")
