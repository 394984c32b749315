source("common.R")
suppressMessages(library(car))

penguins <- na.omit(shipped("penguins"))
penguins$year <- factor(penguins$year)
y <- as.matrix(penguins[3:5])
criteria <- function(h, e, q, v) {
  roots <- Re(eigen(solve(e, h), only.values = TRUE)$values)
  rbind(car:::Wilks(roots, q, v), car:::Pillai(roots, q, v), car:::HL(roots, q, v), car:::Roy(roots, q, v))
}
type_two <- function(formula) {
  found <- Manova(lm(formula, penguins), type = "II")
  setNames(lapply(seq_along(found$terms), function(i) {
    criteria(found$SSP[[i]], found$SSPE, found$df[i], found$error.df)
  }), found$terms)
}
adjusted <- lm(y ~ 0 + species + body_mass_g, penguins)
hypothesis <- function(weights) {
  found <- linearHypothesis(adjusted, weights)
  criteria(found$SSPH, found$SSPE, found$df, found$df.residual)
}
# With an empty cell car::Manova refuses the model, so the interaction comes from nested fits.
holed <- penguins[!(penguins$species == "Gentoo" & penguins$year == "2007"), ]
nested <- anova(lm(as.matrix(holed[3:5]) ~ species * year, holed), lm(as.matrix(holed[3:5]) ~ species + year, holed), test = "Wilks")

x <- penguins[3:6]; g <- penguins$species; priors <- c(0.2, 0.5, 0.3)
every <- seq(1, nrow(x), by = 9)
residuals <- resid(lm(as.matrix(x) ~ g))
products <- residuals %*% solve(crossprod(residuals) / nrow(x)) %*% t(residuals)

freeze(list(
  two_way = type_two(y ~ species * sex),
  three_way = type_two(y ~ species * sex * year),
  with_covariate = type_two(y ~ body_mass_g + species * sex),
  one_way_covariate = type_two(y ~ body_mass_g + species),
  adjusted_means = predict(adjusted, data.frame(species = levels(g), body_mass_g = mean(penguins$body_mass_g))),
  adjusted_pair = hypothesis(c(1, 0, -1, 0)),
  empty_cell = c(nested$Wilks[2], nested$`approx F`[2], nested$`num Df`[2], nested$`den Df`[2]),
  tukey = unname(TukeyHSD(aov(bill_depth_mm ~ species, penguins))$species),
  welch = unname(unlist(oneway.test(bill_depth_mm ~ species, penguins)[c("statistic", "parameter", "p.value")])),
  removal = sapply(1:4, function(j) anova(lm(x[[j]] ~ as.matrix(x[-j]) + g))$`F value`[2]),
  mardia = c(mean(products^3), mean(diag(products)^2)),
  distances = sqrt(mahalanobis(residuals, rep(0, 4), crossprod(residuals) / (nrow(x) - 3)))[every],
  pooled = list(fit = predict(lda(x, g, prior = priors))$posterior[every, ], left_out = lda(x, g, prior = priors, CV = TRUE)$posterior[every, ]),
  separate = list(fit = predict(qda(x, g, prior = priors))$posterior[every, ], left_out = qda(x, g, prior = priors, CV = TRUE)$posterior[every, ])
), "next")
