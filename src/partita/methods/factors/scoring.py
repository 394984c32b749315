"""The scorers of a factor analysis: which columns of a row they read, and which gaps they allow."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.methods.factors.joint import Joint
from partita.methods.factors.projection import Gaps, Projection
from partita.numerics import Array
from partita.numerics.filling import Filling
from partita.rows.labels import LabelIndex
from partita.rows.reader import Scorer
from partita.summary.summary import Summary
from partita.vocabulary.schema import Answer, Label, Reason, Schema

_NAMES = (Reason.ROW_NAMES, Reason.MANY_NAMES)


class GapRule(NamedTuple):
    in_numbers: bool
    in_levels: bool
    least_answered: float
    """The share of the active items that a row with gaps must have. A question with several answers is one item."""


@dataclass(frozen=True, eq=False)
class Scoring:
    summary: Summary
    schema: Schema
    """Without the variables that the analysis set aside."""
    joint: Joint
    active: Array
    """The columns of `joint` that built the axes."""
    coefficients: Array
    """Those columns × axes."""
    axes: "pd.Index[Any]"
    scales: Mapping[str, Sequence[str]]
    rule: GapRule
    n_rows: int

    @cached_property
    def on_axes(self) -> Scorer:
        """Each row's scores."""
        numeric, gaps = self.active[self.active < len(self.summary.schema.numeric)], self._projection.gaps
        known = {name: self._index(name, own) for name, own in {**self._active_scales, **self.input_levels}.items()}
        given = dict(zip(self.summary.schema.categorical, self.summary.levels, strict=True))
        plain = [name for name in known if name not in self.schema.answers]
        return Scorer(
            [self.joint.columns[j][0] for j in numeric],
            self.joint.means[numeric],
            self._projection,
            self.axes,
            known,
            answers=self._answers(self.input_levels),
            array_layout=() if known else self.summary.schema.numeric,
            row_names=next((name for name, why in self.schema.set_aside.items() if why in _NAMES), None),
            steps=self.schema.steps,
            takes_matrices=not known,
            coefficients=None if known else self.coefficients,
            transform=self.schema.transform,
            takes_gaps=gaps is not None,
            fitted_levels={name: self._index(name, given[name]) for name in plain} if gaps and gaps.in_levels else {},
        )

    @property
    def inputs(self) -> Scorer:
        """What the axes are computed from: each row's centred numbers and scales, then the positions of its levels.

        A gap is NaN.
        """
        return replace(
            self.on_axes, compute=self._projection.inputs, coefficients=None, outputs=pd.Index(self._variables)
        )

    @cached_property
    def input_levels(self) -> dict[str, list[Label]]:
        """The levels behind the positions that `inputs` gives."""
        return {name: [self.joint.columns[j][1] for j in own] for name, own in self.level_columns.items()}

    @cached_property
    def input_means(self) -> dict[str, float]:
        """What it takes from each number, and from the rank of each scale's step, counted from 0."""
        return {self.joint.columns[j][0]: float(self.joint.means[j]) for j in range(self.joint.n_numeric)}

    @property
    def input_variances(self) -> dict[str, float]:
        return {self.joint.columns[j][0]: float(self.joint.variances[j]) for j in range(self.joint.n_numeric)}

    @cached_property
    def level_columns(self) -> dict[str, list[int]]:
        """For each active categorical variable that is no scale, the columns of all its levels."""
        names = [name for name in self._variables if name in self.schema.categorical and name not in self.scales]
        return {name: [j for j, (own, _) in enumerate(self.joint.columns) if own == name] for name in names}

    def reliance(self, directions: Array) -> Array:
        """Directions on the first axes × `inputs`: each input's sum of squared coefficients, in standard units."""
        weights = directions @ self.coefficients[:, : directions.shape[1]].T * self._spreads
        names = np.array([self.joint.columns[j][0] for j in self.active], dtype=object)
        return np.column_stack([np.square(weights[:, names == name]).sum(axis=1) for name in self._variables])

    def levels_of(self, variable: str) -> list[Label]:
        """A number has none."""
        levels = [level for name, level in self.joint.columns if name == variable and level is not None]
        return list(self.scales.get(variable, levels))

    def as_read(self, variable: str) -> Scorer:
        """The values of one variable, active or not, or their positions among `levels_of` it."""
        if not (levels := self.levels_of(variable)):
            return Scorer([variable], np.zeros(1), _as_read, pd.Index([variable]))
        known, answers = {variable: LabelIndex(levels)}, self._answers([variable])
        return Scorer([], np.zeros(0), _as_read, pd.Index([variable]), known, answers=answers)

    @cached_property
    def _variables(self) -> list[str]:
        """The active ones: the numbers, the scales, then the others."""
        return list(dict.fromkeys(self.joint.columns[j][0] for j in self.active))

    @property
    def _active_scales(self) -> dict[str, Sequence[str]]:
        return {name: self.scales[name] for name in self._variables if name in self.scales}

    def _index(self, variable: str, levels: Sequence[Label]) -> LabelIndex:
        return LabelIndex(levels, self.schema.codes.get(variable, ()))

    def _answers(self, variables: Iterable[str]) -> dict[str, Answer]:
        """All the answers to the questions that these variables belong to."""
        questions = {self.schema.answers[name].question for name in variables if name in self.schema.answers}
        return {name: one for name, one in self.schema.answers.items() if one.question in questions}

    @cached_property
    def _projection(self) -> Projection:
        steps = [
            np.append(np.arange(len(own)) - self.input_means[name], np.nan) for name, own in self._active_scales.items()
        ]
        shares, columns = [], []
        for own in self.level_columns.values():
            is_active = np.isin(own, self.active)
            shares.append(self.joint.means[own][is_active])
            columns.append(np.append(np.where(is_active, is_active.cumsum() - 1, -1), -1))
        return Projection(self.coefficients, steps, shares, columns, self._gaps)

    @property
    def _spreads(self) -> Array:
        joint, active = self.joint, self.active
        return np.sqrt(np.where(active < joint.n_numeric, joint.variances[active], joint.means[active]))

    @property
    def _gaps(self) -> Gaps | None:
        joint, active, rule = self.joint, self.active, self.rule
        if not (rule.in_numbers or rule.in_levels):
            return None
        items = pd.Index(list(map(self.schema.item_of, self._variables)))
        questions = [np.flatnonzero(items == question) for question in items[items.duplicated()].unique()]
        most = items.nunique() - max(math.ceil(rule.least_answered * items.nunique()), 1)
        covariance, scales = joint.covariance[np.ix_(active, active)], 1 / self._spreads
        filling = Filling.of(covariance * scales * scales[:, None], len(active) - len(self.level_columns), self.n_rows)
        return Gaps(rule.in_numbers, rule.in_levels, most, questions, filling, scales)


def _as_read(numbers: Array, *levels: Array) -> Array:
    return np.array(levels or numbers.T, dtype=float)
