"""What all results share: immutability, tables built on first use, and the hook to their presentation."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import pandas as pd

from partita.numerics import Array
from partita.summary import store
from partita.vocabulary.output import PathLike
from partita.vocabulary.phrases import joined, named, quoted
from partita.vocabulary.schema import EXCLUDED, NOT_CHOSEN, NOT_SAVED, Label, Schema

T = TypeVar("T")


class table(Generic[T]):
    """A cached property whose frame is handed out as a copy-on-write view, so that editing it is harmless."""

    def __init__(self, build: Callable[[Any], T]) -> None:
        self.build, self.__doc__ = build, build.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        key = f"_table_{self.build.__name__}"
        if key not in instance.__dict__:
            instance.__dict__[key] = self.build(instance)
        value = instance.__dict__[key]
        return cast(T, value if value is None else value.copy(deep=False))


def _present() -> Any:
    """The one way from a result to the layer below it, taken only when something is shown."""
    return import_module("partita.present")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    _extras: tuple["Result", ...] = field(default=(), kw_only=True, metadata=NOT_SAVED)

    key: ClassVar[str] = ""
    """What it is called when it is shown with another result."""

    exported: ClassVar[Any] = ()
    """The attributes that JSON and Excel output hold."""

    def including(self, *extras: "Result") -> Self:
        """This result, to be printed or written together with further ones, such as its cross-validation."""
        # A copy keeps the tables that are already built.
        together = copy(self)
        vars(together)["_extras"] = (*self._extras, *extras)
        return together

    @property
    def schema(self) -> Schema:
        """The columns as this result used them."""
        raise NotImplementedError

    @property
    def n(self) -> float:
        """How many rows were used."""
        raise NotImplementedError

    @property
    def notes(self) -> tuple[str, ...]:
        """Everything that was set aside, assumed or doubtful."""
        return (*set_aside_notes(self.schema), *self.schema.notes)

    @table
    def roles(self) -> pd.DataFrame:
        """Each column's role, and the reason where it was set aside."""
        schema = self.schema
        roles = dict.fromkeys(schema.by, "group") | dict.fromkeys(schema.numeric, "numeric")
        roles |= dict.fromkeys(schema.categorical, "categorical") | dict.fromkeys(schema.set_aside, "set aside")
        roles |= {name: role for name, role in [(schema.weights, "weights"), (schema.frequency, "frequency")] if name}
        reasons = [schema.set_aside.get(name, "") for name in roles]
        return pd.DataFrame({"role": roles.values(), "reason": reasons}, index=pd.Index(roles, name="column"))

    def __repr__(self) -> str:
        return self.to_text()

    def to_text(self, *, full: bool = False) -> str:
        """The printout; with `full`, every table that a report has."""
        return str(_present().text(self, full))

    def _repr_html_(self) -> str:
        return str(_present().notebook(self))

    def plot(self, kind: str | None = None, *, ax: Any = None, axes: Any = None, **options: Any) -> Any:
        """Draw the main plot, or another `kind`, on `ax` or on a new figure.

        `axes` numbers the factorial axes from 1, as in (1, 3). Returns matplotlib axes, or a figure for several panels.
        """
        return _present().plot(self, kind, ax, axes=axes, **options)

    def to_html(self, path: PathLike | None = None) -> str:
        """A report as one self-contained page. It is also written to `path`, if given."""
        return str(_present().to_html(self, path))

    def to_excel(self, path: PathLike) -> None:
        """Write a workbook with the findings and a sheet per table."""
        _present().to_excel(self, path)

    def to_json(self, path: PathLike | None = None) -> str:
        """Every table, unrounded, as strict JSON. It is also written to `path`, if given."""
        return str(_present().to_json(self, path))


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """A result that is a function of its summary and its options, and so can be saved without any row."""

    def save(self, path: PathLike) -> None:
        """Write the result to a file that `partita.load` reads."""
        store.save(self, path, self.schema.files)


def set_aside_notes(schema: Schema) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in schema.set_aside.items():
        if reason not in (EXCLUDED, NOT_CHOSEN):
            by_reason.setdefault(reason, []).append(name)
    return [f"Set aside {named(names)} ({reason})." for reason, names in by_reason.items()]


def weight_notes(schema: Schema, n: float, effective_n: float) -> list[str]:
    if schema.weights is None:
        return []
    return [
        f"With the sampling weights {quoted(schema.weights)}, the {n:,.0f} rows count for {effective_n:,.1f} in tests. "
        "Strata and clusters of the sample design are not modelled."
    ]


def lone_group_notes(groups: Sequence[Label], counts: Array) -> list[str]:
    lone = [quoted(group) for group, count in zip(groups, counts, strict=True) if count == 1]
    return [f"Only one row stands for the group {joined(lone)}: its spread is unknown."] if lone else []


def axis_names(count: int) -> "pd.Index[str]":
    return pd.Index([f"axis_{h}" for h in range(1, count + 1)], dtype=str)
