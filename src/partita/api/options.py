"""The options that mean the same in every function."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, TypedDict

from partita.sources.files.options import FileOptions
from partita.sources.roles import Choices


class ReadOptions(TypedDict, total=False):
    sheet: str | int | None
    """A workbook's sheet, by name or counted from 1."""
    encoding: str | None
    separator: str | None
    decimal: str | None
    missing_values: Sequence[str | float] | str | float | None
    """The words or codes that mean a missing value, in place of the usual ones. A blank always does."""


class Options(ReadOptions, total=False):
    variables: Any
    """The columns to analyse; by default, all that can be."""
    exclude: Any
    categorical: Any
    """Columns to read as labels even if they hold numbers."""
    weights: Any
    """Sampling weights: a column, or one value per row. Their scale does not matter."""
    frequency: Any
    """How many times each row occurs."""


def split_options(
    options: Mapping[str, Any], by: Any = None, *, is_cross_table: bool = False
) -> tuple[Choices, FileOptions]:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"Unknown option {unknown[0]!r}. The shared options are {', '.join(Options.__annotations__)}.")

    def of(kind: Any) -> dict[str, Any]:
        return {field.name: options[field.name] for field in fields(kind) if field.name in options}

    return Choices(by, **of(Choices)), FileOptions(**of(FileOptions), is_cross_table=is_cross_table)
