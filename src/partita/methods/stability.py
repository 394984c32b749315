"""How far the points of a correspondence map would move in another sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import sparse, special

from partita.methods.result import Result, table
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError, require_count
from partita.vocabulary.schema import Schema

if TYPE_CHECKING:
    from partita.methods.ca import Correspondence

_FEWEST_COUNTS = 9.5


@dataclass(frozen=True, eq=False, repr=False)
class MapStability(Result):
    """The partial bootstrap: resampled tables are projected on the map, whose axes stay as they are."""

    map: "Correspondence"
    resamples: int
    seed: int

    key = "bootstrap"
    exported = ("resamples", "ellipses")

    def __post_init__(self) -> None:
        require_count("resamples", self.resamples, least=20)
        require_count("seed", self.seed, least=0)
        if not self.map._table.holds_counts or not len(self.map.axes):
            raise DataError("The bootstrap needs a table of counts with at least one axis.")
        limits.RESAMPLED_CELLS.check(int(np.count_nonzero(self.map._table.values)) * self.resamples, "The bootstrap")

    @property
    def schema(self) -> Schema:
        return self.map.schema

    @property
    def n(self) -> float:
        return self.map.n

    @cached_property
    def _covariances(self) -> list[Array]:
        """For the rows, then the columns: points × axes × axes."""
        cells, random = sparse.csr_array(self.map._table.counts), np.random.default_rng(self.seed)
        size, shares = round(self.map._strata[1].sum()), cells.data / cells.data.sum()
        clouds = [self.map.rows, self.map.columns]
        places = [cloud.coordinates.to_numpy()[:, :5] for cloud in clouds]
        bases = [cloud.standard_coordinates.to_numpy()[:, :5] for cloud in clouds[::-1]]
        sums = [np.zeros((*place.shape, place.shape[1])) for place in places]
        drawn = [np.zeros(len(place)) for place in places]
        for _ in range(self.resamples):
            cells = sparse.csr_array((random.multinomial(size, shares), cells.indices, cells.indptr), shape=cells.shape)
            for side, lines in enumerate([cells, cells.T]):
                totals = np.asarray(lines @ np.ones((lines.shape[1], 1)))
                moves = ratio(lines @ bases[side] - totals * places[side], totals, 0.0)
                sums[side] += moves[:, :, None] * moves[:, None]
                drawn[side] += totals[:, 0] > 0
        # Resampling a few counts only gives them back, which would pass for precision.
        drawn = [
            times * (cloud.mass.to_numpy() * size >= _FEWEST_COUNTS) for times, cloud in zip(drawn, clouds, strict=True)
        ]
        return [ratio(total, times[:, None, None]) for total, times in zip(sums, drawn, strict=True)]

    def _shapes(self, axes: list[int]) -> list[Array]:
        """The matrices of the confidence ellipses on some of the first five axes."""
        if max(axes) >= 5:
            raise DataError("Confidence ellipses are kept for the first five axes only.")
        return [
            covariances[:, axes][:, :, axes] * special.chdtri(len(axes), self.map.alpha)
            for covariances in self._covariances
        ]

    @table
    def ellipses(self) -> pd.DataFrame:
        """Each point's confidence ellipse on the first two axes, its angle in degrees; with one axis, its interval."""
        axes, tables = [0, 1][: len(self.map.axes)], {}
        for side, cloud, shapes in zip(
            ["row", "column"], [self.map.rows, self.map.columns], self._shapes(axes), strict=True
        ):
            centres = cloud.coordinates.iloc[:, axes]
            squares, directions = np.linalg.eigh(np.nan_to_num(shapes))
            squares[np.isnan(shapes[:, 0, 0])] = np.nan
            radii = np.sqrt(squares.clip(0))
            along = np.einsum("nij,ni->nj", directions, centres.to_numpy())
            tables[side] = centres.assign(
                major_radius=radii[:, -1],
                minor_radius=radii[:, 0],
                angle=np.degrees(np.arctan2(directions[:, -1, -1] * (len(axes) > 1), directions[:, 0, -1])) % 180,
                excludes_centre=(ratio(along**2, squares, np.inf).sum(axis=1) > 1) & ~np.isnan(radii[:, 0]),
            )
        return pd.concat(tables, names=["side", "label"])
