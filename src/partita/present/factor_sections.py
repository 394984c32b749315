"""What PCA, MCA, FAMD, clusterings and the description of a column say."""

from typing import Any

import pandas as pd

from partita.methods.clustering.clustering import ClusterResult
from partita.methods.clustering.partitioning import STABLE
from partita.methods.description.ties import Ties
from partita.methods.factors.factors import Factors
from partita.present import methods, separation, terms
from partita.present.description_sections import brief_section, group_sections, tests_section
from partita.present.document import F_TEST, Listing, Section, own_sections
from partita.present.findings import independence_findings, leaders, listed, opposition, pulls
from partita.present.formats import percent
from partita.present.headings import Headings
from partita.present.listings import axes_listing, cloud_listing, important_first, untested_if_active
from partita.present.wording import Wording
from partita.vocabulary.notes import Note
from partita.vocabulary.phrases import counted, joined

CLUSTERS = "Clusters of rows"
_TITLES = {
    "pca": "Principal component analysis",
    "mca": "Multiple correspondence analysis",
    "famd": "Factor analysis of mixed data",
}


def axis_ends(result: Factors, h: int) -> tuple[str, str]:
    """What lies at the high end of an axis, and at its low end if anything does."""
    clouds = [cloud for cloud in (result.variables, result.levels) if cloud is not None]
    signed = pd.concat([pulls(cloud, h) for cloud in clouds])
    high, low = opposition(signed[signed.abs() >= signed.abs().max() / 3], most=3)
    named = Headings(Wording(result.schema), words=True).columns
    return joined(named(high)), joined(named(low))


def _axis_sentence(result: Factors, h: int) -> str:
    high, low = axis_ends(result, h)
    return f"Axis {h + 1} sets {high} against {low}." if low else f"Axis {h + 1} rises with {high}."


@own_sections.register
def _factors(result: Factors, full: bool) -> list[Section]:
    axes, n_shown = result.axes, min(len(result.axes), 2)
    opening = (
        f"The first {'two axes hold' if n_shown > 1 else 'axis holds'} {percent(axes['share'].iloc[:2].sum())} of the "
        f"{'variance' if result.key == 'pca' else 'inertia'} of {counted(len(result.active), 'variable')}"
    )
    if "greenacre_share" in axes and axes["greenacre_share"].notna().all():
        opening += f", or {percent(axes['greenacre_share'].iloc[:2].sum())} with Greenacre's correction"
    clouds = {
        "Variables": result.variables,
        "Levels": result.levels,
        "Supplementary variables": result.supplementary_variables,
        "Supplementary levels": result.supplementary_levels,
    }
    listings = [axes_listing(axes)]
    listings += [
        cloud_listing(title, cloud, 3 if full else 2, has_mass=cloud in (result.levels, result.supplementary_levels))
        for title, cloud in clouds.items()
        if cloud
    ]
    if full:
        ties = result.axis_ties
        reading = "The share of an axis that a variable explains: a squared correlation, or η² for a category."
        listings.append(
            Listing("Variables tied to each axis", important_first(ties, ties.iloc[:, :2].sum(axis=1)), reading)
        )
    maps = ["levels"] if result.levels or result.supplementary_levels else []
    maps += ["circle"] if n_shown > 1 and (result.variables or result.supplementary_variables) else []
    of_rows = "biplot" if result.key == "pca" else "rows"
    kinds = [
        *(maps[::-1] if result.key == "pca" else maps),
        *([of_rows] if full and n_shown > 1 and result.row_sample is not None else []),
    ]
    findings = [f"{opening}.", *(_axis_sentence(result, h) for h in range(n_shown))]
    plots = [(result, kind) for kind in (*kinds, "contributions", "scree")]
    return [
        Section(
            _TITLES[result.key],
            findings,
            listings,
            plots=plots,
            methods=methods.FACTORS[result.key],
            remark=terms.FACTOR_AXIS,
        )
    ]


