"""What a column holds, judged from its cells: numbers, labels, dates or nothing."""

import re
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from partita.numerics import Array
from partita.sources.detect.census import CODE, Cells
from partita.sources.detect.flags import Flags, flags_of
from partita.sources.detect.limits import BELOW_A_LIMIT, UNDETECTED, without_signs
from partita.sources.detect.spelling import (
    Form,
    Spelling,
    Unit,
    common_unit,
    looks_like_number,
    matching,
    normalized,
    plain_numbers,
)
from partita.vocabulary.notes import Note

FEW_VALUES = 12
_SLIPS = 0.2
_MONTH = r"[^\W\d]{3,9}\.?"
_DATE = (
    rf"^(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{{4}})|\d\d?\.?[- ]{_MONTH}[- ](\d\d|\d{{4}})"
    rf"|{_MONTH} \d\d?,? \d{{4}})([ T]\d\d?:\d\d.*)?$|^\d\d?:\d\d:\d\d(\.\d+)?$"
)
_NUMBER_WITH_WORDS = r"^[<>~≤≥$€£¥]=? ?-?[\d.,]*\d\D{0,8}$|^-?[\d.,]*\d([ %€*°]\D{0,8})$|^-?\d+[.,]\d+\D{1,8}$"
_WORDED_POINT = r"^\d\d? ?[-–=:(] ?\pL|\pL.*[-–=:(] ?\d\d?\)?$"
_SHORT_UNIT = r"^-?\d+ ([a-zµ]{1,2}|[KM])$"
_DURATION_NAME = re.compile(r"duration|durée|dauer|elapsed|time.?(taken|spent)", re.IGNORECASE)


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
    unit: Unit | None = None
    has_fractions: bool = False
    gap_words: frozenset[str] = frozenset()
    """The words for a missing value that are among its cells."""
    flags: Flags | None = None
    """What may be flags. They are read as such only if `unit` says so."""

    @property
    def dropped_flags(self) -> Flags | None:
        return self.flags if self.unit is Form.FLAGGED else None

    def as_flagged(self) -> "Contents":
        assert self.flags
        return Contents(Holds.NUMBERS, None, self.flags.figures, Form.FLAGGED, True, self.gap_words, self.flags)


def contents_of(name: str, census: Cells, spelling: Spelling, *, is_numeric: bool = False) -> Contents:
    """With `is_numeric`, the user has said that the column stands for numbers."""
    (text, counts), (stored, stored_counts) = census.text.items(), census.stored.items()
    if not len(stored) and not is_numeric and (plain := _plainly(text, spelling)):
        return plain
    cells = normalized(text)
    is_gap = spelling.are_gaps(cells).to_numpy(zero_copy_only=False)
    gap_words = frozenset(filter(None, cells.filter(is_gap).to_pylist()))
    cells, counts = cells.filter(~is_gap), counts[~is_gap]
    figures, is_below = without_signs(cells)
    # Classes such as <18 and 18-25 are no limits.
    has_limits = bool(is_below.any() and (looks_like_number(figures) | matching(cells, UNDETECTED)).all())
    if spelling.below_limit is not None and is_below.any() and (has_limits or common_unit(figures)):
        cells, is_numeric = figures, is_numeric or has_limits
    if not len(cells):
        found = Contents(Holds.NUMBERS if len(stored) or is_numeric else Holds.NOTHING)
    elif is_numeric:
        found = _as_numbers(cells)
    elif not len(stored) and not matching(cells, r"\d").any():
        found = Contents(Holds.LABELS)
    else:
        found = _with_digits(name, cells, counts, stored.to_numpy(), stored_counts.sum(), spelling, bool(gap_words))
    if found.holds is Holds.LABELS and has_limits:
        found = found._replace(
            note=Note("limits_read_as_labels", name=name, cell=min(cells.filter(is_below).to_pylist()))
        )
    return found._replace(gap_words=gap_words, flags=flags_of(census, spelling))


def _plainly(text: Any, spelling: Spelling) -> Contents | None:
    """The two commonest cases, words and clean decimals, told without a pattern for each rarer one."""
    cells = [stripped for cell in text[:200].to_pylist() if (stripped := cell.strip())]
    are_words = all(cell[0].isalpha() and cell[-1] != ")" and not spelling.is_gap_word(cell) for cell in cells)
    if cells and len(text) < 200 and are_words and not re.search(r"(?im)\d{4}|^inf", "\n".join(cells)):
        return Contents(Holds.LABELS)
    has_fractions = spelling.untyped and spelling.separator == "," and any(re.search(r"\d\.\d", cell) for cell in cells)
    if has_fractions and plain_numbers(text, has_points=True) is not None:
        return Contents(Holds.NUMBERS, marked=text[:200], has_fractions=True)
    return None


