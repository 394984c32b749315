"""What every part of a summary can do: come from a batch, combine, be restricted and be saved."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from partita.numerics import Array
from partita.rows.batch import Batch
from partita.store.archive import Record
from partita.summary.tally import Tally


class Moves(NamedTuple):
    """Where the groups and levels of some summaries go in their sum. A group sent to −1 is dropped."""

    n_groups: int
    groups: Sequence[Array]
    """For each summary."""
    n_levels: Sequence[int]
    levels: Sequence[Sequence[Array]]
    """For each categorical variable, then each summary."""

    @property
    def all_levels(self) -> list[Array]:
        """For each summary, with the levels of all variables end to end."""
        edges = np.cumsum([0, *self.n_levels])
        return [
            np.concatenate([np.arange(0), *(edge + to[i] for edge, to in zip(edges, self.levels, strict=False))])
            for i in range(len(self.groups))
        ]


class Kept(NamedTuple):
    """The positions of what a restricted summary keeps."""

    numeric: Array
    """−1 stands for a variable that is missing on every row."""
    categorical: Array
    levels: Array
    """Among the levels of all variables, end to end."""
    sizes: Tally


class Part(ABC):
    name: ClassVar[str]
    """Its key in a saved file."""
    kinds: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls) -> None:
        Part.kinds[cls.name] = cls

    @staticmethod
    def named(name: str) -> type["Part"]:
        """A saved file may hold a part that nothing has imported yet."""
        if name not in Part.kinds:
            for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
                import_module(f"{__package__}.{module.name}")
        return Part.kinds[name]

    @classmethod
    @abstractmethod
    def of(cls, batch: Batch) -> Self: ...

    @classmethod
    @abstractmethod
    def combine(cls, parts: Sequence[Self], moves: Moves) -> Self: ...

    @abstractmethod
    def restricted(self, kept: Kept) -> Self: ...

    @abstractmethod
    def record(self) -> Record: ...

    @classmethod
    @abstractmethod
    def from_record(cls, record: Record) -> Self: ...

    @property
    def n_cells(self) -> int:
        """About how many numbers it holds, if they can be many. Large summaries are merged sooner."""
        return 0


Needs = Sequence[Callable[[Batch], Part]]
"""The parts that a method asks for, each as the function that builds it."""
