"""PERMANOVA: do the groups lie apart, by some distance between the rows?"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from partita.inference.permanova import pair_adjustment
from partita.methods.distances.space import Dispersion, Figures, Space
from partita.methods.requirements import lone_group_notes
from partita.methods.result import Model, axis_names, cached_table, option
from partita.methods.scores import GroupScores
from partita.numerics import Array
from partita.rows.labels import group_index
from partita.rows.sample import Sample, sample_quotas
from partita.store.archive import Record
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Label, Schema


@dataclass(frozen=True, eq=False, repr=False)
class PermanovaResult(Model):
    """Do the groups differ? `f`, `r2` and `p_value` are those of vegan's `adonis2`; findings rest on `p_verdict`."""

    _schema: Schema
    _groups: tuple[Label, ...]
    _counts: Array
    _found: Space | Figures
    distance: str = option("euclidean")
    alpha: float = option(0.05)
    _asked_permutations: int = option(999, saved_as="permutations")
    seed: int = option(0)

    key = "permanova"
    exported = (
        *("n", "distance", "f", "r2", "adjusted_r2", "p_value", "p_verdict", "differs", "permutations", "is_exact"),
        *("exchanged", "counts", "table", "pairs", "adjustment", "dispersion", "axes", "centroids"),
    )

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def n(self) -> int:
        return int(self._counts.sum())

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        least = self._found.test.least_p
        code, count = ("few_groupings", round(1 / least)) if self.is_exact else ("few_permutations", self.permutations)
        too_few = [Note(code, count=count, alpha=self.alpha)] if least >= self.alpha else []
        # The finding names the scale, and these two notes speak of means.
        notes = (note for note in super().notes if note.code not in ("on_logs", "on_log_ratios"))
        return (*notes, *lone_group_notes(self._groups, self._counts), *too_few)

    @cached_table
    def counts(self) -> "pd.Series[Any]":
        return pd.Series(self._counts, group_index(self._groups, self.schema), name="n")

    @property
    def f(self) -> float:
        """The pseudo-F statistic."""
        return self._found.test.f

    @property
    def r2(self) -> float:
        """The share of the squared distances that lies between the groups."""
        return self._found.test.r2

    @property
    def adjusted_r2(self) -> float:
        """R² less what random groups would get."""
        return 1 - (1 - self.r2) * (self.n - 1) / self._found.test.df2

    @property
    def p_value(self) -> float:
        """The textbook's, which takes a small group that is more spread for one that lies apart."""
        return self._found.test.p_value

    @property
    def p_verdict(self) -> float:
        """Of the test that the groups share their centroid, whatever their spreads."""
        return self._found.test.p_verdict

    @property
    def differs(self) -> bool:
        return self.p_verdict < self.alpha

    @property
    def permutations(self) -> int:
        """How many other groupings were tried."""
        return self._found.test.permutations

    @property
    def is_exact(self) -> bool:
        """Whether those were all that there are."""
        return self._found.test.is_exact

    @property
    def exchanged(self) -> str:
        return self._found.exchanged

    @property
    def at_floor(self) -> bool:
        """Whether `p_verdict` is the least that so many permutations can give."""
        return self._found.test.is_at_floor(self.p_verdict)

    @property
    def p_value_at_floor(self) -> bool:
        return self._found.test.is_at_floor(self.p_value)

    @cached_table
    def table(self) -> pd.DataFrame:
        """The sums of squared distances, laid out as an analysis of variance."""
        test = self._found.test
        squares = np.array([test.between, test.within, test.between + test.within])
        columns = {"df": [test.df1, test.df2, self.n - 1], "sum_of_squares": squares, "r2": squares / squares[-1]}
        tests = {name: [getattr(test, name), np.nan, np.nan] for name in ("f", "p_value", "p_verdict")}
        return pd.DataFrame(columns | tests, pd.Index(["between", "within", "total"], name="source"))

    @cached_table
    def pairs(self) -> pd.DataFrame:
        """Each pair of groups, tested on its own rows. `distance` is that between their centroids."""
        first, second = np.triu_indices(len(self._groups), 1)
        limits.DISTANT_PAIRS.check(len(first))
        groups = self.counts.index
        return pd.DataFrame({"group": groups[first], "other": groups[second], **(self._found.pairs or {})})

    @cached_table
    def clear_pairs(self) -> "pd.Series[bool]":
        return (self.pairs["p_adjusted"] < self.alpha) & self.differs

    @property
    def adjustment(self) -> str:
        """That of the pairs' p-values: 'holm' or 'benjamini_hochberg'."""
        return pair_adjustment(len(self._groups), self._asked_permutations, self.alpha)

    @property
    def dispersion(self) -> Dispersion:
        found = self._found.dispersion
        distances: Any = pd.Series(found["distances"], self.counts.index, name="mean_distance", copy=True)
        return Dispersion(**found | {"distances": distances})

    @property
    def spreads_differ(self) -> bool:
        return self.dispersion.p_verdict < self.alpha

    @cached_table
    def axes(self) -> pd.DataFrame:
        """The first principal coordinates, each with its share of the total sum of squares."""
        values, test = self._found.ordination.eigenvalues, self._found.test
        return pd.DataFrame(
            {"eigenvalue": values, "share": values / (test.between + test.within)}, axis_names(len(values))
        )

    @cached_table
    def centroids(self) -> pd.DataFrame:
        return pd.DataFrame(self._found.ordination.centroids, self.counts.index, self.axes.index)

    @cached_table
    def coordinates(self) -> pd.DataFrame:
        """Each row on those axes. A saved result does not have them."""
        if not isinstance(space := self._found, Space):
            raise DataError("coordinates_not_kept")
        return pd.DataFrame(space.scores[space.places], space.labels, self.axes.index)

    def scores_by_group(self) -> GroupScores:
        """What the map draws."""
        found, sample = self._found, None
        if isinstance(found, Space):
            sample = Sample.drawn(found.scores, found.trial.groups, np.ones(self.n), sample_quotas(self._counts))
        return GroupScores(self.axes, self.centroids, self._counts, found.ordination.covariances, sample, self.n)

    def _contents(self) -> Record:
        groups = {"groups": self._groups, "counts": self._counts}
        return {**self.schema.record(), **groups, "figures": self._found.kept.record()}

    @classmethod
    def _from_contents(cls, record: Record, results: Mapping[str, Any]) -> tuple[Any, ...]:
        return Schema.from_record(record), record["groups"], record["counts"], Figures.from_record(record["figures"])
