"""The answer in plain sentences. Each weighs the size of an effect as well as its p-value."""

from typing import Any

import numpy as np
import pandas as pd

from partita.inference.laws import FTest
from partita.methods.clouds import PointCloud
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.means.manova import ManovaResult
from partita.methods.result import Result
from partita.present.formats import figure, p_equals, percent, plain
from partita.present.journal import effect_text
from partita.present.wording import Wording
from partita.vocabulary.phrases import counted, joined
from partita.vocabulary.schema import Schema

# Cohen's large, medium and small effects: for η², and for χ²/n.
_VARIANCE_STEPS, _INERTIA_STEPS = (0.14, 0.06, 0.01), (0.25, 0.09, 0.01)


def degree_of(effect: float, steps: tuple[float, ...] = _VARIANCE_STEPS) -> str:
    words = zip(steps, ("strongly", "moderately", "slightly"), strict=True)
    return next((word for least, word in words if effect >= least), "only negligibly")


def the_groups(count: int, schema: Schema) -> str:
    if schema.groups_are_clusters:
        return f"the {count:,} clusters"
    if len(schema.unnamed) == 2:
        return f"the {count:,} rows"
    return f"the {count:,} groups of ‘{Wording(schema).by(60)}’"


def capitalized(sentence: str) -> str:
    return sentence[0].upper() + sentence[1:]


def listed(labels: Any, most: int = 3) -> str:
    return joined((plain(label, 40) for label in labels), most)


def verdict_evidence(test: FTest) -> str:
    return p_equals(test.p_value, test.log10_p)


def manova_finding(result: ManovaResult) -> str:
    groups, names, verdict = the_groups(result.basis.n_groups, result.schema), result.tested_variables, result.verdict
    if verdict is None:
        return f"Every numeric variable helped to build {groups}, so no test can say whether their means differ."
    # One variable has no test of its own beside the verdict.
    words, clear = Wording(result.schema), result.clear_variables if len(names) > 1 else names[:0]
    other = "other " * (len(names) < len(result.variables))
    variables = words.listed(names) if len(names) < 3 else f"the {len(names):,} {other}numeric variables"
    allowing = f", allowing for {words.listed(result.adjusted_for)}" if result.covariates else ""
    if not result.differs:
        claim = f"{groups} differ in their means of {variables}{allowing}{' taken together' if len(clear) else ''}"
        finding = f"There is no clear evidence that {claim} ({verdict_evidence(verdict)})."
        return f"{finding} Taken singly, they do on {words.listed(clear)}." if len(clear) else finding
    together = ""
    if len(names) > 1 and not len(clear):
        variables += " taken together, though not clearly on any one alone"
    elif len(clear) < len(names) > 1:
        # A variable that is only noise must not be named as a difference.
        variables = words.listed(clear) if len(clear) <= 3 else f"{len(clear):,} of {variables}"
        together = f"on {'both' if len(names) == 2 else f'all {len(names):,}'} variables together, "
    variables += allowing
    if other or result.basis.n_groups > len(result.counts):
        # η² would be that of other variables, or of fewer groups, than the verdict's.
        return capitalized(f"{groups} differ on {variables} ({together}{verdict_evidence(verdict)}).")
    low, high = result.effect_interval
    # The word must hold over the whole interval, and it speaks of all the variables.
    least, most = degree_of(low), degree_of(high)
    degree = f" {least}" if least == most else f" at least {least}" if low >= _VARIANCE_STEPS[-1] else ""
    degree = "" if together and degree != " strongly" else degree
    # The sample's own η² is too large when variables are many, so the limits stand in its place.
    limits = figure(low, 2), figure(high, 2)
    size = f"η² = {limits[0]}" if limits[0] == limits[1] else f"η² between {limits[0]} and {limits[1]}"
    return capitalized(f"{groups} differ{degree} on {variables} ({together}{size}; {verdict_evidence(verdict)}).")


