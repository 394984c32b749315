"""What a user may state about a file in place of what would be inferred."""

from dataclasses import dataclass
from typing import Any

from partita.sources.spelling import Gaps, Spelling
from partita.vocabulary.errors import DataError, require_choice
from partita.vocabulary.names import as_list

_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class FileOptions:
    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    missing_values: Any = None
    is_cross_table: bool = False
    """Rows of totals stay, to be checked against the cells."""

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("decimal", self.decimal, ".", ",")
        mark = self.field_separator
        if mark is not None and (len(mark.encode()) != 1 or mark in '"\r\n'):
            raise DataError(f"separator must be one character, such as ';', or 'tab'; got {self.separator!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise DataError(f"Unknown encoding {self.encoding!r}. Usual ones: utf-8, cp1252, utf-16.") from None

    @property
    def field_separator(self) -> str | None:
        return None if self.separator is None else _NAMED_SEPARATORS.get(self.separator, self.separator)

    def spelling(self) -> Spelling:
        stated = None if self.missing_values is None else frozenset(map(str, as_list(self.missing_values)))
        return Spelling(self.decimal, expects_counts=self.is_cross_table, gaps=Gaps(stated))
