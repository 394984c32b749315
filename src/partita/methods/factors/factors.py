"""What PCA, MCA and FAMD share: each is the PCA of numeric variables and of levels' indicators, suitably scaled."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from partita.inference.sizes import weight_notes
from partita.methods.clouds import PointCloud, axes_table, kept_axes
from partita.methods.description.ties import Correlation, Ties
from partita.methods.factors.items import RARE, LevelsByVariable, named_levels
from partita.methods.factors.joint import Joint
from partita.methods.factors.one_axis import FittedAxis, levels_on_axis
from partita.methods.factors.pairwise import pairwise_joint, uses_incomplete_rows
from partita.methods.factors.scoring import GapRule, Scoring
from partita.methods.requirements import columns_with_gaps, dropped_row_notes, rows_with_values
from partita.methods.result import SummaryModel, cached_table, option
from partita.numerics import Array
from partita.numerics.decomposition import axis_signs, principal_axes, ratio, square_root
from partita.numerics.one_cloud import OneCloud
from partita.numerics.partitions import Points
from partita.rows.reader import Scorer
from partita.summary.closure import closure_notes
from partita.summary.parts.burt import Burt
from partita.summary.parts.supplements import JointSums, Supplements
from partita.summary.tally import Tally
from partita.vocabulary import options
from partita.vocabulary.checking import public
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note, note_on
from partita.vocabulary.schema import MISSING_LEVEL, Reason, Schema


@dataclass(frozen=True, eq=False, repr=False)
class Factors(SummaryModel):
    """What the results of `pca`, `mca` and `famd` share."""

    n_axes: int | None = option(None)
    supplementary: tuple[str, ...] = option(())
    passive_levels: tuple[str, ...] = option(())
    min_share: float = option(0.0)
    incomplete: str = option("drop")
    least_answered: float = option(0.0)
    """The share of the active variables that a row with gaps must have to be scored."""
    scales: LevelsByVariable = option(())
    """The categorical variables that enter as numbers, with their steps in order."""
    non_response: LevelsByVariable | None = option(None)
    """The levels that count as gaps. If None, no level does, and a row at an unknown level is not scored."""

    takes_numbers: ClassVar[bool] = True
    takes_levels: ClassVar[bool] = True
    exported = (
        *("n", "total_inertia", "axes", "variables", "levels"),
        *("supplementary_variables", "supplementary_levels", "axis_ties"),
    )

    def __post_init__(self) -> None:
        if not self._keeps_incomplete_rows:
            # This refuses data with no complete row.
            dropped_row_notes(self._summary)
        if not self._active.size:
            raise DataError("no_variable_for_axes", why=self.schema.why_set_aside)

    @classmethod
    def unusable(cls, schema: Schema, supplementary: tuple[str, ...]) -> dict[str, Reason]:
        """The columns of a kind that this method does not take."""
        reasons = dict.fromkeys(() if cls.takes_numbers else schema.numeric, Reason.NOT_CATEGORICAL)
        reasons |= dict.fromkeys(() if cls.takes_levels else schema.categorical, Reason.NOT_NUMERIC)
        return {name: reason for name, reason in reasons.items() if name not in supplementary}

    def _scales(self, variances: Array, shares: Array) -> Array:
        """What the active numeric variables, then the active indicators, are multiplied by."""
        raise NotImplementedError

    def _level_cloud(self, columns: Array, is_supplementary: bool) -> PointCloud:
        """Each level at the mean of its rows."""
        shares, active = self._joint.means[columns], self._active
        distances = self._level_distances(columns)
        contributions = None if is_supplementary else self._axes[1][np.isin(active, columns)] ** 2
        points = self._with_axes[columns] / shares[:, None]
        return PointCloud(
            self._labels(columns), points, self._axes[0], shares, distances, is_supplementary, contributions
        )

    def _level_distances(self, columns: Array) -> Array:
        """Squared, from the centre."""
        sums = self._joint.covariance[np.ix_(columns, self._active)] * self._scale
        return np.asarray(np.square(sums).sum(axis=1) / self._joint.means[columns] ** 2)

    @cached_property
    def _keeps_incomplete_rows(self) -> bool:
        return uses_incomplete_rows(self._summary, self.incomplete)

    @property
    def _is_pairwise(self) -> bool:
        return bool(self._keeps_incomplete_rows or self.scales or self.non_response)

    @cached_property
    def _joint(self) -> Joint:
        summary = self._summary
        if self._is_pairwise:
            scales, skipped = dict(self.scales), dict(self.non_response or ())
            return pairwise_joint(summary, scales, skipped, self.supplementary, every_row=self._keeps_incomplete_rows)
        return Joint.of(JointSums(summary.schema.numeric, summary.moments.complete, summary.part(Burt)), summary)

    @cached_property
    def _gapped(self) -> dict[str, JointSums]:
        """The supplementary numbers that some rows lack, in the order of the columns."""
        own = (self._summary.part(Supplements) or Supplements({})).own
        names = sorted(own, key=lambda name: own[name].numeric.index(name))
        return {name: own[name] for name in names if name not in self.schema.set_aside}

    @cached_property
    def schema(self) -> Schema:
        schema, joint = self._summary.schema, self._joint
        reasons = self.unusable(schema, (*self.supplementary, *dict(self.scales)))
        constant = [joint.columns[j][0] for j in np.flatnonzero(joint.is_constant)]
        n_levels = Counter(name for name, _ in joint.columns[joint.n_numeric :])
        constant += [name for name in schema.categorical if n_levels[name] < 2 and name not in dict(self.scales)]
        return schema.without(reasons | dict.fromkeys(constant, Reason.CONSTANT))

    @cached_property
    def _used(self) -> Array:
        return np.flatnonzero([name not in self.schema.set_aside for name, _ in self._joint.columns])

    @cached_property
    def _candidates(self) -> Array:
        return np.array([j for j in self._used if self._joint.columns[j][0] not in self.supplementary], dtype=np.intp)

    @cached_property
    def _active(self) -> Array:
        """The columns that shape the axes. Passive levels leave, while the rows and other levels keep their weights."""
        joint, named = self._joint, named_levels(self._summary, self.passive_levels)
        levels = [(j, *joint.columns[j]) for j in self._candidates[self._candidates >= joint.n_numeric]]
        passive = [j for j, name, level in levels if joint.means[j] < self.min_share or (name, str(level)) in named]
        return self._candidates[~np.isin(self._candidates, passive)]

    @cached_property
    def active(self) -> tuple[str, ...]:
        """The variables that built the axes."""
        return tuple(dict.fromkeys(self._joint.columns[j][0] for j in self._active))

    @cached_property
    def _scale(self) -> Array:
        joint, active = self._joint, self._active
        return self._scales(
            joint.variances[active[active < joint.n_numeric]],
            joint.means[active[active >= joint.n_numeric]],
        )

    @property
    def _matrix(self) -> Array:
        return np.asarray(
            self._joint.covariance[np.ix_(self._active, self._active)] * self._scale * self._scale[:, None]
        )

    @cached_property
    def _axes(self) -> tuple[Array, Array]:
        """Eigenvalues and unit eigenvectors."""
        root = square_root(self._matrix)
        eigenvalues, vectors = principal_axes(root, kept_axes(self.n_axes, len(root)))
        return eigenvalues, vectors * axis_signs(vectors, self._labels(self._active))

    @cached_property
    def _coefficients(self) -> Array:
        """Active columns × axes."""
        return np.asarray(self._axes[1] * self._scale[:, None])

    @cached_property
    def _with_axes(self) -> Array:
        """The covariance of every column with the rows' scores."""
        return np.asarray(self._joint.covariance[:, self._active] @ self._coefficients)

    def _labels(self, columns: Array) -> "pd.Index[str]":
        pairs = (self._joint.columns[j] for j in columns)
        return pd.Index([name if level is None else f"{name}={level}" for name, level in pairs], dtype=str)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        joint, active = self._joint, self._active
        levels = active[active >= joint.n_numeric]
        skipping = (self.schema.item_of(name) for name in self.active if name in self._skipping)
        return (
            *super().notes,
            *self._gap_notes,
            *note_on("non_response_skipped", dict.fromkeys(skipping)),
            *note_on(
                "missing_as_level", (joint.columns[j][0] for j in self._used if joint.columns[j][1] == MISSING_LEVEL)
            ),
            *self._scale_notes,
            *closure_notes(self._summary, tuple(x for x in self.active if x in self.schema.numeric)),
            *note_on("placed_where_present", self._gapped),
            *weight_notes(self.schema, joint.rows),
            *note_on("passive_levels", self._labels(np.setdiff1d(self._candidates, active))),
            *note_on("rare_levels", self._labels(levels[joint.means[levels] < RARE])),
        )

    @property
    def _scale_notes(self) -> list[Note]:
        """With the ends of one scale, since its steps may run against the file's codes."""
        scales = {name: steps for name, steps in self.scales if name in self.active}
        return [
            Note("scales_in_order", names=list(scales), name=name, low=steps[0], high=steps[-1])
            for name, steps in list(scales.items())[:1]
        ]

    @property
    def _gap_notes(self) -> list[Note]:
        if not self._keeps_incomplete_rows:
            return dropped_row_notes(self._summary)
        total, complete = self._summary.n, self._summary.moments.complete.tally.count.sum()
        kept = Note("incomplete_rows_kept", count=self.n - complete, columns=columns_with_gaps(self._summary))
        blank = Note("blank_rows_dropped", count=total - self.n, total=total)
        return [note for note in (kept, blank) if note.parameters["count"]]

    @cached_property
    def _skipping(self) -> set[str]:
        """The categorical variables on which some rows have a level that counts as a gap."""
        if self.non_response is None:
            return set()
        given = dict(zip(self._summary.schema.categorical, self._summary.levels, strict=True))
        beside = {name for name, steps in self.scales if not set(map(str, given[name])) <= set(steps)}
        return beside | set(dict(self.non_response))

    @property
    def n(self) -> int:
        if self._keeps_incomplete_rows and not self._summary.schema.categorical:
            return int(rows_with_values(self._summary).sum())
        return int(self._joint.rows.count.item())

    @cached_property
    def total_inertia(self) -> float:
        return float(self._joint.variances[self._active] @ self._scale**2)

    @cached_table
    def axes(self) -> pd.DataFrame:
        return axes_table(self._axes[0], self.total_inertia)

    @cached_property
    def _correlations(self) -> dict[str, tuple[Array, float, Tally]]:
        """For each numeric variable: its correlations with the axes, its variance, and its rows."""
        joint, used = self._joint, self._used[self._used < self._joint.n_numeric]
        variances = joint.variances[used]
        # Covariances from different rows can put a supplementary variable past ±1.
        correlations = (self._with_axes[used] / np.sqrt(variances[:, None] * self._axes[0])).clip(-1, 1)
        lines = zip(correlations, variances, map(Tally, joint.numbers.layers.T[used]), strict=True)
        return dict(zip((joint.columns[j][0] for j in used), lines, strict=True)) | self._correlations_apart()

    @property
    def _placed_apart(self) -> list[str]:
        """The supplementary numbers that are not among the summary's variables."""
        return list(self._gapped)

    def _correlations_apart(self) -> dict[str, tuple[Array, float, Tally]]:
        joint, found = self._joint, {}
        coefficients = dict(zip((joint.columns[j] for j in self._active), self._coefficients, strict=True))
        for name, sums in self._gapped.items():
            if sums.moments.tally.count.sum() > 1:
                own, j = Joint.of(sums, self._summary), sums.numeric.index(name)
                weights = np.array([coefficients.get(column, 0 * self._axes[0]) for column in own.columns])
                with_axes, variance = own.covariance @ weights, own.covariance[j, j] * ~own.is_constant[j]
                spreads = np.sqrt(variance * (with_axes * weights).sum(axis=0).clip(0))
                found[name] = ratio(with_axes[j], spreads), variance, own.rows
        return found

    def _variable_cloud(self, is_supplementary: bool) -> PointCloud | None:
        names = [name for name in self._correlations if (name in self.supplementary) == is_supplementary]
        if not names:
            return None
        correlations, variances, _ = zip(*(self._correlations[name] for name in names), strict=True)
        lengths = np.sqrt(variances) * self._scales(np.array(variances), np.zeros(0))
        points = np.array(correlations) * lengths[:, None]
        return PointCloud(pd.Index(names), points, self._axes[0], np.ones(len(names)), lengths**2, is_supplementary)

    @cached_property
    def variables(self) -> PointCloud | None:
        """The active numeric variables. Standardized, their coordinates are their correlations with the axes."""
        return self._variable_cloud(False)

    @cached_property
    def supplementary_variables(self) -> PointCloud | None:
        return self._variable_cloud(True)

    @cached_property
    def levels(self) -> PointCloud | None:
        columns = self._active[self._active >= self._joint.n_numeric]
        return self._level_cloud(columns, False) if columns.size else None

    @cached_property
    def supplementary_levels(self) -> PointCloud | None:
        columns = np.setdiff1d(self._used[self._used >= self._joint.n_numeric], self._active)
        return self._level_cloud(columns, True) if columns.size else None

    @public
    def describe_axis(self, axis: options.Axis = 1, *, alpha: options.Alpha = 0.05) -> Ties:
        """The variables and levels tied to an axis. To test the supplementary ones, the rows are read again.

        Example:
            >>> pt.pca(pt.datasets.iris()).describe_axis(2).numeric["variable"][0]
            'Sepal.Width'
        """
        if axis > len(self.axes):
            raise DataError("no_such_axis", axis=axis, count=len(self.axes))
        h = axis - 1
        correlations = {
            name: Correlation(r[h], rows.layers.ravel()) for name, (r, _, rows) in self._correlations.items()
        }
        categorical = [name for name in self.schema.categorical if name not in correlations]
        by_level = levels_on_axis(self._joint, categorical, self._with_axes[:, h], self._axes[0][h])
        fitted = FittedAxis(h, self.schema, self.n, self.active, correlations, by_level, not self._is_pairwise)
        return fitted.ties(self._reader, self.scoring.on_axes, alpha)

    @cached_table
    def axis_ties(self) -> pd.DataFrame:
        """Variables × axes: the squared correlation of a number with each axis, or η² for a category."""
        joint, levels = self._joint, self._used[self._used >= self._joint.n_numeric]
        between = self._with_axes[levels] ** 2 / joint.means[levels, None] / self._axes[0]
        by_variable = pd.DataFrame(between, [joint.columns[j][0] for j in levels]).groupby(level=0, sort=False).sum()
        lines = [r**2 for r, _, _ in self._correlations.values()] + list(by_variable.to_numpy())
        return pd.DataFrame(
            lines, pd.Index([*self._correlations, *by_variable.index], name="variable"), self.axes.index
        )

    @public
    def transform(self, rows: options.NewRows) -> Any:
        """The scores of rows on the axes.

        Example:
            >>> iris = pt.datasets.iris()
            >>> pt.pca(iris, n_axes=2).transform(iris).shape
            (150, 2)
        """
        return self._reader.score(self.scoring.on_axes, rows)

    def scorers(self) -> list[Scorer]:
        return [self.scoring.on_axes]

    @property
    def has_rows(self) -> bool:
        """Whether the fitted rows can be read again."""
        return self._reader.can_reread

    @property
    def schema_of_every_column(self) -> Schema:
        """The roles as they were read, with the columns of a kind that this method does not take."""
        schema, aside = self._summary.schema, self._summary.schema.set_aside
        numeric = [*self._placed_apart, *(name for name in aside if aside[name] is Reason.NOT_CATEGORICAL)]
        categorical = [name for name in aside if aside[name] is Reason.NOT_NUMERIC]
        return replace(
            schema,
            numeric=(*schema.numeric, *numeric),
            categorical=(*schema.categorical, *categorical),
            set_aside={name: why for name, why in aside.items() if name not in (*numeric, *categorical)},
            required=(),
        )

    @cached_table
    def row_sample(self) -> pd.DataFrame | None:
        """The scores of the rows that a plot draws, if they can be read again."""
        return self._reader.sample_rows([self.scoring.on_axes], self.schema)

    @property
    def shown_variables(self) -> tuple[str, ...]:
        """The active and the supplementary variables."""
        return tuple(dict.fromkeys([*(self._joint.columns[j][0] for j in self._used), *self._placed_apart]))

    def row_sample_with(self, variable: str) -> pd.DataFrame | None:
        """The same rows, with the values or the levels of one of `shown_variables` in a last column."""
        levels = self.scoring.levels_of(variable)
        sample = self._reader.sample_rows([self.scoring.on_axes, self.scoring.as_read(variable)], self.schema)
        if sample is not None and levels:
            codes = sample.iloc[:, -1].fillna(-1).to_numpy(dtype=int)
            sample.isetitem(sample.shape[1] - 1, pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object)))
        return sample

    @cached_property
    def scoring(self) -> Scoring:
        """How rows are placed on the axes."""
        rule = GapRule(
            in_numbers=self.incomplete == "use" or self._keeps_incomplete_rows,
            in_levels=self.non_response is not None and not self._summary.schema.required,
            least_answered=self.least_answered,
        )
        axes = self._active, self._coefficients, self.axes.index
        return Scoring(self._summary, self.schema, self._joint, *axes, dict(self.scales), rule, self.n)

    def one_cloud(self, inputs: Points) -> OneCloud:
        """A law for rows like these, but without clusters. `inputs` is a sample of what `scoring.inputs` gives."""
        spreads = np.zeros(len(self._joint.columns))
        spreads[self._active] = np.sqrt(self._joint.variances[self._active]) * self._scale
        numeric, levels = self._active[self._active < self._joint.n_numeric], list(self.scoring.level_columns.values())
        return OneCloud.of(inputs, [len(own) for own in levels], spreads[np.concatenate([numeric, *levels])])
