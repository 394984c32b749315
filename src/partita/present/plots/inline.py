"""A plot as SVG to put inside a page, with a label under the pointer for each point."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from scipy.spatial import KDTree

from partita.methods.result import Result
from partita.present.formats import plain
from partita.present.plots.canvas import Canvas, Hover
from partita.present.plots.catalogue import DRAWING, draw
from partita.present.plots.svg import page_figure, page_svg

# In points, which are also the pixels of a page's figure.
_SMALLEST_PRINT, _SAME_PLACE, _REACH = 7.1, 1.0, 6.0
_LEAST_SCALE = 0.85
_MOST_LINES = 20
_PLACE, _NEEDLESS = re.compile(r' (?:d|x|y)="[^"]*"'), re.compile(r"(?<=\.\d\d)\d+|(?<= )\n")


class Picture(NamedTuple):
    svg: Markup
    caption: str


def picture(result: Result, kind: str) -> Picture:
    with DRAWING:
        canvas = draw(Canvas(new_figure=page_figure), result, kind)
        drawing = page_svg(canvas.figure)
    width, height = canvas.figure.get_size_inches() * 72
    body = drawing.partition("<svg")[2].partition(">")[2].rpartition("</svg>")[0]
    # These ids repeat from one picture to the next, and the style sheet would reach the whole page.
    body = re.sub(r'(?<=<g) id="[\w.]+_\d+"|<style.*?</style>|(?<=>)\s+(?=<)', "", body, flags=re.DOTALL)
    body = re.sub(r"<(?:path|use) [^>]*>", _to_hundredths, body)
    smallest = min(map(float, re.findall(r"font(?:-size)?:[^;\"]*?([\d.]+)px", body)), default=_SMALLEST_PRINT)
    frame = Markup(
        '<svg viewBox="0 0 {:.1f} {:.1f}" style="--printed: {:.1f}pt" role="img" aria-label="{}">'
        '{}<g class="spots">{}</g></svg>'
    )
    printed_width = width * max(_SMALLEST_PRINT / smallest, _LEAST_SCALE)
    svg = frame.format(width, height, printed_width, canvas.caption, Markup(body), _spots(canvas.hovers, height))
    return Picture(svg, canvas.caption)


def _to_hundredths(shape: re.Match[str]) -> str:
    """matplotlib places shapes to a millionth of a point, which no eye or printer needs."""
    return _PLACE.sub(lambda place: _NEEDLESS.sub("", place[0]), shape[0])


def _spots(hovers: list[Hover], height: float) -> Markup:
    """A circle for each place. None overlaps another, so that a browser without JavaScript names the right one too."""
    places, texts = [], []
    for hover in hovers:
        x, y = hover.ax.transData.transform((hover.x, hover.y))
        if hover.ax.bbox.padded(1).contains(x, y):
            places.append((x, height - y))
            texts.append(plain(hover.text, 200))
    if not places:
        return Markup("")
    points = np.array(places)
    leaders = np.full(len(points), -1)
    for i, neighbours in enumerate(KDTree(points).query_ball_point(points, _SAME_PLACE)):
        if leaders[i] < 0:
            leaders[[j for j in neighbours if leaders[j] < 0]] = i
    kept = np.unique(leaders)
    gaps = np.ravel(KDTree(points[kept]).query(points[kept], k=[2])[0])
    circle = Markup('<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"><title>{}</title></circle>')
    return Markup("").join(
        circle.format(*points[i], min(gap / 2, _REACH), _lines([texts[j] for j in np.flatnonzero(leaders == i)]))
        for i, gap in zip(kept, gaps, strict=True)
    )


def _lines(texts: list[str]) -> str:
    lines = [text if count == 1 else f"{text} ({count:,} points)" for text, count in Counter(texts).items()]
    rest = len(lines) - _MOST_LINES
    return "\n".join([*lines[:_MOST_LINES], f"… and {rest:,} more"] if rest > 1 else lines)