@own_sections.register
def _ties(result: Ties, full: bool) -> list[Section]:
    words = Wording(result.schema)
    numeric, categorical, target = result.numeric, result.categorical, words.variable(result.target, 60)
    closest, verb = leaders(result.leaders, words), "is" if len(result.leaders) == 1 else "are"
    finding = f"Of the variables that are clearly tied to {target}, the closest {verb} {closest}."
    finding = finding if closest else f"Nothing is clearly tied to {target}."
    tests = ("p_verdict", "p_adjusted", *("active",) * bool(result.active))
    listings = [
        Listing(
            "Numeric variables",
            untested_if_active(numeric),
            "Pearson's correlation runs from −1 to 1. The finding rests on the adjusted p-value.",
            ("variable", "n", "correlation", "p_value", *tests),
        ),
        Listing(
            "Categorical variables",
            untested_if_active(categorical),
            "η² is the share of variance that the levels explain.",
            ("variable", "eta2", *F_TEST, *tests),
        ),
        Listing(
            "Levels",
            untested_if_active(result.levels),
            "The v-test is the gap to the overall mean in standard errors.",
            ("variable", "level", "n", "mean", *("overall_mean",) * (not result.active), "v_test", *tests),
        ),
    ]
    return [
        Section(
            f"What is {target} tied to?",
            [finding, *independence_findings(result)],
            [listing for listing in listings if len(listing.frame)],
        )
    ]


def cluster_subject(result: ClusterResult, labels: Any) -> str:
    """Some clusters at the start of a sentence. Names stay as they were typed."""
    if result.clusters.index.dtype.kind != "i":
        return listed(labels, 10)
    return f"Cluster{'s' if len(labels) > 1 else ''} {listed(labels, 10)}"


def stability_sentences(result: ClusterResult) -> list[str]:
    unstable = result.unstable
    return [f"{cluster_subject(result, unstable)} may not come back in another sample."] if len(unstable) else []


def member_listings(result: ClusterResult) -> list[Listing]:
    """The rows of a contingency table have names, and are what the reader wants to know."""
    if isinstance(result.factors, Factors) or not result.has_rows:
        return []
    members = result.labels.groupby(result.labels, observed=True).groups
    table = pd.DataFrame({"rows": [listed(members[name], 6) for name in result.clusters.index]}, result.clusters.index)
    return [Listing("Members", table, "The rows of the table that each cluster holds.", ("rows",))]


def style_sentences(result: ClusterResult) -> list[str]:
    """A warning for each cluster that is non-response, or a way of using the scale."""
    return [
        f"{cluster_subject(result, [name])} may show how people answered, and not what they think: {Note(style)}."
        for name, style in result.response_styles["style"].items()
    ]


@own_sections.register
def _clustering(result: ClusterResult, full: bool) -> list[Section]:
    findings, unstable = [separation.verdict(result), separation.evidence(result)], result.unstable
    findings += [*separation.wild_values(result), *style_sentences(result)]
    if len(unstable):
        findings += stability_sentences(result)
    elif result.has_structure:
        findings.append("Each comes back in resamples of the rows.")
    reading = f"Stability is the mean overlap with the best match in a resample. From {STABLE} up, a cluster is stable."
    listings = [Listing("Clusters", result.clusters, reading, ("n", "share", "stability")), *member_listings(result)]
    listings += separation.alternatives_listings(result) if full else []
    if full and result.has_rows:
        reading = "The rows nearest to each cluster's centre, by their label or counted from 0."
        typical = result.typical_rows
        # An identifier is no quantity, and must not be rounded or grouped in thousands.
        typical = typical.assign(**{name: typical[name].map(str, na_action="ignore") for name in typical.columns[2:-1]})
        listings.append(Listing("Typical rows", typical, reading, tuple(typical.columns)))
    plots = [(result, "map"), *([(result, "alternatives")] if result.has_alternatives else []), (result, "dendrogram")]
    own = Section(CLUSTERS, findings, listings, plots=plots, methods=methods.CLUSTERING)
    if not full:
        return [own, brief_section(result.description)]
    factors = own_sections(result.factors, full)[:1]
    for section in factors:
        section.plots = [plot for plot in section.plots if plot[1] not in ("rows", "biplot")]
    return [*group_sections(result.description), own, tests_section(result.description, full), *factors]
