"""The answer in plain sentences. Each weighs the size of an effect as well as its p-value."""

from typing import Any

import numpy as np
import pandas as pd

from partita.methods.assumptions import FTest
from partita.methods.ca import Correspondence
from partita.methods.clouds import PointCloud
from partita.methods.describe import Description
from partita.methods.discriminant import Discriminant
from partita.methods.manova import Manova
from partita.present.document import Marker, Portrait
from partita.present.formats import contrasted, figure, p_equals, percent, plain
from partita.present.palette import looks
from partita.vocabulary.phrases import counted, joined

# Cohen's large, medium and small effects: for η², and for χ²/n.
_VARIANCE_STEPS, _INERTIA_STEPS = (0.14, 0.06, 0.01), (0.25, 0.09, 0.01)


def _strength(effect: float, steps: tuple[float, ...] = _VARIANCE_STEPS) -> str:
    words = zip(steps, ("strongly", "moderately", "slightly"), strict=True)
    return next((word for least, word in words if effect >= least), "only negligibly")


def _the_groups(count: int, by: str) -> str:
    return f"the {count:,} clusters" if by == "cluster" else f"the {count:,} groups of ‘{plain(by, 40)}’"


def _opening(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def listed(labels: Any, most: int = 3) -> str:
    return joined((plain(label, 40) for label in labels), most)


def verdict_evidence(test: FTest) -> str:
    name = f"Wilks' Λ = {figure(test.statistic)}" if test.test == "wilks" else "Johansen's test"
    return f"{name}, {p_equals(test.p_value, test.log10_p)}"


def manova_finding(result: Manova) -> str:
    groups, names = _the_groups(len(result.counts), result.schema.by_name), result._rows.variables
    variables = listed(names) if len(names) < 3 else f"the {len(names):,} numeric variables"
    variables += f", allowing for {listed(result._rows.covariates)}" * bool(result.covariates)
    if not result.verdict.p_value < result.alpha:
        return f"There is no clear evidence that {groups} differ on {variables} ({verdict_evidence(result.verdict)})."
    low, high = result.effect_interval
    # The word must hold over the whole interval.
    words = [_strength(value) for value in (low, high)]
    degree = f" {words[0]}" if words[0] == words[1] else f" at least {words[0]}" * (low >= _VARIANCE_STEPS[-1])
    # The sample's own η² is too large when variables are many, so the limits stand in its place.
    limits = figure(low, 2), figure(high, 2)
    size = f"η² = {limits[0]}" if limits[0] == limits[1] else f"η² between {limits[0]} and {limits[1]}"
    doubt = ", if their spreads were equal" * (result._verdict.spreads_differ and result.verdict.test == "wilks")
    variables += doubt
    return _opening(f"{groups} differ{degree} on {variables} ({size}; {verdict_evidence(result.verdict)}).")


def opposition(coordinates: "pd.Series[float]", most: int = 2) -> tuple[list[Any], list[Any]]:
    """The labels at the high end and at the low end, each at least half as far out as that end's leader."""
    ends = []
    for side in (coordinates, -coordinates):
        far = side[(side > 0) & (side >= side.max() / 2)]
        ends.append(list(far.sort_values(ascending=False, kind="stable").index[:most]))
    return ends[0], ends[1]


def discriminant_findings(result: Discriminant) -> list[str]:
    axes, groups = result._all_axes, _the_groups(len(result.centroids), result.schema.by_name)
    if result._verdict is None:
        return [f"With shrinkage, no test says whether the axes separate {groups}.", _discriminant_axis(result, 0)]
    verdict = result._verdict.test
    if not verdict.p_value < result.alpha:
        return [f"No axis clearly separates {groups} ({verdict_evidence(verdict)})."]
    n_real = 1 + int((axes["p_value"].iloc[1:] < result.alpha).cumprod().sum())
    opening = f"{'One axis separates' if n_real == 1 else f'{n_real} axes separate'} {groups}"
    if len(axes) > 1:
        opening += f"; the first carries {percent(axes['share'].iloc[0])} of the separation"
    return [f"{opening}.", *(_discriminant_axis(result, h) for h in range(min(n_real, len(result.axes), 2)))]


def _discriminant_axis(result: Discriminant, h: int) -> str:
    high, low = opposition(result.centroids.iloc[:, h], most=3)
    loadings = result.structure_within.iloc[:, h]
    leading = loadings[loadings.abs() >= loadings.abs().max() / 2].sort_values(key=np.abs, ascending=False).head(3)
    traits = joined(f"{'higher' if value > 0 else 'lower'} {plain(name, 40)}" for name, value in leading.items())
    strength = _strength(result.axes["correlation_ratio"].iloc[h])
    degree = "" if strength == "strongly" or result.shrinkage else f"{strength} "
    return f"Axis {h + 1} {degree}sets {listed(high)} ({traits}) against {listed(low)}."


def description_finding(result: Description, *, trusts_means: bool = True) -> str:
    groups = _the_groups(len(result.counts), result.schema.by_name)
    numeric, categorical = result.numeric, result.categorical
    if not trusts_means:
        numeric = numeric.assign(p_adjusted=np.nan)
    if result.schema.categorical == ("column",) and not result.schema.numeric:
        categorical = categorical.assign(variable="their profiles")
        groups = f"the {len(result.counts):,} rows" if result.schema.by == ("row",) else groups
    variables = pd.concat(
        [
            numeric.assign(strength=numeric["eta2"], shown=[f"η² = {figure(x, 2)}" for x in numeric["eta2"]]),
            categorical.assign(
                strength=categorical["cramers_v"] ** 2, shown=[f"V = {figure(x, 2)}" for x in categorical["cramers_v"]]
            ),
        ]
    ).sort_values("strength", ascending=False, kind="stable")

    def leaders(rows: pd.DataFrame) -> str:
        return joined(f"{plain(row.variable, 40)} ({row.shown})" for row in rows.head(3).itertuples())

    active, tested = variables[variables["active"].astype(bool)], variables[~variables["active"].astype(bool)]
    found = tested[tested["p_adjusted"] < result.alpha]
    sentences = []
    if len(active):
        sentences.append(f"Of the variables that built {groups}, {leaders(active)} set them apart most.")
        groups = "they"
    if len(found):
        degree = _strength(found["strength"].iloc[0])
        how = degree if len(variables) == 1 else "most" if degree == "strongly" else f"{degree}, and most"
        sentences.append(_opening(f"{groups} {'also ' * bool(len(active))}differ {how} on {leaders(found)}."))
    elif len(tested):
        subject = "them" if len(active) else groups
        sentences.append(f"No {'other ' * bool(len(active))}variable clearly tells {subject} apart.")
    return " ".join(sentences)


def marker_name(marker: Any, most: int = 40) -> str:
    is_level = marker.level is not None and not pd.isna(marker.level)
    return plain(marker.variable, most) + (f" = {plain(marker.level, most)}" if is_level else "")


def marker_values(marker: Any) -> tuple[str, str]:
    if marker.level is None or pd.isna(marker.level):
        return contrasted(marker.value, marker.overall)
    shares = percent(marker.value), percent(marker.overall)
    return shares if shares[0] != shares[1] else (percent(marker.value, 2), percent(marker.overall, 2))


def _group_title(result: Description, group: Any) -> str:
    """A bare number needs its column's name."""
    return plain(group if isinstance(group, str) else f"{result.schema.by_name} {group}", 60)


def portraits(result: Description, most_groups: int, most_markers: int) -> list[Portrait]:
    markers, counts = result.markers, result.counts
    found = []
    groups = list(counts.index[:most_groups])
    for group, look in zip(groups, looks(result, groups), strict=True):
        own = markers[markers["group"] == group]
        shown = [_marker(marker) for marker in own.head(most_markers).itertuples()]
        size = f"{counted(counts[group], 'row')}, {percent(result.shares[group])}"
        found.append(Portrait(_group_title(result, group), size, look.colour, shown, len(own) - len(shown)))
    return found


def _marker(marker: Any) -> Marker:
    return Marker(marker_name(marker), *marker_values(marker), marker.effect_size, marker.v_test, marker.active)


def group_findings(result: Description, *, trusts_means: bool = True, most_groups: int = 6) -> list[str]:
    """A sentence a group, from the markers large enough to matter."""
    markers, sentences = result.markers, []
    markers = markers[(markers["effect_size"].abs() >= 0.2) & (markers["level"].notna() | trusts_means)]
    for group in result.counts.index[:most_groups]:
        traits = []
        for marker in markers[markers["group"] == group].head(2).itertuples():
            found = _marker(marker)
            words = ("higher", "lower") if pd.isna(marker.level) else ("more often", "less often")
            traits.append(f"{words[found.v_test < 0]} {found.name} ({found.value} against {found.overall} overall)")
        if traits:
            sentences.append(f"{_group_title(result, group)}: {joined(traits)}.")
    rest = len(result.counts) - most_groups
    return sentences + [f"The portraits below go on with the {counted(rest, 'other group')}."] * (
        rest > 0 and bool(sentences)
    )


def ca_findings(result: Correspondence) -> list[str]:
    test, names, shares = result.test, [result.rows.labels.name, result.columns.labels.name], result.axes["share"]
    sides = listed(names) if all(names) else "The rows and the columns"
    if not len(shares):
        return [f"{sides} are exactly independent: all rows have the same profile, so there is no axis."]
    degree, size = _strength(result.total_inertia, _INERTIA_STEPS), f"Cramér's V = {figure(test.cramers_v, 2)}"
    axes = [_ca_axis(result, h, share) for h, share in enumerate(shares.iloc[:2]) if not h or share >= 0.1]
    if np.isnan(test.chi2) or result._table.adds_up_to_100:
        return [f"The profiles of the rows differ {degree} ({size}); no test applies to shares.", *axes]
    p = p_equals(test.p_verdict, None if test.has_small_cells else test.log10_p)
    evidence = f"χ² = {figure(test.chi2, 4)} on {test.df:,} df, {'Monte Carlo ' * test.is_simulated}{p}"
    if not test.p_verdict < result.alpha:
        return [f"{sides} are not clearly associated ({evidence}): the map may show only chance."]
    return [f"{sides} are {degree} associated ({size}, {evidence}).", *axes]


def pulls(cloud: PointCloud, h: int) -> "pd.Series[float]":
    """Contributions to an axis, signed by the side that each point is on."""
    return cloud.contributions.iloc[:, h] * np.sign(cloud.coordinates.iloc[:, h].to_numpy())


def _ca_axis(result: Correspondence, h: int, share: float) -> str:
    rows, columns = opposition(pulls(result.rows, h)), opposition(pulls(result.columns, h))
    high, low = (f"{listed(rows[end])} (with {listed(columns[end])})" for end in (0, 1))
    return f"Axis {h + 1}, with {percent(share)} of the inertia, sets {high} against {low}."
