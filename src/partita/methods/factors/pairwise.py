"""The joint covariance where rows have gaps: each pair of columns on the rows that have both."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from partita.methods.factors.joint import Joint, burt_of, of_all_groups
from partita.methods.requirements import rows_with_values
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments
from partita.summary.parts.burt import Burt
from partita.summary.powers import Pairs
from partita.summary.summary import Summary
from partita.summary.tally import Tally
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label

# A covariance that rests on fewer rows than this is drawn toward 0.
_ENOUGH_ROWS = 30


class _Column(NamedTuple):
    """Its value and its presence, each as a sum of the features of `_products`."""

    name: str
    level: Label
    value: Mapping[int, float]
    presence: Mapping[int, float]


def has_pairs(summary: Summary) -> bool:
    """Whether the summary holds what `pairwise_joint` needs of its incomplete rows, if it has any."""
    burt, moments = summary.part(Burt), summary.moments
    others = burt.others if burt and summary.schema.categorical else None
    return moments.incomplete is None or bool(moments.pairwise.gapped and (not others or others.present is not None))


def uses_incomplete_rows(summary: Summary, incomplete: str) -> bool:
    if summary.moments.incomplete is None or incomplete == "drop":
        return False
    if not has_pairs(summary):
        if incomplete == "use":
            raise DataError("pairs_not_kept")
        return False
    return wants_incomplete_rows(summary, incomplete)


def wants_incomplete_rows(summary: Summary, incomplete: str) -> bool:
    """Under "auto", only where they are most of the rows."""
    n_complete = summary.moments.complete.tally.count.sum()
    return bool(incomplete == "use" or 2 * n_complete < rows_with_values(summary).sum())


def pairwise_joint(
    summary: Summary,
    scales: Mapping[str, Sequence[str]],
    skipped: Mapping[str, Sequence[str]],
    supplementary: Collection[str],
    *,
    every_row: bool,
) -> Joint:
    """A scale becomes one number, the rank of its step. A row at a `skipped` level lacks that variable.

    Unless `every_row` counts, those that lack a number are left out.
    """
    moments = of_all_groups(summary.moments.pairwise if every_row else summary.moments.complete)
    rows = Tally(summary.sizes.sum(0).layers[..., None]) if every_row else moments.tally
    burt = burt_of(summary.part(Burt)) if summary.schema.categorical else None
    burt = burt.of_every_row() if burt and every_row else burt
    p, levels = len(summary.schema.numeric), rows.layers[:, 0, :0] if burt is None else burt.tally.layers
    numbers, indicators = _columns(summary, levels[0], scales, skipped)
    columns, products = [*numbers, *indicators], _products(moments, burt)
    values = _matrix([column.value for column in columns], len(products))
    presences = _matrix([column.presence for column in columns], len(products))

    weights, sums = presences @ (presences @ products).T, values @ (presences @ products).T
    means = ratio(sums, weights, 0.0)
    covariance = ratio(values @ (values @ products).T, weights, 0.0) - means * means.T
    del products, sums  # They are five times the size of the covariance, whose repair needs room too.
    is_constant = np.concatenate([moments.is_constant(), covariance.diagonal()[p : len(numbers)] < 1e-12])
    trust = np.minimum(weights / rows.weight.item() * max(rows.count.item() / _ENOUGH_ROWS, 2), 1)
    np.fill_diagonal(trust, 1)
    covariance *= trust
    active = np.flatnonzero([column.name not in supplementary for column in columns])
    covariance[np.ix_(active, active)] = _possible(covariance[np.ix_(active, active)])

    of_numbers = np.broadcast_to(moments.tally.layers[:, 0], (len(levels), p))
    counted = np.hstack([of_numbers, of_numbers, levels]).T
    return Joint(
        [(column.name, column.level) for column in columns],
        np.concatenate([moments.means[0], means.diagonal()[p:]]),
        covariance,
        is_constant,
        rows,
        Tally((presences @ counted)[: len(numbers)].T),
        Tally((values @ counted)[len(numbers) :].T),
    )


def _columns(
    summary: Summary, counts: Array, scales: Mapping[str, Sequence[str]], skipped: Mapping[str, Sequence[str]]
) -> tuple[list[_Column], list[_Column]]:
    """The numbers and scales, and the indicators of the other variables' levels."""
    p = len(summary.schema.numeric)
    numbers = [_Column(name, None, {j: 1}, {p + j: 1}) for j, name in enumerate(summary.schema.numeric)]
    indicators, start = [], 2 * p
    for name, labels in zip(summary.schema.categorical, summary.levels, strict=True):
        given = {j: label for j, label in enumerate(labels, start) if counts[j - 2 * p]}
        start += len(labels)
        if steps := scales.get(name):
            ranks = {j: steps.index(str(label)) for j, label in given.items() if str(label) in steps}
            numbers.append(_Column(name, None, ranks, dict.fromkeys(ranks, 1)))
        else:
            answers = {j: 1 for j, label in given.items() if str(label) not in skipped.get(name, ())}
            indicators += [_Column(name, given[j], {j: 1}, answers) for j in answers]
    return numbers, indicators


def _products(moments: Moments, burt: Burt | None) -> Array:
    """Weighted sums of the products of these features: each centred number or 0, its presence, and each level."""
    pairs = moments.gapped or Pairs(moments.tally.weight[None], np.zeros((1, 1, 1)), moments.within[None])
    weights, sums, products = np.broadcast_arrays(pairs.weights[0], pairs.sums[0], pairs.products[0])
    of_numbers = np.block([[products, sums], [sums.T, weights]])
    if burt is None:
        return of_numbers
    shift = (burt.origin - moments.origin[0]) - moments.offset[0]
    mixed = np.hstack([burt.sums + burt.presence * shift, burt.presence])
    return np.block([[of_numbers, mixed.T], [mixed, burt.weights]])


def _matrix(lines: Sequence[Mapping[int, float]], width: int) -> sparse.csr_array:
    cells = np.array([x for line in lines for x in line.values()], dtype=float)
    columns, ends = np.array([j for line in lines for j in line], dtype=np.intp), np.cumsum([0, *map(len, lines)])
    return sparse.csr_array((cells, columns, ends), shape=(len(lines), width))


def _possible(covariance: Array) -> Array:
    """Covariances from different rows need not fit together. Negative variances become 0; each column keeps its own."""
    sd = np.sqrt(covariance.diagonal().clip(0))
    values, vectors = np.linalg.eigh(ratio(covariance, np.outer(sd, sd), 0.0))
    if values.min(initial=0) > -1e-12:
        return covariance
    root = vectors * np.sqrt(values.clip(0))
    root *= ratio(sd, np.linalg.norm(root, axis=1), 0.0)[:, None]
    return np.asarray(root @ root.T)
