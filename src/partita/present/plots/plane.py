"""What all maps share: equal scales, axis titles, ellipses, and labels that do not overlap."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import textalloc
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.patches import Polygon

from partita.numerics import Array
from partita.present.formats import percent
from partita.present.plots.canvas import RULE, TEXT, WIDTH, Canvas, axis_labels, safe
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
    span = np.maximum(span, span[::-1] * [0.95, 0.55])
    ax = canvas.one(title, height=(WIDTH - 0.8) * span[1] / span[0] + 1.3)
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
    ax.add_patch(patch)
    return patch


class Tag(NamedTuple):
    point: Array
    label: Any
    colour: str
    weight: str = "normal"


def darker(colour: str) -> str:
    """Pale colours that serve for marks are too faint for text."""
    rgb = np.array(to_rgb(colour))
    red, green, blue = rgb * min(1.0, 0.36 / max(float(rgb @ [0.3, 0.59, 0.11]), 1e-9))
    return to_hex((red, green, blue))


def place_labels(ax: Axes, tags: Sequence[Tag], *, avoid: Array | None = None, lines: Sequence[Array] = ()) -> int:
    """Label the points, the most important first; those that find no room go without. Returns how many did."""
    if not tags:
        return 0
    points = np.array([tag.point for tag in tags])
    obstacles = points if avoid is None else np.vstack([points, avoid])
    # textalloc prints when it places nothing.
    with contextlib.redirect_stdout(io.StringIO()):
        _, _, texts, leaders = textalloc.allocate(
            ax,
            *points.T,
            [safe(tag.label, 64, 24 if " " in str(tag.label)[:25] else 34) for tag in tags],
            x_scatter=obstacles[:, 0],
            y_scatter=obstacles[:, 1],
            x_lines=[line[:, 0] for line in lines] or None,
            y_lines=[line[:, 1] for line in lines] or None,
            textsize=TEXT,
            textcolor=[darker(tag.colour) for tag in tags],
            fontweight=[tag.weight for tag in tags],
            linecolor=[tag.colour for tag in tags],
            linewidth=0.6,
            margin=0.007,
            min_distance=0.011,
            max_distance=0.22,
            nbr_candidates=600,
            draw_all=False,
            va="bottom",
            zorder=6,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.6},
            plot_kwargs={"zorder": 4},
        )
    for text, leader in zip(texts, leaders, strict=True):
        if text is not None:
            text.set_in_layout(False)
        if leader is not None and np.hypot(*np.diff(ax.transData.transform(leader.get_xydata()), axis=0)[0]) < 12:
            leader.remove()
    return sum(text is not None for text in texts)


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
    order = np.argsort(-np.nan_to_num(np.square(points).sum(axis=1)), kind="stable")[:most]
    radius = 1.0 if are_correlations else float(np.nanmax(np.abs(points)))
    ax = plane(canvas, "Variables and axes", table, pair, radius * np.array([[-1, -1], [1, 1]]), margin=0.16)
    if are_correlations:
        ax.plot(*ellipse(np.zeros(2), np.eye(2)).T, color=RULE, linewidth=1)
    for j in order:
        style = {"arrowstyle": "-|>", "color": colours[j], "linewidth": 1.1, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(points[j]), (0, 0), arrowprops=style)
    canvas.hover(ax, points[order], [f"{arrows.index[j]}: {points[j, 0]:.2f}, {points[j, 1]:.2f}" for j in order])
    measure = "correlations" if are_correlations else "covariances"
    shown = f"The {len(order)} longest arrows of {len(points):,}. " if len(order) < len(points) else ""
    canvas.explain(
        "A long arrow is a variable that this plane shows well. It points toward its higher values.",
        on_plot=f"{shown}Coordinates are {measure} with the axes.{remark}",
    )
    tags = [Tag(points[j], arrows.index[j], colours[j]) for j in order]
    place_labels(ax, tags, lines=[np.array([[0, 0], 0.93 * points[j]]) for j in order])
    return ax
