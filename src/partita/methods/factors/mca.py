"""Multiple correspondence analysis of m categorical variables, from their Burt table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from partita.methods.clouds import PointCloud, axes_table
from partita.methods.factors.factors import Factors
from partita.methods.result import cached_table, option
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.vocabulary.names import Names
from partita.vocabulary.notes import Note, note_on


@dataclass(frozen=True, eq=False, repr=False)
class McaResult(Factors):
    """The main directions in which categorical variables go together."""

    passive_levels: tuple[str, ...] = option(())
    min_share: float = option(0.0)

    key = "mca"
    takes_numbers = False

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
    def notes(self) -> tuple[Note, ...]:
        passive = self._labels(np.setdiff1d(self._all_levels, self._active))
        rare = self._labels(self._active[self._joint.means[self._active] < 0.02])
        return (*super().notes, *note_on("passive_levels", passive), *note_on("rare_levels", rare))

    @cached_table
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
