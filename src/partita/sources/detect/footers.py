"""The last rows of a table that are not data: totals, statistics, remarks and legends."""

import re
from collections.abc import Sequence
from typing import Any

from partita.sources.chunk import Place
from partita.sources.detect.cells import Row, as_text, filled, is_number, recurs, usually_filled
from partita.vocabulary.names import folded, names_a_mean, names_a_statistic, names_a_total
from partita.vocabulary.notes import Note

_REMARK = re.compile(r"\*|(source|quelle|notes?|remarks?|fuente)\s*:", re.IGNORECASE)
_LEGEND = re.compile(
    r"((symbol )?l[eé]gende?|leyenda|(foot)?notes?|symbols?|key|(available |observation )?flags|special values?"
    r"|abbreviations|zeichenerklärung|sources?)\s*(:.*)?",
    re.IGNORECASE,
)
_SYMBOL = re.compile(r"[^\w\s]{1,3}|\S{1,3} ?[:=]|[(\[]\w{1,2}[)\]]")
_ROWS_TO_JUDGE = 200


def footer(body: Sequence[Row], place: Place, n_columns: int, *, keeps_totals: bool) -> list[Note]:
    """A note for each of the last rows that is not data."""
    end = _legend_start(body, n_columns)
    notes = [Note("legend_rows", place=place.at(body[end].line)) for _ in body[end:]]
    while (end := end - 1) > 0 and (code := _why_footer(body[end], body[:end], n_columns, keeps_totals)):
        notes.insert(0, Note(code, place=place.at(body[end].line), word=body[end].cells[filled(body[end])[0]]))
    # By itself a last row called SD or Max may be South Dakota or a name.
    codes = [note.code for note in notes if note.code != "legend_rows"]
    return notes[len(codes) :] if set(codes) == {"statistic_row"} else notes


def _legend_start(body: Sequence[Row], n_columns: int) -> int:
    """Where the last rows begin to explain symbols or footnotes; the end, if they do not."""
    start = len(body)
    while start > max(len(body) - _ROWS_TO_JUDGE, 1) and _may_explain(body[start - 1]):
        start -= 1
    for i in range(start, len(body)):
        above, (first, *rest) = body[max(i - _ROWS_TO_JUDGE, 0) : i], filled(body[i])
        word, is_last = as_text(body[i].cells[first]), i == len(body) - 1
        if rest:
            is_over_numbers = 2 * sum(is_number(row.at(rest[0])) for row in above) > len(above)
            opens = is_over_numbers and bool(_SYMBOL.fullmatch(word)) and " " in as_text(body[i].cells[rest[0]])
        else:
            # Without a colon, a word such as Key could be a label on a row with gaps.
            is_heading = ":" in word or (n_columns > 2 and len(usually_filled(above)) > 2)
            opens = is_heading and not is_last and bool(_LEGEND.fullmatch(word))
        if opens and not recurs(body[i], first, above):
            return i
    return len(body)


def _may_explain(row: Row) -> bool:
    _, *rest = filled(row)
    return len(rest) < 2 and all(isinstance(row.cells[j], str) and not is_number(row.cells[j]) for j in rest)


def _why_footer(row: Row, above: Sequence[Row], n_columns: int, keeps_totals: bool) -> str | None:
    first, *rest = filled(row)
    word = row.cells[first]
    if not isinstance(word, str) or is_number(word) or recurs(row, first, above):
        return None
    if not rest and (n_columns > 2 or _REMARK.match(word)):
        return "remark_row"
    if keeps_totals or not all(is_number(row.cells[j]) or row.cells[j] == word for j in rest):
        return None
    # A word that every key holds, as in F,TOTAL,BE, does not mark this row.
    is_total = names_a_total(word) and not all(names_a_total(other.at(first)) for other in above)
    if names_a_mean(word) or (is_total and (folded(word) == "total" or _outweighs(row, rest, above))):
        return "total_row"
    return "statistic_row" if names_a_statistic(word) else None


def _outweighs(row: Row, positions: Sequence[int], others: Sequence[Row]) -> bool:
    """Whether most of the row's numbers exceed all those above them, as sums do."""
    larger = [
        all(_whole_part(other.at(j)) < _whole_part(row.cells[j]) for other in others if is_number(other.at(j)))
        for j in positions
        if is_number(row.cells[j])
    ]
    return 2 * sum(larger) >= len(larger)


def _whole_part(cell: Any) -> float:
    return (
        abs(cell) if not isinstance(cell, str) else float(re.sub(r"[.,]\d{1,2}$|[.,]\d{4,}$|\D", "", cell.strip()) or 0)
    )
