"""What a number is tied to: its correlations with other numbers, and its means by level."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from partita.methods.anova import one_way
from partita.methods.describe_numeric import group_means
from partita.methods.result import Result, table
from partita.numerics.decomposition import ratio
from partita.numerics.multiplicity import benjamini_hochberg
from partita.numerics.tails import log_f_tail, p_columns
from partita.summary.moments import Moments
from partita.vocabulary.errors import require_alpha
from partita.vocabulary.phrases import named
from partita.vocabulary.schema import Label, Schema


class Correlation(NamedTuple):
    r: float
    n: float
    effective_n: float


@dataclass(frozen=True, eq=False, repr=False)
class Ties(Result):
    """The variables and levels tied to a numeric column or to an axis, strongest first."""

    target: str
    _schema: Schema
    _n: int
    _correlations: Mapping[str, Correlation]
    _by_level: Mapping[str, tuple[Sequence[Label], Moments]]
    active: tuple[str, ...] = ()
    alpha: float = 0.05

    key = "ties"
    exported = ("target", "numeric", "categorical", "levels")

    def __post_init__(self) -> None:
        require_alpha(self.alpha)

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def n(self) -> int:
        return self._n

    @property
    def notes(self) -> tuple[str, ...]:
        circular = [f"{named(self.active, 4)} built the axes, so testing them is circular: their figures only rank."]
        return (*super().notes, *circular * bool(self.active))

    @table
    def numeric(self) -> pd.DataFrame:
        """Pearson's correlation, on the rows that have both."""
        r, n, effective_n = np.array(list(self._correlations.values()), dtype=float).reshape(-1, 3).T
        r = r.clip(-1, 1)
        log_p = log_f_tail(
            ratio(r**2, 1 - r**2, np.inf) * np.where(np.isnan(r), np.nan, effective_n - 2), 1, effective_n - 2
        )
        columns = {"variable": list(self._correlations), "n": n.astype(np.int64), "correlation": r, **p_columns(log_p)}
        return self._finished([columns], list(columns), "correlation")

    @table
    def categorical(self) -> pd.DataFrame:
        """The share of the target's variance that each variable's levels explain."""
        parts = [{"variable": name, **one_way(moments)} for name, (_, moments) in self._by_level.items()]
        return self._finished(parts, ["variable", "eta2", "f", "df1", "df2", "p_value", "log10_p"], "eta2")

    @table
    def levels(self) -> pd.DataFrame:
        """The target's mean at each level, against its overall mean."""
        parts = [
            {"variable": name, "level": pd.Index(labels, dtype=object)}
            | {
                column: np.broadcast_to(values, moments.origin.shape)[:, 0]
                for column, values in group_means(moments).items()
            }
            for name, (labels, moments) in self._by_level.items()
        ]
        columns = ["variable", "level", "n", "mean", "overall_mean", "effect_size", "v_test", "p_value", "log10_p"]
        return self._finished(parts, columns, "v_test")

    def _finished(self, parts: list[dict[str, Any]], columns: list[str], strength: str) -> pd.DataFrame:
        frame = pd.concat([pd.DataFrame(part) for part in parts or [dict.fromkeys(columns, np.zeros(0))]])[columns]
        active = frame["variable"].isin(self.active).to_numpy()
        frame = frame.assign(p_adjusted=benjamini_hochberg(np.where(active, np.nan, frame["p_value"])), active=active)
        return frame.sort_values(strength, key=lambda values: -values.abs().round(10), kind="stable", ignore_index=True)
