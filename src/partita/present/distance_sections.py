"""What a test on distances says, and the verdict on a table with too many variables for a MANOVA."""

import pandas as pd

from partita.methods.analysis import Analysis
from partita.methods.distances.permanova import PermanovaResult
from partita.present import scales
from partita.present.document import Listing, Section, own_sections
from partita.present.findings import capitalized, independence_findings, the_groups
from partita.present.formats import figure, p_equals
from partita.present.headings import Holds
from partita.present.journal import effect_text, statistic
from partita.present.listings import clearest_pairs_first
from partita.present.next_questions import pairs_finding
from partita.present.wording import Wording
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted

_TITLE = "Do the groups differ?"
_NAMES = {
    "braycurtis": "Bray–Curtis",
    "cityblock": "Manhattan",
    "correlation": "correlation",
    "cosine": "cosine",
    "jensenshannon": "Jensen–Shannon",
    "precomputed": "given",
    "rogerstanimoto": "Rogers–Tanimoto",
    "russellrao": "Russell–Rao",
    "seuclidean": "standardized Euclidean",
    "sokalsneath": "Sokal–Sneath",
    "sqeuclidean": "squared Euclidean",
}
_ADJUSTMENTS = {"holm": "Holm's", "benjamini_hochberg": "Benjamini and Hochberg's"}
_R2 = (
    "R² is the share of the squared distances between rows that lies between the groups, from 0 to 1. A p-value is how "
    "often chance alone would set the groups this far apart. The textbook's also reacts to unequal spreads, so the "
    "finding rests on the verdict's."
)
_METHODS = (
    "Groups were compared by permutational multivariate analysis of variance (PERMANOVA; Anderson, 2001) on {distance} "
    "distances, with {permutations}. Conclusions rest on a robust test (the verdict), which takes the larger of two "
    "p-values: that of the same permutations of a statistic that allows for unequal dispersions (Anderson and others, "
    "2017), and that of its F approximation with each group's own covariance. Dispersions were compared through each "
    "row's distance to its group's centroid. The map shows the first principal coordinates."
)
_WIDE_METHODS = (
    "There were too many variables for a MANOVA. On each variable, each group was compared with the rest by a "
    "test that allows for unequal spreads and skew, and these tests were joined by Simes's rule."
)
_WIDE_ROWS = (
    " The groups' centroids were also compared on all standardized variables together, by a permutation test that "
    "allows for unequal spreads. The verdict is twice the smaller of the two p-values."
)


def _is_aitchisons(result: PermanovaResult) -> bool:
    return result.distance == "euclidean" and 0 < len(result.schema.numeric) == len(result.schema.transform.parts)


def distance_name(result: PermanovaResult) -> str:
    if _is_aitchisons(result):
        return "Aitchison"
    return _NAMES.get(result.distance, result.distance.capitalize())


def permutations_used(result: PermanovaResult) -> str:
    count = (
        f"all {result.permutations + 1:,} groupings" if result.is_exact else counted(result.permutations, "permutation")
    )
    units = "whole units" + " within strata" * bool(result.schema.strata)
    return f"{count} of {units if result.exchanged == 'units' else result.exchanged}"


def _finding(result: PermanovaResult) -> str:
    groups, numeric = the_groups(len(result.counts), result.schema), result.schema.numeric
    on = f"the {distance_name(result)} distances" + (f" over {counted(len(numeric), 'variable')}" if numeric else "")
    on += "" if _is_aitchisons(result) else scales.as_analysed(result.schema, numeric)
    evidence = f"R² = {effect_text(result.r2)}, {p_equals(result.p_verdict, at_floor=result.at_floor)}"
    if result.differs:
        return capitalized(f"{groups} differ, by {on} ({evidence}).")
    finding = f"There is no clear evidence that the centres of {groups} differ, by {on} ({evidence})."
    if result.p_value < result.alpha:
        textbook = p_equals(result.p_value, at_floor=result.p_value_at_floor)
        finding += f" The textbook's test finds a difference ({textbook}), but it takes the spreads to be equal."
    return finding


