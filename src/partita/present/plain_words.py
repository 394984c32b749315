"""A description told without statistics: what differs, by how much, and in which groups."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from partita.methods.description.cuts import Kind
from partita.methods.description.description import Description
from partita.present import portraits, scales
from partita.present.description_sections import Differences, differences, other_differences, standing_out
from partita.present.findings import capitalized, degree_of, the_groups
from partita.present.formats import contrasted, plain
from partita.present.records import records
from partita.present.wording import Wording
from partita.vocabulary.dates import contrasted_dates
from partita.vocabulary.phrases import counted, joined
from partita.vocabulary.schema import MISSING_LEVEL, Schema

# Cohen's small effect, in standard deviations.
_NOTABLE = 0.2
_MOST_GROUPS, _TRAITS, _TRAITS_OF_A_PAIR = 8, 2, 5


class Told(NamedTuple):
    paragraphs: list[str]
    points: Sequence[str] = ()
    """They are listed after the first paragraph."""

    def followed_by(self, *paragraphs: str) -> "Told":
        return Told([*self.paragraphs, *filter(None, paragraphs)], self.points)


def subject(groups: "pd.Index[Any]", schema: Schema) -> str:
    """The groups, to open a sentence."""
    if len(groups) > 2 or schema.groups_are_clusters:
        return capitalized(the_groups(len(groups), schema))
    return f"{capitalized(the_groups(2, schema)).replace('2', 'two', 1)}, {joined(plain(x, 60) for x in groups)},"


def average_sentence(schema: Schema, name: str, means: "pd.Series[float]") -> str:
    """The two ends of a variable's means; or, if one group lies far from all the rest, that one."""
    words, means = Wording(schema), means.dropna().sort_values(kind="stable")
    contrast: Callable[[float, float], tuple[Any, Any]] = contrasted_dates if name in schema.dates else contrasted
    (low, high), start = (
        contrast(means.iloc[0], means.iloc[-1]),
        f"The {scales.average(schema, name)} of {words.quoted([name])}",
    )
    lowest, highest, steps = words.group(means.index[0]), words.group(means.index[-1]), means.diff()
    if len(means) > 3 and 2 * steps.iloc[-1] > steps.sum():
        rest = contrast(means.iloc[-2], means.iloc[-1])[0]
        return f"{start} is {high} in {highest}, against {_span(low, rest)} in the other groups."
    if len(means) > 3 and 2 * steps.iloc[1] > steps.sum():
        rest = contrast(means.iloc[1], means.iloc[0])[0]
        return f"{start} is {low} in {lowest}, against {_span(rest, high)} in the other groups."
    if len(means) == 2:
        return f"{start} is {high} in {highest}, against {low} in {lowest}."
    return f"{start} runs from {low} in {lowest} to {high} in {highest}."


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def told(result: Description) -> Told:
    claims, shown, words = result.claims(), portraits.sitters(result), Wording(result.schema)
    found, groups = differences(result, claims), subject(result.counts.index, result.schema)
    is_table = "column" in result.schema.unnamed
    others = other_differences(result, found)
    lead = _lead(result, found, groups)
    if not lead and others:
        lead, others = [f"{groups} differ {joined(others)}."], []
    elif not lead:
        whole = " as a whole" if len(shown.markers) else ""
        names = found.unclear["variable"]
        variables = words.quoted(names) if len(names) == 1 else f"any of the {len(names):,} variables"
        variables = "either variable" if len(names) == 2 else variables
        lead = [f"{groups} do not clearly differ{whole} in {'their profiles' if is_table else variables}."]
    lead += standing_out(result, shown.markers)
    if shown.other is None and len(strongest := pd.concat([found.active, found.clear]).head(1)):
        means = result.mean_cells.of_variables(strongest["variable"].tolist()).set_index("group")["mean"]
        lead += [average_sentence(result.schema, strongest["variable"].iloc[0], means)] if len(means) else []
    points, rest = (_by_group if shown.other is None else _of_pair)(result, shown)
    if others:
        rest.append(f"The groups also differ {joined(others)}.")
    alike = found.unclear[~found.unclear["variable"].isin(claims.markers["variable"])]
    if len(alike) and (len(found.active) or len(found.clear)):
        rest.append(f"No clear difference shows in {words.quoted(alike['variable'], 4, last='or')}.")
    return Told([" ".join(lead)], points).followed_by(" ".join(rest))


