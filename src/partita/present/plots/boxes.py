"""Distributions by group: a box for the middle half of each, over its rows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from partita.methods.description.description import Description
from partita.methods.distributions import Distributions
from partita.methods.means.manova import ManovaResult
from partita.numerics import Array
from partita.present import scales
from partita.present.palette import Look, darker, looks
from partita.present.plots.canvas import INK, Canvas
from partita.present.plots.naming import by_name
from partita.present.plots.panels import VariablePanels
from partita.present.plots.ticks import texts_of_positions

MOST_BOXES = 6
_LINE_HEIGHT, _HALF = 26, 0.36


def _draw_boxes(ax: Axes, quartiles: Array, means: Array, shown: Sequence[Look]) -> None:
    lines = np.flatnonzero(~np.isnan(quartiles[:, 1]))
    across, down = quartiles[lines], lines[:, None] + np.array([-_HALF, _HALF])
    outlines = np.stack([across[:, [0, 2, 2, 0]], down[:, [0, 0, 1, 1]]], axis=2)
    colours = [shown[k].colour for k in lines.tolist()]
    fills, edges = [(colour, 0.14) for colour in colours], list(map(darker, colours))
    ax.add_collection(PolyCollection(list(outlines), facecolors=fills, edgecolors=edges, linewidths=0.9, zorder=3))
    medians = np.stack([across[:, [1, 1]], down], axis=2)
    ax.add_collection(LineCollection(list(medians), colors=INK, linewidths=1.6, zorder=4))
    for k in np.flatnonzero(np.isnan(quartiles[:, 1]) & ~np.isnan(means)).tolist():
        ax.plot(means[k], k, color=shown[k].colour, marker=shown[k].marker)
    ax.autoscale_view(scaley=False)


def _draw_rows(
    ax: Axes, values: Sequence[Array], quartiles: Array, shown: Sequence[Look], *, as_image: bool
) -> set[str]:
    """Returns what the reader must be told of them."""
    ends = quartiles[~np.isnan(quartiles)]
    low, high = (ends.min(), ends.max()) if len(ends) and np.ptp(ends) else (-np.inf, np.inf)
    # Rows farther out than this would shrink the boxes to nothing.
    framed = [own[(own >= low - 5 * (high - low)) & (own <= high + 5 * (high - low))] for own in values]
    n_framed, distinct = sum(map(len, framed)), np.unique(np.concatenate(framed))
    step = np.diff(distinct).min() if 1 < len(distinct) <= min(n_framed / 10, 20) else 0
    for line, (own, look) in enumerate(zip(framed, shown, strict=True)):
        across, down = np.random.default_rng(line).uniform(-0.5, 0.5, (2, len(own)))
        points = own + 0.3 * step * across, line + 1.6 * _HALF * down
        ax.plot(*points, "o", color=look.colour, ms=2.6, mew=0, alpha=0.55, rasterized=as_image)
    remarks = {
        " Equal values are spread a little.": step,
        " Some lie beyond the frame.": n_framed < sum(map(len, values)),
    }
    return {remark for remark, applies in remarks.items() if applies}


def _note(found: Distributions, *, is_weighted: bool) -> str:
    if np.isnan(found.quartiles).all():
        return "Marks are means. Boxes need the rows, which are no longer at hand."
    note = f"A box holds the middle half of a group{', by weight' * is_weighted}, and its line is the median. "
    note += "" if found.are_exact else "These come from the summary's bins, so they are approximate. "
    if found.values is None:
        note += "A mark is the mean of a group too small for a box. " if np.isnan(found.quartiles).any() else ""
        return f"{note}No rows are drawn, as they are not at hand."
    is_sample = sum(len(own) for values in found.values for own in values) < found.counts.sum()
    return note + ("Points are rows, or a sample of them in large groups." if is_sample else "Points are rows.")


def draw_boxes(
    canvas: Canvas, result: Description | ManovaResult, variables: Sequence[str], prominence: Array, most: int | None
) -> None:
    """`variables` come in order of importance, and all are drawn without a `most`.

    `prominence` is that of each of the result's groups.
    """
    schema, groups = result.schema, result.counts.index
    layout = VariablePanels(schema, list(groups), prominence, variables, most_variables=most, least_line=_LINE_HEIGHT)
    found = result.distributions(layout.variables, layout.groups)
    shown, remarks = looks(result.all_groups, groups[layout.groups]), set[str]()
    for j, (ax, name) in enumerate(zip(layout.draw(canvas, shows_ratios=True), layout.variables, strict=True)):
        quartiles = found.quartiles[:, j]
        if found.values is not None:
            n_points = sum(len(own) for values in found.values for own in values)
            remarks |= _draw_rows(ax, found.values[j], quartiles, shown, as_image=n_points > 1500)
        _draw_boxes(ax, quartiles, found.means[:, j], shown)
        lines = np.flatnonzero(~np.isnan(quartiles[:, 1]))
        figures = np.reshape(texts_of_positions(quartiles[lines].ravel(), schema, name, shows_ratios=True), (-1, 3))
        texts = [
            f"{layout.names[k]}: median {median}, middle half {q1} to {q3}"
            for k, (q1, median, q3) in zip(lines, figures, strict=True)
        ]
        canvas.hover(ax, np.column_stack([quartiles[lines, 1], lines]), texts)
    canvas.headline(f"Distributions by {by_name(schema)}")
    canvas.explain(
        "Half of a group's rows lie within its box, with a quarter on either side. The less two boxes overlap, the "
        "more those groups differ.",
        on_plot=layout.left_out
        + _note(found, is_weighted=bool(schema.weights))
        + "".join(sorted(remarks))
        + scales.of_axes(schema, layout.variables, shows_ratios=True),
    )
