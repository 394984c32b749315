"""Parquet and Arrow files, read a row group at a time and only in the columns needed."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from partita.sources.chunk import Chunk
from partita.sources.declarations import Declarations
from partita.sources.detect.spelling import Spelling
from partita.sources.frames import from_arrow, saved_index, saved_range, with_range
from partita.sources.source import HEAD_ROWS, Piece, Request, Source, ready
from partita.sources.streams import Stream

# Larger row groups are read in slices, by one thread.
_ROW_GROUP_CELLS = 2**23
# pandas tells Arrow of its types when it first converts one. Until then, saved periods are read as integers.
pa.array(pd.PeriodIndex([], freq="D").array)


class ParquetFile(Source):
    has_fixed_types = True

    def __init__(self, path: Path, spelling: Spelling) -> None:
        self.path = str(path)
        with pq.ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
            self.metadata, self.schema = file.metadata, file.schema_arrow
            top = next(file.iter_batches(HEAD_ROWS), None) or self.schema.empty_table()
        labels = saved_range(self.schema)
        self.labels = labels if labels is not None and len(labels) == self.metadata.num_rows else None
        first = from_arrow(self._labelled(top, 0), spelling)
        self.head, self.orders, self.n_rows = first.chunk, first.orders, self.metadata.num_rows
        self.declared = Declarations(index=saved_index(self.names, self.schema))

    def pieces(self, request: Request) -> Iterator[Piece]:
        if len(self.head) == self.n_rows:
            yield ready(self.head)
            return
        start = 0
        for group in range(self.metadata.num_row_groups):
            n_rows = self.metadata.row_group(group).num_rows
            if n_rows * len(request.names) <= _ROW_GROUP_CELLS:
                yield partial(self._row_group, group, start, request)
                start += n_rows
                continue
            with self._open(request) as file:
                for batch in file.iter_batches(max(request.rows, 65_536), [group], request.names):
                    yield ready(self._chunk(batch, start))
                    start += batch.num_rows

    def _row_group(self, group: int, start: int, request: Request) -> Chunk:
        with self._open(request) as file:
            return self._chunk(file.read_row_group(group, request.names, use_threads=False), start)

    def _open(self, request: Request) -> Any:
        """Text is read as the codes that Parquet stores, which saves hashing it again."""
        texts = (pa.string(), pa.large_string(), pa.string_view())
        labels = set(request.labels)
        coded = [field.name for field in self.schema if field.type in texts and field.name in labels]
        return pq.ParquetFile(self.path, metadata=self.metadata, read_dictionary=coded, pre_buffer=False)

    def _labelled(self, rows: Any, start: int) -> Any:
        return rows if self.labels is None else with_range(rows, self.labels, start)

    def _chunk(self, rows: Any, start: int) -> Chunk:
        rows = self._labelled(rows, start)
        columns = dict(zip(rows.schema.names, rows.columns, strict=True))
        return Chunk(columns, range(start, start + rows.num_rows), spelling=self.spelling)


class ArrowFile(Stream):
    def __init__(self, path: Path, spelling: Spelling, *, is_stream: bool) -> None:
        batches = partial(_arrow_batches, path, is_stream=is_stream)
        schema = next(batches()).schema
        labels = saved_range(schema)
        # A table that was filtered after it left pandas still carries the range of all its rows.
        if labels is not None and len(labels) == sum(batch.num_rows for batch in batches()):
            super().__init__(lambda _: _with_labels(batches(), labels), spelling)
        else:
            super().__init__(lambda _: batches(), spelling)
        self.declared = Declarations(index=saved_index(self.names, schema))


def _with_labels(batches: Iterator[Any], labels: pd.RangeIndex) -> Iterator[Any]:
    start = 0
    for batch in batches:
        yield with_range(batch, labels, start)
        start += batch.num_rows


def _arrow_batches(path: Path, *, is_stream: bool) -> Iterator[Any]:
    with pa.OSFile(str(path)) as file:
        reader = pa.ipc.open_stream(file) if is_stream else pa.ipc.open_file(file)
        yield reader.schema.empty_table()
        yield from reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
