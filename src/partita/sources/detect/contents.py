"""What a column holds, judged from its values: numbers, labels, dates or nothing."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from partita.numerics import Array
from partita.sources.chunk import Chunk
from partita.sources.columns import Kind, kind_of, split_cells
from partita.sources.detect.spelling import Spelling, common_unit, looks_like_number, normalized, plain_floats
from partita.sources.source import Source
from partita.vocabulary.notes import Note

FEW_VALUES = 12
_MONTH = r"[^\W\d]{3,9}\.?"
_DATE = (
    rf"^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})|\d\d?\.?[- ]{_MONTH}[- ](\d\d|\d{{4}})"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.*)?$|^\d\d?:\d\d:\d\d(\.\d+)?$"
)
_NUMBER_WITH_WORDS = r"^[<>~≤≥$€£¥]=? ?-?[\d.,]*\d\D{0,8}$|^-?[\d.,]*\d([ %€*°]\D{0,8})$|^-?\d+[.,]\d+\D{1,8}$"


class Holds(Enum):
    NUMBERS = auto()
    LABELS = auto()
    NOTHING = auto()
    DATES = auto()
    OBJECTS = auto()


class Contents(NamedTuple):
    holds: Holds
    note: Note | None = None
    marked: Any = None
    """Cells that may show the decimal mark."""
    gap_words: Sequence[str] = ()
    unit: tuple[str, str] | None = None


def examine(source: Source, names: Sequence[str]) -> dict[str, Contents]:
    """What these columns hold. The source learns from them how it writes numbers and gaps.

    A text file has one way to write both, so all of its columns are examined.
    """
    spelling, wanted = source.spelling, set(names)
    found = {
        name: _contents(source, name, deep=name in wanted) for name in (source.names if spelling.untyped else names)
    }
    marked = [contents.marked for contents in found.values() if contents.marked is not None]
    source.learn(
        replace(
            spelling,
            decimal=spelling.decimal or (spelling.shown_decimal(marked) if marked else None),
            gap_words=spelling.gap_words.union(*(contents.gap_words for contents in found.values())),
            units={**spelling.units, **{name: contents.unit for name, contents in found.items() if contents.unit}},
        )
    )
    return found


def learn_decimal(source: Source, usual: str | None) -> None:
    if source.spelling.untyped and not source.spelling.decimal:
        found = (_contents(source, name, deep=False) for name in source.names)
        marked = [contents.marked for contents in found if contents.marked is not None]
        source.learn(replace(source.spelling, decimal=source.spelling.shown_decimal(marked, usual)))


def _contents(source: Source, name: str, *, deep: bool) -> Contents:
    """With `deep`, a column that is blank in the head is read on until it shows something."""
    kind = kind_of(source.head.columns[name])
    if kind is not Kind.CELLS:
        return Contents(
            {Kind.NUMBER: Holds.NUMBERS, Kind.LABEL: Holds.LABELS, Kind.DATE: Holds.DATES}.get(kind, Holds.OBJECTS)
        )
    contents = _cell_contents(source.head, name)
    if deep and contents.holds is Holds.NOTHING and len(source.head) != source.n_rows:
        below = (_cell_contents(chunk, name) for chunk in source.preview(name))
        return next((later for later in below if later.holds is not Holds.NOTHING), contents)
    return contents


def _plainly(text: Any, stored: Array, spelling: Spelling) -> Contents | None:
    """The two commonest cases, words and clean decimals, told without a pattern for each rarer one."""
    if not np.isnan(stored).all():
        return None
    cells = [cell.strip() for cell in text.drop_null().unique()[:200].to_pylist()]
    cells = [cell for cell in cells if cell]
    are_words = all(cell[0].isalpha() and cell[-1] != ")" and not spelling.is_gap_word(cell) for cell in cells)
    if 0 < len(cells) < 200 and are_words and not any(re.search(r"\d{4}|^inf", cell, re.IGNORECASE) for cell in cells):
        return Contents(Holds.LABELS)
    if (
        spelling.untyped
        and spelling.separator == ","
        and any("." in cell for cell in cells)
        and plain_floats(text) is not None
    ):
        return Contents(Holds.NUMBERS, marked=text.drop_null()[:200])
    return None


def _cell_contents(chunk: Chunk, name: str) -> Contents:
    spelling = chunk.spelling
    stored, text = split_cells(chunk.columns[name])
    if (plain := _plainly(text, stored, spelling)) is not None:
        return plain
    tally = text.drop_null().value_counts()
    cells, counts = normalized(tally.field("values")), tally.field("counts").to_numpy()
    is_gap = spelling.are_gaps(cells).to_numpy(zero_copy_only=False)
    gap_words = [word for word in cells.filter(is_gap).to_pylist() if word]
    cells, counts = cells.filter(~is_gap), counts[~is_gap]
    stored = stored[~np.isnan(stored)]
    if not len(cells):
        contents = Contents(Holds.NUMBERS if len(stored) else Holds.NOTHING)
    elif not len(stored) and not pc.any(pc.match_substring_regex(cells, r"\d")).as_py():
        contents = Contents(Holds.LABELS)
    else:
        contents = _digit_contents(name, cells, counts, stored, spelling, bool(gap_words))
    return contents._replace(gap_words=gap_words) if contents.holds is Holds.NUMBERS else contents


def _digit_contents(name: str, cells: Any, counts: Array, stored: Array, spelling: Spelling, gapped: bool) -> Contents:
    """Distinct cells with digits in them, beside those stored as numbers."""

    def matching(pattern: str) -> Array:
        return np.asarray(pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False))

    total, is_number = counts.sum() + len(stored), looks_like_number(cells)
    n_distinct = len(cells) + len(np.unique(stored))
    has_fractions = (matching(r"\d[.,]\d") & is_number).any() or (stored % 1 != 0).any()
    if not has_fractions and (matching(r"^0\d+$|^\d{16,}$")).any():
        return Contents(Holds.LABELS)
    numbers = Contents(Holds.NUMBERS, marked=cells.filter(is_number))
    if is_number.all():
        if spelling.untyped:
            return numbers
        if has_fractions or gapped or len(stored):
            return numbers._replace(note=Note("text_read_as_numbers", name=name))
        return Contents(Holds.LABELS, Note("text_read_as_labels", name=name))
    if counts[matching(_DATE)].sum() >= 0.9 * total:
        return Contents(Holds.DATES)
    # A few doses such as '10 mg' and '20 mg' are labels.
    is_measured = not len(stored) and (n_distinct > FEW_VALUES or matching(r"\d[.,]\d").any())
    if is_measured and (found := common_unit(cells)) and looks_like_number(found[1]).all():
        return Contents(Holds.NUMBERS, Note("unit_dropped", name=name, unit="".join(found[0])), found[1], unit=found[0])

    n_numbers, is_near = counts[is_number].sum() + len(stored), matching(_NUMBER_WITH_WORDS) & ~is_number
    # Many decimals beside one or two words are measurements, however often the words come.
    if has_fractions and n_distinct - np.count_nonzero(~is_number) >= 3 >= np.count_nonzero(~is_number):
        return numbers
    if n_numbers + counts[is_near].sum() <= total / 2 or not (n_numbers or n_distinct > FEW_VALUES):
        return Contents(Holds.LABELS)
    is_scale = n_distinct <= FEW_VALUES and counts[~is_number].min() >= 3
    is_code = np.count_nonzero(~is_number & ~is_near) > max(FEW_VALUES, 0.05 * n_distinct)
    if not has_fractions and (is_scale or is_code):
        words = cells.filter(~is_number).to_pylist()
        return Contents(Holds.LABELS, Note("numbers_with_words", name=name, words=words))
    # Reading it as numbers will stop at the first cell that is not one, and name it.
    return numbers
