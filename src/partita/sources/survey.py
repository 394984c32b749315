"""What a column holds, judged from its values: numbers, labels, dates, or a different thing on every row."""

import math
import re
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from partita.numerics import Array
from partita.sources.columns import Kind, kind_of, split_cells
from partita.sources.source import DEEP_ROWS, Source
from partita.sources.spelling import Spelling, common_unit, looks_like_number, normalized, plain_floats
from partita.sources.table import Table, stack
from partita.vocabulary.phrases import named, quoted

_FEW = 12
_ID_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|idx|index|key)|id[ _.-].*|row\w*|obs|no\.?|nr\.?|n°|#|subject|case\w{0,3}|unnamed.*|column_1)"
    r"|.*[a-z]I[dD]|__index_level_\d+__"
)
_PLAIN_ID = re.compile(r"(?i:(.*[ _.-])?id)|.*[a-z]I[dD]")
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


class Finding(NamedTuple):
    holds: Holds
    note: str | None = None
    marked: Any = None
    """Cells that may show the decimal mark."""


def survey(source: Source, name: str, *, deep: bool) -> Finding:
    """With `deep`, a column that is blank in the head is read on until it shows something."""
    kind = kind_of(source.head.columns[name])
    if kind is not Kind.CELLS:
        return Finding(
            {Kind.NUMBER: Holds.NUMBERS, Kind.LABEL: Holds.LABELS, Kind.DATE: Holds.DATES}.get(kind, Holds.OBJECTS)
        )
    finding = _survey_cells(source.head, name)
    if deep and finding.holds is Holds.NOTHING and len(source.head) != source.n_rows:
        findings = (_survey_cells(table, name) for table in source.preview(name))
        return next((later for later in findings if later.holds is not Holds.NOTHING), finding)
    return finding


def _plainly(text: Any, stored: Array, spelling: Spelling) -> Finding | None:
    """The two commonest cases, words and clean decimals, told without a pattern for each rarer one."""
    if not np.isnan(stored).all():
        return None
    cells = [cell.strip() for cell in text.drop_null().unique()[:200].to_pylist()]
    cells = [cell for cell in cells if cell]
    are_words = all(cell[0].isalpha() and cell[-1] != ")" and not spelling.gaps.is_word(cell) for cell in cells)
    if 0 < len(cells) < 200 and are_words and not any(re.search(r"\d{4}|^inf", cell, re.IGNORECASE) for cell in cells):
        return Finding(Holds.LABELS)
    if (
        spelling.untyped
        and spelling.separator == ","
        and any("." in cell for cell in cells)
        and plain_floats(text) is not None
    ):
        return Finding(Holds.NUMBERS, marked=text.drop_null()[:200])
    return None


def _survey_cells(table: Table, name: str) -> Finding:
    spelling = table.spelling
    stored, text = split_cells(table.columns[name])
    if (plain := _plainly(text, stored, spelling)) is not None:
        return plain
    tally = text.drop_null().value_counts()
    cells, counts = normalized(tally.field("values")), tally.field("counts").to_numpy()
    is_gap = spelling.gaps.mask(cells).to_numpy(zero_copy_only=False)
    gap_words = [word for word in cells.filter(is_gap).to_pylist() if word]
    cells, counts = cells.filter(~is_gap), counts[~is_gap]
    stored = stored[~np.isnan(stored)]
    if not len(cells):
        finding = Finding(Holds.NUMBERS if len(stored) else Holds.NOTHING)
    elif not len(stored) and not pc.any(pc.match_substring_regex(cells, r"\d")).as_py():
        finding = Finding(Holds.LABELS)
    else:
        finding = _survey_digits(name, cells, counts, stored, spelling, bool(gap_words))
    if finding.holds is Holds.NUMBERS:
        spelling.gaps.among_numbers.update(gap_words)
    return finding


