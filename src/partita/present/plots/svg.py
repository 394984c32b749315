"""SVG that is the same every time, and whose text stays text, made without touching matplotlib's global settings."""

import hashlib
import io
import re
from typing import Any

from matplotlib import font_manager
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure

_POINTS_PER_INCH, _IMAGE_DPI = 72, 130


def with_stable_ids(svg: str) -> str:
    """matplotlib's random ids, replaced by ones that follow from the content."""
    ids = re.findall(r'<[^<>]* id="\w+([0-9a-f]{10})"', svg)
    numbers = {old: number for number, old in enumerate(ids)}

    def renamed(stem: str) -> str:
        return re.sub(r'[0-9a-f]{10}(?=[")])', lambda m: f"{stem}{numbers[m[0]]}" if m[0] in numbers else m[0], svg)

    return renamed(hashlib.sha256(renamed("").encode()).hexdigest()[:8])


def page_figure(**settings: Any) -> Figure:
    return _PageCanvas(Figure(dpi=_POINTS_PER_INCH, **settings)).figure


class _TextRenderer(RendererSVG):
    """Leaves the drawing of text to the browser, which finds the letters that matplotlib's fonts lack."""

    def _draw_text_as_path(self, *arguments: Any) -> None:
        self._draw_text_as_text(*arguments)

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        if not s.isascii():
            # A wide letter stands in for a missing one, which matplotlib would warn of.
            font = font_manager.get_font(font_manager.findfont(prop))
            s = "".join(letter if font.get_char_index(ord(letter)) else "W" for letter in s)
        return super().get_text_width_height_descent(s, prop, ismath)  # type: ignore[no-untyped-call]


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
