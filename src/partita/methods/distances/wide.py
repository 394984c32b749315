"""The verdict of `analyze` on a table with too many variables for a MANOVA."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from partita.inference.permanova import DistanceTest, Trial
from partita.inference.sampling import Sampling
from partita.inference.wide import all_variables, any_variable, either
from partita.methods.description.description import Description
from partita.numerics import Array
from partita.rows.batch import Batch
from partita.rows.held import have_equal_weights, held, settled_order, stacked, unitless_keys
from partita.rows.reader import GroupedRows, Grouping, Reader
from partita.summary.summary import Summary
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note

# Up to here a scatter matrix costs little, and shows whether the variables that are not redundant are few enough.
_ALWAYS_SCATTERED = 500
_NEVER_SCATTERED = 8_000
_PERMUTATIONS = 1999
_TOO_WIDE = ("too_few_rows", "too_few_effective_rows", "too_wide_for_scatter")


def is_too_wide(n_variables: int, n_rows: int | None) -> bool:
    return n_variables > min(max(n_rows or _NEVER_SCATTERED, _ALWAYS_SCATTERED), _NEVER_SCATTERED)


def refuse_too_wide(summary: Summary, *, may_spare: bool) -> None:
    n_variables, is_lacking = len(summary.schema.numeric), summary.moments.complete.products is None
    if is_lacking or (may_spare and is_too_wide(n_variables, summary.n)):
        raise DataError("too_wide_for_scatter", variables=n_variables, n=summary.n)


@dataclass(frozen=True)
class WideVerdict:
    """That the groups share their means. `p_value` joins a test of each variable with one of all together."""

    p_value: float
    differs: bool
    at_floor: bool
    """`p_value` is the least that the permutations can give."""
    n_variables: int
    p_any_variable: float
    p_all_variables: float | None
    """None where the rows could not be read, or be permuted in enough ways."""

    @classmethod
    def where_needed(
        cls, causes: Iterable[Note], summary: Summary, description: Description, reader: Reader
    ) -> Self | None:
        """If one of the causes of having no MANOVA is the number of variables, and there is any to test."""
        is_wide = len(description.schema.numeric) + len(summary.groups) > summary.n
        if not (is_wide or any(cause.code in _TOO_WIDE for cause in causes)):
            return None
        tested = set(description.schema.numeric).difference(Names(summary.schema.known).find_all(description.active))
        if not tested:
            return None
        positions = np.flatnonzero([name in tested for name in summary.schema.numeric])
        names = tuple(summary.schema.numeric[j] for j in positions)
        singly = any_variable(
            Sampling.of(summary).means(summary.moments, lambda x: x.available.of_variables(positions))
        )
        together = _test_of_rows(summary, names, reader, description.seed)
        # A test that could find nothing, as among three rows against three, must not double the other's p-value.
        if together is None or (together.is_exact and either(1, together.least_p) >= description.alpha):
            return cls(singly, singly < description.alpha, False, len(names), singly, None)
        p = either(singly, together.p_verdict)
        at_floor = together.p_verdict <= singly and together.is_at_floor(together.p_verdict)
        return cls(p, p < description.alpha, at_floor, len(names), singly, together.p_verdict)

    @property
    def notes(self) -> list[Note]:
        most = {"most": limits.DISTANT_ROWS, "groups": limits.DISTANT_GROUPS, "cells": limits.DISTANT_CELLS}
        note = Note("verdict_without_rows", **{name: limit.most for name, limit in most.items()})
        return [note] if self.p_all_variables is None else []


def _test_of_rows(summary: Summary, names: tuple[str, ...], reader: Reader, seed: int) -> DistanceTest | None:
    n, n_groups = summary.n, len(summary.groups)
    if (
        n > limits.DISTANT_ROWS.most
        or n * len(names) > limits.DISTANT_CELLS.most
        or n_groups > limits.DISTANT_GROUPS.most
    ):
        return None
    schema = replace(summary.schema, numeric=names, categorical=(), answers={})
    rows = reader.fold_groups(schema, [Grouping(schema.by, summary.groups)], _in_groups, stacked)
    if rows is None or not have_equal_weights(rows):
        return None
    rows = rows.among(settled_order(rows, unitless_keys(rows.values)))
    trial = Trial.of(rows, _PERMUTATIONS, seed)
    return all_variables(rows.values, trial) if trial else None


def _in_groups(batch: Batch, places: list[Array]) -> GroupedRows:
    kept = np.flatnonzero(places[0] >= 0)
    return held(batch.among(kept), places[0][kept])
