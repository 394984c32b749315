"""Multiple correspondence analysis of m categorical variables, from their Burt table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from partita.methods.clouds import PointCloud, axes_table
from partita.methods.factors import Factors
from partita.methods.result import table
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names
from partita.vocabulary.phrases import named


@dataclass(frozen=True, eq=False, repr=False)
class Mca(Factors):
    passive_levels: tuple[str, ...] = ()
    min_share: float = 0.0

    key = "mca"
    takes_numbers = False

    def __post_init__(self) -> None:
        if not 0 <= self.min_share < 0.5:
            raise DataError(f"min_share is a fraction of the rows, such as 0.05; got {self.min_share!r}.")
        super().__post_init__()

    @cached_property
    def _all_levels(self) -> Array:
        return np.array([j for j in self._used if self._joint.columns[j][0] not in self.supplementary], dtype=np.intp)

    @cached_property
    def _active(self) -> Array:
        """Specific MCA: passive levels leave the table, while the rows and the other levels keep their weights."""
        columns = self._all_levels
        labels, bare = self._labels(columns), np.array([str(self._joint.columns[j][1]) for j in columns])
        chosen = Names(dict.fromkeys([*labels, *bare]), "level").find_all(self.passive_levels)
        return np.asarray(
            columns[~(labels.isin(chosen) | np.isin(bare, chosen) | (self._joint.means[columns] < self.min_share))]
        )

    @property
    def _n_variables(self) -> int:
        return len({self._joint.columns[j][0] for j in self._all_levels})

    def _scales(self, variances: Array, shares: Array) -> Array:
        return ratio(1.0, np.sqrt(np.concatenate([variances, shares * self._n_variables])))

    def _level_cloud(self, columns: Array, is_supplementary: bool) -> PointCloud:
        """Each level at the mean of its rows, stretched by 1/√λ."""
        shares, eigenvalues = self._joint.means[columns], self._axes[0]
        points = self._with_axes[columns] / shares[:, None] / np.sqrt(eigenvalues)
        return PointCloud(
            self._labels(columns), points, eigenvalues, shares / self._n_variables, 1 / shares - 1, is_supplementary
        )

    @cached_property
    def notes(self) -> tuple[str, ...]:
        passive = self._labels(np.setdiff1d(self._all_levels, self._active))
        rare = self._labels(self._active[self._joint.means[self._active] < 0.02])
        return (
            *super().notes,
            *[f"Kept out of the axes, and placed as supplementary: {named(passive)}."] * bool(len(passive)),
            *[f"Levels on under 2% of the rows can take over an axis: {named(rare, 4)}. See `min_share`."]
            * bool(len(rare)),
        )

    @table
    def axes(self) -> pd.DataFrame:
        """The raw shares understate the first axes. Both corrections count only the inertia beyond 1/m."""
        m, matrix = self._n_variables, self._matrix

        def corrected(eigenvalues: Array) -> Array:
            return np.where(eigenvalues > (1 + 1e-9) / m, (eigenvalues - 1 / m) * m / max(m - 1, 1), 0) ** 2

        variables = np.array([self._joint.columns[j][0] for j in self._active])
        between_variables = np.square(matrix[variables[:, None] != variables]).sum() * m / max(m - 1, 1)
        inertias = corrected(self._axes[0])
        return axes_table(self._axes[0], self.total_inertia).assign(
            benzecri_share=ratio(inertias, corrected(np.linalg.eigvalsh(matrix)).sum()),
            greenacre_share=ratio(inertias, between_variables),
        )
