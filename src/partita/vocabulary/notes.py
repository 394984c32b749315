"""A message is a code and its parameters. Its wording is in messages.toml, and nowhere else."""

import string
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from partita.vocabulary.phrases import counted, joined, named, quoted, spelled_out


class Note(str):
    """A sentence about the data. It is a string, and programs can rely on its `code` and `parameters`."""

    code: str
    parameters: dict[str, Any]

    def __new__(cls, code: str, /, **parameters: Any) -> Self:
        parameters = {name: _kept(value) for name, value in parameters.items()}
        note = super().__new__(cls, _Wording().vformat(catalogue()[code], (), parameters).rstrip())
        note.code, note.parameters = code, parameters
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.code,), self.parameters

    def as_shown(self) -> dict[str, Any]:
        """The parameters, with a blank for each item that the sentence only counts: it may be a private cell."""
        shown = dict(self.parameters)
        for _, name, style, _ in _Wording().parse(catalogue()[self.code]):
            if name and style and style.startswith(("named", "joined")):
                kept = spelled_out(shown[name], *map(int, style.split()[1:]))
                shown[name] = (*kept, *("" for _ in shown[name][len(kept) :]))
        return shown


def note_on(code: str, names: Iterable[object], **parameters: Any) -> list[Note]:
    """The note about these names, or no note if there are none."""
    names = tuple(names)
    return [Note(code, names=names, **parameters)] if names else []


@cache
def catalogue() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))


def _kept(value: Any) -> Any:
    if isinstance(value, np.number):
        return value.item()
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else value


class _Wording(string.Formatter):
    """The styles that the top of messages.toml lists."""

    def format_field(self, value: Any, format_spec: str) -> str:
        match format_spec.split():
            case ["quoted"]:
                return quoted(value)
            case ["named", *most]:
                return named(value, *map(int, most))
            case ["joined", *most]:
                return joined(value, *map(int, most))
            case ["clauses"]:
                return "; ".join(value)
            case ["counted", noun]:
                return counted(value, noun)
            case ["worded"]:
                return Note(value)
        return format(value, format_spec)
