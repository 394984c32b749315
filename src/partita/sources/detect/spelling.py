"""Numbers and missing values as people type them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.sources.detect.limits import without_signs
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import Label

_SPREADSHEET_ERRORS = (
    *("#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
    *("#wert!", "#zahl!", "#bezug!", "#valeur!", "#nombre!", "#nom?"),
)
_USUAL_GAPS = ("na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n", *_SPREADSHEET_ERRORS)
_PUNCTUATION_GAPS = (".", "..", "...", "-", "--", "–", "—", "?")
_GAP_WORDS = frozenset(_USUAL_GAPS + _PUNCTUATION_GAPS)
_SPACE = r"[ '’]"
_AFFIXES = (
    r"^(?P<before>[$€£¥]?) ?(?P<number>[-+]?[$€£¥]?[\d.,][\d.,' ]*?) ?(?P<after>[%$€£¥°‰]\D{0,3}| [^\d\s]\S{0,7}|)$"
)


_CLOCK = r"^(?:(?P<days>\d+) days?,? )?(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?$"
_DAY, _MONTH, _YEAR = r"(?P<day>[0-3]?\d)", r"(?P<month>0?\d|1[0-2])", r"(?P<year>\d{4})"
_TIME = r"(?P<time> \d\d?:\d\d(?::\d\d)?)?$"
# Not k or m, which multiply the number.
_LETTERS = r"(?:[bcdefinprsuz]{1,3}|[A-FPR])"
_FLAGGED = (
    r"^(?:(?P<figure>-?[\d.,' ]*\d)|(?P<mark>:|[xX]|\([xX]\)|\[[cuwxzX]\])) ?"
    rf"(?P<flag>{_LETTERS}|\({_LETTERS}\)|\[(?:{_LETTERS}|x)\]|\*{{1,3}}|[†‡]|)$"
)


class Form(Enum):
    """Text that is no number, but stands for one. Each has the pattern of its cells."""

    DURATION = _CLOCK
    DATE = rf"^{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}(?P<time>[ T].*)?$"
    DAY_FIRST = rf"^{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}{_TIME}"
    MONTH_FIRST = rf"^{_MONTH}[-/]{_DAY}[-/]{_YEAR}{_TIME}"
    CODE = r"^(?:\D*(?:[-–=:] |[=(]))?(?P<code>-?\d{1,3})(?:[ .:=)]\D*)?$"
    FLAGGED = _FLAGGED
    """A figure with a statistical office's flag, as in `130 p`, or a mark such as `:` in its place."""

    @classmethod
    def of(cls, cells: Any) -> "Form | None":
        """That of every cell. Dates that can be read with the day or the month first have none."""
        forms = [form for form in cls if form is not cls.FLAGGED and matching(cells, form.value).all()]
        return forms[0] if forms and not {cls.DAY_FIRST, cls.MONTH_FIRST} <= set(forms) else None

    @property
    def is_date(self) -> bool:
        return self in (Form.DATE, Form.DAY_FIRST, Form.MONTH_FIRST)

    def numbers(self, text: Any) -> Array:
        """Seconds, days since 1970, or the code in an answer such as '4 - Agree'."""
        if self.is_date:
            order = {Form.DATE: r"\1-\2-\3\4", Form.DAY_FIRST: r"\3-\2-\1\4", Form.MONTH_FIRST: r"\3-\1-\2\4"}
            text = pc.replace_substring_regex(text, self.value, order[self])
            dates = pd.to_datetime(text.to_pandas(), format="ISO8601", errors="coerce", utc=True)
            return np.asarray((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1))
        parts = pc.extract_regex(text, self.value).flatten()
        fields = [pc.if_else(pc.equal(x, ""), "0", x).cast(pa.float64()).to_numpy(zero_copy_only=False) for x in parts]
        return np.asarray(np.dot([86_400, 3600, 60, 1] if self is Form.DURATION else [1], fields))


Unit = tuple[str, str] | Form
"""The text before and after the number in every cell of a column, or the form that stands for it."""