def _survey_digits(name: str, cells: Any, counts: Array, stored: Array, spelling: Spelling, gapped: bool) -> Finding:
    """Distinct cells with digits in them, beside those stored as numbers."""

    def matching(pattern: str) -> Array:
        return np.asarray(pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False))

    total, is_number = counts.sum() + len(stored), looks_like_number(cells)
    n_distinct = len(cells) + len(np.unique(stored))
    has_fractions = (matching(r"\d[.,]\d") & is_number).any() or (stored % 1 != 0).any()
    if not has_fractions and (matching(r"^0\d+$|^\d{16,}$")).any():
        return Finding(Holds.LABELS)
    numbers = Finding(Holds.NUMBERS, marked=cells.filter(is_number))
    if is_number.all():
        if spelling.untyped:
            return numbers
        if has_fractions or gapped or len(stored):
            return numbers._replace(note=f"{quoted(name)} holds numbers stored as text; they were read as numbers.")
        return Finding(Holds.LABELS, f"{quoted(name)} holds whole numbers stored as text; they were read as labels.")
    if counts[matching(_DATE)].sum() >= 0.9 * total:
        return Finding(Holds.DATES)
    # A few doses such as '10 mg' and '20 mg' are labels.
    is_measured = not len(stored) and (n_distinct > _FEW or matching(r"\d[.,]\d").any())
    if is_measured and (found := common_unit(cells)) and looks_like_number(found[1]).all():
        spelling.units[name] = found[0]
        return Finding(Holds.NUMBERS, f"{quoted(name)} was read as numbers in {quoted(''.join(found[0]))}.", found[1])

    n_numbers, is_near = counts[is_number].sum() + len(stored), matching(_NUMBER_WITH_WORDS) & ~is_number
    # Many decimals beside one or two words are measurements, however often the words come.
    if has_fractions and n_distinct - np.count_nonzero(~is_number) >= 3 >= np.count_nonzero(~is_number):
        return numbers
    if n_numbers + counts[is_near].sum() <= total / 2 or not (n_numbers or n_distinct > _FEW):
        return Finding(Holds.LABELS)
    is_scale = n_distinct <= _FEW and counts[~is_number].min() >= 3
    is_code = np.count_nonzero(~is_number & ~is_near) > max(_FEW, 0.05 * n_distinct)
    if not has_fractions and (is_scale or is_code):
        words = named(cells.filter(~is_number).to_pylist(), 2)
        return Finding(Holds.LABELS, f"{quoted(name)} mixes numbers with {words}, so all were read as labels.")
    # Reading it as numbers will stop at the first cell that is not one, and name it.
    return numbers


def names_rows(source: Source, name: str) -> bool:
    """Whether a numeric column is called an identifier and has many whole values, even if some repeat."""
    if not _PLAIN_ID.fullmatch(name):
        return False
    values = source.head.numbers(name)
    return _whole(values) and len(np.unique(values)) > max(_FEW, len(values) // 10)


def numbers_rows(source: Source, name: str) -> bool:
    """Whether a numeric column is an identifier: whole numbers, all different, too tightly packed for chance."""
    if not _distinct_and_whole(source.glimpse.numbers(name)):
        return False
    if not _distinct_and_whole(source.head.numbers(name)):
        return False
    deep = np.concatenate([table.numbers(name) for table in _deeper(source, name)])
    deep = deep[~np.isnan(deep)]
    if len(deep) < 3 or not _distinct_and_whole(deep):
        return False
    count, span = len(deep), float(deep.max()) - float(deep.min()) + 1
    log_chance_of_no_tie = np.log1p(-np.arange(count) / span).sum()
    return bool(_ID_NAME.fullmatch(name)) or log_chance_of_no_tie < math.log(1e-4)


def numbers_rows_of_groups(source: Source, name: str, by: str) -> bool:
    """Whether a numeric column counts 1, 2, 3, … afresh in each group."""
    if len(source.head) != source.n_rows or not _whole(source.glimpse.numbers(name)):
        return False
    groups, values = source.head.labels(by).compacted().codes, source.head.numbers(name)
    sizes = np.bincount(groups, minlength=1)
    counting = np.concatenate([np.arange(1, size + 1) for size in sizes])
    return bool(sizes.max() > _FEW and np.array_equal(values[np.lexsort([values, groups])], counting))


def _distinct_share(table: Table, name: str, least_rows: int) -> float:
    coded = table.labels(name)
    codes = coded.codes[~coded.is_missing()]
    return len(pd.unique(codes)) / len(codes) if len(codes) >= least_rows else 0.0


def differs_on_every_row(source: Source, name: str) -> bool:
    """Whether a column of labels is an identifier or free text. Declared categories need more rows to tell."""
    least_rows = 6 if kind_of(source.head.columns[name]) is Kind.CELLS else 50
    if _distinct_share(source.head, name, least_rows) < 0.9:
        return False
    return _distinct_share(stack([table.select([name]) for table in _deeper(source, name)]), name, least_rows) >= 0.9


def has_few_repeats(source: Source, name: str) -> bool:
    return len(source.head) == source.n_rows and _distinct_share(source.head, name, 100) > 0.5


def looks_like_codes(source: Source, name: str) -> bool:
    """A few whole numbers, each on many rows."""
    if not _whole(source.glimpse.numbers(name)):
        return False
    values = source.head.numbers(name)
    values = values[~np.isnan(values)]
    return _whole(values) and 2 <= len(np.unique(values)) <= min(10, len(values) // 4)


def _deeper(source: Source, name: str) -> list[Table]:
    if len(source.head) == source.n_rows:
        return [source.head]
    tables, wanted = [], DEEP_ROWS
    for table in source.preview(name):
        tables.append(table.slice(0, wanted))
        wanted -= len(tables[-1])
        if wanted <= 0:
            break
    return tables


def _whole(values: Array) -> bool:
    return values.dtype.kind != "f" or not (np.rint(values) != values)[~np.isnan(values)].any()


def _distinct_and_whole(values: Array) -> bool:
    if not _whole(values) or np.isinf(values).any():
        return False
    present = values[~np.isnan(values)]
    return len(pd.unique(present)) == len(present)
