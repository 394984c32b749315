"""Rows of raw cells, as a file or a sheet gives them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, compress, count
from typing import Any, NamedTuple

from partita.vocabulary.names import trimmed

_NUMBER = re.compile(r"[-+−]?[\d.,' \xa0\u202f]*\d([eE][-+]?\d+)?")
_RULE = re.compile(r"[-=_*~+ ]*(---|===|___|\*\*\*)[-=_*~+ ]*")


class Row(NamedTuple):
    line: int
    cells: list[Any]

    def at(self, position: int) -> Any:
        return self.cells[position] if position < len(self.cells) else ""


def is_filled(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def filled(row: Row) -> list[int]:
    is_text = set(map(type, row.cells)) == {str}
    return list(compress(count(), map(str.strip if is_text else is_filled, row.cells)))


def is_number(cell: Any) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None if isinstance(cell, str) else type(cell) in (int, float)


def is_year(cell: Any) -> bool:
    return re.fullmatch(r"(18|19|20)\d\d", as_text(cell)) is not None


def as_text(cell: Any) -> str:
    return "" if cell is None else trimmed(str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell))


def has_content(row: Row) -> bool:
    if row.cells and isinstance(last := row.cells[-1], str) and last[-1:].isalnum():
        return True
    first = next(filter(is_filled, row.cells), None)
    is_rule = isinstance(first, str) and _RULE.fullmatch(first) and _RULE.fullmatch("".join(map(str, row.cells)))
    return first is not None and not is_rule


def recurs(row: Row, position: int, others: Sequence[Row]) -> bool:
    return any(other.cells[position : position + 1] == row.cells[position : position + 1] for other in others)


def repeats_a_label(row: Row, others: Sequence[Row]) -> bool:
    """Whether the row starts with a word that other rows start with, as data do and headers do not."""
    return is_filled(row.cells[0]) and not is_number(row.cells[0]) and recurs(row, 0, others)


def usually_filled(rows: Sequence[Row]) -> list[int]:
    usage = Counter(chain.from_iterable(map(filled, rows)))
    return sorted(position for position, times in usage.items() if 2 * times > len(rows))


def spread(levels: Sequence[Sequence[str]], stops: Collection[int] = ()) -> list[tuple[str, ...]]:
    """The path of each line through levels of labels, of which the outer ones are written once for all they span.

    Nothing spreads from the lines in `stops`.
    """
    paths: list[tuple[str, ...]] = []
    for position, own in enumerate(zip(*levels, strict=True)):
        first = next((level for level, label in enumerate(own) if label), 0)
        paths.append((*paths[-1][:first], *own[first:]) if paths and position - 1 not in stops else own)
    return paths


def joined_path(path: Sequence[str]) -> str:
    return " / ".join(dict.fromkeys(filter(None, path)))
