"""A matplotlib renderer that writes SVG for a page: short, the same every time, and with text that stays text.

matplotlib's own keeps text as text only by a global setting, which belongs to the user.
"""

import base64
import hashlib
import io
import math
from functools import lru_cache
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.image import imsave
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import BboxTransformTo, Transform

_POINTS_PER_INCH, _IMAGE_DPI = 72, 130
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_ANCHORS = {"left": ("start", 0), "center": ("middle", 0.5), "right": ("end", 1)}
_STEM = "<stem>"
"""Stands at the start of each id until the drawing is done. No escaped text can hold it."""


def page_figure(**settings: Any) -> Figure:
    return _PageCanvas(Figure(dpi=_POINTS_PER_INCH, **settings)).figure


def page_svg(figure: Figure) -> tuple[str, float]:
    """The elements that draw a `page_figure`, and the size of their smallest text. Ids follow from the content."""
    writer: _Writer = figure.canvas.get_renderer()  # type: ignore[attr-defined]
    width, height = figure.get_size_inches().tolist()
    writer.width, writer.height = width * _POINTS_PER_INCH, height * _POINTS_PER_INCH
    renderer: Any = MixedModeRenderer(figure, width, height, _IMAGE_DPI, writer)
    figure.draw(renderer)
    body = f"<defs>{''.join(writer.definitions)}</defs>{''.join(writer.elements)}"
    return body.replace(_STEM, f"p{hashlib.sha256(body.encode()).hexdigest()[:8]}"), writer.smallest_text


class _PageCanvas(FigureCanvasBase):
    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self._writer = _Writer()

    def get_renderer(self) -> RendererBase:
        """One measures and draws, since matplotlib remembers the size of each text by renderer."""
        return self._writer


class _Writer(RendererBase):
    def __init__(self) -> None:
        super().__init__()
        self.width, self.height, self.smallest_text = 0.0, 0.0, math.inf
        self.elements: list[str] = []
        self.definitions: list[str] = []
        self._ids: dict[tuple[str, str], str] = {}
        self._frames: dict[bytes, str] = {}

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> Any:
        return _size_of_text(s, prop.copy(), ismath, font_manager.findfont(prop))

    def draw_path(self, gc: GraphicsContextBase, path: Path, transform: Any, rgbFace: Any = None) -> None:
        outline = _outline(path, transform, self.height)
        self.elements.append(f'<path d="{outline}"{_paint(gc, rgbFace)}{self._clip(gc)}/>')

    def draw_markers(
        self, gc: GraphicsContextBase, marker_path: Path, marker_trans: Any, path: Path, trans: Any, rgbFace: Any = None
    ) -> None:
        marker = self._defined("path", f' d="{_outline(marker_path, marker_trans, 0)}">')
        uses = "".join(
            f'<use href="#{marker}" x="{x:.2f}" y="{self.height - y:.2f}"/>'
            for x, y in trans.transform(path.vertices).tolist()
            if math.isfinite(x + y)
        )
        self.elements.append(f"<g{_paint(gc, rgbFace)}{self._clip(gc)}>{uses}</g>")

    def draw_image(self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None) -> None:
        height, width = (pixels * _POINTS_PER_INCH / _IMAGE_DPI for pixels in im.shape[:2])
        imsave(file := io.BytesIO(), np.ascontiguousarray(im[::-1]), format="png", origin="upper")
        self.elements.append(
            f'<image x="{x:.2f}" y="{self.height - y - height:.2f}" width="{width:.2f}" height="{height:.2f}" '
            f'href="data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"/>'
        )

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        """The browser draws it, and so finds the letters that matplotlib's fonts lack."""
        if ismath:
            return super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
        # Held where it is aligned, a line stays there in a browser's narrower font.
        is_aligned = mtext is not None and (not angle or mtext.get_rotation_mode() == "anchor")
        anchor, share = _ANCHORS[mtext.get_horizontalalignment() if is_aligned else "left"]
        shift = share and share * self.get_text_width_height_descent(s, prop, ismath)[0]
        turn = f' transform="rotate({-angle:g} {x:.2f} {y:.2f})"' if angle else ""
        size, weight = prop.get_size_in_points(), prop.get_weight()
        weight = font_manager.weight_dict[weight] if isinstance(weight, str) else weight
        font = f"{prop.get_style()} {weight} {size:g}px {_families(*prop.get_family())}"
        self.smallest_text = min(self.smallest_text, size)
        return self.elements.append(
            f'<text x="{x + shift:.2f}" y="{y:.2f}"{turn} text-anchor="{anchor}" style="font: {font}"'
            f"{_colour('fill', gc.get_rgb(), gc)}>{escape(s, quote=False)}</text>"
        )

    def _defined(self, tag: str, rest: str) -> str:
        """The id of an element that others refer to."""
        if (tag, rest) not in self._ids:
            self._ids[tag, rest] = name = f"{_STEM}{len(self._ids)}"
            self.definitions.append(f'<{tag} id="{name}"{rest}</{tag}>')
        return self._ids[tag, rest]

    def _clip(self, gc: GraphicsContextBase) -> str:
        """Plots clip only to their axes' frames."""
        if (frame := gc.get_clip_rectangle()) is None:
            return ""
        if (key := frame.get_points().tobytes()) not in self._frames:
            outline = _outline(Path.unit_rectangle(), BboxTransformTo(frame), self.height)
            self._frames[key] = self._defined("clipPath", f'><path d="{outline}"/>')
        return f' clip-path="url(#{self._frames[key]})"'