def _as_numbers(cells: Any) -> Contents:
    if looks_like_number(cells).all():
        return Contents(Holds.NUMBERS, marked=cells, has_fractions=bool(matching(cells, r"\d[.,]\d").any()))
    if (found := common_unit(cells)) and looks_like_number(found[1]).all():
        return Contents(Holds.NUMBERS, None, found[1], found[0], has_fractions=True)
    # Beside plain numbers, '5 k' and '12 mg' are no points of a scale.
    has_units = matching(cells, _SHORT_UNIT).any() and (matching(cells, _SHORT_UNIT) | looks_like_number(cells)).all()
    form = None if has_units and looks_like_number(cells).any() else Form.of(cells)
    return Contents(Holds.NUMBERS, marked=cells.filter(looks_like_number(cells)), unit=form, has_fractions=True)


def _lists_codes(cells: Any, spelling: Spelling) -> bool:
    """Whether cells such as 1,3 list the codes of answers: in rising order, and each code in any place."""
    if not matching(cells, ",").any() or not matching(cells, r"^(0|[1-9]\d?(,[1-9]\d?)*)$").all():
        return False
    lists = [list(map(int, cell.split(","))) for cell in cells.to_pylist()]
    if max(map(len, lists)) > 2:
        return True
    firsts, pairs = {codes[0] for codes in lists}, [codes for codes in lists if len(codes) == 2]
    seconds = {second for _, second in pairs}
    is_mixed = len(pairs) >= 3 and len(seconds & firsts) >= max(2, 2 / 3 * len(seconds))
    return is_mixed and all(a < b for a, b in pairs) and spelling.separator != ";" and spelling.decimal != ","


def _has_codes(cells: Any, counts: Array) -> bool:
    """A leading zero marks a code, unless it is a slip: a rare 07 where short numbers are written as 7."""
    is_code = matching(cells, CODE)
    if not is_code.any() or not matching(cells.filter(is_code), r"^0\d$").all():
        return bool(is_code.any())
    return bool(_SLIPS * counts[matching(cells, r"^\d$")].sum() < counts[is_code].sum())


def _with_digits(
    name: str, cells: Any, counts: Array, stored: Array, n_stored: float, spelling: Spelling, is_gapped: bool
) -> Contents:
    """Distinct cells with digits in them, beside those stored as numbers."""
    total, is_number, n_distinct = counts.sum() + n_stored, looks_like_number(cells), len(cells) + len(stored)
    has_fractions = bool((matching(cells, r"\d[.,]\d") & is_number).any() or (stored % 1 != 0).any())
    if (not has_fractions and _has_codes(cells, counts)) or _lists_codes(cells, spelling):
        return Contents(Holds.LABELS)
    numbers = Contents(Holds.NUMBERS, marked=cells.filter(is_number), has_fractions=has_fractions)
    if is_number.all():
        if spelling.untyped:
            return numbers
        if has_fractions or is_gapped or n_stored:
            return numbers._replace(note=Note("text_read_as_numbers", name=name))
        return Contents(Holds.LABELS, Note("text_read_as_labels", name=name))
    # 01:30:00 may be a time of day, unless something says that it is not.
    is_lasting = _DURATION_NAME.search(name) or matching(cells, r"day|^(2[5-9]|[3-9]\d|\d{3,}):\d\d:").any()
    if is_lasting and not n_stored and matching(cells, Form.DURATION.value).all():
        return Contents(Holds.NUMBERS, Note("read_as_seconds", name=name), unit=Form.DURATION, has_fractions=True)
    if counts[matching(cells, _DATE)].sum() >= 0.9 * total:
        return Contents(Holds.DATES)
    # A few doses such as '10 mg' and '20 mg', each on many rows, are labels.
    is_measured = n_distinct > min(FEW_VALUES, total / 2) or matching(cells, r"\d[.,]\d").any()
    if is_measured and not n_stored and (found := common_unit(cells)) and looks_like_number(found[1]).all():
        return Contents(
            Holds.NUMBERS, Note("unit_dropped", name=name, unit="".join(found[0])), found[1], found[0], True
        )

    n_numbers, is_near = counts[is_number].sum() + n_stored, matching(cells, _NUMBER_WITH_WORDS) & ~is_number
    is_small = matching(cells, BELOW_A_LIMIT) | matching(cells, UNDETECTED)
    # However few the numbers, beside a limit such as <0.05 they are measurements, as are decimals beside n.d.
    has_fine_limit = matching(cells.filter(is_small), r"[.,]\d").any()
    if n_numbers and (is_number | is_small).all() and (has_fractions or has_fine_limit):
        return numbers
    # Many decimals beside one or two words are measurements, however often the words come.
    if has_fractions and n_distinct - np.count_nonzero(~is_number) >= 3 >= np.count_nonzero(~is_number):
        return numbers
    if n_numbers + counts[is_near].sum() <= total / 2 or not (n_numbers or n_distinct > FEW_VALUES):
        return Contents(Holds.LABELS)
    is_scale = n_distinct <= FEW_VALUES and ((counts >= 3) | matching(cells, _WORDED_POINT))[~is_number].all()
    is_code = np.count_nonzero(~is_number & ~is_near) > max(FEW_VALUES, 0.05 * n_distinct)
    if not has_fractions and (is_scale or is_code):
        words = sorted(cells.filter(~is_number).to_pylist())
        return Contents(Holds.LABELS, Note("numbers_with_words", name=name, words=words))
    # Reading it as numbers will fail, and list the cells that are not.
    return numbers
