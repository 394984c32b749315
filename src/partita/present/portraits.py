"""The portrait of each group: which of its markers are worth showing, in which order, and in which words."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from partita.methods.description.cuts import Kind
from partita.methods.description.description import Description
from partita.numerics import Array
from partita.present import scales
from partita.present.document import Marker, Portrait
from partita.present.formats import contrasted, figure, implied_sd, percent, plain, shortened
from partita.present.palette import looks
from partita.present.records import records
from partita.present.wording import Wording
from partita.vocabulary.phrases import counted, joined
from partita.vocabulary.schema import MISSING_LEVEL

_DENIAL = re.compile(r"(no|not|non|false)\b", re.IGNORECASE)
_LEVELS_OF_ONE_VARIABLE = 2
# A level that a group lacks is shown beside one that it has only if it is this many times as clear.
_CLEARER = 1.5
_GROUPS_IN_ORDER = 12
_MANY_VARIABLES = 2000


class Sitters(NamedTuple):
    """The groups that get a portrait."""

    markers: pd.DataFrame
    """Those that do not repeat one another, strongest first within each group."""
    groups: list[Any]
    """A few keep their own order. Of many, only the marked ones are here, the most distinctive first."""
    other: Any = None
    """Of two groups, the one that the first is compared with. `overall` then holds its figures."""

    def of(self, group: Any) -> pd.DataFrame:
        return self.markers.loc[self.markers["group"].isin([group])]


_SITTERS: WeakKeyDictionary[Description, Sitters] = WeakKeyDictionary()


def sitters(result: Description) -> Sitters:
    """Chosen once, though several parts of a report ask."""
    if result not in _SITTERS:
        _SITTERS[result] = _chosen_sitters(result)
    return _SITTERS[result]


def _chosen_sitters(result: Description) -> Sitters:
    counts = result.counts
    if len(counts) == 2:
        first, other = counts.sort_values(kind="stable").index
        return Sitters(_distinct(result, _compared(result.among_answers(result.gaps), first, other)), [first], other)
    markers = _distinct(result, result.among_answers(result.markers))
    return Sitters(markers, list(counts.index if len(counts) <= _GROUPS_IN_ORDER else distinctness(markers).index))


def distinctness(markers: pd.DataFrame) -> "pd.Series[float]":
    """Each marked group's largest v-test, the largest first."""
    largest = markers["v_test"].abs().round(9).groupby(markers["group"], sort=False).max()
    return largest.sort_values(ascending=False, kind="stable")


def strongest_first(frame: pd.DataFrame) -> pd.DataFrame:
    # Rounded, so that equal strengths keep their order whatever the order of the rows.
    order = np.argsort(-np.abs(frame["v_test"].to_numpy(float)).round(9), kind="stable")
    return frame.take(order).reset_index(drop=True)


def marked_in_range(result: Description, kind: Kind) -> list[str]:
    """The variables whose tails, zeros or gaps mark some group, strongest first and without copies."""
    markers = result.markers
    if not (is_of_kind := markers["range"].to_numpy() == kind).any():
        return []
    is_own = is_of_kind & ~markers["variable"].isin(result.repeats.index)
    return list(strongest_first(markers[is_own])["variable"].unique())


def _compared(gaps: pd.DataFrame, first: Any, other: Any) -> pd.DataFrame:
    own, others = (gaps[gaps["group"] == group].reset_index(drop=True) for group in (first, other))
    own = own.assign(overall=others["value"], effect_size=own["effect_size"] - others["effect_size"])
    own = own.assign(overall_date=others["date"]) if "date" in own else own
    clear = own[own["is_clear"] | others["is_clear"]]
    return strongest_first(clear)


def _distinct(result: Description, markers: pd.DataFrame) -> pd.DataFrame:
    """Without copies of other variables, and without the levels that a group lacks because it has others."""
    markers = markers[~markers["variable"].isin(result.repeats.index)]
    is_level = markers["level"].notna() & markers["range"].isna()
    v = markers["v_test"].where(is_level & ((markers["level"] != MISSING_LEVEL) | (markers["v_test"] < 0)))
    variables = [markers["group"], markers["variable"]]
    has_all = (markers["value"].where(is_level) >= 1).groupby(variables).transform("any")
    strongest = markers["v_test"].where(is_level).clip(lower=0).groupby(variables).transform("max")
    place = markers.groupby([*variables, np.sign(v).fillna(0)]).cumcount()
    is_shown_lack = (place == 0) & (-v > _CLEARER * strongest) & ~has_all
    is_shown_lack &= (strongest == 0) | ~markers["variable"].isin(result.binary)
    return markers[v.isna() | ((v > 0) & (place < _LEVELS_OF_ONE_VARIABLE)) | is_shown_lack]


def telling_first(markers: Iterable[Any]) -> list[Any]:
    """What a group is, before what it is not."""

    def is_denial(marker: Any) -> bool:
        is_level = pd.notna(marker.level) and pd.isna(marker.range)
        is_lack = marker.v_test < 0 and (is_level or marker.range == Kind.MISSING)
        return bool(is_lack or (is_level and _DENIAL.match(str(marker.level))))

    return sorted(markers, key=is_denial)


