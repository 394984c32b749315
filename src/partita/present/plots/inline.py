"""A plot as SVG to put inside a page, with a label under the pointer for each point."""

import io
import re
from typing import NamedTuple

from markupsafe import Markup

from partita.methods.result import Result
from partita.present.formats import plain
from partita.present.plots.canvas import Canvas
from partita.present.plots.catalogue import DRAWING, draw
from partita.present.plots.svg import page_figure, with_stable_ids


class Picture(NamedTuple):
    svg: Markup
    caption: str


def picture(result: Result, kind: str) -> Picture:
    buffer = io.StringIO()
    with DRAWING:
        canvas = draw(Canvas(new_figure=page_figure), result, kind)
        canvas.figure.canvas.print_svg(buffer)  # type: ignore[attr-defined]
    width, height = canvas.figure.get_size_inches() * 72
    body = with_stable_ids(buffer.getvalue()).partition("<svg")[2].partition(">")[2].rpartition("</svg>")[0]
    # These ids repeat from one picture to the next, and the style sheet would reach the whole page.
    body = re.sub(r'(?<=<g) id="[\w.]+_\d+"|<style.*?</style>|(?<=>)\s+(?=<)', "", body, flags=re.DOTALL)
    spots = []
    for hover in canvas.hovers:
        x, y = hover.ax.transData.transform((hover.x, hover.y)) * 72 / canvas.figure.dpi
        spots.append(
            Markup('<circle cx="{:.1f}" cy="{:.1f}" r="6"><title>{}</title></circle>').format(
                x, height - y, plain(hover.text, 200)
            )
        )
    frame = Markup('<svg viewBox="0 0 {:.1f} {:.1f}" role="img" aria-label="{}">{}<g class="spots">{}</g></svg>')
    return Picture(frame.format(width, height, canvas.caption, Markup(body), Markup("").join(spots)), canvas.caption)
