source("common.R")
pottery <- shipped("pottery")
site <- pottery$Site
oxides <- as.matrix(pottery[c("Al", "Fe", "Mg", "Ca", "Na")])
logs <- log(oxides)
clr <- logs - rowMeans(logs)
basis <- apply(contr.helmert(5), 2, function(v) v / sqrt(sum(v^2)))
ilr <- logs %*% basis

tests <- function(y, terms = "site") {
  fit <- manova(as.formula(paste("y ~", terms)))
  t(sapply(c("Wilks", "Pillai", "Hotelling-Lawley", "Roy"), function(x) summary(fit, test = x)$stats["site", 2:6]))
}
by_site <- function(y) apply(y, 2, tapply, site, mean)
tukey <- function(y) exp(-TukeyHSD(aov(y ~ site))$site[, c("diff", "upr", "lwr")])
total <- mean(rowSums(oxides))
closed <- function(means) total * exp(means) / sum(exp(means))

# The delta method, with a numerical gradient of the logits of the closed mean in ilr coordinates.
own <- ilr[site == "Llanedyrn", ]
logits <- function(z) qlogis(closed(drop(basis %*% z)) / total)
gradient <- sapply(1:4, function(j) {
  step <- 1e-5 * (1:4 == j)
  (logits(colMeans(own) + step) - logits(colMeans(own) - step)) / 2e-5
})
margin <- qt(0.975, nrow(own) - 1) * sqrt(diag(gradient %*% cov(own) %*% t(gradient)) / nrow(own))

aluminium <- pottery$Al

penguins <- na.omit(shipped("penguins"))
sizes <- log(as.matrix(penguins[c("bill_length_mm", "bill_depth_mm", "flipper_length_mm")]))
margins <- function(y) emmeans::emmeans(lm(y ~ species + sex, penguins), "species")
marginal <- function(y) summary(margins(y))$emmean
ratios <- function(y) exp(as.matrix(confint(pairs(margins(y)))[c("estimate", "lower.CL", "upper.CL")]))
shares <- prop.table(exp(apply(sizes, 2, marginal)), 1)

freeze(list(
  log = list(
    tests = tests(logs), means = exp(by_site(logs)), tukey_fe = tukey(logs[, "Fe"]),
    adjusted_tests = tests(logs[, -1], "aluminium + site"),
    interval_fe = t(sapply(split(logs[, "Fe"], site), function(x) exp(t.test(x)$conf.int))),
    gsd_fe = exp(tapply(logs[, "Fe"], site, sd)),
    quartiles_fe = t(sapply(split(pottery$Fe, site), quantile, c(0.25, 0.5, 0.75))),
    posterior = predict(lda(logs, site))$posterior,
    eigenvalues = eigen(cor(logs))$values,
    marginal_means = exp(apply(sizes, 2, marginal)), marginal_ratios = ratios(sizes[, 1])
  ),
  clr = list(
    tests = tests(ilr), means = t(apply(by_site(logs), 1, closed)), tukey_fe = tukey(clr[, "Fe"]),
    interval_llanedyrn = total * plogis(logits(colMeans(own)) + cbind(-margin, margin)),
    posterior = predict(lda(ilr, site))$posterior,
    left_out = lda(ilr, site, CV = TRUE)$posterior,
    eigenvalues = eigen(cov(ilr) * 25 / 26)$values,
    marginal_means = shares * mean(rowSums(exp(sizes))), marginal_ratios = ratios(sizes[, 1] - rowMeans(sizes))
  )
), "scales")
