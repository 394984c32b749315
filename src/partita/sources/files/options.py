"""What a user may state about a file in place of what would be inferred."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from partita.sources.detect.spelling import Spelling
from partita.vocabulary.checking import refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import as_list
from partita.vocabulary.options import ReadOptions
from partita.vocabulary.transform import Transform

_OF_SOME_FORMATS = {"sheet", "header", "encoding", "separator"}
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class FileOptions:
    sheet: str | int | None = None
    header: Any = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    missing_values: Any = None
    below_limit: float | None = None
    is_cross_table: bool = False
    """Rows of totals stay, to be checked against the cells."""
    keeps_rows: bool = False
    """Blank rows, and last rows with one cell filled, stay: the output needs a row for each."""
    is_inherited: bool = False
    """They were given for the fitted rows, so new rows may have no use for them."""

    @classmethod
    def of(cls, options: Mapping[str, Any], *, is_cross_table: bool = False) -> Self:
        given: dict[str, Any] = {name: options.get(name) for name in ReadOptions.__annotations__}
        return cls(**given, is_cross_table=is_cross_table)

    def for_model(self, transform: Transform) -> Self:
        """New rows are read as the fitted ones were, unless the user says otherwise."""
        return replace(self, below_limit=transform.below_limit) if self.below_limit is None else self

    def require_used(self, subject: str, taken: Iterable[str]) -> None:
        """Refuse an option of some formats, if these data do not take it."""
        if not self.is_inherited and any(getattr(self, name) is not None for name in _OF_SOME_FORMATS):
            refuse_unused(vars(self), sorted(_OF_SOME_FORMATS.difference(taken)), subject)

    def __post_init__(self) -> None:
        mark = self.field_separator
        if mark is not None and (len(mark.encode()) != 1 or mark in '"\r\n'):
            raise DataError("bad_separator", got=self.separator)
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise DataError("unknown_encoding", got=self.encoding) from None

    @property
    def field_separator(self) -> str | None:
        return None if self.separator is None else _NAMED_SEPARATORS.get(self.separator, self.separator)

    def spelling(self) -> Spelling:
        stated = None if self.missing_values is None else frozenset(map(str, as_list(self.missing_values)))
        return Spelling(
            self.decimal, expects_counts=self.is_cross_table, missing_values=stated, below_limit=self.below_limit
        )
