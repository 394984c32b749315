"""The occasions on which each subject is measured, and the scores that sum up a subject's profile over them."""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, product
from math import prod
from typing import Self

import numpy as np

from partita.numerics import Array
from partita.store.archive import Record
from partita.vocabulary import limits
from partita.vocabulary.amounts import exact_values
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label


@dataclass(frozen=True)
class Occasions:
    """Every crossing of the within factors, the last factor running fastest.

    A profile holds each variable's values on all occasions, one variable after the other. Its scores are the same
    numbers on an orthonormal basis of polynomials. Those of one within term are all that its tests need, and unlike the
    values they show how skewed a change is, and lose no digits to the differences between subjects.
    """

    factors: tuple[str, ...]
    levels: tuple[tuple[Label, ...], ...]
    variables: tuple[str, ...]

    def __post_init__(self) -> None:
        limits.MEASURES_OF_A_SUBJECT.check(len(self) * len(self.variables))
        if lone := [name for name, own in zip(self.factors, self.levels, strict=True) if len(own) < 2]:
            raise DataError("one_occasion", name=lone[0])

    def __len__(self) -> int:
        return prod(map(len, self.levels))

    @cached_property
    def labels(self) -> list[tuple[Label, ...]]:
        return list(product(*self.levels))

    @cached_property
    def terms(self) -> list[tuple[str, ...]]:
        """The first is the empty one, whose score is the subject's level."""
        return [term for size in range(len(self.factors) + 1) for term in combinations(self.factors, size)]

    @cached_property
    def basis(self) -> Array:
        """Occasions × scores."""
        return np.asarray(reduce(np.kron, map(polynomials, self.levels)))

    @cached_property
    def score_names(self) -> tuple[str, ...]:
        # No column's name holds this character.
        return tuple(f"{name}\0{j}" for name in self.variables for j in range(len(self)))

    @property
    def profiles(self) -> list[slice]:
        """Where each variable's values, or its scores, stand."""
        return [slice(j * len(self), (j + 1) * len(self)) for j in range(len(self.variables))]

    def positions(self, term: tuple[str, ...]) -> Array:
        """Variables × degrees of freedom: where a term's scores stand."""
        degrees = np.indices([len(own) for own in self.levels]).reshape(len(self.factors), -1).T
        own = np.flatnonzero(((degrees > 0) == [name in term for name in self.factors]).all(axis=1))
        return np.asarray(len(self) * np.arange(len(self.variables))[:, None] + own)

    def scores(self, profiles: Array) -> Array:
        values = profiles.reshape(-1, len(self))
        # Measured from the first occasion, a profile that does not change has contrasts of exactly 0.
        scores = np.dot(values - values[:, :1], self.basis)
        scores[:, 0] += values[:, 0] * np.sqrt(len(self))
        return np.asarray(scores.reshape(profiles.shape))

    def record(self) -> Record:
        return {"factors": self.factors, "levels": self.levels, "variables": self.variables}

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(record["factors"], record["levels"], record["variables"])


def steps(levels: tuple[Label, ...]) -> Array:
    """Where the levels lie: at their own values if they are exact amounts, and otherwise evenly, in their order."""
    return np.array(exact_values(levels) or range(len(levels)), dtype=float)


def polynomials(levels: tuple[Label, ...], most: int | None = None) -> Array:
    """Levels × degrees, from the constant up. Each is built on the one before, since plain powers soon look alike."""
    size = min(len(levels), (most or len(levels)) + 1)
    x, basis = steps(levels), np.full((len(levels), size), len(levels) ** -0.5)
    x = (x - x.mean()) / np.ptp(x)
    for degree in range(1, size):
        column, lower = x * basis[:, degree - 1], basis[:, :degree]
        for _ in range(2):
            column -= lower @ (column @ lower)
        basis[:, degree] = column / np.linalg.norm(column)
    return basis
