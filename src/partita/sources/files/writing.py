"""Writing rows back out with new columns: as many rows as came in, with their cells as they were."""

import csv
import io
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.sources.chunk import Chunk
from partita.sources.columns import Kind, kind_of
from partita.sources.files.cells import as_cells, as_text, cast, common_schema, narrowed, stored_cells
from partita.sources.files.variables import StoredFile, Variable, joined
from partita.sources.source import Source
from partita.sources.streams import FileSet
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.output import table_format

Parts = Iterable[tuple[Chunk, pd.DataFrame]]
"""All the rows of a source in order, each slice with its new columns."""


def with_row_labels(data: Any) -> Any:
    """The data, where each pandas frame has its index as its first columns, unless that only numbers the rows."""
    if isinstance(data, list | tuple) and any(isinstance(part, pd.DataFrame) for part in data[:1]):
        return list(map(with_row_labels, data))
    if isinstance(data, Iterator) and not isinstance(data, io.IOBase) and not hasattr(data, "__arrow_c_stream__"):
        return map(with_row_labels, data)
    if not isinstance(data, pd.DataFrame):
        return data
    frame = data.copy(deep=False)
    for j, name in reversed(list(enumerate(data.index.names))):
        level = data.index.get_level_values(j)
        is_a_column = name in data.columns and level.equals(pd.Index(data[name]))
        if not is_a_column and (name is not None or level.dtype.kind not in "iu"):
            frame.insert(0, _unused("index" if name is None else str(name), frame.columns), level)
    return frame


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def write_rows(draft: Path, source: Source, parts: Parts, numeric: Collection[str]) -> list[Note]:
    """Returns what the format could not keep. Where it has types, typed cells of `numeric` columns become numbers."""
    kind, stored = table_format(draft), _stored_variables(source)
    try:
        if kind in ("csv", "tsv"):
            separator = "\t" if kind == "tsv" else ";" if source.spelling.separator == ";" else ","
            tables = _tables(source, parts, (), {x: stored_cells(stored[x], with_letters=True) for x in stored})
            _write_text(draft, tables, separator, source)
            return []
        tables = _tables(source, parts, numeric, {x: stored_cells(stored[x], with_letters=False) for x in stored})
        if kind == "parquet":
            _write_parquet(draft, (_with_plain_choices(table, len(source.names)) for table in tables))
            return note_on("missing_codes_dropped", (name for name in stored if stored[name].letters is not None))
        from partita.sources.files.statistical_writing import write_statistical

        return write_statistical(draft, kind, tables, source, stored)
    except pa.ArrowException as error:
        raise DataError("cannot_write_rows", kind=kind, cause=str(error)) from None


def _stored_variables(source: Source) -> Mapping[str, Variable]:
    """The variables of a statistical file, or those that several such files agree on."""
    files = []
    for file in (member[0]() for member in source.members) if isinstance(source, FileSet) else [source]:
        if not isinstance(file, StoredFile):
            return {}
        files.append(file.variables)
    if len(files) == 1:
        return files[0]
    shared = (name for name in source.names if all(name in file for file in files))
    return {name: variable for name in shared if (variable := joined([file[name] for file in files]))}


def _tables(source: Source, parts: Parts, numeric: Collection[str], stored: Mapping[str, Any]) -> Iterator[Any]:
    start = 0
    for rows, added in parts:
        columns = {
            name: stored[name].slice(start, len(rows)) if name in stored else _cells(rows, name, numeric, source)
            for name in source.names
        }
        for name, values in added.items():
            columns[_unused(str(name), columns)] = pa.array(values)
        start += len(rows)
        yield pa.table(columns)


def _cells(rows: Chunk, name: str, numeric: Collection[str], source: Source) -> Any:
    column, spelling = rows.columns[name], rows.spelling
    if not spelling.untyped:
        return as_cells(column)
    # A cell such as <0.05 is written as it came.
    if name not in numeric or kind_of(column) is not Kind.CELLS or spelling.below_limit is not None:
        return narrowed(as_cells(column, source.spelling.decimal or "."))
    if spelling.missing_numbers:
        # A number that stands for a missing value is written as it came.
        words = (
            x
            for x in spelling.missing_values or ()
            if not replace(spelling, missing_values=frozenset([x])).missing_numbers
        )
        rows = replace(rows, spelling=replace(spelling, missing_values=frozenset(words)))
    return as_cells(rows.numbers(name))


def _with_plain_choices(table: Any, n_old: int) -> Any:
    fields = [
        field.with_type(field.type.value_type) if j >= n_old and pa.types.is_dictionary(field.type) else field
        for j, field in enumerate(table.schema)
    ]
    return table.cast(pa.schema(fields))


def _write_text(path: Path, tables: Iterator[Any], separator: str, source: Source) -> None:
    with path.open("wb") as file:
        for i, table in enumerate(tables):
            if i == 0:
                _write_quoted(file, [table.column_names], separator)
            texts = [as_text(as_cells(column), source.spelling.decimal or ".") for column in table.columns]
            _write_lines(file, texts, separator)


def _write_lines(file: BinaryIO, texts: list[Any], separator: str) -> None:
    """Arrow quotes either all text or none, so rows that need some quotes go through the csv module."""
    import pyarrow.csv

    lines = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    try:
        pyarrow.csv.write_csv(pa.table(texts, names=[""] * len(texts)), lines, options)
        file.write(lines.getvalue())
    except pa.ArrowInvalid:
        cells = (pc.fill_null(text, "").to_numpy(zero_copy_only=False) for text in texts)
        _write_quoted(file, zip(*cells, strict=True), separator)


def _write_quoted(file: BinaryIO, rows: Iterable[Iterable[str]], separator: str) -> None:
    # The module quotes only those line ends that it writes itself, so it is given both.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), delimiter=separator, lineterminator="\r\n").writerows(rows)
    file.write("".join(f"{line[:-2]}\n" for line in lines).encode())


def _write_parquet(path: Path, tables: Iterator[Any]) -> None:
    import pyarrow.parquet as pq

    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            schema = common_schema(first.schema, table.schema if len(table) else first.schema)
            if schema != first.schema:
                break
            if len(table):
                writer.write_table(cast(table, schema))
        else:
            return
    # A file has one schema, so a wider type means writing the earlier rows again.
    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".partita-") as folder,
        pq.ParquetFile(shutil.copy(path, folder)) as earlier,
    ):
        rows = (cast(pa.table(batch), schema) for batch in earlier.iter_batches())
        _write_parquet(path, chain([schema.empty_table()], rows, [table], tables))