def _outline(path: Path, transform: Transform, height: float) -> str:
    """To a hundredth of a point, and from the top down."""
    placed: Any = path.cleaned(transform, remove_nans=True, curves=True)
    steps, last = [], None
    for (x, y), code in zip(placed.vertices.tolist(), placed.codes.tolist(), strict=True):
        if code in _COMMANDS:
            steps.append(f"{_COMMANDS[code] if code != last or code == Path.MOVETO else ' '}{x:.2f} {height - y:.2f}")
        elif code == Path.CLOSEPOLY:
            steps.append("z")
        last = code
    return "".join(steps)


def _colour(role: str, colour: Any, gc: GraphicsContextBase) -> str:
    red, green, blue, own_opacity = (*map(float, colour), 1)[:4]
    opacity = gc.get_alpha() if gc.get_forced_alpha() else own_opacity
    solid = f' {role}="#{round(255 * red):02x}{round(255 * green):02x}{round(255 * blue):02x}"'
    return solid if opacity == 1 else f'{solid} {role}-opacity="{opacity:.3g}"'


def _paint(gc: GraphicsContextBase, face: Any) -> str:
    paint = ' fill="none"' if face is None else _colour("fill", face, gc)
    if not gc.get_linewidth():
        return paint
    cap, (offset, dashes) = gc.get_capstyle().replace("projecting", "square"), gc.get_dashes()
    paint += f'{_colour("stroke", gc.get_rgb(), gc)} stroke-width="{gc.get_linewidth():.3g}"'
    paint += f' stroke-linecap="{cap}" stroke-linejoin="{gc.get_joinstyle()}"'
    if dashes is not None:
        lengths = " ".join(f"{x:.3g}" for x in np.ravel(dashes))
        paint += f' stroke-dashoffset="{offset:g}" stroke-dasharray="{lengths}"'
    return paint


def _families(*families: str) -> str:
    """In CSS. A generic family comes after the fonts that matplotlib takes for it."""
    settings: Any = matplotlib.rcParams
    return _listed(*(name for x in families for name in (*settings.get(f"font.{x}", ()), x)))


@lru_cache(16)
def _listed(*names: str) -> str:
    generic = font_manager.font_family_aliases
    return escape(", ".join(dict.fromkeys(x if x in generic else f"'{x}'" for x in names)), quote=False)


@lru_cache(4096)
def _size_of_text(text: str, properties: FontProperties, ismath: Any, font_file: str) -> Any:
    """The pictures of a report share their names and many of their figures."""
    if not text.isascii():
        # A wide letter stands in for a missing one, which matplotlib would warn of.
        font = font_manager.get_font(font_file)
        text = "".join(letter if font.get_char_index(ord(letter)) else "W" for letter in text)
    return text_to_path.get_text_width_height_descent(text, properties, ismath)
