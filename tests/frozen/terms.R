# Simulated experiments, with car's tests and emmeans' follow-ups. The rows are frozen beside the answers.
source("common.R")
suppressMessages({library(car); library(emmeans)})
options(contrasts = c("contr.sum", "contr.poly"))
emm_options(msg.interaction = FALSE, msg.nesting = FALSE)
set.seed(15)

simulated <- function(design) {
  n <- nrow(design)
  design$x <- round(rnorm(n, 20, 3) + as.integer(design$a), 2)
  shared <- rnorm(n)
  for (j in 1:3) {
    effects <- rnorm(9)[design$a] + 0.7 * rnorm(12)[design$b] + 0.1 * j * design$x
    design[[paste0("y", j)]] <- round(10 * j + effects + shared + rnorm(n), 3)
  }
  droplevels(design)
}
named <- function(letter, count) factor(sprintf("%s%d", letter, seq_len(count)))
grid <- function(...) expand.grid(a = named("a", 3), b = named("b", 4), ...)
thinned <- function(design, n) design[sort(sample(nrow(design), n)), ]
rows <- list(
  blocks = simulated(grid(block = named("k", 4))),
  unbalanced = simulated(rbind(grid(c = named("c", 2)), thinned(grid(c = named("c", 2), i = 1:5), 56)[1:3]))
)
rows$holed <- subset(rows$unbalanced, !(a == "a2" & b == "b3"))
rows$nested <- droplevels(transform(rows$holed, b = factor(paste0(a, b))))

criteria <- function(h, e, q, v) {
  roots <- Re(eigen(solve(e, h), only.values = TRUE)$values)
  rbind(car:::Wilks(roots, q, v), car:::Pillai(roots, q, v), car:::HL(roots, q, v), car:::Roy(roots, q, v))
}
fitted_to <- function(data, terms, y = "cbind(y1, y2, y3)") lm(as.formula(paste(y, "~", terms)), rows[[data]])
by_car <- function(data, terms, type) {
  found <- Manova(fitted_to(data, terms), type = type)
  tests <- lapply(seq_along(found$terms), function(i) criteria(found$SSP[[i]], found$SSPE, found$df[i], found$error.df))
  if (type == 3) {
    # partita tests the intercept at the covariates' means.
    centred <- Manova(lm(as.formula(paste("cbind(y1, y2, y3) ~", terms)), transform(rows[[data]], x = x - mean(x))), type = 3)
    tests[[1]] <- criteria(centred$SSP[[1]], centred$SSPE, 1, centred$error.df)
  }
  list(data = data, terms = terms, type = type, tests = setNames(tests, found$terms))
}
# car refuses a multivariate model with aliased columns, so these type II tests compare two fits each.
by_comparison <- function(data, terms, before) {
  whole <- fitted_to(data, terms)
  tests <- lapply(names(before), function(term) {
    small <- fitted_to(data, before[[term]])
    large <- fitted_to(data, paste(before[[term]], "+", term))
    h <- crossprod(resid(small)) - crossprod(resid(large))
    criteria(h, crossprod(resid(whole)), small$df.residual - large$df.residual, whole$df.residual)
  })
  list(data = data, terms = terms, type = 2, tests = setNames(tests, names(before)))
}
models <- list(
  blocks = "block + a*b", unbalanced = "a*b", unbalanced = "a + b + c", unbalanced = "a*b*c",
  unbalanced = "(a + b + c)^2", unbalanced = "a*b*c - a:b:c - b:c", unbalanced = "a/b", unbalanced = "x + a*b",
  unbalanced = "x + a + b", unbalanced = "a*x + b", blocks = "x + block + a*b", holed = "a + b"
)
effects <- c(
  unname(Map(by_car, names(models), models, 2)), unname(Map(by_car, names(models), models, 3)),
  list(
    by_comparison("holed", "c + a*b", list(c = "a*b", a = "c + b", b = "c + a", "a:b" = "c + a + b")),
    by_comparison("nested", "c + a/b", list(c = "a/b", a = "c", "a:b" = "c + a"))
  )
)

by_emmeans <- function(data, terms, term) {
  fit <- fitted_to(data, terms, "y2")
  means <- emmeans(fit, rev(strsplit(term, ":")[[1]]))
  table <- as.data.frame(means)
  found <- list(data = data, terms = terms, term = term, means = as.matrix(table[c("emmean", "SE", "df")]))
  if (!grepl(":", term) && !anyNA(table$emmean)) {
    differences <- as.data.frame(summary(pairs(means), infer = TRUE))
    found$tukey <- as.matrix(differences[c("estimate", "lower.CL", "upper.CL", "p.value")])
    if (nrow(table) > 2) {
      trends <- as.data.frame(contrast(means, as.data.frame(contr.poly(nrow(table)))))
      found$trends <- as.matrix(trends[c("estimate", "SE", "p.value")])
    }
  }
  found
}
followed <- list(
  c("blocks", "block + a*b", "b"), c("blocks", "block + a*b", "a:b"), c("unbalanced", "a*b*c", "a"),
  c("unbalanced", "a + b + c", "b"), c("unbalanced", "(a + b + c)^2", "a:c"), c("unbalanced", "x + a*b", "b"),
  c("unbalanced", "a*x + b", "a"), c("holed", "a*b", "a"), c("holed", "a*b", "a:b"), c("holed", "a + b", "b"),
  c("nested", "c + a/b", "a"), c("nested", "c + a/b", "c")
)

whole <- fitted_to("unbalanced", "x + c + a*b")
on_means <- function(spec, weights, ...) {
  lines <- weights %*% emmeans(fitted_to("unbalanced", "x + c + a*b", "y1"), spec, ...)@linfct
  found <- linearHypothesis(whole, lines)
  list(tests = criteria(found$SSPH, found$SSPE, found$df, found$df.residual), estimates = lines %*% coef(whole))
}
sloped <- fitted_to("unbalanced", "a*x + b")
of_b <- Manova(whole)
axes <- eigen(solve(of_b$SSPE, of_b$SSP$b))
one_variable <- Anova(fitted_to("unbalanced", "x + c + a*b", "y3"))
freeze(list(
  rows = lapply(rows, function(table) as.list(table)),
  effects = effects,
  means = lapply(followed, function(case) by_emmeans(case[1], case[2], case[3])),
  contrast = on_means("b", rbind(c(1, -0.5, -0.5, 0))),
  pair = on_means("b", rbind(c(1, 0, -1, 0))),
  linear = on_means("b", rbind(contr.poly(4)[, 1])),
  simple = on_means("b", t(contr.sum(4)), at = list(a = "a2")),
  univariate = as.matrix(one_variable["b", c("F value", "Df", "Pr(>F)")]),
  distances = sqrt(mahalanobis(resid(sloped), rep(0, 3), crossprod(resid(sloped)) / sloped$df.residual)),
  studentized = max(abs(rstudent(lm(y1 + 9 * (seq_along(y1) == 8) ~ block + a * b, rows$blocks)))),
  eigenvalues = Re(axes$values),
  first_axis = Re(axes$vectors[, 1]),
  slopes = as.matrix(as.data.frame(emtrends(fitted_to("unbalanced", "a*x + b", "y2"), "a", "x"))[c("x.trend", "SE")])
), "terms")
