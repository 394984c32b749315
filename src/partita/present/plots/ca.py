"""Plots of a correspondence analysis."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Rectangle

from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.correspondence.stability import MapStability
from partita.numerics import Array
from partita.present.formats import figure
from partita.present.palette import BLUE, GREEN, PINK, RED
from partita.present.plots.bars import contribution_bars, scree
from partita.present.plots.canvas import FAINT, INK, TEXT, Canvas, safe
from partita.present.plots.clouds import Layer, PointFilter, cloud_line, cloud_map
from partita.present.plots.plane import chosen_axes, ellipse

_SHADES = ListedColormap([BLUE, "#9cc8e3", "#f0f0f0", "#f1bd94", RED])
_MOSAIC_LINES = 25


def _layers(result: Correspondence) -> list[Layer]:
    rows, columns = str(result.rows.labels.name or "Rows"), str(result.columns.labels.name or "Columns")
    clouds = [
        (rows, result.rows, BLUE, "o"),
        (columns, result.columns, RED, "^"),
        ("Supplementary rows", result.supplementary_rows, GREEN, "o"),
        ("Supplementary columns", result.supplementary_columns, PINK, "^"),
    ]
    return [
        Layer(name, cloud, cloud.coordinates.to_numpy(), colour, marker)
        for name, cloud, colour, marker in clouds
        if cloud is not None
    ]


def symmetric(canvas: Canvas, result: Correspondence, axes: Any = (1, 2), **selection: Any) -> None:
    reading = (
        "Close rows have like profiles, and so do close columns. A row and a column in the same direction from the "
        "centre go together; the distance between them means nothing.",
        "Rows and columns are both in principal coordinates.",
    )
    cloud_map(canvas, "Correspondence map", result.axes, _layers(result), axes, PointFilter(**selection), reading)


def confidence(canvas: Canvas, result: Correspondence | MapStability, axes: Any = (1, 2), **selection: Any) -> None:
    stability = result if isinstance(result, MapStability) else result.bootstrap()
    table, layers, chosen = stability.map.axes, _layers(stability.map), PointFilter(**selection)
    pair = chosen_axes(table, axes)
    outlines = [
        (ellipse(layer.coordinates[point, pair], shapes[point]), layer.colour)
        for layer, shapes in zip(layers, stability.shapes(pair), strict=False)
        for point in chosen.of(layer.cloud, pair)[0][: chosen.max_labels]
        if not np.isnan(shapes[point]).any()
    ]
    reading = (
        "Points whose ellipses overlap could change places in another sample.",
        f"Ellipses are {1 - stability.map.alpha:.0%} confidence regions, from {stability.resamples:,} resampled "
        "tables. Points with under 10 counts have none.",
    )
    cloud_map(canvas, "Correspondence map", table, layers, axes, chosen, reading, outlines)


def _biplot_layers(result: Correspondence, *, by_mass: bool) -> list[Layer]:
    """The columns as arrows, in standard coordinates or in those times √mass."""
    layers = _layers(result)
    for i, layer in enumerate(layers):
        if layer.cloud in (result.columns, result.supplementary_columns):
            scale = np.sqrt(layer.cloud.mass.to_numpy())[:, None] if by_mass else 1
            layers[i] = replace(layer, coordinates=layer.cloud.standard_coordinates.to_numpy() * scale, as_arrows=True)
    return layers


def asymmetric(canvas: Canvas, result: Correspondence, axes: Any = (1, 2), **selection: Any) -> None:
    reading = (
        "Each row lies at the average of the columns, weighted by its profile.",
        "Rows are in principal coordinates, columns in standard coordinates.",
    )
    layers = _biplot_layers(result, by_mass=False)
    cloud_map(canvas, "Asymmetric biplot", result.axes, layers, axes, PointFilter(**selection), reading)


def contribution_biplot(canvas: Canvas, result: Correspondence, axes: Any = (1, 2), **selection: Any) -> None:
    reading = (
        "The columns that reach farthest along an axis make it.",
        "Rows are in principal coordinates. A column's squared coordinate is its contribution to the axis.",
    )
    layers = _biplot_layers(result, by_mass=True)
    cloud_map(canvas, "Contribution biplot", result.axes, layers, axes, PointFilter(**selection), reading)


def line(canvas: Canvas, result: Correspondence, axes: Any = 1, **selection: Any) -> None:
    cloud_line(canvas, "Rows and columns along one axis", result.axes, _layers(result), axes, PointFilter(**selection))


def contributions(canvas: Canvas, result: Correspondence, axes: Any = 1) -> None:
    sides = {safe(layer.name): (layer.cloud.contributions, layer.cloud.coordinates) for layer in _layers(result)[:2]}
    contribution_bars(canvas, result.axes, axes, sides)


def _mosaic_lines(cloud: Any) -> Array:
    """The heaviest lines, in the order of the first axis so that like ones are neighbours."""
    heaviest = np.sort(np.argsort(-cloud.mass.to_numpy(), kind="stable")[:_MOSAIC_LINES])
    first_axis = cloud.coordinates.to_numpy()[heaviest, :1].sum(axis=1)
    return np.asarray(heaviest[np.argsort(first_axis, kind="stable")])


def _spaced(centres: Array, gap: float) -> Array:
    """Positions near the centres, at least `gap` apart."""
    steps = gap * np.arange(len(centres))
    pushed_on = np.maximum.accumulate(centres - steps)
    pushed_back = np.minimum.accumulate((centres - steps)[::-1])[::-1]
    return np.asarray(np.clip((pushed_on + pushed_back) / 2, 0, max(1 - steps[-1], 0)) + steps)


def mosaic(canvas: Canvas, result: Correspondence) -> None:
    rows, columns = _mosaic_lines(result.rows), _mosaic_lines(result.columns)
    counts, expected, residuals = result.cells(rows, columns)
    row_labels, column_labels, masses = (
        result.rows.labels[rows],
        result.columns.labels[columns],
        result.rows.mass.to_numpy()[rows],
    )

    heights = masses / masses.sum() * (1 - 0.008 * (len(rows) - 1))
    widths = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300) * (1 - 0.009 * (len(columns) - 1))
    tops, lefts = (heights + 0.008).cumsum() - heights - 0.008, (widths + 0.009).cumsum(axis=1) - widths - 0.009
    names = [[safe(label, 30) for label in labels] for labels in (row_labels, column_labels)]
    ax = canvas.one(
        "Counts against independence", height=max(3.2, 0.3 * len(rows)) + 1.4 + 0.06 * max(map(len, names[1]))
    )
    cells = list(np.ndindex(counts.shape))
    tiles = [Rectangle((lefts[i, j], tops[i]), widths[i, j], heights[i]) for i, j in cells]
    shading = PatchCollection(
        tiles, cmap=_SHADES, norm=BoundaryNorm([-4, -2, 2, 4], 5, extend="both"), edgecolor=FAINT, linewidth=0.4
    )
    shading.set_array(residuals.ravel())
    ax.add_collection(shading)
    centres = np.array([(lefts[i, j] + widths[i, j] / 2, tops[i] + heights[i] / 2) for i, j in cells])
    texts = [
        f"{row_labels[i]}, {column_labels[j]}: {counts[i, j]:,.6g} against {figure(expected.item(i, j))} expected"
        for i, j in cells
    ]
    canvas.hover(ax, centres, texts)

    for (i, j), (x, y) in zip(cells, centres, strict=True):
        if heights[i] * ax.bbox.height > 0.2 * canvas.figure.dpi and widths[i, j] > 0.017 * len(names[1][j]) + 0.005:
            colour = "white" if abs(residuals[i, j]) > 4 else INK
            ax.text(x, y, names[1][j], ha="center", va="center", size=TEXT - 1.5, color=colour)

    # Labels are spread out where thin tiles would crowd them, with a line back to each tile.
    ax.set(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    leader = {"arrowstyle": "-", "color": FAINT, "linewidth": 0.5, "shrinkB": 0}
    style: dict[str, Any] = {"size": TEXT, "color": INK, "annotation_clip": False}
    down, across = tops + heights / 2, lefts[-1] + widths[-1] / 2
    for name, y, spaced in zip(names[0], down, _spaced(down, min(0.052, 0.62 / len(rows))), strict=True):
        ax.annotate(
            name, (0, y), (-0.035, spaced), ha="right", va="center", arrowprops=leader | {"relpos": (1, 0.5)}, **style
        )
    for name, x, spaced in zip(names[1], across, _spaced(across, min(0.05, 1 / len(columns))), strict=True):
        ax.annotate(
            name,
            (x, 1),
            (spaced, 1.05),
            ha="center",
            va="top",
            rotation=90,
            arrowprops=leader | {"relpos": (0.5, 1)},
            **style,
        )
    if result.holds_counts:
        bar = canvas.figure.colorbar(shading, ax=ax, fraction=0.04, pad=0.03, shrink=0.7)
        bar.set_label("Pearson residual", size=TEXT)
        bar.ax.tick_params(labelsize=TEXT - 1)
    some = (
        f"The {len(rows)} × {len(columns)} heaviest lines. "
        if counts.size < len(result.rows) * len(result.columns)
        else ""
    )
    shades = " Orange is more than independence would give, and blue is less." if result.holds_counts else ""
    canvas.explain(
        "Each band is a row, split by its profile.",
        on_plot=f"{some}A tile's area is its count, and columns come in the same order in every row.{shades}",
    )


def kinds(result: Correspondence) -> dict[str, Any]:
    maps = {"map": symmetric, "asymmetric": asymmetric, "contribution_biplot": contribution_biplot}
    maps |= {"ellipses": confidence} if result.holds_counts else {}
    along_axes = {"line": line, "contributions": contributions}
    n_axes = len(result.axes)
    return {**(maps if n_axes > 1 else {}), **(along_axes if n_axes else {}), "mosaic": mosaic, "scree": scree}
