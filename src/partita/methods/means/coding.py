"""The columns that each term adds to a model of the cells, and the averages of them that are marginal means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Self

import numpy as np

from partita.methods.means.formula import Term
from partita.numerics import Array
from partita.rows.labels import tidy_labels
from partita.vocabulary import limits
from partita.vocabulary.schema import Label, Schema

Points = Mapping[str, Array]
"""Some combinations of levels: for each factor, the position of its level in each."""


@dataclass(frozen=True)
class Coding:
    """Levels are coded to sum to zero, as type III tests need."""

    terms: tuple[Term, ...]
    levels: Mapping[str, tuple[Label, ...]]
    cells: Points
    n_cells: int

    @classmethod
    def of(cls, terms: tuple[Term, ...], cells: Sequence[Label], schema: Schema) -> Self:
        levels, codes = {}, {}
        for position, name in enumerate(schema.by):
            labels = [cell[position] for cell in cells] if len(schema.by) > 1 else cells
            levels[name], codes[name], _ = tidy_labels(name, labels, np.ones(len(labels)), schema)
        return cls(terms, levels, codes, len(cells))

    def factors(self, term: Term) -> Term:
        return tuple(name for name in term if name in self.levels)

    def codes(self, factors: Sequence[str], points: Points) -> Array:
        """One number for each combination of these factors' levels, in their order."""
        codes = np.zeros(len(next(iter(points.values()), [None])), dtype=np.int64)
        for name in factors:
            codes = codes * len(self.levels[name]) + points[name]
        return codes

    def columns(self, term: Term, points: Points) -> Array:
        """Points × columns, with NaN for a point that the term has no value at.

        A factor has a column for each level if no earlier term holds the rest of this one, as `a` has in `a/b`.
        The other factors are then coded within each of those levels, from the levels that they have there.
        """
        earlier = [set(), *map(set, self.terms[: self.terms.index(term)])] if term else []
        inner = [x for x in self.factors(term) if any(set(term) - {x} <= other for other in earlier)]
        outer = [x for x in self.factors(term) if x not in inner]
        of_cells, of_points = self.codes(outer, self.cells), self.codes(outer, points)
        blocks: list[Array] = []
        for code in np.unique(of_cells):
            is_in = of_points == code
            block = is_in[:, None].astype(float)
            for name in inner:
                present = np.unique(self.cells[name][of_cells == code])
                limits.CODED_CELLS.check(len(block) * (block.shape[1] * len(present) + len(blocks)))
                marks = (points[name][:, None] == present).astype(float)
                marks[is_in & ~marks.any(axis=1)] = np.nan
                block = (block[:, :, None] * (marks[:, :-1] - marks[:, -1:])[:, None]).reshape(len(block), -1)
            blocks.append(block)
        return np.where(np.isin(of_points, of_cells)[:, None], np.hstack(blocks), np.nan)

    @cached_property
    def of_cells(self) -> dict[Term, Array]:
        return {term: self.columns(term, self.cells) for term in ((), *self.terms)}

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        """For each factor, those that it is nested in: it is in no term without them, but they are without it."""
        holding = {name: {term for term in self.terms if name in term} for name in self.levels}
        return {x: [other for other in holding if set() < holding[x] < holding[other]] for x in holding}

    def with_parents(self, factors: Sequence[str]) -> Term:
        parents = [parent for name in factors for parent in self._parents[name] if parent not in factors]
        return tuple(dict.fromkeys([*parents, *factors]))

    def grid(self, factors: Term) -> tuple[Points, Array]:
        """Every combination that nesting allows, and its share when each factor's levels count equally."""
        shape = [len(self.levels[name]) for name in factors]
        limits.CODED_CELLS.check(prod(shape) * len(shape))
        points = dict(zip(factors, np.indices(shape).reshape(len(shape), prod(shape)), strict=True))
        shares = np.ones(prod(shape))
        for name in (name for name in factors if self._parents[name]):
            family = [*self._parents[name], name]
            seen, own, n_levels = (
                np.unique(self.codes(family, self.cells)),
                self.codes(family, points),
                shape[factors.index(name)],
            )
            siblings = np.bincount(seen // n_levels, minlength=own.max() // n_levels + 1)[own // n_levels]
            shares *= np.isin(own, seen) / np.maximum(siblings, 1)
        return {name: codes[shares > 0] for name, codes in points.items()}, shares[shares > 0]

    def averaged(self, term: Term, factors: Term) -> Array:
        """For each point of the factors' grid, the term's columns on average over the other factors."""
        points, shares = self.grid(self.with_parents([*factors, *self.factors(term)]))
        places = np.unique(self.codes(factors, points), return_inverse=True)[1]
        weighted = shares[:, None] * self.columns(term, points)
        sums = np.zeros((places.max() + 1, weighted.shape[1]))
        np.add.at(sums, places, weighted)
        return np.asarray(sums / np.bincount(places, shares)[:, None])
