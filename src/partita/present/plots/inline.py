"""A plot as SVG to put inside a page, with a label under the pointer for each point."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np
from markupsafe import Markup, escape
from scipy.spatial import KDTree

from partita.methods.result import Result
from partita.present.formats import plain
from partita.present.plots.canvas import Canvas, Hover
from partita.present.plots.catalogue import DRAWING, draw
from partita.present.plots.rulers import use_rulers
from partita.present.plots.svg import page_figure, page_svg

# In points, which are also the pixels of a page's figure.
_SMALLEST_PRINT, _SAME_PLACE, _REACH = 7.1, 1.0, 6.0
_LEAST_SCALE = 0.85
_MOST_LINES = 20


class Picture(NamedTuple):
    svg: Markup
    caption: str


def picture(result: Result, kind: str) -> Picture:
    with DRAWING:
        canvas = draw(Canvas(new_figure=page_figure), result, kind)
        for ax in canvas.drawn:
            use_rulers(ax)
        body, smallest = page_svg(canvas.figure)
    width, height = canvas.figure.get_size_inches() * 72
    frame = Markup(
        '<svg viewBox="0 0 {:.1f} {:.1f}" style="--printed: {:.1f}pt" role="img" aria-label="{}">'
        '{}<g class="spots">{}</g></svg>'
    )
    printed_width = width * max(_SMALLEST_PRINT / smallest, _LEAST_SCALE)
    svg = frame.format(width, height, printed_width, canvas.caption, Markup(body), _spots(canvas.hovers, height))
    return Picture(svg, canvas.caption)


def _spots(hovers: list[Hover], height: float) -> Markup:
    """A circle for each place. None overlaps another, so that a browser without JavaScript names the right one too."""
    places, texts = [], []
    for ax, own in groupby(hovers, lambda hover: hover.ax):
        _, xs, ys, labels = zip(*own, strict=True)
        left, bottom, right, top = ax.bbox.padded(1).extents.tolist()
        for (x, y), label in zip(ax.transData.transform(np.column_stack([xs, ys])).tolist(), labels, strict=True):
            if left <= x <= right and bottom <= y <= top:
                places.append((x, height - y))
                texts.append(plain(label, 200))
    if not places:
        return Markup("")
    points = np.array(places)
    leaders: dict[int, int] = {}
    for i, neighbours in enumerate(KDTree(points).query_ball_point(points, _SAME_PLACE)):
        if i not in leaders:
            leaders |= {j: i for j in neighbours if j not in leaders}
    spots: dict[int, list[str]] = {}
    for j, text in enumerate(texts):
        spots.setdefault(leaders[j], []).append(text)
    centres = points[list(spots)]
    radii = np.minimum(np.ravel(KDTree(centres).query(centres, k=[2])[0]) / 2, _REACH)
    return Markup(
        "".join(
            f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"><title>{escape(_lines(own))}</title></circle>'
            for (x, y), radius, own in zip(centres.tolist(), radii.tolist(), spots.values(), strict=True)
        )
    )


def _lines(texts: list[str]) -> str:
    lines = [text if count == 1 else f"{text} ({count:,} points)" for text, count in Counter(texts).items()]
    rest = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], f"… and {rest:,} more"] if rest > 1 else lines)
