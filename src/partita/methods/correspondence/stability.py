"""How far the points of a correspondence map would move in another sample."""

from dataclasses import InitVar, dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from partita.inference.independence import TableTests
from partita.inference.intervals import normal_region
from partita.inference.replicates import Replicates, Spread, hotelling_region
from partita.methods.clouds import PointCloud
from partita.methods.correspondence.projection import Projection, Side
from partita.methods.correspondence.transition import transition
from partita.methods.result import Result, cached_table
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.rows.reader import Reader
from partita.summary.contingency import Contingency
from partita.summary.crossing import Crossing
from partita.vocabulary import limits
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Schema

if TYPE_CHECKING:
    from partita.methods.correspondence.correspondence import Correspondence

_FEWEST_COUNTS = 9.5
_AXES = 5


def _has_units(tests: TableTests) -> bool:
    return bool(tests.layout and not tests.layout.by_rows)


def _needs_rows(tests: TableTests, crossing: Crossing | None, has_extras: bool) -> bool:
    """Whether the table lacks what a resample needs: which counts came from one respondent, with which weight."""
    if _has_units(tests):
        return has_extras
    return bool(tests.table.respondents or (crossing and crossing.points and tests.table.sampled))


@dataclass(frozen=True, eq=False, repr=False)
class MapStability(Result):
    """The partial bootstrap: resampled tables are projected on the map, whose axes stay as they are."""

    map: "Correspondence"
    _tests: TableTests
    _extras: tuple[Contingency | None, Contingency | None]
    _crossing: Crossing | None
    _reader: Reader
    data: InitVar[Any]
    resamples: int
    seed: int
    _spread: Spread | None = field(init=False)
    """From whole respondents or units. Without it, the counts are resampled."""

    key = "bootstrap"
    exported = ("resamples", "resampled", "is_limit", "ellipses")

    def __post_init__(self, data: Any) -> None:
        if not self.map.holds_counts or not len(self.map.axes):
            raise DataError("bootstrap_needs_counts")
        has_rows = bool(self._crossing) and (data is not None or self._reader.can_reread)
        if _has_units(self._tests) and not has_rows:
            # The table keeps the units' totals for its active lines alone.
            vars(self).update(_extras=(None, None), _crossing=None)
        vars(self)["_spread"] = self._spread_of_units(data, has_rows)
        if not self._spread:
            tables = filter(None, (self._tests.table, *self._extras))
            limits.RESAMPLING_STEPS.check(sum(int(np.count_nonzero(x.values)) for x in tables) * self.resamples)

    @property
    def schema(self) -> Schema:
        return self.map.schema

    @property
    def n(self) -> float:
        return self.map.n

    @property
    def notes(self) -> tuple[Note, ...]:
        is_short = (self.map.supplementary_rows or self.map.supplementary_columns) and not any(self._extras)
        return (*super().notes, *([Note("supplementary_ellipses_need_rows")] if is_short else []))

    @property
    def resampled(self) -> str:
        """What is drawn again: "counts", "respondents" or "units"."""
        return "counts" if not self._spread else "units" if _has_units(self._tests) else "respondents"

    @property
    def is_limit(self) -> bool:
        """Whether there are so many respondents or units that the ellipses are those that resamples would tend to."""
        return bool(self._spread and self._spread.is_limit)

    @property
    def _clouds(self) -> dict[str, PointCloud]:
        """In the order of the points of a `Projection`."""
        ca, (extra_rows, extra_columns) = self.map, self._extras
        sides = {"row": ca.rows, "supplementary_row": ca.supplementary_rows if extra_rows else None}
        sides |= {"column": ca.columns, "supplementary_column": ca.supplementary_columns if extra_columns else None}
        return {side: cloud for side, cloud in sides.items() if cloud is not None}

    @cached_property
    def _projection(self) -> Projection:
        sides, points = [], self._crossing.points if self._crossing else ()
        for side, name in enumerate(["row", "column"]):
            clouds = [cloud for own, cloud in self._clouds.items() if own.endswith(name)]
            labels = [label for cloud in clouds for label in cloud.labels]
            own_lines = labels[: len(labels) - sum(point.side == side for point in points)]
            places = np.vstack([cloud.coordinates.to_numpy()[:, :_AXES] for cloud in clouds])
            sides.append(Side(own_lines, places, clouds[0].standard_coordinates.to_numpy()[:, :_AXES]))
        return Projection(sides, Replicates(self._tests.layout, sum(len(side.places) for side in sides), self.n))

    def _spread_of_units(self, data: Any, has_rows: bool) -> Spread | None:
        projection, layout, random = self._projection, self._tests.layout, np.random.default_rng(self.seed)
        replicates = projection.replicates
        if not _needs_rows(self._tests, self._crossing, any(self._extras)):
            if not (layout and replicates.has_units):
                return None
            return replicates.spread(projection.of_units(layout.cells), self.resamples, random)
        if not (self._crossing and has_rows):
            raise DataError("bootstrap_needs_rows")
        work = partial(projection.of_batch, self._crossing)
        spread = replicates.spread(
            self._reader.fold_fitted(self.schema, data, work, replicates.merged), self.resamples, random
        )
        masses = self._masses
        if not (np.allclose(spread.counts / masses, spread.counts[0] / masses[0]) and np.allclose(spread.gaps, 0)):
            raise DataError("other_rows")
        return spread

    @property
    def _masses(self) -> Array:
        return np.concatenate([cloud.mass.to_numpy() for cloud in self._clouds.values()])

    def _of_counts(self) -> Array:
        """The covariances of all points, from tables that are drawn at the effective size."""
        random, table = np.random.default_rng(self.seed), self._tests.table
        scale, found = self._tests.effective_n / table.row_totals.sum(), dict[str, Array]()
        for lines, prefix, sides in [
            (table, "", (0, 1)),
            *((x, "supplementary_", (j,)) for j, x in enumerate(self._extras)),
        ]:
            if lines is None:
                continue
            names = [prefix + ("row", "column")[side] for side in sides]
            places = [self._clouds[name].coordinates.to_numpy()[:, :_AXES] for name in names]
            bases = [self._projection.sides[1 - side].standard for side in sides]
            size = round(lines.row_totals.sum() * scale) if lines.holds_counts else 0
            found |= zip(names, _resampled_counts(lines, size, places, bases, self.resamples, random), strict=True)
        return np.concatenate([found[name] for name in self._clouds])

    @cached_property
    def _covariances(self) -> Array:
        """Points × axes × axes."""
        # Resampling a few counts only gives them back, which would pass for precision.
        is_few = self._masses * round(self._tests.effective_n) < _FEWEST_COUNTS
        return np.where(is_few[:, None, None], np.nan, self._spread.covariances if self._spread else self._of_counts())

    def shapes(self, axes: list[int]) -> dict[str, Array]:
        """For each side, the matrices of its confidence ellipses on some of the first five axes."""
        if max(axes) >= _AXES:
            raise DataError("ellipses_on_five_axes")
        covariances, alpha = self._covariances[:, axes][:, :, axes], self.map.alpha
        regions = (
            hotelling_region(covariances, self._spread.df, alpha) if self._spread else normal_region(covariances, alpha)
        )
        ends = np.cumsum([len(cloud) for cloud in self._clouds.values()])
        by_side = dict(zip(self._clouds, np.split(regions, ends[:-1]), strict=True))
        return {side: by_side[side] for side in sorted(by_side, key=lambda side: side.startswith("supplementary"))}

    @cached_table
    def ellipses(self) -> pd.DataFrame:
        """Each point's confidence ellipse on the first two axes, its angle in degrees; with one axis, its interval."""
        axes, tables = [0, 1][: len(self.map.axes)], {}
        for side, shapes in self.shapes(axes).items():
            centres = self._clouds[side].coordinates.iloc[:, axes]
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


def _resampled_counts(
    lines: Contingency, size: int, places: list[Array], bases: list[Array], count: int, random: np.random.Generator
) -> list[Array]:
    """The covariances of the table's rows, and of its columns if their `places` are given too."""
    cells = sparse.csr_array(lines.counts)
    sums = [np.zeros((*place.shape, place.shape[1])) for place in places]
    drawn, shares = [np.zeros(len(place)) for place in places], cells.data / cells.data.sum()
    for _ in range(count):
        table = sparse.csr_array((random.multinomial(size, shares), cells.indices, cells.indptr), shape=cells.shape)
        for side, counts in enumerate([table, table.T][: len(places)]):
            totals = np.asarray(counts @ np.ones(counts.shape[1]))
            moves = np.nan_to_num(transition(counts, totals, bases[side]) - places[side])
            sums[side] += moves[:, :, None] * moves[:, None]
            drawn[side] += totals > 0
    return [ratio(total, times[:, None, None]) for total, times in zip(sums, drawn, strict=True)]
