"""The sections after the first answer: which groups, which variables, and the further results that were asked for."""

from collections.abc import Callable

import pandas as pd

from partita.methods.correspondence.stability import MapStability
from partita.methods.discriminant.cross_validation import CrossValidation
from partita.methods.means.contrast import Contrast
from partita.methods.means.manova import ManovaResult
from partita.methods.means.row_checks import PermutationTest, RowChecks
from partita.methods.means.selection import Selection
from partita.methods.result import Result
from partita.present import methods, scales
from partita.present.document import F_TEST, Listing, Section, own_sections
from partita.present.findings import listed
from partita.present.formats import figure, p_equals, percent, plain
from partita.present.headings import Headings, Holds
from partita.present.listings import DIFFERENCE_COLUMNS, PAIR_COLUMNS, clearest_pairs_first
from partita.present.records import records
from partita.present.wording import Wording
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import counted, joined

_LISTED_PAIRS, _LISTED_INTERVALS = 20_000, 600


def follow_ups(result: ManovaResult) -> list[Section]:
    """Those that the summary can answer at little cost."""
    builders: list[Callable[[ManovaResult], Section | None]] = [_geometric_means, _which_groups, _which_variables]
    return [section for build in builders if (section := build(result))]


def effects(result: ManovaResult) -> tuple[list[str], list[Listing]]:
    if not result.has_effects:
        return [], []
    try:
        table = result.effects.xs("wilks", level="test")
    except DataError as error:
        return [plain(error)], []
    assert isinstance(table, pd.DataFrame)
    named = Headings(Wording(result.schema), words=True).columns
    sides = [("a clear effect of", result.clear_effects, "and"), ("no clear effect of", ~result.clear_effects, "or")]
    parts = [f"{words} {joined(named(table.index[mask]), 6, last=last)}" for words, mask, last in sides if mask.any()]
    finding = [f"Term by term, there is {', but '.join(parts)}."] if result.verdict else []
    after = "all terms that do not contain it" if result.ss_type == 2 else "all the others"
    reading = f"Each term is tested after {after}. A term that joins two names is their interaction."
    title = f"Effects (type {'I' * result.ss_type}, Wilks' Λ)"
    return finding, [Listing(title, table, reading, ("statistic", *F_TEST, "p_verdict", "effect_size"))]


def _geometric_means(result: ManovaResult) -> Section | None:
    if not scales.is_scaled(result.schema) or len(result.counts) * len(result.variables) > _LISTED_INTERVALS:
        return None
    reading = f"Each mean{', unadjusted,' * bool(result.covariates)} has its {1 - result.alpha:.0%} interval."
    table, reading = result.mean_intervals, reading + scales.of_means(result.schema)
    return Section("In the original units", [], [Listing("Means with intervals", table, reading, tuple(table.columns))])


def _which_groups(result: ManovaResult) -> Section | None:
    n_pairs = result.n_pairs
    if n_pairs > _LISTED_PAIRS:
        return None
    pairs = clearest_pairs_first(result.pairs, result.clear_pairs)
    is_joint = len(result.variables) > 1
    finding = [pairs_finding(result, pairs, is_joint=is_joint)] if result.differs and n_pairs > 1 else []
    reading = (
        "The clearest and widest gaps come first. The distance is Mahalanobis's, in standard deviations within groups. "
        "The adjustment for many pairs is Holm's or, with one variable, the studentized range's."
    )
    listings = [Listing("Pairs of groups", pairs, reading, PAIR_COLUMNS)]
    if n_pairs * len(result.variables) <= _LISTED_INTERVALS:
        title = "Differences on each variable"
        reading = f"A variable's {1 - result.alpha:.0%} intervals hold together."
        if "difference" in result.differences:
            reading += " A difference is the group less the other one, and is clear if its interval is without 0."
        reading += scales.of_ratios(result.schema)
        clearest_first = result.differences.sort_values("p_adjusted", kind="stable", ignore_index=True)
        listings.append(Listing(title, clearest_first, reading, DIFFERENCE_COLUMNS))
    return Section("Which groups?", finding, listings, methods=methods.PAIRS)


