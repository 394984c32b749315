"""Plots of a correspondence analysis."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.collections import PatchCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.patches import Rectangle

from partita.methods.clouds import PointCloud
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.correspondence.stability import MapStability
from partita.numerics import Array
from partita.present import methods
from partita.present.formats import figure
from partita.present.palette import BLUE, GREEN, PINK, RED
from partita.present.plots.bars import Side, contribution_bars, scree
from partita.present.plots.canvas import FAINT, INK, WIDTH, Canvas, foremost
from partita.present.plots.clouds import Layer, PointFilter, cloud_line, cloud_map
from partita.present.plots.lettering import SMALL, TEXT, Font
from partita.present.plots.naming import captions, level_names
from partita.present.plots.plane import chosen_axes, ellipse
from partita.present.wording import Wording
from partita.vocabulary.schema import Schema

_SHADES = ListedColormap([BLUE, "#9cc8e3", "#f0f0f0", "#f1bd94", RED])
_MOSAIC_ROWS, _MOSAIC_COLUMNS = 25, 20


def _layers(result: Correspondence) -> list[Layer]:
    schema = result.schema
    rows, columns = captions(schema, [result.rows.labels.name or "Rows", result.columns.labels.name or "Columns"])
    clouds = [
        (rows, result.rows, BLUE, "o"),
        (columns, result.columns, RED, "^"),
        ("Supplementary rows", result.supplementary_rows, GREEN, "o"),
        ("Supplementary columns", result.supplementary_columns, PINK, "^"),
        ("Correlations of numbers", result.supplementary_variables, INK, "D"),
    ]

    def labels(cloud: PointCloud) -> list[str]:
        if schema.is_long_table and cloud.is_supplementary and cloud.labels.name is None:
            return [_point_name(schema, str(label)) for label in cloud.labels]
        is_of_file = not schema.is_long_table and cloud in (result.columns, result.supplementary_columns)
        return captions(schema, cloud.labels) if is_of_file else list(map(Wording(schema).answer, cloud.labels))

    return [
        Layer(name, cloud, labels(cloud), np.nan_to_num(cloud.coordinates.to_numpy()), colour, marker, marker == "D")
        for name, cloud, colour, marker in clouds
        if cloud is not None
    ]


def _point_name(schema: Schema, label: str) -> str:
    """A level of a supplementary variable, an answer or a number."""
    is_level = label not in schema.variables and any(label.startswith(f"{name}=") for name in schema.categorical)
    return (level_names if is_level else captions)(schema, [label])[0]


def symmetric(canvas: Canvas, result: Correspondence, axes: Any = (1, 2), **selection: Any) -> None:
    reading = (
        "Points of one colour that lie close together are alike. Points of different colours go together if they lie "
        "in the same direction from the centre; the distance between them means nothing.",
        "Rows and columns are both in principal coordinates.",
    )
    cloud_map(canvas, "Correspondence map", result.axes, _layers(result), axes, PointFilter(**selection), reading)


def _stability_of(result: Correspondence) -> MapStability:
    """Resamples that came with the map, as those of `--bootstrap` do, are not made again."""
    made = (one for one in result.extras if isinstance(one, MapStability))
    return (
        next((one for one in made if one.map.rows.coordinates.equals(result.rows.coordinates)), None)
        or result.bootstrap()
    )


def confidence(canvas: Canvas, result: Correspondence | MapStability, axes: Any = (1, 2), **selection: Any) -> None:
    stability = result if isinstance(result, MapStability) else _stability_of(result)
    table, layers, chosen = stability.map.axes, _layers(stability.map), PointFilter(**selection)
    pair = chosen_axes(table, axes)
    outlines = [
        (ellipse(layer.coordinates[point, pair], shapes[point]), layer.colour)
        for layer, shapes in zip(layers, stability.shapes(pair).values(), strict=False)
        for point in chosen.of(layer.cloud, pair)[0][: chosen.max_labels]
        if not np.isnan(shapes[point]).any()
    ]
    reading = (
        "Each ellipse shows how far its point could move in another sample. Points whose ellipses overlap could "
        "change places.",
        f"Ellipses are {1 - stability.map.alpha:.0%} confidence regions, from {methods.resamples(stability)}. "
        "Points with under 10 counts have none.",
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
        "Each round point is pulled toward the triangles that it has most of. One at the centre is like the average.",
        "Rows are in principal coordinates, columns in standard coordinates.",
    )
    layers = _biplot_layers(result, by_mass=False)
    cloud_map(canvas, "Asymmetric biplot", result.axes, layers, axes, PointFilter(**selection), reading)


def contribution_biplot(canvas: Canvas, result: Correspondence, axes: Any = (1, 2), **selection: Any) -> None:
    reading = (
        "The longest lines are the columns that shape the map. A round point far out along a line has much of it.",
        "Rows are in principal coordinates. A column's squared coordinate is its contribution to the axis.",
    )
    layers = _biplot_layers(result, by_mass=True)
    cloud_map(canvas, "Contribution biplot", result.axes, layers, axes, PointFilter(**selection), reading)


def line(canvas: Canvas, result: Correspondence, axes: Any = 1, **selection: Any) -> None:
    cloud_line(canvas, "Rows and columns along one axis", result.axes, _layers(result), axes, PointFilter(**selection))


def contributions(canvas: Canvas, result: Correspondence, axes: Any = 1) -> None:
    sides = [Side(x.name, x.labels, x.cloud.contributions, x.cloud.coordinates) for x in _layers(result)[:2]]
    contribution_bars(canvas, result.axes, axes, sides)


def _mosaic_lines(cloud: PointCloud, most: int) -> Array:
    """The lines that depart most from independence, in the order of the first axis so that like ones are neighbours."""
    chosen = foremost(cloud.inertia.to_numpy(), most)
    first_axis = cloud.coordinates.to_numpy()[chosen, :1].sum(axis=1)
    return np.asarray(chosen[np.argsort(first_axis, kind="stable")])


def _spaced(centres: Array, gap: float) -> Array:
    """Positions near the centres, at least `gap` apart."""
    steps = gap * np.arange(len(centres))
    pushed_on = np.maximum.accumulate(centres - steps)
    pushed_back = np.minimum.accumulate((centres - steps)[::-1])[::-1]
    return np.asarray(np.clip((pushed_on + pushed_back) / 2, 0, max(1 - steps[-1], 0)) + steps)


def _count(value: float) -> str:
    return f"{value:,.0f}" if value % 1 == 0 else figure(value)


def mosaic(canvas: Canvas, result: Correspondence) -> None:
    rows, columns = _mosaic_lines(result.rows, _MOSAIC_ROWS), _mosaic_lines(result.columns, _MOSAIC_COLUMNS)
    counts, expected, residuals = result.cells(rows, columns)
    of_rows, of_columns, *_ = _layers(result)
    row_labels, column_labels = [of_rows.labels[i] for i in rows], [of_columns.labels[j] for j in columns]
    masses, font = result.rows.mass.to_numpy()[rows], Font(SMALL)

    heights = masses / masses.sum() * (1 - 0.008 * (len(rows) - 1))
    widths = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300) * (1 - 0.009 * (len(columns) - 1))
    tops, lefts = (heights + 0.008).cumsum() - heights - 0.008, (widths + 0.009).cumsum(axis=1) - widths - 0.009
    names = [font.fitted(labels, 115, 1 + (len(labels) <= 8)) for labels in (row_labels, column_labels)]
    width, height = WIDTH - font.width(*names[0]) - 95, max(230, 18 * len(rows))
    (ax,) = canvas.panels(1, 1, height + font.width(*names[1]) + 25)
    canvas.headline("Counts against independence")
    cells = list(np.ndindex(counts.shape))
    tiles = [Rectangle((lefts[i, j], tops[i]), widths[i, j], heights[i]) for i, j in cells]
    shading = PatchCollection(
        tiles, cmap=_SHADES, norm=BoundaryNorm([-4, -2, 2, 4], 5, extend="both"), edgecolor=FAINT, linewidth=0.4
    )
    shading.set_array(residuals.ravel())
    ax.add_collection(shading)
    centres = np.array([(lefts[i, j] + widths[i, j] / 2, tops[i] + heights[i] / 2) for i, j in cells])
    texts = [
        f"{row_labels[i]}, {column_labels[j]}: {_count(counts.item(i, j))} "
        f"against {figure(expected.item(i, j))} expected"
        for i, j in cells
    ]
    canvas.hover(ax, centres, texts)

    for (i, j), (x, y) in zip(cells, centres, strict=True):
        if heights[i] * height > font.height(names[1][j]) + 2 and widths[i, j] * width > font.width(names[1][j]) + 4:
            colour = "white" if abs(residuals[i, j]) > 4 else INK
            ax.text(x, y, names[1][j], ha="center", va="center", size=SMALL, color=colour, in_layout=False)

    # Labels are spread out where thin tiles would crowd them, with a line back to each tile.
    ax.set(xlim=(0, 1), ylim=(1, 0), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    leader = {"arrowstyle": "-", "color": FAINT, "linewidth": 0.5, "shrinkB": 0}
    style: dict[str, Any] = {"size": SMALL, "color": INK, "annotation_clip": False}
    down, across = tops + heights / 2, lefts[-1] + widths[-1] / 2
    for name, y, spaced in zip(names[0], down, _spaced(down, (font.height(*names[0]) + 2) / height), strict=True):
        ax.annotate(
            name, (0, y), (-0.035, spaced), ha="right", va="center", arrowprops=leader | {"relpos": (1, 0.5)}, **style
        )
    for name, x, spaced in zip(names[1], across, _spaced(across, (font.height(*names[1]) + 1) / width), strict=True):
        ax.annotate(
            name,
            (x, 1),
            (spaced, 1 + 12 / height),
            ha="center",
            va="top",
            rotation=90,
            arrowprops=leader | {"relpos": (0.5, 1)},
            **style,
        )
    if result.holds_counts:
        bar = canvas.figure.colorbar(shading, ax=ax, fraction=0.04, pad=0.03, shrink=0.7)
        bar.set_label("Pearson residual", size=TEXT)
        bar.ax.tick_params(labelsize=SMALL)
    some = (
        f"The {len(rows)} × {len(columns)} lines that depart most from independence. "
        if counts.size < len(result.rows) * len(result.columns)
        else ""
    )
    shades = " Orange is more than independence would give, and blue is less." if result.holds_counts else ""
    canvas.explain(
        "Each band is a row of the table, cut into its columns. A tile that is wider than those above and below it is "
        "more common in that row.",
        on_plot=f"{some}A tile's area is its count, and columns come in the same order in every row.{shades}",
    )


def kinds(result: Correspondence) -> dict[str, Any]:
    maps = {"map": symmetric, "asymmetric": asymmetric, "contribution_biplot": contribution_biplot}
    maps |= {"ellipses": confidence} if result.holds_counts else {}
    along_axes = {"line": line, "contributions": contributions}
    n_axes = len(result.axes)
    return {**(maps if n_axes > 1 else {}), **(along_axes if n_axes else {}), "mosaic": mosaic, "scree": scree}
