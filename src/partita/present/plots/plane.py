"""What all maps share: equal scales, axis titles, ellipses and arrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Polygon

from partita.numerics import Array
from partita.present.formats import percent
from partita.present.plots.canvas import FRAME, RULE, Canvas, axis_labels
from partita.present.plots.labels import Tag, place_labels
from partita.vocabulary.errors import DataError

MOST_LABELS = 40


def chosen_axes(table: pd.DataFrame, axes: Any, count: int = 2) -> list[int]:
    """Positions from the user's numbers, which count from 1."""
    numbers = np.atleast_1d(axes).tolist()[:count]
    if len(set(numbers)) < count or not all(number in range(1, len(table) + 1) for number in numbers):
        raise DataError(
            "plot_needs_one_axis" if count == 1 else "plot_needs_two_axes", count=len(table), got=repr(axes)
        )
    return [int(number) - 1 for number in numbers]


def axis_title(table: pd.DataFrame, h: int) -> str:
    return f"Axis {h + 1} ({percent(table['share'].iloc[h], 1)})"


def plane(
    canvas: Canvas, title: str, table: pd.DataFrame, pair: Sequence[int], extent: Array, margin: float = 0.1
) -> Axes:
    """Axes with equal scales that hold the points of `extent`, on a figure shaped to suit them."""
    low, high = np.minimum(np.nanmin(extent, axis=0), 0), np.maximum(np.nanmax(extent, axis=0), 0)
    span = (high - low) + 2 * margin * max((high - low).max(), 1e-12)
    span = np.maximum(span, span[::-1] * [0.95, 0.62])
    ax = canvas.one(title, FRAME * span[1] / span[0] + 42)
    middle = (low + high) / 2
    ax.update_datalim([middle - span / 2, middle + span / 2])
    ax.margins(0)
    ax.set_aspect("equal", adjustable="datalim")
    for line in (ax.axhline, ax.axvline):
        line(0, color=RULE, linewidth=0.8, zorder=0)
    axis_labels(ax, *(axis_title(table, h) for h in pair))
    return ax


def ellipse(centre: Array, shape: Array) -> Array:
    """Points on the curve (x − centre)ᵀ shape⁻¹ (x − centre) = 1."""
    values, vectors = np.linalg.eigh(shape)
    angles = np.linspace(0, 2 * np.pi, 73)
    return np.asarray(centre + np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(values.clip(0)) @ vectors.T)


def draw_ellipse(ax: Axes, outline: Array, colour: str, **style: Any) -> Polygon:
    patch = Polygon(outline, facecolor=(colour, 0.07), edgecolor=colour, **{"linewidth": 1.1, "zorder": 2, **style})
    # `add_patch` would look for the limits segment by segment.
    ax.add_artist(patch)
    ax.update_datalim(outline)
    return patch


def longest(points: Array, most: int) -> Array:
    return np.argsort(-np.nan_to_num(np.square(points).sum(axis=1)), kind="stable")[:most]


def draw_arrows(ax: Axes, tags: Sequence[Tag]) -> None:
    for tag in tags:
        style = {"arrowstyle": "-|>", "color": tag.colour, "linewidth": 1.1, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(tag.point), (0, 0), arrowprops=style, in_layout=False, zorder=4)


def correlation_circle(
    canvas: Canvas,
    table: pd.DataFrame,
    pair: Sequence[int],
    arrows: pd.DataFrame,
    colours: Sequence[str],
    most: int,
    are_correlations: bool = True,
    remark: str = "",
) -> Axes:
    """Variables as arrows. The longest are drawn and labelled."""
    points = arrows.to_numpy()[:, pair]
    order = longest(points, most)
    radius = 1.0 if are_correlations else float(np.nanmax(np.abs(points)))
    ax = plane(canvas, "Variables and axes", table, pair, radius * np.array([[-1, -1], [1, 1]]), margin=0.16)
    if are_correlations:
        ax.plot(*ellipse(np.zeros(2), np.eye(2)).T, color=RULE, linewidth=1)
    tags = [Tag(points[j], arrows.index[j], colours[j]) for j in order]
    draw_arrows(ax, tags)
    canvas.hover(ax, points[order], [f"{tag.label}: {tag.point[0]:z.2f}, {tag.point[1]:z.2f}" for tag in tags])
    measure = "correlations" if are_correlations else "covariances"
    shown = f"The {len(order)} longest arrows of {len(points):,}. " if len(order) < len(points) else ""
    canvas.explain(
        "Each arrow is a variable, and points to the side of the map where it is high. Variables whose arrows point "
        "the same way rise and fall together. A short arrow is a variable that this map says little about.",
        on_plot=f"{shown}Coordinates are {measure} with the axes.{remark}",
    )
    place_labels(ax, tags, arrows=points[order])
    return ax
