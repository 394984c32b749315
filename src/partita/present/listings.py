"""Tables that several results show."""

from typing import Any

import numpy as np
import pandas as pd

from partita.methods.clouds import PointCloud
from partita.present.document import F_TEST, Listing
from partita.present.headings import Holds

PAIR_COLUMNS = ("group", "other", "distance", *F_TEST, "p_verdict", "p_adjusted")
DIFFERENCE_COLUMNS = ("variable", "group", "other", "difference", "ratio", "low", "high", "p_adjusted")
_ROWS_IN_ORDER = 12


def important_first(frame: pd.DataFrame, importance: "pd.Series[float]") -> pd.DataFrame:
    """A table that is long enough to be cut starts with what matters. A short one keeps its own order."""
    if len(frame) <= _ROWS_IN_ORDER:
        return frame
    return frame.iloc[np.argsort(-importance.to_numpy(), kind="stable")]


def clearest_pairs_first(pairs: pd.DataFrame, are_clear: "pd.Series[bool] | None") -> pd.DataFrame:
    """With a column `is_clear`. Of pairs that are alike in that, the widest comes first."""
    pairs = pairs.assign(is_clear=False if are_clear is None else are_clear)
    return pairs.sort_values(["is_clear", "distance"], ascending=False, kind="stable", ignore_index=True)


def untested_if_active(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(
        **{
            name: frame[name].mask(frame["active"].astype(bool))
            for name in ("p_value", "p_monte_carlo", "p_verdict")
            if name in frame
        }
    )


def cloud_listing(title: str, cloud: PointCloud, n_axes: int, *, has_mass: bool = True) -> Listing:
    """Points with their aids to reading, the largest contributors first if not all fit a printout."""
    coordinates = cloud.coordinates.iloc[:, :n_axes]
    columns: dict[str, Any] = {"mass": cloud.mass} if has_mass and not cloud.is_supplementary else {}
    for h, axis in enumerate(coordinates.columns, 1):
        columns[axis] = coordinates[axis]
        columns |= {} if cloud.is_supplementary else {f"contribution_{h}": cloud.contributions[axis]}
        columns[f"cos2_{h}"] = cloud.cos2[axis]
    frame = pd.DataFrame(columns).rename_axis(str(cloud.labels.name or ""))
    frame = important_first(frame, (coordinates**2).sum(axis=1) * cloud.mass)
    reading = "A contribution is how much a point shapes the axis; cos² is how much of the point the axis shows."
    # Labels that have a name are the levels of that column.
    return Listing(
        title, frame, reading, tuple(columns), labels_hold=Holds.VALUES if cloud.labels.name else Holds.COLUMNS
    )


def axes_listing(axes: pd.DataFrame) -> Listing:
    return Listing(
        "Axes", axes, "An axis's share is the part of the total inertia that it shows.", tuple(axes.columns), 6
    )
