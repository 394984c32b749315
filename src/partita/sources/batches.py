"""From a chunk to a batch. This is the one place that says which rows count."""

from dataclasses import replace

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.rows.batch import Batch, Coded
from partita.sources.chunk import Chunk
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import MISSING_LEVEL, ROLES, Schema


def to_batch(chunk: Chunk, schema: Schema) -> Batch:
    """The rows that have a group, every required category, and a positive weight."""
    groups, numbers = groups_of(chunk, schema), chunk.all_numbers(schema.numeric)
    levels = [chunk.labels(name) for name in schema.categorical]
    numeric_roles = (role for role in ROLES if ROLES[role].holds_numbers and schema.columns(role))
    roles = {role: _weights(chunk, schema, role) for role in numeric_roles}
    batch = Batch(schema, groups, levels, numbers, roles)
    counts = [values > 0 for values in roles.values()]
    if None in groups.labels:
        counts.append(~groups.is_missing())
    if not (kept := np.logical_and.reduce(counts)).all():
        ungrouped, frequency = groups.is_missing(), batch.frequency
        left_out = float(frequency[ungrouped].sum()), float(frequency[~kept & ~ungrouped].sum())
        batch = replace(batch.among(np.flatnonzero(kept)), ungrouped=left_out[0], weightless=left_out[1])
    return replace(batch, groups=batch.groups.compacted(), levels=[column.compacted() for column in batch.levels])


def groups_of(chunk: Chunk, schema: Schema) -> Coded:
    factors = [chunk.labels(name) for name in schema.by]
    if schema.is_long_table:
        factors = [Coded(f.codes, [MISSING_LEVEL if label is None else label for label in f.labels]) for f in factors]
    if not factors:
        lacking = np.zeros(len(chunk), dtype=bool)
        for name in schema.required:
            lacking |= chunk.labels(name).is_missing()
        return Coded(lacking.view(np.uint8), ("all", None) if schema.required else ("all",))
    if len(factors) == 1:
        return factors[0]
    codes = np.zeros(len(chunk), dtype=np.intp)
    cells: list[tuple[object, ...]] = [()]
    for factor in factors:
        codes, seen = pd.factorize(codes * len(factor.labels) + factor.codes)
        cells = [(*cells[key // len(factor.labels)], factor.labels[key % len(factor.labels)]) for key in seen.tolist()]
    return Coded(codes, [None if None in cell else cell for cell in cells])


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
