"""Each subject's sums on each occasion, gathered from rows that may come in any order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.batch import Batch, Coded, unite
from partita.rows.units import texts_of
from partita.vocabulary import limits
from partita.vocabulary.schema import Label


@dataclass(frozen=True)
class Visits:
    """A line for each subject in each group, a group being one crossing of the between and the within factors."""

    subjects: Coded
    groups: Coded
    sums: Array
    """Lines × numbers. The numbers are the numeric columns, then any weights and frequencies."""
    counts: Array
    ungrouped: float = 0
    weightless: float = 0

    @classmethod
    def of(cls, batch: Batch, subjects: Coded) -> Self:
        values = np.column_stack([batch.numbers.take(np.arange(len(batch))), *batch.roles.values()])
        names, (codes,) = unite([texts_of(subjects.labels)])
        is_gap, left_out = np.isnan(values), (batch.ungrouped, batch.weightless)
        lines = cls(Coded(codes[subjects.codes], names), batch.groups, np.where(is_gap, 0, values), ~is_gap, *left_out)
        return lines.added_up()

    def added_up(self) -> Self:
        """With one line where several have the same subject and group."""
        n_groups = max(len(self.groups.labels), 1)
        codes, lines = pd.factorize(self.subjects.codes.astype(np.intp) * n_groups + self.groups.codes)
        limits.VISITS.check(len(lines) * self.sums.shape[1])
        if len(lines) == len(codes):
            return self
        subjects, groups = np.divmod(lines, n_groups)
        keys = Coded(subjects, self.subjects.labels), Coded(groups, self.groups.labels)
        sums, counts = (sums_by(codes, len(lines), x) for x in (self.sums, self.counts))
        return type(self)(*keys, sums, counts, self.ungrouped, self.weightless)

    @classmethod
    def merged(cls, stream: Iterable[Self]) -> Self:
        pending: list[Self] = []
        waiting = 0
        for visits in stream:
            waiting += len(visits.sums) if pending else 0
            pending.append(visits)
            # Merged once the newcomers outnumber the rest, each line is handled a few times at most.
            if waiting > max(len(pending[0].sums), 2**20):
                pending, waiting = [cls._stacked(pending)], 0
        return cls._stacked(pending)

    @classmethod
    def _stacked(cls, parts: Sequence[Self]) -> Self:
        return cls(
            _joined([part.subjects for part in parts]),
            _joined([part.groups for part in parts]),
            np.concatenate([part.sums for part in parts]),
            np.concatenate([part.counts for part in parts]),
            sum(part.ungrouped for part in parts),
            sum(part.weightless for part in parts),
        ).added_up()


def sums_by(codes: Array, size: int, values: Array) -> Array:
    return np.column_stack([np.bincount(codes, column, size) for column in values.T])


def _joined(columns: Sequence[Coded]) -> Coded:
    labels: tuple[Label, ...]
    labels, places = unite([column.labels for column in columns])
    return Coded(np.concatenate([to[column.codes] for column, to in zip(columns, places, strict=True)]), labels)