def _caveats(result: PermanovaResult) -> list[str]:
    found = []
    for note in result.notes:
        if note.code == "rows_dropped":
            found.append(f"This rests on {result.n:,} of the {note.parameters['total']:,.0f} rows.")
        elif note.code in ("few_groupings", "few_permutations"):
            found.append(f"There were too few {note.code.removeprefix('few_')} to find any difference (see the notes).")
        elif note.code == "one_variable_dominates":
            found.append(f"These distances mostly measure {Wording(result.schema).quoted([note.parameters['name']])}.")
    return found + independence_findings(result)


def _spread_finding(result: PermanovaResult) -> str:
    dispersion, name = result.dispersion, Wording(result.schema).group
    distances = dispersion.distances[result.counts.to_numpy() > 2]
    (tightest, low), *_, (widest, high) = distances.sort_values(kind="stable").items()
    return (
        f"The groups {'also ' * result.differs}differ in their spread "
        f"({p_equals(dispersion.p_verdict, at_floor=dispersion.at_floor)}): a row lies on average {figure(high)} from "
        f"its centre in {name(widest)}, and {figure(low)} in {name(tightest)}. The verdict allows for that."
    )


@own_sections.register
def _permanova(result: PermanovaResult, full: bool) -> list[Section]:
    dispersion, table = result.dispersion, result.table
    verdict = Listing(
        f"Test on {result.n:,} rows, with {permutations_used(result)}",
        table.assign(at_floor=result.at_floor, p_value_at_floor=result.p_value_at_floor),
        "F sets the squared distances between the groups against those within them.",
        tuple(table.columns),
    )
    spreads = Listing(
        f"Dispersion ({statistic('F', dispersion.f, dispersion.df1, dispersion.df2)}, textbook "
        f"{p_equals(dispersion.p_value)}; verdict {p_equals(dispersion.p_verdict, at_floor=dispersion.at_floor)})",
        pd.DataFrame({"n": result.counts, "mean_distance": dispersion.distances}),
        "How far a group's rows lie from its centroid, on average.",
        ("n", "mean_distance"),
        labels_hold=Holds.VALUES,
    )
    main = Section(
        _TITLE,
        [
            " ".join([_finding(result), *_caveats(result)]),
            *([_spread_finding(result)] if result.spreads_differ else []),
        ],
        [verdict, spreads],
        plots=[(result, "map" if len(result.axes) > 1 else "distribution")],
        methods=_METHODS.format(distance=distance_name(result), permutations=permutations_used(result)),
        terms=[_R2],
    )
    return [main, *_which_groups(result)] if len(result.counts) > 2 and (full or len(result.counts) <= 7) else [main]


def _which_groups(result: PermanovaResult) -> list[Section]:
    try:
        pairs = clearest_pairs_first(result.pairs, result.clear_pairs)
    except DataError:
        return []
    adjustment = f"The adjustment for many pairs is {_ADJUSTMENTS[result.adjustment]}."
    reading = f"The clearest and widest gaps come first. The distance is that between the centroids. {adjustment}"
    listing = Listing(
        "Pairs of groups", pairs, reading, ("group", "other", "distance", "r2", "f", "p_verdict", "p_adjusted")
    )
    finding = [pairs_finding(result, pairs)] if result.differs else []
    return [Section("Which groups?", finding, [listing], methods=f"Each pair was tested on its own rows. {adjustment}")]


def wide_sections(result: Analysis) -> list[Section]:
    if not (verdict := result.wide):
        return []
    groups, evidence = (
        the_groups(len(result.description.counts), result.schema),
        p_equals(verdict.p_value, at_floor=verdict.at_floor),
    )
    other = "other " * (verdict.n_variables < len(result.schema.numeric))
    claim = f"{groups} differ on the {verdict.n_variables:,} {other}numeric variables, taken together"
    finding = capitalized(claim) if verdict.differs else f"There is no clear evidence that {claim}"
    finding += f" ({evidence})."
    if not verdict.differs and (result.description.numeric["p_adjusted"] < result.description.alpha).any():
        finding += " So treat the single variables that seem to differ as leads."
    methods = _WIDE_METHODS + _WIDE_ROWS * (verdict.p_all_variables is not None)
    return [Section(_TITLE, [finding, *independence_findings(result)], methods=methods)]
