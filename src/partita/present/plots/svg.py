"""SVG that is the same every time, and whose text stays text, made without touching matplotlib's global settings."""

import hashlib
import io
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

_POINTS_PER_INCH, _IMAGE_DPI = 72, 130


def with_stable_ids(svg: str) -> str:
    """matplotlib's random ids, replaced by ones that follow from the content."""
    ids = re.findall(r'<[^<>]* id="\w+([0-9a-f]{10})"', svg)
    numbers = {old: number for number, old in enumerate(ids)}

    pieces = re.split(r'([0-9a-f]{10})(?=[")])', svg)

    def renamed(stem: str) -> str:
        return "".join(f"{stem}{numbers[piece]}" if piece in numbers else piece for piece in pieces)

    return renamed(hashlib.sha256(renamed("").encode()).hexdigest()[:8])


def page_figure(**settings: Any) -> Figure:
    return _PageCanvas(Figure(dpi=_POINTS_PER_INCH, **settings)).figure


def page_svg(figure: Figure) -> str:
    """The drawing of a `page_figure`, which must not change afterwards."""
    for ax in figure.axes:
        _settle_ticks(ax)
    buffer = io.StringIO()
    figure.canvas.print_svg(buffer)  # type: ignore[attr-defined]
    return with_stable_ids(buffer.getvalue())


class _TextRenderer(RendererSVG):
    """Leaves the drawing of text to the browser, which finds the letters that matplotlib's fonts lack."""

    def _draw_text_as_path(self, *arguments: Any) -> None:
        self._draw_text_as_text(*arguments)

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        return _size_of_text(s, prop.copy(), ismath, font_manager.findfont(prop))


@lru_cache(4096)
def _size_of_text(text: str, properties: Any, ismath: Any, font_file: str) -> Any:
    """The pictures of a report share their names and many of their figures."""
    if not text.isascii():
        # A wide letter stands in for a missing one, which matplotlib would warn of.
        font = font_manager.get_font(font_file)
        text = "".join(letter if font.get_char_index(ord(letter)) else "W" for letter in text)
    return text_to_path.get_text_width_height_descent(text, properties, ismath)


def _settle_ticks(ax: Axes) -> None:
    """matplotlib makes and measures an axis's ticks a dozen times. On a finished plot, only a move changes them."""

    def until_moved(work: Callable[..., Any]) -> Callable[..., Any]:
        known: dict[bytes, Any] = {}

        def remembered(*arguments: Any, **named: Any) -> Any:
            place = ax.bbox.get_points().tobytes() + ax.viewLim.get_points().tobytes()
            if place not in known:
                known.clear()
                known[place] = work(*arguments, **named)
            return known[place]

        return remembered

    for axis in (ax.xaxis, ax.yaxis):
        # These are not public. Should they go, the picture is only slower.
        for name in ("_update_ticks", "_get_ticklabel_bboxes"):
            if hasattr(axis, name):
                setattr(axis, name, until_moved(getattr(axis, name)))


class _PageCanvas(FigureCanvasSVG):
    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        # matplotlib remembers the size of each text by renderer.
        self._measuring = self._renderer(io.StringIO())

    def get_renderer(self) -> RendererSVG:
        return self._measuring

    def print_svg(self, filename: Any, **_: Any) -> None:
        # matplotlib also calls this, with a binary file, when it only wants the layout.
        file = filename if isinstance(filename, io.TextIOBase) else io.StringIO()
        width, height = self.figure.get_size_inches()
        renderer: Any = MixedModeRenderer(self.figure, width, height, _IMAGE_DPI, self._renderer(file))
        self.figure.draw(renderer)
        renderer.finalize()

    def _renderer(self, file: Any) -> RendererSVG:
        unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        return _TextRenderer(*self.figure.bbox.size, file, image_dpi=_IMAGE_DPI, metadata=unsigned)
