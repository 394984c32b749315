"""From a slice of rows to a batch: groups and levels as codes, variables as numbers, weights checked."""

from dataclasses import replace

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.numerics.threads import WORKERS
from partita.sources.source import Request, Source
from partita.sources.table import Table
from partita.summary.batch import Batch, Coded
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import quoted
from partita.vocabulary.schema import MISSING_LEVEL, Schema

_CELLS_IN_CACHE = 700_000


def to_batch(table: Table, schema: Schema) -> Batch:
    return Batch(
        groups_of(table, schema),
        table.all_numbers(schema.numeric),
        [table.labels(name) for name in schema.categorical],
        _weights(table, schema.weights, "weights", whole=False),
        _weights(table, schema.frequency, "frequency", whole=not schema.is_long_table),
    )


def groups_of(table: Table, schema: Schema) -> Coded:
    factors = [table.labels(name) for name in schema.by]
    if schema.is_long_table:
        factors = [Coded(f.codes, [MISSING_LEVEL if label is None else label for label in f.labels]) for f in factors]
    if not factors:
        lacking = np.zeros(len(table), dtype=bool)
        for name in schema.required:
            lacking |= table.labels(name).is_missing()
        return Coded(lacking.view(np.uint8), ("all", None) if schema.required else ("all",))
    if len(factors) == 1:
        return factors[0]
    codes = np.zeros(len(table), dtype=np.intp)
    cells: list[tuple[object, ...]] = [()]
    for factor in factors:
        codes, seen = pd.factorize(codes * len(factor.labels) + factor.codes)
        cells = [(*cells[key // len(factor.labels)], factor.labels[key % len(factor.labels)]) for key in seen.tolist()]
    return Coded(codes, [None if None in cell else cell for cell in cells])


def _weights(table: Table, name: str | None, role: str, *, whole: bool) -> Array | None:
    if name is None:
        return None
    values = table.numbers(name).astype(float, copy=False)
    faulty = ~((values == 0) | (values > 1e-150) & (values < 1e150))
    need = "a number, 0 or more"
    if whole and not faulty.any():
        faulty, need = values != np.rint(values), "a whole number; for sampling weights use `weights`"
    if faulty.any():
        row = int(faulty.argmax())
        found = "is missing" if np.isnan(values[row]) else f"is {values[row]:g}"
        raise DataError(f"The `{role}` column {quoted(name)} {found} at {table.where(row)}. Each value must be {need}.")
    return values


def plan(source: Source, schema: Schema) -> Request:
    """Batches that fit the cache, unless the cost of each group or column needs more rows to be worth paying."""
    request = Request(schema.used, schema.measured, (*schema.by, *schema.categorical))
    if len(source.head) == source.n_rows and len(source.head) * len(schema.numeric) <= _CELLS_IN_CACHE:
        return request
    width = max(len(schema.numeric), 1)
    n_groups = len(groups_of(source.head, schema).compacted().labels)
    n_levels = sum(len(source.head.labels(name).labels) for name in schema.categorical)
    rows = max(_CELLS_IN_CACHE // width, 4096, 3000 * len(schema.categorical), 64 * n_levels, 128 * n_groups)
    rows = min(rows, 2**18, max(2**24 // width, 2048))
    if source.n_rows is not None:
        # Each worker holds a copy of its batch, and two where values are missing.
        # Together they stay under half of the input.
        rows = min(rows, max(source.n_rows // (4 * WORKERS), 8192 if width < 500 else 2048))
    return replace(request, rows=rows)
