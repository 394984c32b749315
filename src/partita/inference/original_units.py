"""Means, intervals and differences of transformed variables, back in the units in which they were measured.

Every test is made on the scale that is analysed. A result passes its figures through here last of all.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import special

from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.summary.moments import Moments
from partita.vocabulary.transform import Transform

Table = TypeVar("Table", pd.DataFrame, "pd.Series[float]")
_QUANTILES = ("median", "q1", "q3", "median_low", "median_high")


def unlogged(logs: Any) -> Array:
    """Values of the data themselves, without the rounding that a logarithm and its inverse leave."""
    values = np.exp(np.asarray(logs, dtype=float))
    return np.array([float(f"{value:.13g}") for value in values.ravel().tolist()]).reshape(values.shape)


class OriginalUnits:
    """For arrays whose last axis runs over these variables, which include all parts of a composition or none."""

    def __init__(self, transform: Transform, variables: Iterable[object]) -> None:
        names, logged, parts = list(variables) if transform.names else [], set(transform.logged), set(transform.parts)
        self.is_part = np.array([name in parts for name in names], dtype=bool)
        self.is_scaled = np.array([name in logged for name in names], dtype=bool) | self.is_part
        self.total, self.applies = transform.total, bool(self.is_scaled.any())

    def means(self, means: Table | Array) -> Any:
        """Geometric means. Those of the parts add up to their usual total."""
        if not self.applies:
            return means
        values = np.array(means, dtype=float)
        shares, values = self._shares(values), np.exp(values, where=self.is_scaled, out=values)
        values[..., self.is_part] = self.total * shares
        return _like(means, values)

    def analysed(self, means: Table | Array) -> Any:
        """The inverse of `means`."""
        if not self.applies:
            return means
        values = self.logs(means)
        if self.is_part.any():
            values[..., self.is_part] -= values[..., self.is_part].mean(axis=-1, keepdims=True)
        return _like(means, values)

    def logs(self, values: Any) -> Array:
        """Where values in the original units lie on a plot, whose transformed variables have logarithmic axes."""
        logs = np.array(values, dtype=float)
        return np.asarray(np.log(logs, where=self.is_scaled, out=logs)) if self.applies else logs

    def ratios(self, differences: Table | Array) -> Any:
        """Differences as ratios of geometric means. That of a part is relative to the geometric mean of all parts."""
        if not self.applies:
            return differences
        values = np.array(differences, dtype=float)
        return _like(differences, _exp(values, self.is_scaled))

    def limits(self, means: Array, low: Array, high: Array, scatter: Array | None) -> tuple[Array, Array]:
        """The ends of the intervals of `means`. `scatter` is that of the variables, for all lines or for each.

        A part's share depends on all the log-ratios. Its interval is the delta method's, on the logit of the share.
        """
        if not self.applies:
            return low, high
        ends = [np.array(end, dtype=float) for end in (low, high)]
        shares, stretch = self._shares(means), self._stretch(means, scatter)
        logits = [special.logit(shares) + (end - means)[..., self.is_part] * stretch for end in ends]
        for end, logit in zip(ends, logits, strict=True):
            _exp(end, self.is_scaled)[..., self.is_part] = self.total * special.expit(logit)
        return ends[0], ends[1]

    def figures(self, columns: Mapping[str, Array], scatter: Array | None) -> dict[str, Array]:
        """The columns of a table of groups × variables. A standard deviation of logarithms gives way to a factor."""
        if not self.applies:
            return dict(columns)
        found, means = dict(columns), columns["mean"]
        found["low"], found["high"] = self.limits(means, columns["low"], columns["high"], scatter)
        found |= {name: self.means(columns[name]) for name in ("mean", "overall_mean") if name in columns}
        found |= {x: np.where(self.is_scaled, np.nan, columns[x]) for x in ("sd", "se", "overall_sd") if x in columns}
        spreads = np.where(self.is_scaled, columns["sd"], np.nan)
        spreads[..., self.is_part] *= self._stretch(means, scatter) * (1 - self._shares(means))
        found["geometric_sd"] = _exp(spreads, self.is_scaled)
        if "overall_mean" in columns:
            found["ratio"] = _exp(np.where(self.is_scaled, means - columns["overall_mean"], np.nan), self.is_scaled)
        if "median" in columns:
            # A quantile of log-ratios is no quantile of the part.
            for name in _QUANTILES:
                values = unlogged(np.where(self.is_scaled & ~self.is_part, columns[name], np.nan))
                found[name] = np.where(self.is_scaled, values, columns[name])
            errors, largest = columns["quartile_error"], np.fmax(found["q3"], found["median_high"])
            found["quartile_error"] = np.where(self.is_scaled, largest * np.expm1(errors * self.is_scaled), errors)
        return found

    def _shares(self, means: Array) -> Array:
        parts = np.asarray(means)[..., self.is_part]
        return np.asarray(special.softmax(parts, axis=-1)) if parts.size else parts

    def _stretch(self, means: Array, scatter: Array | None) -> Array:
        """How many times as widely the logit of each part's share varies as its centred log-ratio does."""
        shares = self._shares(means)
        if scatter is None or not shares.size:
            return np.full(shares.shape, np.nan)
        scatter = scatter[..., self.is_part, :][..., self.is_part]
        own, with_whole = np.diagonal(scatter, axis1=-2, axis2=-1), (scatter @ shares[..., None])[..., 0]
        of_log_share = own - 2 * with_whole + (shares * with_whole).sum(axis=-1, keepdims=True)
        return ratio(np.sqrt(ratio(of_log_share.clip(0), own, 0.0)), 1 - shares)


def scatter_of(moments: Moments) -> Array | None:
    """Each group's own scatter if it was kept, else the pooled one."""
    return moments.products if moments.pairs is None else moments.pairs.products


def with_ratios(table: pd.DataFrame, transform: Transform) -> pd.DataFrame:
    """A flat table of differences. On the lines of transformed variables, a `ratio` with its limits stands for each."""
    if not transform.names or not (is_scaled := table["variable"].isin(transform.names).to_numpy()).any():
        return table
    ratios = _exp(np.where(is_scaled, table["difference"], np.nan), is_scaled)
    table = table.assign(**{x: _exp(table[x].to_numpy(copy=True), is_scaled) for x in ("low", "high") if x in table})
    table = table.assign(**{x: table[x].mask(is_scaled) for x in ("difference", "se") if x in table})
    table.insert(list(table.columns).index("difference") + 1, "ratio", ratios)
    return table.drop(columns=["difference", "se"], errors="ignore") if is_scaled.all() else table


def _exp(values: Array, where: Array) -> Array:
    """In place. The interval of a tiny group may reach to infinity."""
    with np.errstate(over="ignore"):
        return np.exp(values, where=where, out=values)


def _like(model: Any, values: Array) -> Any:
    if isinstance(model, pd.DataFrame):
        return pd.DataFrame(values, model.index, model.columns)
    return pd.Series(values, model.index, name=model.name) if isinstance(model, pd.Series) else values
