"""What scoring does for a rule that can say "none of these": it reads more columns, and counts the rows far out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from partita.inference.typicality import MISFIT_LEVELS, misfit_level
from partita.numerics import Array
from partita.rows.reader import Scorer
from partita.sources.detect.special import ColumnFinder
from partita.sources.source import Source
from partita.vocabulary.errors import DataError, DataWarning
from partita.vocabulary.notes import Note

_EXAMPLES = 3


@dataclass(frozen=True)
class Misfits:
    """Among some rows, those that lie far from every group."""

    n_rows: int = 0
    counts: Array = field(default_factory=lambda: np.zeros(len(MISFIT_LEVELS), dtype=int))
    farthest: tuple[tuple[float, Note], ...] = ()

    @classmethod
    def of(cls, scorer: Scorer, shares: Array, culprits: Array, place: Callable[[int], object]) -> Self:
        far = np.flatnonzero(shares < MISFIT_LEVELS[0])
        examples = (
            (float(shares[row]), Note("row_departs", place=place(row), name=scorer.watched[int(culprits[row])]))
            for row in far[shares[far].argsort(stable=True)[:_EXAMPLES]].tolist()
        )
        return cls(len(shares), (shares[far] < MISFIT_LEVELS[:, None]).sum(axis=1), tuple(examples))

    def __add__(self, other: "Misfits") -> "Misfits":
        farthest = sorted([*self.farthest, *other.farthest], key=lambda example: example[0])[:_EXAMPLES]
        return Misfits(self.n_rows + other.n_rows, self.counts + other.counts, tuple(farthest))

    @property
    def warning(self) -> DataWarning | None:
        if (level := misfit_level(self.counts, self.n_rows)) is None:
            return None
        examples = [note for share, note in self.farthest if share < MISFIT_LEVELS[level]]
        more = [Note("and_others")] if self.counts[level] > len(examples) else []
        return DataWarning("rows_fit_no_group", count=self.counts[level], examples=examples + more)


def with_optional_columns(scorer: Scorer, source: Source) -> Scorer:
    """The scorer of the columns that this source has. An optional value that is absent or missing is as in the fit."""
    if not scorer.n_optional:
        return scorer
    width, n_required = len(scorer.numeric), len(scorer.numeric) - scorer.n_optional
    is_array = source.names[:1] == ["x0"] and len(source.names) == len(scorer.array_layout)
    kept = [j for j, name in enumerate(scorer.numeric) if j < n_required or is_array or _has(source, name)]
    compute = partial(_on_all_columns, scorer.compute, kept, n_required, width)
    numeric = [scorer.numeric[j] for j in kept]
    return replace(scorer, numeric=numeric, centre=scorer.centre[kept], compute=compute, n_optional=0)


def _has(source: Source, name: str) -> bool:
    try:
        ColumnFinder(source).find(name)
    except DataError:
        return False
    return True


def _on_all_columns(
    compute: Callable[[Array], Array], kept: list[int], n_required: int, width: int, rows: Array
) -> Array:
    # In place, so that the row does not count as unscored afterwards.
    np.nan_to_num(rows[:, n_required:], copy=False, posinf=1e100, neginf=-1e100)
    if len(kept) == width:
        return compute(rows)
    whole = np.zeros((len(rows), width), order="F")
    whole[:, kept] = rows
    return compute(whole)
