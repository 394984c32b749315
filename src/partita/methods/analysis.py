"""MANOVA, discriminant analysis and description of the same groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from partita.methods.describe import Description
from partita.methods.discriminant import Discriminant
from partita.methods.manova import Manova
from partita.methods.result import Model
from partita.vocabulary.errors import DataError
from partita.vocabulary.schema import NOT_NUMERIC, Schema

T = TypeVar("T")
M = TypeVar("M", bound=Manova)
D = TypeVar("D", bound=Discriminant)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Model, Generic[M, D]):
    """All that applies. A part that does not is None, and the notes say why."""

    manova: M | None
    discriminant: D | None
    description: Description
    _why_absent: tuple[str, ...] = ()

    exported = (
        "manova",
        "discriminant",
        "description",
    )

    @property
    def schema(self) -> Schema:
        return self.description.schema

    def _required(self, part: T | None) -> T:
        if part is None:
            raise DataError(" ".join(self._why_absent))
        return part

    @property
    def n(self) -> int:
        return self.description.n

    @cached_property
    def notes(self) -> tuple[str, ...]:
        parts = [part.notes for part in (self.description, self.manova, self.discriminant) if part is not None]
        # The description uses the categorical columns that the other two set aside.
        notes = [note for notes in parts for note in notes if not note.endswith(f"({NOT_NUMERIC}).")]
        return (*self._why_absent, *dict.fromkeys(notes))