def _lead(result: Description, found: Differences, groups: str) -> list[str]:
    words, sentences = Wording(result.schema), []
    if len(found.active):
        names = words.quoted(found.active["variable"].head(3))
        sentences.append(f"{groups} differ by construction{', most of all' * (len(found.active) > 3)} in {names}.")
    if len(found.clear):
        # The word is the strongest variable's, and is said of the next ones only if it holds for them too.
        degrees = [degree_of(value) for value in found.clear["strength"].head(3)]
        n_alike = degrees.count(degrees[0])
        alike, less = found.clear["variable"].iloc[:n_alike], found.clear["variable"].iloc[n_alike:]
        names = "their profiles" if "column" in result.schema.unnamed else words.quoted(alike)
        sentence = f"{'They also' if sentences else groups} differ {degrees[0]} in {names}"
        if n_alike < len(degrees):
            sentence += f", and less so in {words.quoted(less, 2)}"
        elif len(less):
            sentence += f", and also in {counted(len(less), 'other variable')}"
        sentences.append(f"{sentence}.")
    return sentences


def _notable(markers: pd.DataFrame) -> pd.DataFrame:
    """Those that are large enough to matter or, if all are small, the larger ones."""
    sizes = markers["effect_size"].abs()
    return markers.loc[sizes >= min(_NOTABLE, sizes.max() / 2)]


def _traits(markers: pd.DataFrame, most: int) -> list[Any]:
    """A marker for each of the clearest variables: a level that the group has rather than one that it lacks."""
    variables = markers["variable"].unique()[:most].tolist()
    own = sorted(records(markers[markers["variable"].isin(variables)]), key=_is_lack)
    return portraits.telling_first(next(marker for marker in own if marker.variable == name) for name in variables)


def _is_lack(marker: Any) -> bool:
    return bool(pd.notna(marker.level) and pd.isna(marker.range) and marker.v_test < 0)


def _by_group(result: Description, shown: portraits.Sitters) -> tuple[list[str], list[str]]:
    """A line for each of the most distinctive groups, and a sentence on the others."""
    words, marked = Wording(result.schema), portraits.distinctness(_notable(shown.markers)).index
    named = [group for group in shown.groups if group in marked[:_MOST_GROUPS]]
    points, variables = [], []
    for group in named:
        own = _traits(_notable(shown.of(group)), _TRAITS)
        variables += [marker.variable for marker in own]
        traits = ", and ".join(_trait(result.schema, marker, "", "overall") for marker in own)
        points.append(f"{words.group(group)} ({portraits.size_of(result, group)}): {traits}.")
    rest = portraits.share_bases(result, variables)
    if len(marked) > len(named):
        rest.append(f"The portraits go on with {counted(len(marked) - len(named), 'more group')}.")
    if named and len(plainest := result.counts.index.difference(marked, sort=False)):
        which = joined(map(words.group, plainest), last="or")
        which = which if len(plainest) <= 3 else f"the other {len(plainest):,} groups"
        rest.append(f"Nothing clearly sets {which} far from the overall figures.")
    return points, rest


def _of_pair(result: Description, shown: portraits.Sitters) -> tuple[list[str], list[str]]:
    first, other = map(Wording(result.schema).group, (shown.groups[0], shown.other))
    markers = _traits(shown.markers, _TRAITS_OF_A_PAIR)
    points = [f"{_trait(result.schema, marker, f' in {first}', f'in {other}')}." for marker in markers]
    return points, portraits.share_bases(result, (marker.variable for marker in markers))


def _trait(schema: Schema, marker: Any, here: str, there: str) -> str:
    name, (value, other) = Wording(schema).quoted([marker.variable]), portraits.marker_values(marker)
    figures, side = f"{value}, against {other} {there}", int(marker.effect_size > 0)
    if pd.isna(marker.level):
        how = ("earlier", "later") if portraits.is_date(marker) else ("lower", "higher")
        mean = "geometric mean" if schema.transform.scale_of(marker.variable) else "on average"
        return f"{name} is {how[side]}{scales.relative(schema, marker.variable)}{here} ({mean} {figures})"
    if marker.range == Kind.TAILS:
        return f"{name} varies {('less', 'more')[side]}{here} (values {marker.level} make up {figures})"
    level = "missing" if marker.level == MISSING_LEVEL else f"‘{plain(marker.level, 60)}’"
    if "column" in schema.unnamed:
        return f"{level} is {('rarer', 'commoner')[side]}{here} ({figures})"
    return (
        f"{name} is {('less', 'more')[side]} often {'zero' if marker.range == Kind.ZERO else level}{here} ({figures})"
    )