def marker_namer(result: Description, most: int = 40) -> Callable[[Any], str]:
    words, names = Wording(result.schema), [*result.schema.numeric, *result.categorical["variable"]]
    if len(names) > _MANY_VARIABLES:
        # Only long names need to be shortened together.
        names = [name for name in names if len(name) > most or name in result.schema.captions]
    variables = words.variables(names, most)
    levels = shortened(result.markers["level"].dropna().unique(), most)

    def name(marker: Any) -> str:
        variable = variables.get(marker.variable) or words.variable(marker.variable, most)
        if pd.isna(marker.level):
            return variable
        level = levels.get(str(marker.level)) or plain(marker.level, most)
        if "column" in result.schema.unnamed:
            return level
        return f"{variable}{' ' if marker.range == Kind.TAILS else ' = '}{level}"

    return name


def is_date(marker: Any) -> bool:
    return isinstance(getattr(marker, "date", None), str)


def marker_values(marker: Any) -> tuple[str, str]:
    if is_date(marker):
        return marker.date, marker.overall_date
    if marker.level is None or pd.isna(marker.level):
        return contrasted(marker.value, marker.overall, implied_sd(marker.value - marker.overall, marker.effect_size))
    shares = percent(marker.value), percent(marker.overall)
    return shares if shares[0] != shares[1] else (percent(marker.value, 2), percent(marker.overall, 2))


def size_of(result: Description, group: Any) -> str:
    """In a contingency table, the rows are the groups themselves."""
    return counted(result.counts[group], "observation" if "row" in result.schema.unnamed else "row")


def portraits(result: Description, shown: Sitters, most_groups: int, most_markers: int, width: int) -> list[Portrait]:
    words, name, counts = Wording(result.schema), marker_namer(result, width), result.counts
    groups, found = shown.groups[:most_groups], []
    where = "overall" if shown.other is None else f"in {words.group(shown.other, 30)}"

    def compared_with(marker: Any) -> str:
        """A part's share may even move against its test, so the ratio that was tested stands beside it."""
        if marker.variable not in result.schema.transform.parts or pd.notna(marker.level):
            return where
        means = result.numeric_by_group
        ratios = means[means["variable"] == marker.variable].set_index("group")["ratio"]
        ratio = ratios.loc[marker.group] / (1 if shown.other is None else ratios.loc[shown.other])
        return f"{where}; ×{figure(ratio, 3)} {scales.RELATIVE}"

    def worded(one: Any) -> Marker:
        text = name(one)
        if one.range == Kind.ZERO and result.is_mostly_zero:
            # A word or a species marks the group that has it, and not the groups that lack it.
            text = f"{name(one._replace(level=None))} ≠ 0"
            one = one._replace(
                value=1 - one.value, overall=1 - one.overall, effect_size=-one.effect_size, v_test=-one.v_test
            )
        return Marker(text, *marker_values(one), one.effect_size, one.v_test, one.active, compared_with(one))

    def strongest(markers: pd.DataFrame, is_taken: Array) -> list[Marker]:
        return list(map(worded, telling_first(records(markers.take(np.flatnonzero(is_taken)[:most_markers])))))

    for group, look in zip(groups, looks(result.all_groups, groups), strict=True):
        own = shown.of(group)
        is_active = own["active"].to_numpy(bool)
        tested, built_from = strongest(own, ~is_active), strongest(own, is_active)
        title, size = words.group(group), f"{size_of(result, group)}, {percent(result.shares[group])}"
        if shown.other is not None:
            title += f" compared with {words.group(shown.other)}"
            size = f"{counts[group]:,} and {size_of(result, shown.other)}"
        found.append(Portrait(title, size, look.colour, tested, len(own) - len(tested) - len(built_from), built_from))
    return found


def with_gaps(result: Description, variables: Iterable[str]) -> list[str]:
    """Those of these variables that have a level for no answer."""
    keys, asked, gaps = result.level_cells.keys, set(variables), result.schema.missing_levels
    pairs = zip(keys["variable"].tolist(), keys["level"].tolist(), strict=True)
    return list(dict.fromkeys(name for name, level in pairs if name in asked and level in gaps(name)))


def share_bases(result: Description, variables: Iterable[str]) -> list[str]:
    """What the percentages of these variables are of, unless every row answered."""
    if not with_gaps(result, (x for name in variables for x in (name, result.schema.item_of(name)))):
        return []
    return ["An answer's percentage is of those who answered, and that of missing answers is of all the rows."]


def omissions(result: Description, shown: Sitters) -> list[str]:
    """What the portraits leave out on purpose."""
    words, sentences = Wording(result.schema), []
    if shown.other is None and shown.groups and (unmarked := len(result.counts) - len(shown.groups)):
        sentences.append(f"Nothing clearly marks the other {counted(unmarked, 'group').removeprefix('1 ')}.")
    if len(result.repeats):
        pairs = (f"{words.variable(copy, 40)} (as {words.variable(of, 40)})" for copy, of in result.repeats.items())
        sentences.append(f"Left out for showing the same pattern as another variable: {joined(pairs)}.")
    return sentences
