"""Some rows of a table: groups and levels as codes, and variables as numbers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar, cast

import numpy as np

from partita.numerics import Array
from partita.numerics.runs import subtract_line
from partita.rows.units import Units
from partita.vocabulary.schema import Label, Schema

T = TypeVar("T")


@dataclass(frozen=True)
class Coded:
    """Labels as positions in a list. The label None marks missing values; unused labels are allowed."""

    codes: Array
    labels: Sequence[Label]
    numbers: Sequence[float] | None = None
    """The number behind each label, if the labels lie on a scale. NaN for none, as for a refusal."""
    stored: Sequence[Label] | None = None
    """The code that a file stores for each label, a refusal's too."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)(self.codes[rows], self.labels, self.numbers, self.stored)

    def compacted(self) -> Self:
        """With each label once, and only the labels in use."""
        used = self._used()
        labels, (positions,) = unite([[self.labels[code] for code in used.tolist()]])
        if len(labels) == len(self.labels):
            return self
        recode = np.zeros(len(self.labels), dtype=np.int32)
        recode[used] = positions
        return type(self)(recode.take(self.codes), labels)

    def _used(self) -> Array:
        if len(self.labels) == 1:
            return np.arange(min(len(self), 1))
        # Most labels show in the first rows, and to look for a few others is much faster than to count all.
        is_used = np.bincount(self.codes[:1024], minlength=len(self.labels)) > 0
        (unseen,) = (~is_used).nonzero()
        if len(unseen) > 8:
            return np.flatnonzero(np.bincount(self.codes))
        is_used[unseen] = [(self.codes == code).any() for code in unseen.tolist()]
        return np.flatnonzero(is_used)

    def is_missing(self) -> Array:
        return np.array([label is None for label in self.labels], dtype=bool).take(self.codes)


def unite(label_lists: Sequence[Sequence[Label]]) -> tuple[tuple[Label, ...], list[Array]]:
    """The distinct labels of several lists, and where each list's labels stand among them."""
    position: dict[Label, int] = {}
    codes = [
        np.array([position.setdefault(label, len(position)) for label in labels], dtype=np.intp)
        for labels in label_lists
    ]
    return tuple(position), codes


@dataclass(frozen=True)
class Numbers:
    """Numeric variables, left in the layout they came in: one row-major matrix, or a list of columns."""

    values: Array | list[Array]
    n_rows: int
    kept: Array | None = None
    """The positions of the rows that count, if not all do."""

    @property
    def is_row_major(self) -> bool:
        return isinstance(self.values, np.ndarray)

    def column(self, j: int) -> Array:
        column = self.values[:, j] if isinstance(self.values, np.ndarray) else self.values[j]
        return (column if self.kept is None else column[self.kept]).astype(float, copy=False)

    def take(self, rows: Array | slice) -> Array:
        """A float64 matrix of these rows. It is new, unless it is read-only."""
        rows = rows if self.kept is None else self.kept[rows]
        if isinstance(self.values, np.ndarray):
            if isinstance(rows, slice):
                (matrix := self.values[rows]).flags.writeable = False
                return matrix.astype(float, copy=False)
            return self.values.take(rows, axis=0).astype(float, copy=False)
        if isinstance(rows, slice):
            return np.array([column[rows] for column in self.values], dtype=float).T
        matrix = np.empty((len(self.values), len(rows)))
        for line, column in zip(matrix, self.values, strict=True):
            if column.dtype == float:
                column.take(rows, out=line, mode="clip")
            else:
                line[:] = column.take(rows)
        return matrix.T

    def count_gaps(self, besides: Collection[int] = ()) -> Array:
        """For each row that counts, how many variables it lacks, besides those at these positions."""
        counts = self._gaps_in_all_rows(besides)
        return counts if self.kept is None else counts[self.kept]

    def _gaps_in_all_rows(self, besides: Collection[int]) -> Array:
        if isinstance(self.values, np.ndarray):
            rows, columns = np.divmod(np.flatnonzero(np.isnan(self.values)), self.values.shape[1])
            return np.bincount(rows[~np.isin(columns, list(besides))], minlength=self.n_rows)
        counts = np.zeros(self.n_rows, np.min_scalar_type(len(self.values)))
        for column in (column for j, column in enumerate(self.values) if j not in besides):
            counts += np.isnan(column).view(np.uint8)
        return counts

    def minus(self, centre: Array) -> Array:
        """A new float64 matrix of all rows, measured from `centre`."""
        if isinstance(self.values, np.ndarray):
            matrix = subtract_line(self.values, centre, out=np.empty(self.values.shape))
        else:
            matrix = np.empty((len(self.values), self.n_rows)).T
            for line, column, origin in zip(matrix.T, self.values, centre, strict=True):
                np.subtract(column, origin, out=line)
        return matrix if self.kept is None else matrix[self.kept]


@dataclass(frozen=True)
class Batch:
    """Those rows of a chunk that count."""

    schema: Schema
    groups: Coded
    levels: Sequence[Coded]
    numbers: Numbers
    roles: Mapping[str, Array]
    """The weights and the frequencies, if they were given."""
    ungrouped: float = 0
    weightless: float = 0
    units: Units | None = None
    """With a survey design, the units of all the chunk's rows."""
    unit_codes: Array | None = None
    """Each row's position among them."""
    totals: Array | None = None
    """With a composition, the sum of its parts on all the chunk's rows."""
    _built: dict[Any, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def kept(self) -> Array:
        """Where these rows stand in the chunk."""
        return np.arange(len(self)) if self.numbers.kept is None else self.numbers.kept

    @property
    def frequency(self) -> Array:
        return self.roles["frequency"] if "frequency" in self.roles else np.ones(len(self))

    @property
    def weights(self) -> Array:
        return self.roles["weights"] if "weights" in self.roles else np.ones(len(self))

    @property
    def layers(self) -> Array | None:
        """What each row adds to a `Tally`, one layer a line; None when every row counts once."""
        return self.shared(Batch._all_layers)

    def _all_layers(self) -> Array | None:
        return self.layers_at(slice(None))

    def layers_at(self, rows: Array | slice) -> Array | None:
        """`layers` of some rows."""
        roles = {role: values[rows] for role, values in self.roles.items()}
        if "weights" not in roles:
            return roles["frequency"][None] if roles else None
        layers = np.empty((4, len(roles["weights"])))
        layers[0] = roles.get("frequency", 1)
        with np.errstate(over="ignore"):
            for layer, previous in zip(layers[1:], layers, strict=False):
                np.multiply(previous, roles["weights"], out=layer)
        return layers

    def among(self, rows: Array) -> Self:
        """The rows at these positions, under the same labels."""
        return replace(
            self,
            groups=self.groups[rows],
            levels=[column[rows] for column in self.levels],
            numbers=replace(self.numbers, kept=self.kept[rows]),
            roles={role: values[rows] for role, values in self.roles.items()},
            unit_codes=None if self.unit_codes is None else self.unit_codes[rows],
        )

    def shared(self, build: Callable[[Self], T]) -> T:
        """What `build` makes of the batch, computed once however many parts need it."""
        if build not in self._built:
            self._built[build] = build(self)
        return cast(T, self._built[build])
