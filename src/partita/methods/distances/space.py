"""What a test on distances finds: computed from the rows on first use, or kept without them."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from partita.inference.permanova import DistanceTest, Trial
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.numerics.gram import Gram, averaging
from partita.store.archive import Record
from partita.vocabulary import limits

_AXES = 5


@dataclass(frozen=True)
class Dispersion:
    """Are the groups equally spread? `f` and `p_value` are those of vegan's `betadisper` about the centroids."""

    f: float
    df1: int
    df2: int
    p_value: float
    p_verdict: float
    """It allows for the design, and for small groups, which lie close to their own centroids."""
    at_floor: bool
    distances: "pd.Series[float]"
    """Each group's mean distance to its centroid."""


class Ordination(NamedTuple):
    """The groups on the first principal coordinates."""

    eigenvalues: Array
    centroids: Array
    covariances: Array


@dataclass(frozen=True)
class Figures:
    """They say nothing about any one row."""

    test: DistanceTest
    exchanged: str
    pairs: Record | None
    dispersion: Record
    ordination: Ordination

    def record(self) -> Record:
        return asdict(self) | {"test": self.test._asdict(), "ordination": self.ordination._asdict()}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        parts: Record = {"test": DistanceTest(**record["test"]), "ordination": Ordination(**record["ordination"])}
        return cls(**record | parts)

    @property
    def kept(self) -> Self:
        return self


@dataclass(frozen=True)
class Space:
    """The same figures, from rows that are at hand."""

    gram: Gram
    trial: Trial
    alpha: float
    labels: "pd.Index[Any]"
    """Of the rows, in the data's order."""
    places: Array
    """Where each of them stands in `gram`."""

    @cached_property
    def test(self) -> DistanceTest:
        return self.trial.test(self.gram)

    @property
    def exchanged(self) -> str:
        return self.trial.exchanged

    @cached_property
    def pairs(self) -> Record | None:
        """None if they are too many."""
        n_pairs = self.test.df1 * (self.test.df1 + 1) // 2
        return self.trial.pairs(self.gram, self.alpha) if n_pairs <= limits.DISTANT_PAIRS.most else None

    @cached_property
    def dispersion(self) -> Record:
        return self.trial.dispersion(self.gram)

    @cached_property
    def scores(self) -> Array:
        return self.gram.principal_coordinates(_AXES)

    @cached_property
    def ordination(self) -> Ordination:
        groups, scores = self.trial.groups, self.scores
        means, sizes = averaging(groups), np.bincount(groups)[:, None]
        residuals = scores - (means @ scores)[groups]
        products = means @ (residuals[:, :, None] * residuals[:, None]).reshape(len(groups), -1)
        covariances = (products * ratio(sizes, sizes - 1, 0.0)).reshape(len(sizes), scores.shape[1], -1)
        return Ordination(np.square(scores).sum(axis=0), means @ scores, covariances)

    @property
    def kept(self) -> Figures:
        return Figures(self.test, self.exchanged, self.pairs, self.dispersion, self.ordination)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no more of the rows than a saved file does."""
        return Figures.from_record, (self.kept.record(),)