def pairs_finding(result: Result, pairs: pd.DataFrame, *, is_joint: bool = True) -> str:
    """`pairs` has the clear ones first, and then the widest."""
    name, clear = Wording(result.schema).group, pairs[pairs["is_clear"]]
    if len(clear) == len(pairs):
        return f"Every pair differs; {joined(map(name, pairs.iloc[-1][['group', 'other']]))} are the closest."
    if not len(clear):
        return f"None of the {len(pairs):,} pairs clearly differs by itself."
    count = f"{len(clear):,} of the {len(pairs):,} pairs clearly differ{'s' * (len(clear) == 1)}"
    appearances = pd.concat([clear["group"], clear["other"]]).value_counts()
    if appearances.iloc[0] == len(clear) > 2:
        return f"{count}, and {name(appearances.index[0])} is in each of them."
    if 2 * len(clear) < len(pairs):
        widest = " from ".join(map(name, clear.iloc[0][["group", "other"]]))
        return f"{count}{', most of all' if len(clear) > 1 else ':'} {widest}."
    alike = [f"{name(pair.group)} from {name(pair.other)}" for pair in records(pairs.iloc[len(clear) :][::-1])]
    return f"{count}; {'on all variables together, ' * is_joint}the data do not tell {joined(alike, 2, last='or')}."


def _which_variables(result: ManovaResult) -> Section | None:
    # Each part follows from the others, so none has anything of its own to add.
    if result.n_variables < 2 or result.schema.transform.parts:
        return None
    unique = result.unique_contributions.sort_values("partial_wilks", kind="stable")
    reading = (
        "The smaller its partial Λ is, the more the variable adds to all the others. A low tolerance means that "
        "they nearly determine it."
    )
    return Section(
        "Which variables?",
        [],
        [Listing("Unique contributions", unique, reading, ("partial_wilks", *F_TEST, "p_verdict", "tolerance"))],
    )


@own_sections.register
def _contrast(result: Contrast, full: bool) -> list[Section]:
    wilks = result.tests.iloc[0]
    sides = [
        " against ".join(
            joined(map(Wording(result.schema).group, weights.index[x]), 3) for x in (weights > 0, weights < 0)
        )
        for _, weights in result.weights.iterrows()
    ]
    verdict = "shows a clear difference" if result.differs else "shows no clear difference"
    evidence = f"η² = {figure(wilks['effect_size'], 2)}, {p_equals(wilks['p_verdict'])}"
    listings = [
        Listing(
            "Tests of the contrast",
            result.tests,
            "They hold for a contrast chosen before seeing the data.",
            ("statistic", *F_TEST, "p_verdict", "effect_size"),
        ),
        Listing(
            "Its value on each variable" + " (a ratio, for a transformed one)" * scales.is_scaled(result.schema),
            result.estimates,
            "The weighted sum of the groups' means." + scales.of_ratios(result.schema),
            scale=result.within_sd.to_dict(),
        ),
    ]
    return [Section("A contrast", [f"The contrast of {'; '.join(sides)} {verdict} ({evidence})."], listings)]


@own_sections.register
def _selection(result: Selection, full: bool) -> list[Section]:
    kept = f"{len(result.variables)} of the {counted(len(result.candidates), 'variable')}"
    finding = (
        f"{result.direction.capitalize()} selection keeps "
        f"{kept}{': ' if result.variables else ''}{Wording(result.schema).listed(result.variables, 8)}."
    )
    reading = "Wilks' Λ is that of the variables chosen so far. These p-values are optimistic."
    steps = Listing(
        "Steps (optimistic p-values)",
        result.steps,
        reading,
        ("action", "variable", "partial_wilks", *F_TEST, "wilks"),
        30,
    )
    return [Section("Selected variables", [finding], [steps] if len(result.steps) else [])]


