"""Numbers and missing values as people type them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from partita.numerics import Array
from partita.vocabulary.errors import DataError

_SPREADSHEET_ERRORS = (
    *("#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"),
    *("#wert!", "#zahl!", "#bezug!", "#valeur!", "#nombre!", "#nom?"),
)
_USUAL_GAPS = ("na", "n/a", "n.a.", "nan", "<na>", "null", "none", "nil", "missing", "\\n", *_SPREADSHEET_ERRORS)
_PUNCTUATION_GAPS = (".", "..", "...", "-", "--", "–", "—", "?")
_SPACE = r"[ '’]"
_AFFIXES = (
    r"^(?P<before>[$€£¥]?) ?(?P<number>[-+]?[$€£¥]?[\d.,][\d.,' ]*?) ?(?P<after>[%$€£¥°‰]\D{0,3}| [^\d\s]\S{0,7}|)$"
)


@dataclass
class Discoveries:
    """What some rows showed of their spelling. Each chunk has its own, and the pass adds them up."""

    decimals: set[str] = field(default_factory=set)
    """The marks that cells showed while none was known."""
    gap_words: set[str] = field(default_factory=set)
    """The words found among numbers."""
    read_as_missing: set[tuple[str, str]] = field(default_factory=set)
    read_as_labels: set[tuple[str, str]] = field(default_factory=set)
    """Both are (column, word) pairs, for such words among labels."""

    def add(self, other: Self) -> None:
        for name, found in vars(self).items():
            found |= getattr(other, name)

    @property
    def calls_for_rereading(self) -> bool:
        return bool(self.decimals) or any(word in self.gap_words for _, word in self.read_as_labels)


@dataclass(frozen=True)
class Spelling:
    """How one source writes its numbers and its missing values, as far as is known."""

    decimal: str | None = None
    separator: str | None = None
    untyped: bool = False
    """The source stores no types, so text that looks like a number is one."""
    expects_counts: bool = False
    missing_values: frozenset[str] | None = None
    """The user's own, in place of the usual words."""
    gap_words: frozenset[str] = frozenset()
    """The words that the numbers use. Among labels, a usual word is missing only if it is one of these."""
    units: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """For a column whose cells all carry one unit: the text before and after the number."""

    def taught(self, whole: Self) -> Self:
        """The spelling of one piece or one file, with what has been learned of the whole source."""
        if self == whole:
            return self
        decimal = self.decimal or (whole.decimal if whole.separator == self.separator else None)
        return replace(self, decimal=decimal, gap_words=whole.gap_words, units=whole.units)

    def is_gap_word(self, text: str) -> bool:
        if self.missing_values is not None:
            return text in self.missing_values
        return text.lower() in _USUAL_GAPS + _PUNCTUATION_GAPS

    def are_gaps(self, text: Any) -> Any:
        if self.missing_values is not None:
            return pc.is_in(text, pa.array(["", *self.missing_values], text.type))
        return pc.is_in(pc.utf8_lower(text), pa.array(["", *_USUAL_GAPS, *_PUNCTUATION_GAPS], text.type))

    def hides_label(self, word: str) -> bool:
        """Whether a gap word means a missing value among labels too."""
        return self.missing_values is not None or word in self.gap_words or word.lower() in _SPREADSHEET_ERRORS

    @property
    def may_hide_labels(self) -> bool:
        return self.untyped or self.missing_values is not None

    @property
    def missing_numbers(self) -> list[float]:
        numbers = (word.replace(",", ".") for word in self.missing_values or ())
        return [float(word) for word in numbers if re.fullmatch(r"-?\d+(\.\d*)?([eE][-+]?\d+)?", word)]

    def parse(self, name: str, text: Any, found: Discoveries) -> tuple[Array, Array]:
        """The numbers, and which cells are neither numbers nor gaps."""
        if self.decimal == "." and name not in self.units and (plain := plain_floats(text)) is not None:
            return plain, np.zeros(len(text), dtype=bool)
        text = normalized(text)
        is_gap = pc.fill_null(self.are_gaps(text), False)
        found.gap_words.update(word for word in text.filter(is_gap).unique().to_pylist() if word)
        is_present = pc.and_not(text.is_valid(), is_gap)
        if name in self.units:
            text = _without_unit(text, *self.units[name])
        text = _with_plain_sign(text)
        if not (self.decimal or found.decimals) and (shown := self.shown_decimal([text])):
            found.decimals.add(shown)
        decimal = self.decimal or min(found.decimals, default=".")
        readable = pc.and_(is_present, pc.fill_null(_matches(text, decimal), False))
        digits = pc.replace_substring_regex(pc.if_else(readable, text, None), f"{_SPACE}|[{_other(decimal)}]", "")
        values = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64()).to_numpy(zero_copy_only=False)
        return values, pc.and_not(is_present, readable).to_numpy(zero_copy_only=False)

    def shown_decimal(self, columns: Iterable[Any], usual: str | None = None) -> str | None:
        """The mark that more cells can only be read with; failing that, the usual one, or the one that is implied."""
        cells = pa.chunked_array(list(columns), pa.large_string())
        marked = cells.filter(pc.match_substring_regex(cells, "[.,]"))
        point, comma = _matches(marked, "."), _matches(marked, ",")
        only_point, only_comma = (pc.sum(pc.and_not(*pair)).as_py() or 0 for pair in [(point, comma), (comma, point)])
        if only_point or only_comma:
            return "." if only_point >= only_comma else ","
        if not usual and (doubtful := marked.filter(point).unique().to_pylist()):
            return self._implied_decimal(doubtful, has_plain=len(marked) < len(cells) - cells.null_count)
        return usual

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
