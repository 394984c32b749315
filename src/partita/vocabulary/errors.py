"""What partita raises on bad input."""

from functools import partial
from typing import Any

from partita.vocabulary.notes import Note, catalogue


class _Coded(Exception):
    def __init__(self, code: str, /, **parameters: Any) -> None:
        # Like any exception, it can be made from a sentence of the caller's own.
        self.note = Note(code, **parameters) if parameters or code in catalogue() else Note("own_text", text=code)
        self.code, self.parameters = self.note.code, self.note.parameters
        super().__init__(str(self.note))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.code, **self.parameters), ()


class DataError(_Coded, ValueError):
    """The data or the options cannot be analysed. The message names the cause and the remedy.

    Programs can rely on its `code` and `parameters`, which do not change with the wording.
    """


class UnknownOption(DataError, TypeError):
    """A keyword that the function does not have, for which Python's own error is a TypeError."""


class DataWarning(_Coded, UserWarning):
    """The work was done, but some of it deserves a look, such as rows that could not be scored."""
