"""The figures of a table's column as text, to the digits that mean something."""

import math
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from partita.numerics import Array
from partita.present.formats import (
    figure,
    implied_sd,
    is_probability,
    is_real_gap,
    is_share,
    measured,
    percent,
    plain,
    probability,
    without_noise,
)

_MAY_BE_SIMULATED = ("p_monte_carlo", "p_verdict", "p_adjusted")
_IN_DATA_UNITS = ("mean", "overall_mean", "sd", "se", "difference", "ratio", "slope", "estimate", "low", "high")
_AS_DATES = {"mean": "date", "overall_mean": "overall_date"}
_MAY_BE_TINY = ("statistic", "wilks", "partial_wilks", "eigenvalue")
_WITHOUT_UNITS = (
    *("f", "chi2", "eta2", "effect_size", "v_test", "correlation", "correlation_ratio", "cramers_v", "corrected_v"),
    *("distance", "coefficient"),
)


def is_figures(values: "pd.Series[Any]", *, has_statistics: bool) -> bool:
    is_key = has_statistics and values.name in ("variable", "group", "level", "other", "row")
    return values.dtype.kind in "fiu" and not is_key


def formatted_column(
    frame: pd.DataFrame, values: "pd.Series[Any]", *, has_statistics: bool, scale: float = 0.0, exponents: bool = True
) -> list[str]:
    """One of the frame's columns. The name of a statistic says how to round it. Otherwise `scale` does, if known."""
    name = str(values.name)
    if pd.api.types.is_bool_dtype(values.dtype):
        return ["yes" if value else "" for value in values]
    if not is_figures(values, has_statistics=has_statistics):
        return ["" if pd.isna(value) else plain(value) for value in values]
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    if not has_statistics:
        return _aligned(without_noise(numbers, scale), scale=scale)
    if is_probability(name):
        logs: Any = frame.get(name.replace("p_value", "log10_p")) if name.endswith("p_value") else None
        floors: Any = frame.get("at_floor" if name in _MAY_BE_SIMULATED else f"{name}_at_floor")
        facts = (repeat(None) if known is None else known for known in (logs, floors))
        return [probability(*own, exponents=exponents) for own in zip(numbers, *facts, strict=False)]
    if is_share(name):
        return [percent(number, 1) for number in numbers]
    if name in _IN_DATA_UNITS:
        texts = list(map(measured, numbers, _scales_of_rows(frame)))
        if _AS_DATES.get(name) in frame:
            return [day if isinstance(day, str) else x for day, x in zip(frame[_AS_DATES[name]], texts, strict=True)]
        return texts
    if name in _MAY_BE_TINY:
        # Wilks' Λ nears 0 as groups part. Any other statistic that does so is noise, and has a large p-value.
        is_null = np.asarray(frame.get("p_value", 0.0), dtype=float) > 0.5
        return [figure(number, 4) for number in without_noise(numbers, is_null)]
    numbers = without_noise(numbers, float(name in _WITHOUT_UNITS))
    return _aligned(numbers, places=1 if name.startswith("df") else None)


def formatted_rows(frame: pd.DataFrame, scales: Iterable[float]) -> list[list[str]]:
    """The columns of a table whose rows each have their own unit."""
    numbers = frame.to_numpy(dtype=float, na_value=np.nan)
    largest = np.abs(np.nan_to_num(numbers, posinf=0, neginf=0)).max(axis=1, initial=0)
    cleaned = without_noise(numbers, np.maximum(largest, list(scales))[:, None])
    return [[figure(number, 4) for number in column] for column in cleaned.T]


def _scales_of_rows(frame: pd.DataFrame) -> Array:
    """For each row, about how widely its variable's values spread; 0 where the table does not tell."""
    if "overall_sd" in frame:
        scales = frame["overall_sd"]
    elif {"mean", "overall_mean", "effect_size"} <= set(frame):
        scales = pd.Series(map(implied_sd, frame["mean"] - frame["overall_mean"], frame["effect_size"]), dtype=float)
    elif {"difference", "low", "high"} <= set(frame):
        scales = frame["high"] - frame["low"]
    else:
        return np.zeros(len(frame))
    return np.asarray(np.nan_to_num(scales.to_numpy(dtype=float), posinf=0))


def _aligned(numbers: Array, *, places: int | None = None, scale: float | None = None) -> list[str]:
    """With the same decimals. Figures in the data's units, which have a `scale`, get those that tell them apart."""
    finite = numbers[np.isfinite(numbers)]
    largest = np.abs(finite).max(initial=0)
    if (finite % 1 == 0).all() and largest < 1e13:
        places = 0
    elif places is None:
        numbers = without_noise(numbers, largest / 1000)
        sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
        typical = np.median(sizes)
        if not (1e-4 <= largest < 1e13) or (largest > 1e3 * typical and typical < 1):
            return [figure(number, 4) for number in numbers]
        places = max(3 - math.floor(math.log10(largest)) - (largest < 1), 1 - math.floor(math.log10(typical)), 0)
        places = min(places, 3) if 0.1 <= largest <= 1 else places
        gap = np.ptp(finite)
        if scale is not None and gap < largest / 1000 and is_real_gap(gap, largest, scale):
            places = max(places, 1 - math.floor(math.log10(gap)))
    return [f"{number:z,.{places}f}" if math.isfinite(number) else figure(number) for number in numbers]
