"""Which rows name the columns, and which give their wording."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from partita.sources.chunk import Place
from partita.sources.detect.cells import (
    Row,
    as_text,
    filled,
    is_filled,
    is_number,
    repeats_a_label,
    spread,
    usually_filled,
)
from partita.sources.detect.contrast import Looks, is_figure, looks_of
from partita.sources.detect.spelling import Spelling
from partita.vocabulary.errors import DataError

ROWS_TO_JUDGE = 60
PLACEHOLDERS = ("Response", "Open-Ended Response")
"""What SurveyMonkey writes under a question that has one column."""

_MOST_ROWS = 6
_TOO_MANY_RARE_ANSWERS = 5
_UNIT = re.compile(r"[(\[].*[)\]]|[^\d]*(\D[23]?|/\d+ ?\D+)")
_IMPORT_ID = re.compile(r"\{\s*[\"']ImportId[\"']\s*:")
_QUESTION_CODE = re.compile(r"([QV])(ID)?\d[\w.#]*")


class Header(NamedTuple):
    naming: list[Row]
    """The rows that name the columns, outermost first."""
    wording: Row | None
    top: int
    end: int
    """The header is `rows[top:end]`."""


def guessed_header(rows: Sequence[Row], spelling: Spelling, place: Place) -> Header:
    widest = _widest_position(rows[:ROWS_TO_JUDGE])
    for top in range(max(widest - _MOST_ROWS + 1, 0), widest):
        if _may_span(rows[top], rows[top + 1], rows[min(widest + 1, len(rows) - 1)]):
            end = _end_of_names(rows, top, spelling)
            # Headings over a row that names every column by itself add nothing.
            if end > max(top + 1, widest - 1) and not _names_all(rows[end - 1], rows[end:][:ROWS_TO_JUDGE]):
                return Header(list(rows[top:end]), None, top, end)
    if widest and _lacks_last_name(rows[widest - 1], rows[widest], rows[widest + 1 :][:ROWS_TO_JUDGE], spelling):
        widest -= 1
    names, below = rows[widest], rows[widest + 1 :][:ROWS_TO_JUDGE]
    if ids := [i for i, row in enumerate(below[:2]) if _holds_import_ids(row)]:
        return Header([names], below[0] if ids[0] else None, widest, widest + ids[0] + 2)
    if (end := _end_of_names(rows, widest, spelling)) > widest + 1:
        return Header(list(rows[widest:end]), None, widest, end)
    _refuse_headless(names, below, place)
    if below and _holds_wording(names, below[0], below[1:], spelling, place):
        return Header([names], below[0], widest, widest + 2)
    return Header([names], None, widest, widest + 1)


def stated_header(rows: Sequence[Row], lines: Sequence[int], spelling: Spelling, place: Place) -> Header:
    positions = sorted({_position_of(line, rows, place) for line in lines})
    top, end = positions[0], positions[-1] + 1
    # A line break in a question makes the lines hard to count, and this row is never data.
    end += any(map(_holds_import_ids, rows[end : end + 1]))
    naming = [rows[i] for i in positions if not _holds_import_ids(rows[i])] or [rows[top]]
    below = rows[end:][:ROWS_TO_JUDGE]
    if len(naming) == 2 and _names_all(naming[0], below) and not _count_placeholders(naming[1]):
        is_export = _are_codes(naming[0]) or _holds_import_ids(rows[end - 1])
        if is_export or _holds_wording(naming[0], naming[1], below, spelling, place):
            return Header(naming[:1], naming[1], top, end)
    return Header(naming, None, top, end)


def column_paths(naming: Sequence[Row], *, spreads: bool = True) -> list[tuple[str, ...]]:
    """Each column's names, from the outermost."""
    width = max(len(row.cells) for row in naming)
    levels = [[as_text(row.at(position)) for position in range(width)] for row in naming]
    # A name with nothing under it has one column.
    stops = {j for j in range(width) if not spreads or not any(level[j] for level in levels[1:])}
    return spread(levels, stops)


def holds_units(row: Row, below: Sequence[Row], spelling: Spelling) -> bool:
    """Whether the row has words, and no number, over the columns that hold numbers below it."""
    if len(below) < 2 or any(map(is_number, row.cells)) or repeats_a_label(row, below):
        return False
    over_numbers = [
        str(cell).strip()
        for position, cell in enumerate(row.cells)
        if 2 * sum(is_number(other.at(position)) for other in below) > len(below)
    ]
    words = [cell for cell in over_numbers if cell and cell[0] != ":" and not spelling.is_gap_word(cell)]
    if over_numbers and not words:
        return not is_filled(row.cells[0]) and all(cell == "-" for cell in over_numbers)
    # One unit may be written once for all the columns, on a row that has no label.
    is_for_all = len(filled(row)) == 1 and words == over_numbers[:1] and all(is_filled(other.at(0)) for other in below)
    return bool(words) and (2 * len(words) >= len(over_numbers) or is_for_all) and all(map(_UNIT.fullmatch, words))


