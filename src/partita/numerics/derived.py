"""A figure of groups × variables that follows cell by cell from others, and so need not be stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from partita.numerics import Array

Figure: TypeAlias = "Array | Derived"


@dataclass(frozen=True)
class Derived:
    function: Callable[..., Array]
    sources: Sequence[Figure]
    columns: Array | None = None
    """Where the sources have more variables than the figure, the positions of its own."""


def whole(figure: Figure) -> Array:
    if not isinstance(figure, Derived):
        return figure
    values = figure.function(*map(whole, figure.sources))
    return values if figure.columns is None else values.take(figure.columns, axis=1)


def cells(figure: Figure, groups: Array, variables: Array) -> Array:
    """Those at these positions, as in NumPy's indexing. An axis that is absent, or of length 1, serves for all."""
    if isinstance(figure, Derived):
        variables = variables if figure.columns is None else figure.columns[variables]
        return figure.function(*(cells(source, groups, variables) for source in figure.sources))
    n_groups, width = (values := np.atleast_2d(figure)).shape
    return np.asarray(values[groups * (n_groups > 1), variables * (width > 1)])
