"""The paragraph on each method that closes a report."""

from partita.methods.correspondence.stability import MapStability
from partita.methods.description.description import Description
from partita.methods.means.term import TermResult
from partita.present.term_findings import TYPES, term_name
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined

MANOVA = (
    "Groups were compared by a multivariate analysis of variance. Wilks' Λ was tested with Rao's F, and its effect "
    "size is η² = 1 − Λ^(1/s), for s axes. Conclusions rest on a robust test (the verdict): Wilks' test with Brown and "
    "Forsythe's adjustment for unequal covariances, corrected for skew. Where a group was small or skewed, the test "
    "also had to pass with the pooled covariance. With too few rows for it, the variables' own tests were joined by "
    "Simes's rule."
)
DISCRIMINANT = (
    "The axes are those of canonical discriminant analysis, scaled so that the pooled variance within groups is 1. "
    "Each is tested together with all later ones by Bartlett's χ², and its verdict allows for unequal spreads. The "
    "sign of an axis is arbitrary."
)
CA = (
    "Correspondence analysis decomposes the table's χ²/n, its inertia, by an exact singular value decomposition. "
    "The test is Pearson's χ² of independence, with Rao and Scott's correction for any weights, design or "
    "respondents with several answers. The sign of an axis is arbitrary."
)


def terms(term: TermResult) -> str:
    """Of the model that the term is in."""
    names, variables = list(map(term_name, term.model_terms)), Wording(term.schema).listed(term.variables, 12)
    classical = "is that of the rows" if term.is_scaled_for_design else "was tested with Rao's F"
    return (
        f"A {'multivariate ' * (len(term.variables) > 1)}linear model of {variables} was fitted, with the "
        f"term{'s' * (len(names) > 1)} {joined(names, len(names))}. Each term was tested against the model's error, "
        f"{TYPES[term.ss_type]}. Wilks' Λ {classical}, and its effect size is the partial "
        "η² = 1 − Λ^(1/s), for s axes. Conclusions rest on "
        "a robust test (the verdict): Wilks' test with Brown and Forsythe's adjustment for unequal covariances. Those "
        "came from each cell's own rows or, where cells were small, from the residuals (a sandwich estimate: HC2, or "
        "CR2 for sampling units). With too few rows for it, the variables' own tests were joined by Simes's rule. "
        "Marginal means give equal weight to the levels of the other factors. Their intervals, and the simultaneous "
        "ones of their differences, are the wider of the classical and the robust ones."
    )


def held_term(term: TermResult) -> str:
    return f"The effect of {term_name(term)} was tested on the model's estimates at that level, against the same error."


def resamples(result: MapStability) -> str:
    if result.is_limit:
        return f"the limit of many resamples of the {result.resampled}"
    return f"{result.resamples:,} resamples of the {result.resampled}"


def bootstrap(result: MapStability) -> str:
    if result.resampled == "counts":
        return "Tables of the same size were drawn from the observed one and projected on the map (partial bootstrap)."
    drawn = f"whole {result.resampled}{' within their strata' * bool(result.schema.strata)}"
    if result.is_limit:
        return f"The ellipses are those that resamples of {drawn} tend to, found by linearization on fixed axes."
    return f"Resamples of {drawn} were drawn by Rao and Wu's method, and projected on the map (partial bootstrap)."


def description(result: Description) -> str:
    schema, is_survey = result.schema, result.schema.has_design or "f" in result.categorical
    means = (
        "Each group's mean was compared with that of the other rows by Welch's test, corrected for skew, and where a "
        "group was small or skewed also by the moments of the permutation law. The tails, zeros and gaps of numeric "
        f"variables were tested as shares, at a level of {result.alpha / 5:g}."
    )
    counts = f"Each level's count in a group was compared with its exact hypergeometric law{' (mid-p)' * result.mid_p}."
    shares = "Each level's share of a group was compared with that of the other rows, with linearized variances."
    markers = (
        "P-values were adjusted by Benjamini and Hochberg's method within each table, and a difference was taken to "
        f"mark a group at a false discovery rate of {100 * result.alpha:g}%. Markers are associations, not causes."
    )
    levels = [shares if is_survey else counts] if schema.categorical else []
    return " ".join([*([means] if schema.numeric else []), *levels, markers])


PAIRS = (
    "Pairs of groups were compared as all groups were, each pair on its own covariances. The textbook's figure is "
    "Hotelling's T² under the pooled covariance. Intervals on each variable are Games and Howell's, widened for skew."
)
SPREADS = "Box's M tests that the groups share one covariance. Johansen's test compares the means without assuming so."
CROSS_VALIDATION = "Each row was classified by the rule fitted to all the other rows, with the priors held fixed."
CROSS_VALIDATION_OF_UNITS = "Each row was classified by a rule fitted to other units only, with the priors held fixed."
FACTORS = {
    "pca": "The axes are the principal components of the numeric variables.",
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
    "Rows were clustered on their first factorial axes by Ward's method (in a large table, on small k-means clusters "
    "of them), then by k-means unless that was turned off. Up to 1,500 rows were compared with simulated clouds of the "
    "same covariance, drawn from a Gaussian copula in which each variable keeps its own law, with any gaps filled in. "
    "Unless it was given or left to HCPC's rule, the number of clusters is the first from 2 to 15 at which their "
    "tightness relative to those clouds stops rising, and at least the number that gaps part. Clusters are separate if "
    "the density dips between them on their discriminant line (z > 3, or more with few rows), and otherwise tighter "
    "than slices if k-means leaves less inertia within them than in the clouds (p < 0.001). Neither holds if the "
    "rows follow one curve and are not shown to thin out along it. Stability is the mean "
    "Jaccard overlap over 40 bootstrap samples."
)
