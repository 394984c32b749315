"""What the parts of a composition add up to, which their log-ratios no longer show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.store.archive import Record
from partita.summary.parts.part import Kept, Moves, Part
from partita.summary.tally import tally_by

ROUND_TOTALS = (1.0, 100.0, 1e3, 1e6)
SLACK = 0.02
"""How far, as a share, parts that were rounded or measured one by one may miss their round total."""


@dataclass(frozen=True)
class Wholes(Part):
    sums: Array
    """2 × groups: the weight of the rows that have their parts, and the weighted sum of their totals."""

    name = "wholes"

    @classmethod
    def of(cls, batch: Batch) -> Self:
        assert batch.totals is not None
        totals, mass = batch.totals[batch.kept], batch.frequency * batch.weights
        layers = np.array([mass * ~np.isnan(totals), mass * np.nan_to_num(totals)])
        return cls(tally_by(batch.groups.codes, len(batch.groups.labels), layers))

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self:
        layers = np.concatenate([part.sums for part in parts], axis=1)
        return cls(tally_by(np.concatenate(moves.groups) + 1, moves.n_groups + 1, layers)[:, 1:])

    def restricted(self, kept: Kept) -> Self:
        return self

    def record(self) -> Record:
        return {"sums": self.sums}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(record["sums"])

    @property
    def usual(self) -> float:
        """The rows' mean total, or the round number that it nearly is."""
        weight, total = self.sums.sum(axis=1).tolist()
        mean = total / weight if weight else 1.0
        return next((whole for whole in ROUND_TOTALS if abs(mean - whole) <= SLACK * whole), mean)