def basis_findings(result: ManovaResult | DiscriminantResult) -> list[str]:
    """What a reader must know of the rows behind the verdict."""
    basis, sentences = result.basis, []
    if basis.n < basis.n_total:
        sentences.append(f"This rests on {basis.n:,} of the {basis.n_total:,} rows.")
    if lost := basis.n_groups - len(result.means if isinstance(result, ManovaResult) else result.centroids):
        sentences.append(f"The tables and the axes leave out {counted(lost, 'group')} with no complete row.")
    if len(uneven := basis.gaps.index[basis.gaps < result.alpha]):
        names = Wording(result.schema).listed(uneven)
        sentences.append(f"The groups differ in how often they lack {names}, so the values may not be typical.")
    return ([" ".join(sentences)] if sentences else []) + independence_findings(result)


def may_be_dependent(result: Result) -> bool:
    codes = ("design_too_large", "unit_not_in_all_parts", "unit_often_lacking", "unit_found_late")
    return any(note.code in codes for note in result.notes)


def independence_findings(result: Result) -> list[str]:
    if not may_be_dependent(result):
        return []
    return ["The rows were taken as independent though they may not be (see the notes), so this may be overstated."]


def _direction(schema: Schema, name: str, sign: float) -> str:
    up, down = ("later", "earlier") if name in schema.dates else ("higher", "lower")
    return up if sign > 0 else down


def opposition(coordinates: "pd.Series[float]", most: int = 2) -> tuple[list[Any], list[Any]]:
    """The labels at the high end and at the low end, each at least half as far out as that end's leader."""
    ends = []
    for side in (coordinates, -coordinates):
        far = side[(side > 0) & (side >= side.max() / 2)]
        ends.append(list(far.sort_values(ascending=False, kind="stable").index[:most]))
    return ends[0], ends[1]


def discriminant_findings(result: DiscriminantResult) -> list[str]:
    axes, groups, n_real = result.axes, the_groups(len(result.centroids), result.schema), result.n_clear_axes
    if result.verdict is None:
        why = "With shrinkage" if result.shrinkage else "Since some of their variables helped to build the groups"
        return [f"{why}, no test says whether the axes separate {groups}.", _discriminant_axis(result, 0)]
    if not n_real:
        return [f"No axis clearly separates {groups} ({verdict_evidence(result.verdict)})."]
    opening = f"{'One axis separates' if n_real == 1 else f'{n_real} axes separate'} {groups}"
    if result.n_possible_axes > 1:
        which = "it" if n_real == 1 else "the first"
        opening += f"; {which} carries {percent(axes['share'].iloc[0])} of the separation"
    return [f"{opening}.", *(_discriminant_axis(result, h) for h in range(min(n_real, len(result.axes), 2)))]


def _discriminant_axis(result: DiscriminantResult, h: int) -> str:
    words, centroids = Wording(result.schema), result.centroids.iloc[:, h]
    ends = opposition(centroids, most=3)
    high, low = (joined(map(words.group, end)) for end in ends)
    far = set(centroids.index[centroids.abs() > centroids.abs().max() / 3])
    # Beside groups that lie far out, the order of the others is mostly chance.
    top, bottom = (result.means.loc[end] for end in ends)
    if len(centroids) > 4 and far <= set(ends[0]):
        low, bottom = "the other groups", result.means.drop(index=ends[0]).mean().to_frame().T
    elif len(centroids) > 4 and far <= set(ends[1]):
        high, top = "the other groups", result.means.drop(index=ends[1]).mean().to_frame().T
    loadings = result.structure_within.iloc[:, h]
    if result.verdict and len(clear := result.clear_variables):
        # Noise that goes with a real difference correlates with its axis too.
        loadings = loadings[loadings.index.isin(clear)]
    # A copy of a variable says nothing more.
    loadings = loadings[~loadings.abs().round(6).duplicated()]
    leading = loadings[loadings.abs() >= loadings.abs().max() / 2].sort_values(key=np.abs, ascending=False)
    # A later axis holds what the earlier ones leave, so the groups' own means may not follow it.
    sides = (top.min() > bottom.max()).astype(int) - (top.max() < bottom.min())
    true = leading[np.sign(leading) == sides[leading.index]].head(3)
    short = words.variables(loadings.index, 40)
    traits = joined(f"{_direction(result.schema, str(name), value)} {short[str(name)]}" for name, value in true.items())
    traits = traits or f"on a mix of the variables, led by {joined(short[str(x)] for x in leading.index[:3])}"
    strength = degree_of(result.axes["correlation_ratio"].iloc[h])
    if result.shrinkage:
        return (
            f"As fitted, axis {h + 1} runs from {low} to {high} ({traits}), but random groups would "
            "get such an axis too. The map and `cross_validate` show whether it holds on rows left out."
        )
    degree = "" if strength == "strongly" else f"{strength} "
    return f"Axis {h + 1} {degree}sets {high} ({traits}) against {low}."


