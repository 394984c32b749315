"""How the categorical variables enter the axes: which are scales, and which levels are no answers."""

from collections.abc import Iterable, Sequence

import numpy as np

from partita.methods.tabulation.scales import steps_of
from partita.numerics import Array
from partita.summary.parts.crosstabs import Crosstab
from partita.summary.summary import Summary
from partita.vocabulary.names import Names, names_no_answer
from partita.vocabulary.schema import MISSING_LEVEL, Label

LevelsByVariable = tuple[tuple[str, tuple[str, ...]], ...]
"""Pairs of a variable and some of its levels, as text. In this form they are saved among a result's options."""

RARE = 0.02
MOST_LEVELS = 100
"""A variable with more holds titles, places or free text, whose commonest values would only split rows off."""
# Under the third of the rows that a split ballot may give an item.
_MOSTLY_EMPTY = 0.25
_FEW_ROWS, _RARE_AMONG_FEW = 5, 0.05


def is_no_answer(label: Label) -> bool:
    return label == MISSING_LEVEL or names_no_answer(label)


def rare_share(n_rows: int) -> float:
    """The default `min_share` of a clustering. In a small table, a level on a few rows is rare too."""
    return max(RARE, min((_FEW_ROWS - 0.5) / n_rows, _RARE_AMONG_FEW))


def named_levels(summary: Summary, wanted: Iterable[str]) -> set[tuple[str, str]]:
    """The variables and levels that the option `passive_levels` names."""
    levels = [(name, str(x)) for name, own in zip(summary.schema.categorical, summary.levels, strict=True) for x in own]
    known = dict.fromkeys([*(f"{name}={level}" for name, level in levels), *(level for _, level in levels)])
    chosen = set(Names(known, "level").find_all(wanted))
    return {(name, level) for name, level in levels if level in chosen or f"{name}={level}" in chosen}


def scales_in(summary: Summary, passive_levels: Iterable[str], *, skips: bool) -> LevelsByVariable:
    """The ordered scales, with their steps. Unless it `skips` them, levels beside a scale keep it from being one."""
    passive, found = named_levels(summary, passive_levels), []
    for name, labels in zip(summary.schema.categorical, summary.levels, strict=True):
        steps = tuple(str(x) for x in steps_of(name, labels, summary.schema) if (name, str(x)) not in passive)
        if steps and (skips or set(map(str, labels)) <= set(steps)):
            found.append((name, steps))
    return tuple(found)


def non_response_in(summary: Summary) -> LevelsByVariable:
    levels = zip(summary.schema.categorical, summary.levels, strict=True)
    return tuple((name, own) for name, labels in levels if (own := tuple(filter(is_no_answer, labels))))


def skipped_questions(summary: Summary) -> LevelsByVariable:
    """As a level, one skip would count once for each answer to its question, and make an axis of its own."""
    levels = zip(summary.schema.categorical, summary.levels, strict=True)
    skipped = (name for name, labels in levels if summary.schema.is_skipped_as_one(name) and MISSING_LEVEL in labels)
    return tuple((name, (MISSING_LEVEL,)) for name in skipped)


def mostly_rare(summary: Summary, min_share: float) -> list[str]:
    """The variables, other than scales, whose rare levels hold most of the answers."""
    found = []
    for name, labels, table in zip(summary.schema.categorical, summary.levels, summary.crosstabs, strict=True):
        counts = _answered(labels, table)
        is_scattered = 2 * counts[counts < min_share * counts.sum()].sum() > counts.sum()
        if is_scattered and not steps_of(name, labels, summary.schema):
            found.append(name)
    return found


def mostly_empty(summary: Summary) -> list[str]:
    """The variables with under a quarter as many answers as the fullest one that varies."""
    numeric, given = summary.schema.numeric, summary.moments.available.tally.count.sum(axis=0)
    counts = dict(zip(numeric, np.broadcast_to(given, len(numeric)), strict=True))
    for name, labels, table in zip(summary.schema.categorical, summary.levels, summary.crosstabs, strict=True):
        counts[name] = _answered(labels, table).sum()
    constant = {name for name, is_so in zip(numeric, summary.moments.available.is_constant(), strict=True) if is_so}
    constant |= {
        name for name, labels in zip(summary.schema.categorical, summary.levels, strict=True) if len(labels) < 2
    }
    least = _MOSTLY_EMPTY * max((count for name, count in counts.items() if name not in constant), default=0)
    return [name for name, count in counts.items() if count < least]


def _answered(labels: Sequence[Label], table: Crosstab) -> Array:
    """The count of each level that is an answer."""
    return np.asarray(table.level_counts[[not is_no_answer(label) for label in labels]])
