"""Segments that show how people answered, and not what they think."""

from collections import Counter
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from partita.methods.factors.factors import Factors
from partita.methods.factors.items import is_no_answer
from partita.methods.tabulation.scales import steps_of
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.partitions import Points

_FEWEST_ITEMS, _FEWEST_STEPS, _MOST_STEPS = 6, 4, 11
# A row has a style if this share of its answers show it, and a segment if most of its rows have it.
_NEARLY_ALL, _MOST = 0.9, 0.5
# Where all items run one way, the keenest rows give the top answer throughout, and mean it.
_MOST_WITHOUT_OPPOSITES = 0.8
_ALL_BUT_A_FEW = 0.97
_OPPOSED, _CLEAR_ERRORS = 0.3, 4


class Style(StrEnum):
    NON_RESPONSE = "non_response"
    MIDPOINT = "midpoint"
    STRAIGHT_LINING = "straight_lining"
    AGREEING = "agreeing"
    EXTREMES = "extremes"


class Styled(NamedTuple):
    cluster: int
    """Counted from 0."""
    style: str
    share: float
    """Of the cluster's rows that have the style; or, for non-response, of its answers that are lacking."""


def response_styles(factors: Factors, inputs: Points, clusters: Array) -> tuple[Styled, ...]:
    """`inputs` is a sample of what `Factors.scoring.inputs` gives."""
    is_unanswered, sets_apart = _unanswered(factors, inputs.values)
    ratings, found = _Ratings.of(*_battery(factors, inputs.values), inputs), []
    for cluster in np.unique(clusters).tolist():
        own = inputs.mass * (clusters == cluster)
        shares, other_shares = (ratio(mass, mass.sum(), 0.0) for mass in (own, inputs.mass - own))
        lacking = shares @ is_unanswered
        marking = sets_apart & (lacking > _MOST) & (lacking > 3 * (other_shares @ is_unanswered))
        if lacking.mean() > _MOST or marking.any():
            share = lacking[marking].mean() if marking.any() else lacking.mean()
            found.append(Styled(cluster, Style.NON_RESPONSE.value, float(share)))
        elif ratings and (styled := ratings.style_of(shares, other_shares)):
            found.append(Styled(cluster, *styled))
    return tuple(found)


def _unanswered(factors: Factors, values: Array) -> tuple[Array, Array]:
    """Rows × items, and for each item whether its non-response can set a row apart on the axes."""
    is_unanswered, sets_apart = np.isnan(values), np.zeros(values.shape[1], dtype=bool)
    active = set() if factors.levels is None else set(factors.levels.labels)
    for j, name in enumerate(factors.scoring.inputs.outputs):
        # To skip a whole question moves a row on many inputs at once, though it builds no axis.
        sets_apart[j] = factors.schema.is_skipped_as_one(name)
        for position, level in enumerate(factors.scoring.input_levels.get(name, ())):
            if is_no_answer(level):
                is_unanswered[:, j] |= values[:, j] == position
                sets_apart[j] |= f"{name}={level}" in active
    return is_unanswered, sets_apart


def _battery(factors: Factors, values: Array) -> tuple[Array, int]:
    """The largest set of items on one rating scale: their steps from 0, or NaN, and how many steps there are."""
    scorer, scales, items = factors.scoring.inputs, dict(factors.scales), []
    for j, name in enumerate(scorer.outputs):
        if j < len(scorer.numeric):
            numbers = (values[:, j] + scorer.centre[j]).round(6)
            items.append((numbers, _rating_range(numbers)))
        elif name in scales:
            items.append(((values[:, j] + factors.scoring.input_means[name]).round() + 1, (1, len(scales[name]))))
        elif steps := steps_of(name, levels := factors.scoring.input_levels[name], factors.schema):
            ranks = np.array([*(steps.index(x) + 1 if x in steps else np.nan for x in levels), np.nan])
            items.append((ranks[np.nan_to_num(values[:, j], nan=-1).astype(np.intp)], (1, len(steps))))
    spans = Counter(span for _, span in items if span and _FEWEST_STEPS <= span[1] - span[0] + 1 <= _MOST_STEPS)
    if not spans:
        return values[:, :0], 0
    low, high = max(spans, key=lambda span: (spans[span], span[1] - span[0]))
    # In a column of numbers, no row may have reached one of the ends.
    alike = {(low, high), (low + 1, high), (low, high - 1)}
    chosen = [x for j, (x, span) in enumerate(items) if span in (alike if j < len(scorer.numeric) else {(low, high)})]
    return np.column_stack(chosen) - low, high - low + 1


