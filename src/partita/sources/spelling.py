"""Numbers and missing values as people type them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.vocabulary.errors import DataError
from partita.vocabulary.phrases import quoted

_SPREADSHEET_ERRORS = (
    "#n/a",
    "#na",
    "#nv",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#null!",
    "#name?",
    "#wert!",
    "#zahl!",
    "#bezug!",
    "#valeur!",
    "#nombre!",
    "#nom?",
)
_USUAL_GAPS = ("na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n", *_SPREADSHEET_ERRORS)
_PUNCTUATION_GAPS = (".", "..", "...", "-", "--", "–", "—", "?")
_SPACE = r"[ '’]"
_AFFIXES = (
    r"^(?P<before>[$€£¥]?) ?(?P<number>[-+]?[$€£¥]?[\d.,][\d.,' ]*?) ?(?P<after>[%$€£¥°‰]\D{0,3}| [^\d\s]\S{0,7}|)$"
)


@dataclass
class Gaps:
    """The words that stand for a missing value. Among labels, a usual word counts only if numbers use it too."""

    stated: frozenset[str] | None = None
    among_numbers: set[str] = field(default_factory=set)
    among_labels: set[tuple[str, str]] = field(default_factory=set)
    """The (column, word) pairs that were read as missing."""

    def is_word(self, text: str) -> bool:
        return text.lower() in _USUAL_GAPS + _PUNCTUATION_GAPS if self.stated is None else text in self.stated

    def mask(self, text: Any) -> Any:
        if self.stated is not None:
            return pc.is_in(text, pa.array(["", *self.stated], text.type))
        return pc.is_in(pc.utf8_lower(text), pa.array(["", *_USUAL_GAPS, *_PUNCTUATION_GAPS], text.type))

    def hides_label(self, label: str, untyped: bool) -> bool:
        if self.stated is not None:
            return label in self.stated
        return untyped and (label in self.among_numbers or label.lower() in _SPREADSHEET_ERRORS)

    def stated_numbers(self) -> list[float]:
        numbers = (word.replace(",", ".") for word in self.stated or ())
        return [float(word) for word in numbers if re.fullmatch(r"-?\d+(\.\d*)?", word)]


class Parsed(NamedTuple):
    values: Array
    unreadable: Array
    gap_words: list[str]


@dataclass
class Spelling:
    """How one source writes its numbers. A file has one decimal mark, settled by the first cells that show it."""

    decimal: str | None = None
    separator: str | None = None
    untyped: bool = False
    """The source stores no types, so text that looks like a number is one."""
    expects_counts: bool = False
    gaps: Gaps = field(default_factory=Gaps)
    units: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a column whose cells all carry one unit: the text before and after the number."""

    def parse(self, name: str, text: Any) -> Parsed:
        if self.decimal == "." and name not in self.units and (plain := plain_floats(text)) is not None:
            return Parsed(plain, np.zeros(len(text), dtype=bool), [])
        text = normalized(text)
        is_gap = pc.fill_null(self.gaps.mask(text), False)
        gap_words = [word for word in text.filter(is_gap).unique().to_pylist() if word]
        is_present = pc.and_not(text.is_valid(), is_gap)
        if name in self.units:
            text = _without_unit(text, *self.units[name])
        text = _with_plain_sign(text)
        self.settle_decimal([text])
        decimal = self.decimal or "."
        readable = pc.and_(is_present, pc.fill_null(_matches(text, decimal), False))
        digits = pc.replace_substring_regex(pc.if_else(readable, text, None), f"{_SPACE}|[{_other(decimal)}]", "")
        values = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()).to_numpy(zero_copy_only=False)
        return Parsed(values, pc.and_not(is_present, readable).to_numpy(zero_copy_only=False), gap_words)

    def settle_decimal(self, columns: Iterable[Any]) -> None:
        """Take the mark that more cells can only be read with; failing that, the one the separator implies."""
        if self.decimal is not None:
            return
        cells = pa.chunked_array(list(columns), pa.large_string())
        marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
        point, comma = _matches(marked, "."), _matches(marked, ",")
        only_point, only_comma = (pc.sum(pc.and_not(*pair)).as_py() or 0 for pair in [(point, comma), (comma, point)])
        if only_point or only_comma:
            self.decimal = "." if only_point >= only_comma else ","
        elif doubtful := marked.filter(point).unique().to_pylist():
            self.decimal = self._implied_decimal(doubtful, has_plain=len(marked) < len(cells) - cells.null_count)

    def _implied_decimal(self, cells: list[str], *, has_plain: bool) -> str:
        """Every marked number looks like 1.234 or 1,234."""
        marks = {"," if "," in cell else "." for cell in cells}
        # Counts have no decimals, and what writes 500 does not write 1.2 as 1.200.
        hints_thousands = self.expects_counts or (has_plain and all(cell.endswith("0") for cell in cells))
        if self.separator == "," or (marks == {"."} and self.separator != ";" and not hints_thousands):
            return "."
        if self.separator == ";" and marks == {","} and not hints_thousands:
            return ","
        raise DataError(
            f"The mark in numbers such as {quoted(cells[0])} could be a decimal mark or a thousands mark. "
            "Set `decimal` to ',' or '.'."
        )


def normalized(text: Any) -> Any:
    """Without padding, and with the plain forms of wide digits and special spaces."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(_without_powers(text), "NFKC"), r"^[−–](\d)", r"-\1")
    return pc.utf8_trim_whitespace(text)


def looks_like_number(text: Any) -> Array:
    """Which normalized cells are numbers, with either decimal mark."""
    text = _with_plain_sign(text)
    return np.asarray(pc.or_(_matches(text, "."), _matches(text, ",")).to_numpy(zero_copy_only=False))


def common_unit(text: Any) -> tuple[tuple[str, str], Any] | None:
    """The unit that every normalized cell carries, as in '12 %' or '$5', and the cells without it."""
    parts = pc.extract_regex(text, _AFFIXES)
    if parts.null_count or len(parts.field("before").unique()) > 1 or len(parts.field("after").unique()) > 1:
        return None
    unit = (parts.field("before")[0].as_py(), parts.field("after")[0].as_py().strip())
    return (unit, parts.field("number")) if any(unit) else None


def _without_powers(text: Any) -> Any:
    # NFKC would turn 10² into 102.
    return pc.replace_substring_regex(text, r"(\d)([⁰¹²³⁴-⁹])", r"\1^\2")


def _without_unit(text: Any, before: str, after: str) -> Any:
    pattern = rf"^(-?)\Q{before}\E ?(.*?) ?\Q{after}\E$"
    return pc.if_else(pc.match_substring_regex(text, pattern), pc.replace_substring_regex(text, pattern, r"\1\2"), "")


def _with_plain_sign(text: Any) -> Any:
    """Accountants write −5 as (5) or 5-."""
    return pc.replace_substring_regex(text, r"^\((\d[\d.,' ]*)\)$|^(\d[\d.,' ]*)-$", r"-\1\2")


def _other(decimal: str) -> str:
    return "," if decimal == "." else "."


def _matches(text: Any, decimal: str) -> Any:
    whole = rf"(\d+|[1-9]\d{{0,2}}(({_SPACE}|[{_other(decimal)}])\d{{3}})+)"
    return pc.match_substring_regex(
        text, rf"^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"
    )


def plain_floats(text: Any) -> Array | None:
    """The numbers, if every cell is blank or written as a program would."""
    try:
        text = pc.if_else(pc.equal(text, ""), None, text)
        values = np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None
    # A spelled-out NaN is a word for a gap, which the caller must hear of.
    return values if np.count_nonzero(np.isnan(values)) == text.null_count else None
