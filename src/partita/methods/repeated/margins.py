"""Marginal means of any factors, between or within, and comparisons of them.

Each is a line of weights on the between model's lines, applied to one weighted sum of the occasions.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations, product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from partita.inference.linear import orthonormal
from partita.inference.linear_estimates import differences
from partita.inference.linear_verdict import LinearVerdicts
from partita.inference.profiles import after_all_occasions, paired_differences, trace_verdict
from partita.methods.means.contrast import contrast_weights
from partita.methods.means.formula import Term
from partita.methods.means.levels import TRENDS, Levels
from partita.methods.repeated.model import RepeatedModel
from partita.numerics import Array
from partita.summary.occasions import polynomials
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label

# So many weighted sums at a time keep their products small.
_BLOCK = 128

Comparisons = Callable[[tuple[Label, ...]], tuple[list[dict[str, Any]], Array]]
"""From a factor's levels to the keys of each comparison, and its weights on those levels."""
Estimator = Callable[[LinearVerdicts, Array], Mapping[str, Array]]


def pairs(levels: tuple[Label, ...]) -> tuple[list[dict[str, Any]], Array]:
    limits.PAIRS_OF_A_TERM.check(len(levels) * (len(levels) - 1) // 2)
    (first, second), marks = np.triu_indices(len(levels), 1), np.eye(len(levels))
    return [{"group": a, "other": b} for a, b in combinations(levels, 2)], marks[first] - marks[second]


def trends(levels: tuple[Label, ...]) -> tuple[list[dict[str, Any]], Array]:
    names = TRENDS[: len(levels) - 1]
    return [{"trend": name} for name in names], polynomials(levels, len(names)).T[1:]


def chosen(contrast: Any, key: str, levels: tuple[Label, ...]) -> tuple[list[dict[str, Any]], Array]:
    """Each of the user's contrasts is named by the levels that it sets against each other."""
    index = pd.Index(levels)
    weights = contrast_weights(index, contrast)
    names = (" against ".join(", ".join(map(str, index[side])) for side in (x > 0, x < 0)) for x in weights)
    return [{key: name} for name in names], weights


def _all_contrasts(levels: tuple[Label, ...]) -> tuple[list[dict[str, Any]], Array]:
    return [{"degree": degree} for degree in range(1, len(levels))], polynomials(levels).T[1:]


def _together(verdicts: LinearVerdicts, weights: Array) -> dict[str, Array]:
    """Of all the contrasts that `verdicts` has."""
    each = [trace_verdict(verdicts, orthonormal(line[None])) for line in weights]
    return {"p_verdict": np.array(each)[:, None].repeat(len(verdicts.is_free), axis=1)}


class Side(NamedTuple):
    """The between or the within half of some estimates."""

    points: list[dict[str, Label]]
    """The level of each factor."""
    keys: list[dict[str, Any]]
    weights: Array

    def compared(self, factor: str, comparisons: Comparisons) -> "Side":
        """At each combination of the other factors' levels."""
        if factor not in self.points[0]:
            return self
        families: dict[tuple[Any, ...], list[int]] = {}
        seen = Counter[tuple[Any, ...]]()
        for i, point in enumerate(self.points):
            at = tuple(item for item in point.items() if item[0] != factor)
            # Several earlier comparisons each have their own line at one point.
            families.setdefault((at, seen[at, point[factor]]), []).append(i)
            seen[at, point[factor]] += 1
        points, keys, weights = list[dict[str, Label]](), list[dict[str, Any]](), [self.weights[:0]]
        for (at, _), members in (family for family in families.items() if len(family[1]) > 1):
            own, matrix = comparisons(tuple(self.points[i][factor] for i in members))
            is_known = np.isfinite(self.weights[members]).all(axis=1)
            lines = matrix[:, is_known] @ self.weights[members][is_known]
            lines[matrix[:, ~is_known].any(axis=1)] = np.nan
            points, keys, weights = (
                points + [dict(at)] * len(own),
                keys + [self.keys[members[0]] | x for x in own],
                [*weights, lines],
            )
        return Side(points, keys, np.vstack(weights))


@dataclass(frozen=True)
class Margins:
    model: RepeatedModel
    factors: Term
    between: Side
    within: Side

    @classmethod
    def of(cls, model: RepeatedModel, factors: Term, held: Mapping[str, Label]) -> Self:
        """Each level of the factors that are neither named nor held counts equally."""
        occasions, coding = model.occasions, model.whole.coding
        own, fixed = coding.factors(factors), {name: held[name] for name in coding.factors(tuple(held))}
        levels = Levels.of(model.whole, own, fixed)
        if own or fixed:
            points = [{str(name): levels.labels[name][i] for name in levels.labels} for i in range(len(levels.weights))]
            lines = levels.weights
        else:
            # The grand mean is that of any factor's marginal means.
            first = coding.with_parents(list(coding.levels)[:1])
            shares = coding.grid(first)[1]
            points, lines = [{}], shares[None] @ Levels.of(model.whole, first, {}).weights / shares.sum()

        def weights(name: str, labels: tuple[Label, ...]) -> Array:
            marks = np.eye(len(labels))
            return (
                marks if name in factors else marks[[labels.index(held[name])]] if name in held else marks.mean(0)[None]
            )

        inner = {name: x for name, x in zip(occasions.factors, occasions.levels, strict=True) if name in factors}
        times = [dict(zip(inner, point, strict=True)) for point in product(*inner.values())]
        sums = reduce(np.kron, map(weights, occasions.factors, occasions.levels)) @ occasions.basis
        parents = (name for name in points[0] if name not in factors)
        return cls(
            model, (*parents, *factors), Side(points, [{}] * len(points), lines), Side(times, [{}] * len(times), sums)
        )

    def compared(self, comparisons: Comparisons) -> Self:
        """Of the levels of the last factor."""
        sides = (side.compared(self.factors[-1], comparisons) for side in (self.between, self.within))
        return type(self)(self.model, self.factors[:-1], *sides)

    def paired(self, alpha: float) -> pd.DataFrame:
        """The differences between the levels of the last factor."""
        if (factor := self.factors[-1]) not in self.model.occasions.factors:
            n_means = len(self.model.whole.coding.levels[factor])
            return self.compared(pairs).table(partial(differences, n_means=n_means, alpha=alpha), "at")
        n_levels = len({point[factor] for point in self.within.points})
        estimator = partial(paired_differences, n_pairs=(n_pairs := n_levels * (n_levels - 1) // 2), alpha=alpha)
        table = self.compared(pairs).table(estimator, "at")
        if n_pairs == 1:
            return table
        together = self.compared(_all_contrasts).table(_together, "at", block=n_levels - 1)["p_verdict"].to_numpy()
        p_together = together[:: n_levels - 1].repeat(n_pairs)
        return table.assign(p_adjusted=after_all_occasions(table["p_adjusted"].to_numpy(), p_together))

    def table(self, estimator: Estimator, levels_as: str, block: int = _BLOCK) -> pd.DataFrame:
        """A line for each variable and estimate. The column `levels_as` has the levels of the factors."""
        between, within, variables = self.between, self.within, self.model.occasions.variables
        limits.INTERVALS.check(len(between.points) * len(within.points) * len(variables))
        is_known = np.isfinite(between.weights.sum(axis=1))
        if not is_known.any():
            raise DataError("no_marginal_means")
        # Rounding would leave a little of every score in a sum that holds only one.
        weights = within.weights * (np.abs(within.weights) > 1e-12)
        lines = between.weights[is_known]
        blocks = [
            estimator(self.model.verdicts_on(np.kron(one[:, None], some.T), lines), lines)
            for one in np.eye(len(variables))
            for some in np.array_split(weights, -(-len(weights) // block))
        ]
        figures, is_fixed = {}, self.model.are_fixed(weights)
        for name in blocks[0]:
            values = np.full((len(is_known), len(variables) * len(weights)), np.nan)
            values[is_known] = np.hstack([columns[name] for columns in blocks])
            if name.startswith("p_"):
                values[:, is_fixed] = np.nan
            figures[name] = values.T.ravel()

        cells = list(product(range(len(weights)), range(len(is_known))))
        points = [between.points[i] | within.points[j] for j, i in cells]
        levels = {levels_as: [_joined([point[x] for x in self.factors]) for point in points]} if self.factors else {}
        keys = pd.concat(
            [pd.DataFrame(levels), pd.DataFrame([between.keys[i] | within.keys[j] for j, i in cells])], axis=1
        )
        ranks = [pd.factorize(np.array([point[x] for point in points], dtype=object))[0] for x in self.factors]
        order = np.lexsort([np.arange(len(cells)), *ranks[::-1]])
        rows = (len(cells) * np.arange(len(variables))[:, None] + order).ravel()
        table = keys.iloc[np.tile(order, len(variables))].reset_index(drop=True)
        table.insert(0, "variable", np.repeat(variables, len(cells)))
        return table.assign(**{name: values[rows] for name, values in figures.items()})


def _joined(levels: Sequence[Label]) -> Label:
    return levels[0] if len(levels) == 1 else " / ".join(map(str, levels))
