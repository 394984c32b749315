"""The paragraph on each method that closes a report."""

from partita.methods.description.description import Description

MANOVA = (
    "Groups were compared by a multivariate analysis of variance on the rows that have every numeric variable. "
    "Wilks' Λ is tested with Rao's F, and η² is 1 − Λ^(1/s) for s axes. The tests assume independent rows that are "
    "roughly normal within each group. The words slightly, moderately and strongly stand for an η² of at least "
    "0.01, 0.06 and 0.14."
)
DISCRIMINANT = (
    "The axes are those of canonical discriminant analysis, scaled so that the pooled variance within groups is 1. "
    "Each is tested together with all later ones by Bartlett's χ². The sign of an axis is arbitrary."
)
CA = (
    "Correspondence analysis decomposes the table's χ²/n, its inertia, by an exact singular value decomposition. "
    "The test is Pearson's χ² of independence. The sign of an axis is arbitrary."
)


def description(result: Description) -> str:
    return (
        "Each group's mean was compared with the overall mean by a v-test, and each level's count with its exact "
        f"hypergeometric law{' (mid-p)' * result.mid_p}. p_adjusted is Benjamini and Hochberg's, within each table, "
        f"and a marker is one whose p_adjusted is under {result.alpha:g}. Markers are associations, not causes."
    )


PAIRS = (
    "Pairs of groups were compared by Hotelling's T², with the covariance pooled over all groups. Intervals on each "
    "variable use the studentized range."
)
SPREADS = (
    "Box's M tests that the groups share one covariance. Where it fails and the groups' sizes differ, the opening "
    "verdict rests on Johansen's test, which does not assume so."
)
CROSS_VALIDATION = "Each row was classified by the rule fitted to all the other rows, with the priors held fixed."
BOOTSTRAP = "Tables of the same size were drawn from the observed one and projected on the map (partial bootstrap)."
FACTORS = {
    "pca": "The axes are the principal components of the numeric variables, on the rows that have them all.",
    "mca": (
        "The axes are those of the correspondence analysis of the indicator table, computed from its Burt table. "
        "Benzécri's and Greenacre's shares count only the inertia that comes from ties between variables."
    ),
    "famd": (
        "The axes are the principal components of the standardized numeric variables together with the indicators of "
        "the levels, each divided by the square root of its share."
    ),
}
CLUSTERING = (
    "Rows were clustered on their first factorial axes by Ward's method (past 2,000 rows, on small k-means clusters "
    "of them), then by k-means unless that was turned off. Stability is the mean Jaccard overlap over 40 bootstrap "
    "samples. The clusters were compared with those that k-means finds in 30 simulated clouds of the same covariance, "
    "in which each number keeps its own law, with any gaps filled in, and categories are independent."
)