def leaders(variables: pd.DataFrame, words: Wording) -> str:
    """The first three variables, each with the one measure of strength that it has."""
    symbols = {"correlation": "r", "eta2": "η²", "corrected_v": "corrected V"}
    short = words.variables(variables["variable"].head(3), 60)

    def shown(line: "pd.Series[Any]") -> str:
        measure = next((name for name in symbols if pd.notna(line.get(name))), "eta2")
        rows = f", on {counted(round(line['few_rows']), 'row')}" if pd.notna(line.get("few_rows")) else ""
        return f"{short[str(line['variable'])]} ({symbols[measure]} = {effect_text(line[measure])}{rows})"

    return joined(shown(line) for _, line in variables.head(3).iterrows())


def ca_sides(result: Correspondence) -> str:
    names = [result.rows.labels.name, result.columns.labels.name]
    return joined(map(Wording(result.schema).variable, names)) if all(names) else "The rows and the columns"


def ca_degree(result: Correspondence) -> str:
    return degree_of(result.total_inertia, _INERTIA_STEPS)


def ca_findings(result: Correspondence) -> list[str]:
    sides, shares = ca_sides(result), result.axes["share"]
    if not len(shares):
        return [f"{sides} are exactly independent: all rows have the same profile, so there is no axis."]
    axes = [_ca_axis(result, h, share) for h, share in enumerate(shares.iloc[:2]) if not h or share >= 0.1]
    if not result.has_verdict:
        degree = ca_degree(result)
        return [f"The profiles of the rows differ {degree} ({_ca_size(result)}); no test applies to shares.", *axes]
    answers = result.answers
    if answers is None:
        finding = f"{sides} have too few different answers to be compared"
    else:
        sides = sides if answers is result else f"The answers to {sides}"
        evidence = f"{_ca_size(answers)}, {_ca_evidence(answers)}"
        if result.is_associated:
            finding = f"{sides} are {ca_degree(answers)} associated ({evidence})."
            return [finding, *independence_findings(result), *axes]
        finding = f"{sides} are not clearly associated ({_ca_evidence(result) if answers is result else evidence})"
    if not (result.only_gaps_are_associated and result.gaps):
        return [f"{finding}: the map may show only chance."]
    gaps = f"Only the non-response is associated ({_ca_evidence(result.gaps)}), and the map may show little else."
    return [f"{finding}. {gaps}", *independence_findings(result)]


def _ca_size(result: Correspondence) -> str:
    return f"Cramér's V = {figure(result.test.cramers_v, 2)}"


def _ca_evidence(result: Correspondence) -> str:
    test = result.test
    is_corrected = "f" in result.axis_guide
    p = p_equals(test.p_verdict, None if test.has_small_cells or is_corrected else test.log10_p, at_floor=test.at_floor)
    if is_corrected:
        return f"{p}, allowing for the {'design' if result.schema.has_design else 'weights'}"
    return f"χ² = {figure(test.chi2, 4)} on {round(test.df, 1):,} df, {'Monte Carlo ' if test.is_simulated else ''}{p}"


def pulls(cloud: PointCloud, h: int) -> "pd.Series[float]":
    """Contributions to an axis, signed by the side that each point is on."""
    return cloud.contributions.iloc[:, h] * np.sign(cloud.coordinates.iloc[:, h].to_numpy())


def _ca_axis(result: Correspondence, h: int, share: float) -> str:
    rows, answer = opposition(pulls(result.rows, h)), Wording(result.schema).answer
    columns = [list(map(answer, end)) for end in opposition(pulls(result.columns, h))]
    high, low = (f"{listed(rows[end])} (with {listed(columns[end])})" for end in (0, 1))
    return f"Axis {h + 1}, with {percent(share)} of the inertia, sets {high} against {low}."