def _rating_range(numbers: Array) -> tuple[int, int] | None:
    """Counts are whole and small too, but they pile up near 0."""
    given = numbers[~np.isnan(numbers)]
    if not given.size or (given != given.round()).any():
        return None
    low, high = int(given.min()), int(given.max())
    return None if low == 0 and 3 * given.mean() < high else (low, high)


class _Ratings(NamedTuple):
    sides: Array
    """Rows × items, from −1 to 1."""
    rows: dict[Style, Array]
    """Whether each row has each style."""
    has_opposites: bool

    @classmethod
    def of(cls, steps: Array, n_steps: int, inputs: Points) -> "_Ratings | None":
        if steps.shape[1] < _FEWEST_ITEMS:
            return None
        counts = np.array([(steps == step).sum(axis=1) for step in range(n_steps)])
        answered, half = counts.sum(axis=0), n_steps // 2
        shown = {
            Style.MIDPOINT: counts[half] * (n_steps % 2),
            Style.STRAIGHT_LINING: counts.max(axis=0),
            Style.AGREEING: np.maximum(counts[:half].sum(axis=0), counts[-half:].sum(axis=0)),
            Style.EXTREMES: counts[0] + counts[-1],
        }
        is_telling = answered >= _FEWEST_ITEMS - 1
        rows = {style: is_telling & (count >= _NEARLY_ALL * answered) for style, count in shown.items()}
        sides, others = 2 * steps / (n_steps - 1) - 1, ~(rows[Style.AGREEING] | rows[Style.STRAIGHT_LINING])
        return cls(sides, rows, _has_opposites(sides[others], inputs.mass[others]))

    def style_of(self, shares: Array, other_shares: Array) -> tuple[str, float] | None:
        """`shares` are those of the rows in one segment, and in all the others."""
        needed = {
            Style.MIDPOINT: _MOST,
            Style.STRAIGHT_LINING: _MOST if self.has_opposites else _MOST_WITHOUT_OPPOSITES,
            Style.AGREEING: _MOST if self.has_opposites else np.inf,
            Style.EXTREMES: _MOST if self._shuns_the_inside(shares) else np.inf,
        }
        for style, rows in self.rows.items():
            if (share := float(shares @ rows)) > max(
                needed[style], 2 * (other_shares @ rows) * (style is Style.EXTREMES)
            ):
                return style.value, share
        return None

    def _shuns_the_inside(self, shares: Array) -> bool:
        """Strong opinions reach the ends too, but then the next step is far commoner than the opposite end."""
        low, high, given = shares @ (self.sides == -1), shares @ (self.sides == 1), shares @ ~np.isnan(self.sides)
        inside = (given - low - high).sum()
        uses_both = min(low.sum(), high.sum()) > 0.1 * given.sum()
        return bool(np.minimum(low, high).sum() > inside or (uses_both and inside < (1 - _ALL_BUT_A_FEW) * given.sum()))


def _has_opposites(sides: Array, mass: Array) -> bool:
    """Whether the rows that agree with some item clearly tend to disagree with another."""
    if len(sides) <= _CLEAR_ERRORS**2:
        return False
    centred = np.nan_to_num(sides - ratio(mass @ np.nan_to_num(sides), mass @ ~np.isnan(sides), 0.0))
    products = (centred.T * mass) @ centred
    correlations = ratio(products, np.sqrt(np.outer(products.diagonal(), products.diagonal())), 0.0)
    return bool(correlations.min() < -max(_OPPOSED, _CLEAR_ERRORS / np.sqrt(len(sides))))
