source("common.R")
suppressMessages({library(car); library(emmeans)})
options(contrasts = c("contr.sum", "contr.poly"))
set.seed(15)

# Unbalanced subjects whose measures grow more spread and less alike with time.
subjects <- function(n, names) {
  k <- length(names)
  between <- data.frame(a = factor(sample(c("a1", "a2", "a3"), n, TRUE, c(3, 2, 2))), b = factor(sample(c("b1", "b2"), n, TRUE)))
  between$age <- round(rnorm(n, 40, 8))
  y <- mvrnorm(n, seq_len(k) / 4, 0.6^abs(outer(1:k, 1:k, "-")) * outer(seq(1, 2, length = k), seq(1, 2, length = k)))
  y <- round(y + outer(as.integer(between$a) + between$age / 20, seq_len(k) / k), 2)
  colnames(y) <- names
  cbind(between, y)
}
criteria <- function(h, e, q, v) {
  roots <- Re(eigen(solve(e, h), only.values = TRUE)$values)
  rbind(car:::Wilks(roots, q, v), car:::Pillai(roots, q, v), car:::HL(roots, q, v), car:::Roy(roots, q, v))
}
lines <- function(table) if (length(table)) setNames(lapply(seq_len(nrow(table)), function(i) unname(table[i, ])), rownames(table))
fitted <- function(data, terms) {
  data$y <- as.matrix(data[-(1:3)])
  data$age <- data$age - mean(data$age)
  do.call(lm, list(as.formula(paste("y ~", terms)), data))
}
analysed <- function(data, terms, idata, type) {
  found <- suppressWarnings(Anova(fitted(data, terms), idata = idata, idesign = reformulate(paste(names(idata), collapse = "*")), type = type))
  all <- suppressWarnings(summary(found, multivariate = FALSE))
  testable <- found$terms[!found$singular]
  list(
    effects = sapply(testable, function(x) criteria(found$SSP[[x]], found$SSPE[[x]], found$df[[match(x, found$terms)]], found$error.df), simplify = FALSE),
    univariate = lines(unclass(all$univariate.tests)), mauchly = lines(unclass(all$sphericity.tests)), corrected = lines(all$pval.adjustments)
  )
}

weeks <- c(0, 1, 3, 8)
one <- subjects(34, paste0("week", weeks)); by_week <- data.frame(week = factor(weeks))
crossed <- expand.grid(hour = factor(1:3), phase = factor(c("pre", "post"), c("pre", "post")))[2:1]
two <- subjects(30, paste(crossed$phase, crossed$hour, sep = "_"))
many <- subjects(9, paste0("t", 1:12))
doubly <- subjects(28, c(paste0("u_", 1:3), paste0("v_", 1:3)))
both <- Anova(fitted(doubly, "a"), imatrix = list(level = kronecker(diag(2), rep(1, 3)), time = kronecker(diag(2), contr.poly(3))))

followed <- function(terms) {
  grid <- ref_grid(fitted(one, terms), mult.levs = list(week = weeks))
  means <- function(by) suppressMessages(emmeans(grid, by))
  list(
    week = as.data.frame(means("week")), a = as.data.frame(means("a")), a_week = as.data.frame(means(c("week", "a"))),
    pairs_week = as.data.frame(pairs(means("week"), adjust = "none")),
    pairs_a = as.data.frame(pairs(means("a"), adjust = "none")),
    pairs_week_in_a = as.data.frame(pairs(means(c("week", "a")), by = "a", adjust = "none")),
    pairs_a_in_week = as.data.frame(pairs(means(c("week", "a")), by = "week", adjust = "none")),
    trends = as.data.frame(contrast(means("week"), as.data.frame(contr.poly(4, weeks))))
  )
}

freeze(list(
  data = list(one = one, two = two, many = many, doubly = doubly),
  alone = analysed(one, "1", by_week, 3),
  crossed_2 = analysed(one, "a * b", by_week, 2), crossed_3 = analysed(one, "a * b", by_week, 3),
  additive_2 = analysed(one, "a + b", by_week, 2), additive_3 = analysed(one, "a + b", by_week, 3),
  covariate_2 = analysed(one, "age + a", by_week, 2), covariate_3 = analysed(one, "age + a", by_week, 3),
  two_within = analysed(two, "a", crossed, 2),
  many = analysed(many, "b", data.frame(t = factor(1:12)), 2),
  doubly = list(effects = sapply(both$terms, function(x) criteria(both$SSP[[x]], both$SSPE[[x]], both$df[[match(x, both$terms)]], both$error.df), simplify = FALSE)),
  followed = list(crossed = followed("a * b"), additive = followed("age + a + b"))
), "repeated")
