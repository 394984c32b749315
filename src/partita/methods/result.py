"""What all results share: immutability, tables built on first use, saving, and the hook to their presentation."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import Any, ClassVar, Generic, Self, TypeVar, Unpack, cast

import pandas as pd

from partita.numerics.threads import blas_for
from partita.rows.labels import group_index
from partita.rows.reader import Reader, Scorer
from partita.rows.snapshot import snapshot
from partita.store import archive
from partita.store.archive import Record
from partita.summary.parts.design import Design
from partita.summary.parts.quantiles import Quantiles
from partita.summary.summary import Summary
from partita.vocabulary import options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.scale_notes import scale_notes
from partita.vocabulary.schema import ROLES, Reason, Schema

T = TypeVar("T")


class cached_table(Generic[T]):
    """A cached property whose frame is handed out as a snapshot, so that editing it is harmless."""

    def __init__(self, build: Callable[[Any], T]) -> None:
        self.build, self.__doc__ = build, build.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        key = f"_table_{self.build.__name__}"
        if key not in instance.__dict__:
            with blas_for(instance._work if isinstance(instance, SummaryModel) else 0):
                instance.__dict__[key] = self.build(instance)
        value = instance.__dict__[key]
        return cast(T, value if value is None else snapshot(value))


def option(default: T, saved_as: str = "") -> T:
    """A field that is saved among a result's options. A file that lacks it gets this default, so it must not change."""
    return field(default=default, metadata={"saved_as": saved_as})


def presentation() -> Any:
    """The one way from a result to the layer below it, taken only when something is shown."""
    return import_module("partita.present")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What every analysis returns. It prints its findings, and holds its figures as pandas tables."""

    extras: tuple["Result", ...] = field(default=(), kw_only=True)
    """The further results that `including` added."""

    key: ClassVar[str]
    """What it is called in a saved file, and when it is shown with another result."""
    exported: ClassVar[Any] = ()
    """The attributes that JSON and Excel output hold."""

    def including(self, *extras: "Result") -> Self:
        """This result, to be printed or written together with further ones, such as its cross-validation."""
        if others := [type(extra).__name__ for extra in extras if not isinstance(extra, Result)]:
            raise DataError("wrong_kind", option="extras", expected="results", got=others[0])
        # A copy keeps the tables that are already built.
        together = copy(self)
        vars(together)["extras"] = (*self.extras, *extras)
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
    def notes(self) -> tuple[Note, ...]:
        """Everything that was set aside, assumed or doubtful."""
        by_reason: dict[Reason, list[str]] = {}
        for name, reason in self.schema.set_aside.items():
            if reason not in (Reason.EXCLUDED, Reason.NOT_CHOSEN):
                by_reason.setdefault(reason, []).append(name)
        set_aside = (Note("set_aside", names=names, reason=reason) for reason, names in by_reason.items())
        return (*set_aside, *self.schema.notes, *scale_notes(self.schema))

    @property
    def captions(self) -> dict[str, str]:
        """The wording shown for columns: the option `captions`, or else the file's variable labels or questions."""
        return dict(self.schema.captions)

    @cached_table
    def roles(self) -> pd.DataFrame:
        """Each column's role, and the reason where it was set aside."""
        schema = self.schema
        roles = dict.fromkeys(schema.by, "") | dict.fromkeys(schema.numeric, "numeric")
        roles |= dict.fromkeys(schema.categorical, "categorical") | dict.fromkeys(schema.set_aside, "set aside")
        roles |= {name: "question" for name in schema.questions if name not in roles}
        roles |= {name: ROLES[role].shown_as for role in reversed(ROLES) for name in schema.columns(role)}
        reasons = [str(Note(schema.set_aside[name])) if name in schema.set_aside else "" for name in roles]
        return pd.DataFrame({"role": roles.values(), "reason": reasons}, index=pd.Index(roles, name="column"))

    def __repr__(self) -> str:
        return self.to_text()

    @public
    def to_text(self, *, full: options.Full = False, title: options.Title = None) -> str:
        """The printout.

        Example:
            >>> "Llanedyrn" in pt.manova(pt.datasets.pottery(), by="Site").to_text(full=True)
            True
        """
        return str(presentation().text(self, full, title))

    def _repr_html_(self) -> str:
        return str(presentation().notebook(self))

    @public
    def plot(self, kind: options.PlotKind = None, **settings: Unpack[options.PlotOptions]) -> Any:
        """Draw a plot. Returns matplotlib axes, or a figure if it has several panels.

        Example:
            >>> pt.ca(pt.datasets.caith()).plot("asymmetric", axes=(1, 3)).get_xlabel()
            'Axis 1 (86.6%)'
        """
        return presentation().plot(self, kind, **settings)

    @public
    def to_html(self, path: options.AlsoTo = None, *, title: options.Title = None) -> str:
        """A report, as one self-contained page.

        Example:
            >>> page = pt.ca(pt.datasets.caith()).to_html("caith.html")
        """
        return str(presentation().to_html(self, path, title))

    @public
    def to_excel(self, path: options.File, *, title: options.Title = None) -> None:
        """Write a workbook with the findings and a sheet for each table.

        Example:
            >>> pt.ca(pt.datasets.caith()).to_excel("caith.xlsx")
        """
        presentation().to_excel(self, path, title)

    @public
    def to_docx(self, path: options.File, *, title: options.Title = None) -> None:
        """Write the report for Word, with Methods and Results paragraphs for a paper.

        Example:
            >>> pt.manova(pt.datasets.pottery(), by="Site").to_docx("pottery.docx", title="Romano-British pottery")
        """
        presentation().to_docx(self, path, title)

    @public
    def to_json(self, path: options.AlsoTo = None, *, title: options.Title = None) -> str:
        """Every table, unrounded, as strict JSON.

        Example:
            >>> import json
            >>> json.loads(pt.manova(pt.datasets.pottery(), by="Site").to_json())["n"]
            26
        """
        return str(presentation().to_json(self, path, title))


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """A result that can be saved without any row."""

    _reader: Reader = field(kw_only=True)

    @property
    def missing_values(self) -> tuple[str, ...] | None:
        """The codes for a missing value that were stated for the fitted rows. They hold for new rows too."""
        return self._reader.missing_values

    def scorers(self) -> list[Scorer]:
        """What `partita.predict` adds to each row."""
        raise DataError("not_a_model")

    @public
    def save(self, path: options.File) -> None:
        """Write the result to a file that `partita.load` reads.

        Example:
            >>> pt.ca(pt.datasets.caith()).save("caith.partita")
        """
        archive.save(self.record(), path, self.schema.files)

    def record(self) -> Record:
        chosen = {name: getattr(self, own) for name, own in self._option_fields().items()}
        return {"method": self.key, "options": chosen, "missing_values": self.missing_values, **self._contents()}

    @classmethod
    def from_record(cls, record: Record, results: Mapping[str, Any], reader: Reader) -> Self:
        """`results` are those that the record holds within it, already built."""
        chosen = {cls._option_fields()[name]: value for name, value in record.get("options", {}).items()}
        return cls(*cls._from_contents(record, results), **chosen, _reader=reader)

    @classmethod
    def _option_fields(cls) -> dict[str, str]:
        return {one.metadata["saved_as"] or one.name: one.name for one in fields(cls) if "saved_as" in one.metadata}

    def _contents(self) -> Record:
        raise NotImplementedError

    @classmethod
    def _from_contents(cls, record: Record, results: Mapping[str, Any]) -> tuple[Any, ...]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False)
