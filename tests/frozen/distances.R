# vegan's PERMANOVA, dispersions and principal coordinates of simulated counts.
source("common.R")
suppressMessages(library(vegan))
set.seed(16)
simulated <- function(groups, shift) {
  means <- exp(outer(as.integer(factor(groups)), rep(c(shift, 0, -shift), 10)) + rep(rnorm(30), each = length(groups)))
  matrix(rnbinom(length(means), mu = means, size = 1.5), length(groups))
}
# With every permutation listed, the p-value is exact.
tested <- function(d, groups, ...) {
  table <- adonis2(d ~ groups, ...)
  list(squares = table$SumOfSqs, r2 = table$R2[1], f = table$F[1], p = table$`Pr(>F)`[1])
}

groups <- rep(c("a", "b", "c"), c(10, 8, 6))
counts <- simulated(groups, 0.2)
distances <- list(
  euclidean = dist(counts), braycurtis = vegdist(counts), jaccard = vegdist(counts, "jaccard", binary = TRUE),
  cityblock = dist(counts, "manhattan"), seuclidean = dist(scale(counts))
)
one_way <- lapply(distances, function(d) {
  spread <- betadisper(d, groups, type = "centroid")
  map <- cmdscale(d, 3, eig = TRUE)
  c(tested(d, groups, permutations = 19999), list(
    dispersion = list(f = anova(spread)$F[1], p = anova(spread)$`Pr(>F)`[1], distances = c(unname(spread$group.distances))),
    eigenvalues = map$eig[1:3], coordinates = unname(map$points)
  ))
})
pair <- tested(vegdist(counts[groups != "b", ]), groups[groups != "b"], permutations = 19999)

few <- rep(c("a", "b"), c(4, 3))
exact <- tested(vegdist(counts[1:7, ]), few, permutations = allPerms(7))
blocks <- factor(rep(1:4, each = 3))
treatments <- rep(c("a", "b", "c"), 4)
in_blocks <- tested(vegdist(counts[1:12, ]), treatments, permutations = allPerms(12, how(blocks = blocks)))
plots <- how(within = Within("none"), plots = Plots(factor(rep(1:6, each = 4)), "free"))
whole <- tested(vegdist(counts), rep(c("a", "b"), each = 12), permutations = allPerms(24, plots))

freeze(list(counts = counts, groups = groups, one_way = one_way, pair = pair, exact = exact, in_blocks = in_blocks,
            whole_units = whole), "distances")