@dataclass(frozen=True)
class Spelling:
    """How one source writes its numbers and its missing values, as far as is known."""

    decimal: str | None = None
    separator: str | None = None
    untyped: bool = False
    """The source stores no types, so text that looks like a number is one."""
    expects_counts: bool = False
    missing_values: frozenset[str] | None = None
    """The user's own, which hold everywhere."""
    gap_words: frozenset[str] = frozenset()
    """The usual words that the numbers use. Only those are missing among labels too, since NA may be a region."""
    units: Mapping[str, Unit] = field(default_factory=dict)
    steps: Mapping[str, Sequence[tuple[Label, float]]] = field(default_factory=dict)
    """For the columns whose words stand for numbers, each word with its number."""
    below_limit: float | None = None
    """The fraction of its limit that a cell such as <0.05 stands for."""

    def taught(self, whole: Self) -> Self:
        """The spelling of one piece or one file, with what has been learned of the whole source."""
        if self == whole:
            return self
        decimal = self.decimal or (whole.decimal if whole.separator == self.separator else None)
        return replace(self, decimal=decimal, gap_words=whole.gap_words, units=whole.units, steps=whole.steps)

    def is_gap_word(self, text: str) -> bool:
        """Whether it means a missing value among numbers."""
        return text.lower() in _GAP_WORDS or text in (self.missing_values or ())

    def are_gaps(self, text: Any) -> Any:
        is_usual = pc.is_in(pc.utf8_lower(text), pa.array(["", *_GAP_WORDS], text.type))
        if not self.missing_values:
            return is_usual
        return pc.or_(is_usual, pc.is_in(text, pa.array(list(self.missing_values), text.type)))

    @property
    def infers_gaps(self) -> bool:
        """Whether the numbers decide what a usual word means among labels. The user can list such words instead."""
        stated = self.missing_values
        return self.untyped and (
            stated is None or (bool(stated) and not {"", *_GAP_WORDS} & set(map(str.lower, stated)))
        )

    def hides_label(self, word: str) -> bool:
        if not word or word in (self.missing_values or ()):
            return True
        return (word in self.gap_words or (word[0] == "#" and word.lower() in _SPREADSHEET_ERRORS)) and self.infers_gaps

    @property
    def may_hide_labels(self) -> bool:
        return self.untyped or self.missing_values is not None

    @property
    def missing_numbers(self) -> list[float]:
        numbers = (word.replace(",", ".") for word in self.missing_values or ())
        return [float(word) for word in numbers if re.fullmatch(r"-?\d+(\.\d*)?([eE][-+]?\d+)?", word)]

    def parse(self, name: str, text: Any) -> tuple[Array, Array, list[str]]:
        """The numbers; the rows whose cells are neither numbers nor gaps; and the words that stood for gaps."""
        unit = self.units.get(name)
        if unit is None and (plain := plain_numbers(text, has_points=self.decimal == ".")) is not None:
            return plain, np.arange(0), []
        text = normalized(text)
        is_gap = pc.fill_null(self.are_gaps(text), False)
        gap_words = [word for word in text.filter(is_gap).unique().to_pylist() if word]
        text = pc.if_else(is_gap, None, text)
        text, is_below = (text, None) if self.below_limit is None else without_signs(text)
        if unit is Form.FLAGGED:
            text, unit = pc.replace_substring_regex(text, unit.value, r"\1"), None
            text = pc.if_else(pc.equal(text, ""), None, text)
        values = (
            unit.numbers(text)
            if isinstance(unit, Form)
            else self._numbers(_without_unit(text, *unit) if unit else text)
        )
        values = values if is_below is None else np.where(is_below, values * self.below_limit, values)
        return values, np.flatnonzero(np.isnan(values) & text.is_valid().to_numpy(zero_copy_only=False)), gap_words

    def _numbers(self, text: Any) -> Array:
        text = _with_plain_sign(text)
        decimal = self.decimal or shown_decimal([text]) or self.implied_decimal([text]) or "."
        digits = pc.if_else(pc.fill_null(_matches(text, decimal), False), text, None)
        digits = pc.replace_substring_regex(digits, f"{_SPACE}|[{_other(decimal)}]", "")
        return np.asarray(pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()).to_numpy(zero_copy_only=False))

    def implied_decimal(self, columns: Iterable[Any]) -> str | None:
        """The mark where every marked number looks like 1.234 or 1,234; None if no number has a mark."""
        cells = pa.chunked_array(list(columns), pa.large_string())
        marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
        doubtful = sorted(marked.filter(_matches(marked, ".")).unique().to_pylist())
        return (
            self._implied_decimal(doubtful, has_plain=len(marked) < len(cells) - cells.null_count) if doubtful else None
        )

    def _implied_decimal(self, cells: list[str], *, has_plain: bool) -> str:
        """Every marked number looks like 1.234 or 1,234."""
        marks = {"," if "," in cell else "." for cell in cells}
        # Counts have no decimals, and what writes 500 does not write 1.2 as 1.200.
        hints_thousands = self.expects_counts or (has_plain and all(cell.endswith("0") for cell in cells))
        if self.separator == "," or (marks == {"."} and self.separator != ";" and not hints_thousands):
            return "."
        if self.separator == ";" and marks == {","} and not hints_thousands:
            return ","
        raise DataError("ambiguous_decimal", cell=cells[0])


def shown_decimal(columns: Iterable[Any]) -> str | None:
    """The mark that more cells can only be read with, if any cell shows one."""
    cells = pa.chunked_array(list(columns), pa.large_string())
    marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
    point, comma = _matches(marked, "."), _matches(marked, ",")
    only_point, only_comma = (pc.sum(pc.and_not(*pair)).as_py() or 0 for pair in [(point, comma), (comma, point)])
    return None if not (only_point or only_comma) else "." if only_point >= only_comma else ","


def matching(text: Any, pattern: str) -> Array:
    return np.asarray(pc.fill_null(pc.match_substring_regex(text, pattern), False).to_numpy(zero_copy_only=False))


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


def plain_numbers(text: Any, *, has_points: bool) -> Array | None:
    """The numbers, if every cell is blank or written as a program would."""
    try:
        text = pc.if_else(pc.equal(text, ""), None, text)
        if not has_points and pc.any(pc.match_substring(text, ".")).as_py():
            return None
        values = np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None
    # A spelled-out NaN is a word for a gap, which the caller must hear of.
    return values if np.count_nonzero(np.isnan(values)) == text.null_count else None
