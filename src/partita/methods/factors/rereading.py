"""The sums that the verdicts on an axis need. They take a second pass, as the first does not know the axes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from partita.methods.description.ties import ByLevel, Correlation, Ties, correlations_of
from partita.numerics import Array
from partita.rows.batch import Batch, Numbers
from partita.rows.reader import Reader, Scorer
from partita.summary.moments import Moments
from partita.summary.parts.target import TargetMoments
from partita.summary.summary import Summary, merged
from partita.summary.tidy import tidied
from partita.vocabulary.schema import Schema

# On the fitted rows, correlations and standardized means come back this closely.
_SAME = 1e-6


class AxisSums(NamedTuple):
    powers: Array
    """A line for each correlation, which is NaN for the active variables."""
    by_level: dict[str, Moments]
    correlations: dict[str, Correlation]


def reread(
    reader: Reader,
    scorer: Scorer,
    schema: Schema,
    axis: int,
    correlations: Mapping[str, Correlation],
    by_level: Mapping[str, ByLevel],
    *,
    is_exact: bool,
) -> AxisSums | None:
    """Of the variables that `scorer` does not use. None unless the rows are at hand, and give the fitted figures.

    A fit on rows with gaps is not exact: it only estimates the figures that the rows' scores give.
    """
    numbers = tuple(name for name in correlations if name not in scorer.categorical)
    active = set(scorer.numeric)
    numeric = [name for name in numbers if name not in active]
    categorical = [name for name in by_level if name not in scorer.categorical]
    if not (numeric or categorical):
        return None
    work = partial(_summary_of, axis, numeric, categorical)
    summary = reader.fold_scored(scorer, replace(schema, numeric=numbers), work, merged)
    if summary is None or not summary.groups:
        return None
    summary = tidied(summary)
    part = summary.part(TargetMoments)
    assert part is not None
    powers = np.full((len(correlations), *part.powers.shape[1:]), np.nan)
    powers[np.isin(list(correlations), numeric)] = part.powers[1:]
    own = dict(zip(numeric, correlations_of(part), strict=True))
    for name, (r, rows) in own.items():
        if is_exact and (rows[0] != correlations[name].rows[0] or abs(r - correlations[name].r) > _SAME):
            return None
    found, edges = {}, np.cumsum([0, *map(len, summary.levels)])
    for name, labels, edge in zip(categorical, summary.levels, edges, strict=False):
        (wanted, fitted), position = by_level[name], {label: j for j, label in enumerate(labels, edge)}
        if not position.keys() >= set(wanted):
            return None
        found[name] = part.by_level.of_groups(np.array([position[label] for label in wanted]))
        if is_exact and not _agree(found[name], fitted):
            return None
    return AxisSums(powers, found, own)


def _agree(found: Moments, fitted: Moments) -> bool:
    weight = fitted.tally.weight
    sd = np.sqrt((fitted.squares + weight * fitted.means**2).sum() / weight.sum())
    gaps = found.centred(weight)[1] - fitted.means
    return np.array_equal(found.tally.count, fitted.tally.count) and bool(np.abs(gaps).max() <= _SAME * sd)


def _summary_of(axis: int, numeric: Sequence[str], categorical: Sequence[str], batch: Batch, scores: Array) -> Summary:
    """With the scores on the axis as the target."""
    schema = batch.schema
    columns = [scores[axis], *(batch.numbers.column(schema.numeric.index(name)) for name in numeric)]
    levels = [batch.levels[schema.categorical.index(name)] for name in categorical]
    schema = replace(schema, numeric=(f"axis {axis + 1}", *numeric), categorical=tuple(categorical))
    return Summary.of(replace(batch, schema=schema, levels=levels, numbers=Numbers(columns, len(batch))), Ties.needs)
