"""A text file with more columns than rows, whose plain numbers are read as one matrix and not a column at a time."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.sources.chunk import Chunk, stack
from partita.sources.detect.spelling import matching, shown_decimal
from partita.sources.files.paths import reading_errors
from partita.sources.matrix_columns import MatrixColumns
from partita.sources.matrix_sources import COLUMNS_AT_AN_END, unremarkable
from partita.sources.source import Request, Source
from partita.vocabulary import limits

_FEWEST_COLUMNS = 200


class _Block(NamedTuple):
    values: Array
    is_plain: Array
    """For each column."""
    gap_words: dict[str, Array]
    """Each with the columns that use it."""


def held_if_wide(source: Source) -> Source:
    """The same rows in memory, if they are such a file's and fit. Any other column is still judged from its text."""
    width, n_rows = len(source.names), source.n_rows or source.expected_rows or 0
    most_rows = min(width, limits.MOST_CELLS_OF_WIDE_TEXT // max(width, 1))
    is_one_text = source.spelling.separator and len(source.files) == 1 and not source.has_folder_labels
    if not is_one_text or width < _FEWEST_COLUMNS or n_rows > most_rows:
        return source
    inner, spelling = source.names[COLUMNS_AT_AN_END:-COLUMNS_AT_AN_END], source.spelling
    decimal = spelling.decimal or shown_decimal([_end_to_end(source.glimpse, source.names)])
    work, blocks = partial(_block, inner, decimal or ("." if spelling.separator == "," else None)), []
    with reading_errors("the data"):
        with closing(source.map(Request(inner), work)) as found:
            for block in found:
                blocks.append(block)
                if sum(len(block.values) for block in blocks) > most_rows:
                    return source
        if not (is_plain := _plain_columns(blocks)).any():
            return source
        position = {name: j for j, name in enumerate(compress(inner, is_plain.tolist()))}
        chunks = list(source.map(Request([x for x in source.names if x not in position]), lambda rows: rows))
    matrix = np.vstack([blocks.pop(0).values.compress(is_plain, axis=1) for _ in range(len(blocks))])
    columns = MatrixColumns(matrix, position, stack(chunks).columns, dict.fromkeys(source.names))
    held = source.holding(Chunk(columns, [line for chunk in chunks for line in chunk.positions], source.head.place))
    held.learn(replace(held.spelling, decimal=decimal))
    held.stated = held.spelling
    if width > limits.MOST_BINNED_VARIABLES:
        held.declared = replace(held.declared, measured=frozenset(unremarkable(matrix, list(position))))
    return held


def _end_to_end(chunk: Chunk, names: Sequence[str]) -> Any:
    columns = (chunk.columns[name] for name in names)
    return pa.concat_arrays([part for column in columns for part in getattr(column, "chunks", [column])])


def _block(names: Sequence[str], decimal: str | None, chunk: Chunk) -> _Block:
    """A plain number is written as a program would, and is no code: it has no leading zero, and fits in a float."""
    cells, shape = _end_to_end(chunk, names), (len(names), len(chunk))
    fraction = rf"([{decimal}]\d+)?" if decimal else ""
    is_number = matching(cells, rf"^-?(0|[1-9]\d{{0,14}}){fraction}([eE][-+]?\d\d?\d?)?$")
    others = np.flatnonzero(~is_number)
    words = cells.take(others)
    is_odd = ~chunk.spelling.are_gaps(words).to_numpy(zero_copy_only=False)
    gap_words = {
        word: np.unique(others[np.asarray(pc.equal(words, word))] // len(chunk))
        for word in filter(None, words.filter(~is_odd).unique().to_pylist())
    }
    numbers = pc.if_else(is_number, cells, None) if others.size else cells
    numbers = pc.replace_substring(numbers, ",", ".") if decimal == "," else numbers
    values = pc.cast(numbers, pa.float64()).to_numpy(zero_copy_only=False).reshape(shape).T
    return _Block(values, np.bincount(others[is_odd] // max(len(chunk), 1), minlength=len(names)) == 0, gap_words)


def _plain_columns(blocks: Sequence[_Block]) -> Array:
    """The words that numbers use for a gap also hide labels. So for each word, one column stays text to show it."""
    is_plain = np.all([block.is_plain for block in blocks], axis=0)
    is_plain &= ~np.all([np.isnan(block.values).all(axis=0) for block in blocks], axis=0)
    showing = {
        word: own[0]
        for block in blocks
        for word, columns in block.gap_words.items()
        if (own := columns[is_plain[columns]]).size
    }
    is_plain[list(showing.values())] = False
    return np.asarray(is_plain)