class SummaryModel(Model):
    """A function of one tidy summary and of its options."""

    _summary: Summary

    @property
    def _work(self) -> int:
        """About how many multiplications its largest product or decomposition takes."""
        width = len(self._summary.schema.numeric) + sum(map(len, self._summary.levels))
        return width**2 * (width + len(self._summary.groups))

    @cached_table
    def all_groups(self) -> "pd.Index[Any]":
        """Every group of the data, even one that this method has no row of."""
        return group_index(self._summary.groups, self._summary.schema)

    def unit_counts(self, factor: str | None = None) -> "pd.Series[int] | None":
        """How many units have rows in each group, or at each level of one factor. None where rows are the units."""
        summary, design = self._summary, self._summary.part(Design)
        if not (summary.schema.unit and design and design.cells):
            return None
        labels, by = self.all_groups, summary.schema.by
        if factor and len(by) > 1:
            labels = pd.Index([cast(tuple[Any, ...], group)[by.index(factor)] for group in summary.groups])
        return pd.Series(design.cells.units).groupby(labels.take(design.cells.groups), sort=False).nunique()

    def _contents(self) -> Record:
        # The bins can hold every value, and a result is passed around more freely than a summary.
        return self._summary.without_part(Quantiles).record()

    @classmethod
    def _from_contents(cls, record: Record, results: Mapping[str, Any]) -> tuple[Any, ...]:
        return (Summary.from_record(record),)


def is_set_aside_for(note: Note, *reasons: Reason) -> bool:
    return note.code == "set_aside" and note.parameters["reason"] in reasons


def axis_names(count: int) -> "pd.Index[str]":
    return pd.Index([f"axis_{h}" for h in range(1, count + 1)], dtype=str)
