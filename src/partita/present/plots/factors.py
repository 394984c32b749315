"""Plots of a PCA, an MCA or a FAMD."""

from typing import Any

import numpy as np
import pandas as pd

from partita.methods.factors.factors import Factors
from partita.present.palette import GREEN, PINK, RED, SLATE
from partita.present.plots.bars import contribution_bars, scree
from partita.present.plots.canvas import Canvas
from partita.present.plots.clouds import Layer, PointFilter, cloud_line, cloud_map
from partita.present.plots.plane import MOST_LABELS, Tag, chosen_axes, correlation_circle, place_labels, plane
from partita.vocabulary.errors import DataError


def levels(canvas: Canvas, result: Factors, axes: Any = (1, 2), **selection: Any) -> None:
    clouds = [("Levels", result.levels, RED), ("Supplementary levels", result.supplementary_levels, PINK)]
    layers = [Layer(name, cloud, cloud.coordinates.to_numpy(), colour, "^") for name, cloud, colour in clouds if cloud]
    if len(result.axes) < 2:
        cloud_line(canvas, "Levels along the axis", result.axes, layers, axes, PointFilter(**selection))
        return
    place = "at the mean of its rows" + (", stretched by 1/√eigenvalue" if result.key == "mca" else "")
    reading = ("Levels that are close are held by the same rows, or by like ones.", f"Each level lies {place}.")
    title = "Levels" if result.levels else "Supplementary levels"
    cloud_map(canvas, title, result.axes, layers, axes, PointFilter(**{"max_labels": 30, **selection}), reading)


def circle(canvas: Canvas, result: Factors, axes: Any = (1, 2), **selection: Any) -> None:
    pair, chosen = chosen_axes(result.axes, axes), PointFilter(**{"max_labels": 20, **selection})
    clouds = [cloud for cloud in (result.variables, result.supplementary_variables) if cloud]
    parts = [cloud.coordinates.iloc[chosen.of(cloud, pair)[0]].dropna() for cloud in clouds]
    if not sum(map(len, parts)):
        raise DataError("no_variable_passes")
    colours = [
        GREEN if cloud.is_supplementary else SLATE
        for cloud, part in zip(clouds, parts, strict=True)
        for _ in part.index
    ]
    are_correlations = getattr(result, "standardize", True)
    remark = " Green arrows are supplementary." if GREEN in colours else ""
    correlation_circle(
        canvas, result.axes, pair, pd.concat(parts), colours, chosen.max_labels, are_correlations, remark
    )


def rows(canvas: Canvas, result: Factors, axes: Any = (1, 2), max_labels: int = MOST_LABELS) -> None:
    pair, sample = chosen_axes(result.axes, axes), result.row_sample
    if sample is None:
        raise DataError("plot_needs_rows")
    points, has_names = sample.to_numpy()[:, pair], sample.index.dtype.kind not in "iu"
    ax = plane(canvas, "Rows", result.axes, pair, points, margin=0.08)
    size, alpha = (18, 0.8) if len(points) <= 300 else (7, 0.35)
    ax.scatter(points[:, 0], points[:, 1], size, SLATE, alpha=alpha, linewidths=0, rasterized=len(points) > 1000)
    some = f"A sample of {len(points):,} of the {result.n:,} rows." if len(points) < result.n else ""
    canvas.explain("Rows that are close are alike on these two axes.", on_plot=some)
    if has_names:
        canvas.hover(ax, points, [str(label) for label in sample.index])
        outermost = np.argsort(-np.square(points).sum(axis=1), kind="stable")[:max_labels]
        place_labels(ax, [Tag(points[i], sample.index[i], SLATE) for i in outermost], avoid=points)


def contributions(canvas: Canvas, result: Factors, axes: Any = 1) -> None:
    clouds = [cloud for cloud in (result.variables, result.levels) if cloud]
    side = pd.concat([cloud.contributions for cloud in clouds]), pd.concat([cloud.coordinates for cloud in clouds])
    name = " and ".join(
        (["variables"] if result.variables else []) + (["levels"] if result.levels else [])
    ).capitalize()
    contribution_bars(canvas, result.axes, axes, {name: side})


def kinds(result: Factors) -> dict[str, Any]:
    has_plane = len(result.axes) > 1
    of_levels = {"levels": levels} if result.levels or result.supplementary_levels else {}
    of_numbers = {"circle": circle} if has_plane and (result.variables or result.supplementary_variables) else {}
    maps = of_numbers | of_levels if result.key == "pca" else of_levels | of_numbers
    of_rows = {"rows": rows} if has_plane and result.has_rows else {}
    return {**maps, **of_rows, "contributions": contributions, "scree": scree}
