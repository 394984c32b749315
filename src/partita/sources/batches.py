"""From a chunk to a batch. This is the one place that says which rows count."""

from dataclasses import replace

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.batch import Batch, Coded
from partita.sources.answers import with_answers
from partita.sources.chunk import Chunk
from partita.sources.detect.bookkeeping import is_trial
from partita.sources.transforming import Unfit, transformed
from partita.sources.units import units_of
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import MISSING_LEVEL, NO_ANSWER, Schema


def to_batch(chunk: Chunk, schema: Schema, groups: Coded | None = None) -> Batch:
    """The rows that count, with their numbers on the scale that is analysed."""
    batch, is_unfit = _counted_rows(chunk, schema, groups)
    if is_unfit is not None and is_unfit[batch.kept].any():
        raise Unfit.of(chunk, schema.numeric, schema.transform, batch.kept).error()
    return batch


def unfit_values(schema: Schema, chunk: Chunk) -> Unfit:
    return Unfit.of(chunk, schema.numeric, schema.transform, _counted_rows(chunk, schema, None)[0].kept)


def _counted_rows(chunk: Chunk, schema: Schema, groups: Coded | None) -> tuple[Batch, Array | None]:
    """The rows that are no survey's trials, and have a group, every required category and a positive weight."""
    chunk = with_answers(chunk, schema.answers)
    groups = groups_of(chunk, schema) if groups is None else groups
    numbers, totals, is_unfit = transformed(chunk, schema.numeric, schema.transform)
    levels = [chunk.labels(name) for name in schema.categorical]
    roles = {role: _weights(chunk, schema, role) for role in ("weights", "frequency") if schema.columns(role)}
    batch, counts = (
        Batch(schema, groups, levels, numbers, roles, totals=totals),
        [values > 0 for values in roles.values()],
    )
    if None in groups.labels:
        counts.append(~groups.is_missing())
    is_real: Array | bool = True
    if schema.status:
        status = chunk.labels(schema.status)
        counts.append(is_real := ~np.array(list(map(is_trial, status.labels)), dtype=bool).take(status.codes))
    is_kept = np.logical_and.reduce(counts)
    if schema.has_design:
        units, codes = units_of(chunk, schema, batch.frequency * is_real, is_kept)
        batch = replace(batch, units=units, unit_codes=codes)
    if not is_kept.all():
        ungrouped, frequency = groups.is_missing(), batch.frequency * is_real
        batch = replace(
            batch.among(np.flatnonzero(is_kept)),
            ungrouped=float(frequency[ungrouped].sum()),
            weightless=float(frequency[~is_kept & ~ungrouped].sum()),
        )
    levels = [column.compacted() for column in batch.levels]
    return replace(batch, groups=batch.groups.compacted(), levels=levels), is_unfit


def groups_of(chunk: Chunk, schema: Schema) -> Coded:
    factors = [chunk.labels(name) for name in schema.by]
    if schema.is_long_table:
        factors = [Coded(f.codes, [MISSING_LEVEL if label is None else label for label in f.labels]) for f in factors]
    if not factors:
        lacking = np.zeros(len(chunk), dtype=bool)
        for name in schema.required:
            coded = chunk.labels(name)
            lacking |= np.array([label in (None, NO_ANSWER) for label in coded.labels], dtype=bool).take(coded.codes)
        return Coded(lacking.view(np.uint8), ("all", None) if schema.required else ("all",))
    if len(factors) == 1:
        return factors[0]
    codes = np.zeros(len(chunk), dtype=np.intp)
    cells: list[tuple[object, ...]] = [()]
    for factor in factors:
        codes, seen = pd.factorize(codes * len(factor.labels) + factor.codes)
        cells = [(*cells[key // len(factor.labels)], factor.labels[key % len(factor.labels)]) for key in seen.tolist()]
    return Coded(codes, [None if None in cell else cell for cell in cells])


def in_any_group(chunk: Chunk, schema: Schema) -> Coded:
    """One group, of the rows that have a value in any of the group columns."""
    lacking = np.logical_and.reduce([chunk.labels(name).is_missing() for name in schema.by])
    return Coded(lacking.view(np.uint8), [("all",) * len(schema.by), None])


def _weights(chunk: Chunk, schema: Schema, role: str) -> Array:
    (name,) = schema.columns(role)
    values = chunk.numbers(name).astype(float, copy=False)
    faulty, code = ~((values == 0) | (values > 1e-150) & (values < 1e150)), "bad_weight"
    if role == "frequency" and not schema.is_long_table and not faulty.any():
        faulty, code = values != np.rint(values), "fractional_frequency"
    if faulty.any():
        row = int(faulty.argmax())
        code = "missing_weight" if np.isnan(values[row]) else code
        raise DataError(code, role=role, name=name, value=values[row], place=chunk.where(row))
    return values