@own_sections.register
def _cross_validation(result: CrossValidation, full: bool) -> list[Section]:
    rows = "weighted rows" if result.schema.weights else "rows"
    how, method = "one at a time", methods.CROSS_VALIDATION
    if unit := result.schema.unit:
        units, method = (
            f"whole units of ‘{Wording(result.schema).variable(unit, 40)}’",
            methods.CROSS_VALIDATION_OF_UNITS,
        )
        how = f"in {result.n_folds} folds of {units}" if result.n_folds else f"as {units}, one at a time"
    finding = (
        f"Left out {how}, {percent(result.accuracy, 1)} of the {rows} are put in their own group, "
        f"against {percent(result.chance, 1)} by always answering the largest."
    )
    confusion = Listing("True by predicted group", result.confusion, "Rows off the diagonal were put in a wrong group.")
    return [Section("Where does a new row belong?", [finding], [confusion], methods=method)]


@own_sections.register
def _row_checks(result: RowChecks, full: bool) -> list[Section]:
    mardia, outliers, departures = result.mardia, result.outliers, result.departures
    shape = (
        f"depart from normality in {listed(departures)}"
        if len(departures)
        else "show no clear departure from normality"
    )
    far = (
        f"{counted(len(outliers), 'row')} {'lies' if len(outliers) == 1 else 'lie'}" if len(outliers) else "no row lies"
    )
    reading = "With many rows, even harmless departures have small p-values. Unequal spreads also raise the kurtosis."
    listings = [Listing("Mardia's tests", mardia, reading, ("coefficient", "statistic", "df", "p_value"))]
    if len(outliers):
        reading = "Rows are named by their index, or counted from 0. Check them for errors. "
        reading += "All groups are judged by one spread here, so the check of robustness may leave out other rows."
        listings.append(Listing("Outlying rows", outliers, reading, ("group", "distance", "p_adjusted")))
    return [Section("Normality and outliers", [f"Within groups, the rows {shape}, and {far} too far out."], listings)]


@own_sections.register
def _permutations(result: PermutationTest, full: bool) -> list[Section]:
    as_small = round(result.p_value * (result.permutations + 1)) - 1
    of = "" if result.exchanged == "rows" else f" of the {result.exchanged}"
    finding = (
        f"Of {result.permutations:,} random groupings{of}, {as_small:,} gave a Wilks' Λ as small as "
        f"{figure(result.statistic)} ({p_equals(result.p_value, at_floor=result.at_floor)})."
    )
    return [Section("Permutation test", [finding])]


@own_sections.register
def _stability(result: MapStability, full: bool) -> list[Section]:
    ellipses, headings = result.ellipses.reset_index(), Headings(Wording(result.schema), words=True)
    is_beside = ellipses["side"].str.startswith("supplementary")
    labels = [headings.label(x, Holds.COLUMNS) if y else x for x, y in zip(ellipses["label"], is_beside, strict=True)]
    ellipses = ellipses.assign(side=ellipses["side"].str.replace("_", " "), label=labels).set_index("label")
    is_thin = ellipses["major_radius"].isna()
    unsure = ellipses.index[~ellipses["excludes_centre"] & ~is_thin]
    level = f"{1 - result.map.alpha:.0%} confidence region"
    finding = (
        f"The {level} of {listed(unsure, 5)} holds the centre."
        if len(unsure)
        else f"No point's {level} holds the centre."
    )
    finding += f" There are too few counts to tell for {listed(ellipses.index[is_thin], 5)}." if is_thin.any() else ""
    reading = "A point whose ellipse holds the centre may not differ from the average profile on these axes."
    listing = Listing(
        f"Confidence ellipses, from {methods.resamples(result)}", ellipses, reading, tuple(ellipses.columns)
    )
    plots = [(result, "ellipses")] if len(result.map.axes) > 1 else []
    return [
        Section(
            "How stable is the map?",
            [finding],
            [listing],
            plots=plots,
            methods=methods.bootstrap(result),
        )
    ]
