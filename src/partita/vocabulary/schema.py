"""The role of each column, fixed once before the pass over the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from partita.vocabulary.phrases import joined, quoted

Label = Any
"""A group or a level: text, a number or a boolean; a tuple for crossed groups; None when missing."""

MISSING_LEVEL = "(missing)"
NOT_SAVED = {"saved": False}
"""Marks a field that stays out of saved files."""

# Reasons to set a column aside that more than one layer gives or reads.
EXCLUDED = "listed in `exclude`"
NOT_CHOSEN = "not listed in `variables`"
EMPTY = "empty"
NOT_NUMERIC = "not numeric"
NOT_CATEGORICAL = "not categorical"
ROW_NAMES = "an identifier or free text: it differs on nearly every row"


@dataclass(frozen=True)
class Schema:
    by: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    weights: str | None = None
    frequency: str | None = None
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """Unused columns, each with the reason."""
    orders: Mapping[str, tuple[Label, ...]] = field(default_factory=dict)
    """The declared order of levels, for the columns that have one."""
    declared: tuple[str, ...] = ()
    """Columns that the user or the data declares categorical, whatever they look like."""
    typed_as_text: bool = False
    """Labels came from a text file, where 1 and '1' cannot be told apart."""
    missing_words: tuple[str, ...] = ()
    """The words of a text file that were read as missing."""
    is_long_table: bool = False
    """Two columns are being crossed: a missing group is a level too, and counts need not be whole."""
    crosses_levels: bool = False
    """The summary also crosses the categorical variables with each other and with the numeric ones."""
    required: tuple[str, ...] = ()
    """Without groups: the categorical columns that a row must have to count."""
    notes: tuple[str, ...] = ()
    files: tuple[str, ...] = field(default=(), metadata=NOT_SAVED)
    """The files that were read, so that no output replaces one. They are never saved."""

    @property
    def measured(self) -> tuple[str, ...]:
        """The columns read as numbers."""
        return (*self.numeric, *(name for name in (self.weights, self.frequency) if name is not None))

    @property
    def used(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.by, *self.measured, *self.categorical)))

    @property
    def by_name(self) -> str:
        return " × ".join(self.by)

    @property
    def why_set_aside(self) -> str:
        """To end an error about having no variable left: a colon and each column's reason, or nothing."""
        reasons = joined(f"{quoted(name)} is {reason}" for name, reason in self.set_aside.items())
        return reasons and f": {reasons}"

    def without(self, reasons: Mapping[str, str]) -> Self:
        """The schema with more variables set aside."""
        return replace(
            self,
            numeric=tuple(name for name in self.numeric if name not in reasons),
            categorical=tuple(name for name in self.categorical if name not in reasons),
            set_aside={**self.set_aside, **reasons},
        )

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=tuple(dict.fromkeys((*self.notes, *notes))))
