"""For each optional number with gaps, the sums that a factor analysis needs, over the rows that have that number."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from partita.rows.batch import Batch
from partita.store.archive import Record
from partita.summary.moments import Moments, combine_moments
from partita.summary.parts.burt import Burt
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.part import Kept, Moves, Part
from partita.vocabulary.schema import Reason, Schema


class JointSums(NamedTuple):
    """Numbers and levels crossed with each other, over some complete rows."""

    numeric: tuple[str, ...]
    moments: Moments
    burt: Burt | None

    @classmethod
    def of(cls, batch: Batch) -> Self:
        burt = batch.shared(Burt.of) if batch.levels else None
        return cls(batch.schema.numeric, batch.shared(GroupMoments.with_products).complete, burt)

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self:
        moments = combine_moments([part.moments for part in parts], moves.groups, moves.n_groups)
        burts = [part.burt for part in parts if part.burt]
        return cls(parts[0].numeric, moments, Burt.combine(burts, moves) if burts else None)

    def record(self) -> Record:
        return {"numeric": self.numeric, "moments": self.moments.record(), "burt": self.burt and self.burt.record()}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        burt = record.get("burt")
        return cls(record["numeric"], Moments.from_record(record["moments"]), burt and Burt.from_record(burt))


@dataclass(frozen=True)
class Supplements(Part):
    own: Mapping[str, JointSums]
    common: JointSums | None = None
    """While batches merge: the sums of every number that has had no gap so far."""

    name = "supplements"

    @classmethod
    def of(cls, batch: Batch) -> Self:
        numeric = batch.schema.numeric
        gaps = {name: np.isnan(batch.numbers.column(numeric.index(name))) for name in batch.schema.optional}
        own = {name: JointSums.of(batch.among(np.flatnonzero(~gap))) for name, gap in gaps.items() if gap.any()}
        return cls(own, JointSums.of(batch))

    @classmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self:
        def added(sums: Iterable[JointSums | None]) -> JointSums:
            return JointSums.combine(list(filter(None, sums)), moves)

        gapped = dict.fromkeys(name for part in parts for name in part.own)
        own = {name: added(part.own.get(name, part.common) for part in parts) for name in gapped}
        return cls(own, parts[0].common and added(part.common for part in parts))

    def without_gapped(self, schema: Schema) -> Schema:
        """The columns that the other parts can speak for. Numbers that are empty or constant are set aside."""
        useless = {
            name: Reason.CONSTANT if sums.moments.tally.count.any() else Reason.EMPTY
            for name in schema.numeric
            if (sums := self.own.get(name)) and sums.moments.is_constant()[sums.numeric.index(name)]
        }
        numeric = tuple(name for name in schema.numeric if name not in self.own)
        return replace(schema.without(useless), numeric=numeric, optional=())

    def restricted(self, kept: Kept) -> Self:
        def narrowed(sums: JointSums) -> JointSums:
            return sums._replace(burt=sums.burt and sums.burt.of_columns(kept.levels, np.arange(len(sums.numeric))))

        return type(self)({name: narrowed(sums) for name, sums in self.own.items()})

    def record(self) -> Record:
        return {"own": [(name, sums.record()) for name, sums in self.own.items()]}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls({name: JointSums.from_record(sums) for name, sums in record["own"]})

    @property
    def n_cells(self) -> int:
        return sum(len(sums.numeric) ** 2 + (sums.burt.n_cells if sums.burt else 0) for sums in self.own.values())
