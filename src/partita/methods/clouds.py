"""A cloud of points on factorial axes, with the usual aids to reading it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from partita.methods.result import axis_names, cached_table
from partita.numerics import Array
from partita.numerics.decomposition import ratio


def kept_axes(n_axes: int | None, available: int) -> int:
    """By default all, unless there are so many that the first ten will do."""
    return min(n_axes or (available if available <= 50 else 10), available)


def axes_table(eigenvalues: Array, total_inertia: float) -> pd.DataFrame:
    share = ratio(eigenvalues, total_inertia, 0.0)
    columns = {"eigenvalue": eigenvalues, "share": share, "cumulative_share": share.cumsum()}
    return pd.DataFrame(columns, axis_names(len(eigenvalues)))


@dataclass(frozen=True, eq=False, repr=False)
class PointCloud:
    """Rows, columns, variables or levels, as points on the axes."""

    labels: "pd.Index[Any]"
    _coordinates: Array
    eigenvalues: Array
    _mass: Array
    _squared_distances: Array
    is_supplementary: bool = False
    _contributions: Array | None = None
    """Where they do not follow from the masses, as for the levels of a FAMD."""

    exported: ClassVar[Any] = ("coordinates", "standard_coordinates", "cos2", "contributions", "mass", "inertia")

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        tables = [name for name in dir(type(self)) if isinstance(getattr(type(self), name, None), cached_table)]
        return f"{len(self):,} points on {len(self.eigenvalues)} axes, with the tables {', '.join(tables)}."

    @cached_table
    def coordinates(self) -> pd.DataFrame:
        """Principal coordinates: on each axis, their weighted variance is its eigenvalue."""
        return self._frame(self._coordinates)

    @cached_table
    def standard_coordinates(self) -> pd.DataFrame:
        """Coordinates scaled to a weighted variance of 1."""
        return self._frame(self._coordinates / np.sqrt(self.eigenvalues))

    @cached_table
    def cos2(self) -> pd.DataFrame:
        """The share of a point's squared distance to the centre that each axis shows."""
        distances = np.where(self._squared_distances > 1e-26, self._squared_distances, 0.0)
        return self._frame(np.minimum(ratio(self._coordinates**2, distances[:, None]), 1))

    @cached_table
    def contributions(self) -> pd.DataFrame:
        """The share of each axis's inertia that a point brings. Supplementary points bring none."""
        if self._contributions is not None:
            return self._frame(self._contributions)
        mass = self._mass * (not self.is_supplementary)
        return self._frame(mass[:, None] * self._coordinates**2 / self.eigenvalues)

    @cached_table
    def mass(self) -> "pd.Series[float]":
        return pd.Series(self._mass, self.labels, name="mass")

    @cached_table
    def inertia(self) -> "pd.Series[float]":
        """Mass × squared distance to the centre."""
        return pd.Series(self._mass * self._squared_distances, self.labels, name="inertia")

    @cached_table
    def distance_to_centre(self) -> "pd.Series[float]":
        return pd.Series(np.sqrt(self._squared_distances), self.labels, name="distance_to_centre")

    def _frame(self, values: Array) -> pd.DataFrame:
        return pd.DataFrame(values, self.labels, axis_names(values.shape[1]))