def _last_line(row: Row) -> int:
    return row.line + sum(cell.count("\n") for cell in row.cells if isinstance(cell, str))


def _position_of(line: int, rows: Sequence[Row], place: Place) -> int:
    begun = [i for i, row in enumerate(rows) if row.line <= line]
    if not begun or _last_line(rows[begun[-1]]) < line:
        raise DataError("no_such_header", place=place.at(line))
    return begun[-1]


def _widest_position(rows: Sequence[Row]) -> int:
    """The first row that spans the table, looking no further than the first row of data."""
    taken = [filled(row) for row in rows]
    lower = rows[len(rows) // 2 :]
    # Under a short table, most of the last rows may be remarks or a legend.
    figures = [row for row in lower if any(map(is_number, row.cells)) and not any(map(is_number, rows[-1].cells))]
    samples = (lower, [row for row in lower if len(filled(row)) > 1], figures if len(figures) > 1 else [])
    used = max(*map(usually_filled, samples), [0], key=len)
    is_comment = [str(row.cells[0]).startswith("#") and len(row.cells) != len(rows[-1].cells) for row in rows]
    wide = [i for i, positions in enumerate(taken) if 2 * len(positions) > len(used) and not is_comment[i]]
    has_number = [any(map(is_number, row.cells)) for row in rows] + [False, False]
    for i in wide:
        # A title such as "Results, 2020" can be as wide as a narrow table.
        precedes_header = has_number[i : i + 3] == [True, False, True] and len(taken[i + 1]) == len(used) <= 3
        precedes_header = precedes_header and not any(map(is_figure, map(as_text, rows[i + 1].cells)))
        if precedes_header and not repeats_a_label(rows[i + 1], rows[i + 2 :]):
            return i + 1
        # Lines of `Key, value` are as wide as half of a narrow table. A blank line ends them.
        is_apart = i > 2 and rows[i].line > _last_line(rows[i - 1]) + 1
        if is_apart and max(map(len, taken[:i])) <= 2 < len(taken[i]) and taken[i][-1] >= max(used):
            return i
        if i != wide[0] and (has_number[i] or repeats_a_label(rows[i], rows[i + 1 :])):
            break
        # A header written by R lacks a field for the row names.
        is_one_short = len(taken[i]) == len(rows[i].cells) == max(used) and not has_number[i]
        if taken[i][-1] >= max(used) or (is_one_short and has_number[i + 1]):
            return i
    return wide[0] if wide else 0


def _may_span(row: Row, following: Row, data: Row) -> bool:
    """Whether a row above the widest could be part of the header, and is no title or `Key: value`."""
    positions = filled(row)
    if len(positions) > 2:
        return True
    is_title = len(positions) == 1 and positions[0] <= filled(data)[0]
    is_apart = following.line > _last_line(row) + 1 or len(row.cells) < len(following.cells) - 1
    return not (is_title or is_apart or as_text(row.cells[positions[0]]).endswith(":"))


def _lacks_last_name(above: Row, row: Row, below: Sequence[Row], spelling: Spelling) -> bool:
    """Whether the row is data, under a header that leaves its last column without a name."""
    is_one_short = len(above.cells) == len(row.cells) > 2 and filled(above) == filled(row)[:-1]
    if not is_one_short or row.line > _last_line(above) + 1:
        return False
    return {Looks.OVER_NUMBERS, Looks.NEW_LEVEL}.isdisjoint(looks_of(row, below, spelling).values())


def _names_all(row: Row, below: Sequence[Row]) -> bool:
    names = [as_text(row.at(position)) for position in usually_filled(below)]
    return all(names) and len(set(names)) == len(names) and not _count_placeholders(row)


def _count_placeholders(row: Row) -> int:
    return sum(cell in PLACEHOLDERS for cell in row.cells)


def _end_of_names(rows: Sequence[Row], top: int, spelling: Spelling) -> int:
    end, limit = top + 1, min(top + _MOST_ROWS, len(rows) - 1)
    while end < limit and _goes_on_naming(rows[top:end], rows[end], rows[end + 1 :][:ROWS_TO_JUDGE], spelling):
        end += 1
    return end


def _goes_on_naming(above: Sequence[Row], row: Row, below: Sequence[Row], spelling: Spelling) -> bool:
    """Whether the row tells apart columns that the rows above do not, and is unlike the data below."""
    paths = column_paths(above)
    first = min(filled(below[0])[0], filled(row)[0], filled(above[0])[0])
    alike = Counter(paths)
    unnamed = [j for j, path in enumerate(paths) if j > first and (not any(path) or alike[path] > 1)]
    unnamed = [j for j in [*unnamed, *range(len(paths), len(row.cells))] if is_filled(row.at(j))]
    if not unnamed and not _count_placeholders(row):
        return False
    looks = looks_of(row, below, spelling)
    spanned = {*unnamed, *(j - 1 for j in unnamed)}
    placeholders = [j for j in looks if row.cells[j] in PLACEHOLDERS and looks[j] not in (Looks.LEVEL, Looks.TICK)]
    if placeholders and (len(placeholders) > 2 or set(looks) <= {*placeholders, *spanned}):
        return True
    # A name may be written again under itself.
    kinds = [looks[j] for j in looks if all(row.cells[j] != other.at(j) for other in above)]
    has_no_label = as_text(row.at(first)) in ("", as_text(above[-1].at(first))) and first in usually_filled(below)
    if Looks.NUMBER in kinds:
        return has_no_label and _count_up([row.cells[j] for j in looks if looks[j] is Looks.NUMBER], len(spanned))
    names = {as_text(row.at(j)) for j in spanned}
    if not unnamed or Looks.LEVEL in kinds or len(names) < 2:
        return False
    if has_no_label:
        return Looks.OVER_NUMBERS in kinds or kinds.count(Looks.NEW_LEVEL) + kinds.count(Looks.TICK) > 1
    return sum(looks.get(j) is Looks.OVER_NUMBERS for j in spanned) > max(1, len(spanned) / 2)


def _count_up(numbers: Sequence[object], n_spanned: int) -> bool:
    """Whether the numbers are the points of a scale, such as 1, 2, 3, under each name that spans them."""
    texts = list(map(as_text, numbers))
    if not all(map(str.isdecimal, texts)) or not 3 <= len(texts) <= n_spanned:
        return False
    return len(set(texts)) > 1 and all(int(b) == int(a) + 1 or b == texts[0] != a for a, b in pairwise(texts))


def _holds_import_ids(row: Row) -> bool:
    return 2 * sum(isinstance(cell, str) and bool(_IMPORT_ID.match(cell)) for cell in row.cells) > len(filled(row))


def _are_codes(names: Row) -> bool:
    """Whether most names are like Q1, or like the V1 that goes with it in older exports."""
    letters = [found[1] for cell in names.cells if (found := _QUESTION_CODE.fullmatch(as_text(cell)))]
    return "Q" in letters and 2 * len(letters) >= len(filled(names))


def _holds_wording(names: Row, row: Row, below: Sequence[Row], spelling: Spelling, place: Place) -> bool:
    """Whether the row holds the questions that the names stand for."""
    if any(map(is_number, row.cells)) or row.cells == names.cells or len(filled(row)) < 0.8 * len(filled(names)):
        return False
    looks = looks_of(row, below, spelling)
    kinds, texts = Counter(looks.values()), {j: as_text(row.cells[j]) for j in looks}
    if kinds[Looks.NUMBER] or kinds[Looks.LEVEL] or 2 * len(set(texts.values())) <= len(texts):
        return False
    n_odd = kinds[Looks.OVER_NUMBERS] + kinds[Looks.NEW_LEVEL]
    n_echoes = sum(_letters(text) == _letters(as_text(names.at(j))) for j, text in texts.items())
    asked = [text for j, text in texts.items() if "?" in text and looks[j] in (Looks.OVER_NUMBERS, Looks.NEW_LEVEL)]
    # Rare answers are new levels too, and one of them may be "Why not?".
    is_long = any(text.count(" ") >= 2 for text in asked)
    are_phrases = all(" " in text for text in texts.values())
    asks = len(asked) > 1 or bool(asked and kinds[Looks.OVER_NUMBERS]) or (is_long and are_phrases)
    sentences = {text for j, text in texts.items() if looks[j] is Looks.OVER_NUMBERS and text.count(" ") >= 3}
    is_coded = _are_codes(names)
    if n_echoes > 1 or (n_odd > 1 and (asks or len(sentences) > 1)):
        return True
    if is_coded and (asks or (kinds[Looks.OVER_NUMBERS] and n_odd > 1)):
        return True
    if is_coded and (n_odd >= _TOO_MANY_RARE_ANSWERS or (n_odd > 1 and is_long)) and len(below) >= 10:
        raise DataError("header_unclear", place=place.at(row.line), first=names.line, second=row.line)
    return False


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold()) or text


def _refuse_headless(header: Row, below: Sequence[Row], place: Place) -> None:
    numbers = [cell for cell in header.cells if is_number(cell)]
    if not is_filled(header.cells[0]) or not numbers:
        return
    # Years, ages or wavelengths are fair column names. They follow a word, or there are many.
    values = np.array([float(re.findall(r"\d+(?:\.\d+)?", str(cell).replace(",", "."))[0]) for cell in numbers])
    steps, are_years = np.diff(values), ((values >= 1800) & (values <= 2100) & (values % 1 == 0)).all()
    is_even = len(steps) > 1 and steps[0] != 0 and (steps == steps[0]).all()
    is_scale = (steps > 0).all() and (not is_number(header.cells[0]) or len(numbers) > 8)
    are_names = are_years or is_even or is_scale or 2 * len(numbers) <= len(filled(header))
    if not are_names or repeats_a_label(header, [row for row in below if row.cells != header.cells]):
        raise DataError("no_header", place=place.at(header.line))
