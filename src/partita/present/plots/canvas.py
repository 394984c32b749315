"""The surface that every plot draws on, and the look they share."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

from partita.numerics import Array
from partita.present.formats import plain

INK, FAINT, RULE = "#222222", "#666666", "#c8c8c8"
WIDTH = 6.4
TEXT = 9
_TITLE: dict[str, Any] = {"loc": "left", "fontsize": 11, "fontweight": "bold", "color": INK, "wrap": True}


def safe(label: object, most: int = 60, width: int | None = None) -> str:
    """A label that matplotlib draws as typed, never as mathematics."""
    text = plain(label, most)
    return (textwrap.fill(text, width) if width else text).replace("$", r"\$")


@cache
def _fallback_fonts() -> list[str]:
    """Installed fonts for the scripts that matplotlib's own lacks."""
    wanted = [
        "Noto Sans CJK JP",
        "Noto Sans CJK SC",
        "Hiragino Sans",
        "PingFang SC",
        "Microsoft YaHei",
        "Malgun Gothic",
    ]
    return [name for name in wanted if name in font_manager.get_font_names()]


def font_families(text: Text) -> list[str]:
    return list(dict.fromkeys([*text.get_fontfamily(), *_fallback_fonts()]))


def add_fallback_fonts(owner: Axes | Figure) -> None:
    """Text by text, since matplotlib's settings belong to the user."""
    for text in owner.findobj(Text):
        text.set_fontfamily(font_families(text))


def _pyplot_figure(**settings: Any) -> Figure:
    from matplotlib import pyplot

    return pyplot.figure(**settings)


class Hover(NamedTuple):
    ax: Axes
    x: float
    y: float
    text: str


@dataclass
class Canvas:
    ax: Axes | None = None
    """The user's own axes, if any."""
    new_figure: Callable[..., Figure] = _pyplot_figure
    """Figures made through pyplot show in notebooks; those for files and reports stay out of it."""
    caption: str = ""
    hovers: list[Hover] = field(default_factory=list)
    drawn: list[Axes] = field(default_factory=list)

    @property
    def figure(self) -> Figure:
        # The user's axes may be on a subfigure.
        return self.drawn[0].figure.figure

    def one(self, title: str, height: float = 4.2, width: float = WIDTH) -> Axes:
        (ax,) = self.panels(1, 1, height, width)
        ax.set_title(title, **_TITLE)
        return ax

    def panels(self, count: int, n_columns: int, height: float, width: float = WIDTH) -> list[Axes]:
        """Axes in a grid, on a new figure or in the place of the user's axes."""
        n_rows = -(-count // n_columns)
        if self.ax is None:
            figure = self.new_figure(figsize=(width, height), layout=ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.08))
            self.drawn = [figure.add_subplot(n_rows, n_columns, i + 1) for i in range(count)]
        elif count == 1:
            self.drawn = [self.ax]
        else:
            self.ax.set_axis_off()
            across, down = 1 / n_columns, 1 / n_rows
            corners = [((i % n_columns + 0.2) * across, 1 - (i // n_columns + 0.85) * down) for i in range(count)]
            self.drawn = [self.ax.inset_axes((x, y, 0.75 * across, 0.65 * down)) for x, y in corners]
        for ax in self.drawn:
            ax.spines[["top", "right"]].set_visible(False)
            ax.spines[["left", "bottom"]].set_color(RULE)
            ax.tick_params(labelsize=TEXT, color=RULE, labelcolor=INK)
            ax.grid(False)
        return self.drawn

    def headline(self, title: str) -> None:
        """A title over several panels. The user's own figure keeps its own."""
        if self.ax is None:
            self.figure.suptitle(title, x=0.01, ha="left", fontsize=11, fontweight="bold", color=INK)

    def explain(self, caption: str, *, on_plot: str = "") -> None:
        """`caption` goes under the picture in a report; `on_plot` is what the picture must say by itself."""
        self.caption = caption
        if on_plot and self.ax is None:
            text = textwrap.fill(on_plot, int(self.figure.get_figwidth() * 16))
            self.figure.supxlabel(text, x=0.01, ha="left", fontsize=8, color=FAINT)
        elif on_plot and self.ax is not None:
            text = textwrap.fill(on_plot, max(int(self.ax.bbox.width / self.figure.dpi * 16), 30))
            below = self.ax.xaxis.label if self.ax.get_xlabel() else self.ax
            self.ax.annotate(
                text, (0.5, 0), (0, -6), below, "offset points", ha="center", va="top", size=8, color=FAINT
            )

    def hover(self, ax: Axes, points: Array, texts: Sequence[str]) -> None:
        self.hovers += [Hover(ax, x, y, text) for (x, y), text in zip(points.tolist(), texts, strict=True)]


def axis_labels(ax: Axes, x: str, y: str = "") -> None:
    ax.set_xlabel(x, fontsize=TEXT + 0.5, color=INK)
    ax.set_ylabel(y, fontsize=TEXT + 0.5, color=INK)


def name_rows(ax: Axes, labels: Sequence[object], width: int = 32) -> None:
    """Labels down the left side, the first on top."""
    ax.set_yticks(np.arange(len(labels)), [safe(label, 2 * width, width) for label in labels], linespacing=1.0)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def row_height(labels: Sequence[object], width: int = 32) -> float:
    n_lines = max((safe(label, 2 * width, width).count("\n") + 1 for label in labels), default=1)
    return 0.1 + 0.14 * n_lines


def legend(ax: Axes, entries: Sequence[tuple[Any, str]]) -> None:
    """Between the title and the plot, where it hides nothing."""
    handles, labels = zip(*entries, strict=True)
    n_columns = max(1, min(len(entries), 72 // (max(map(len, labels)) + 6)))
    ax.legend(
        handles,
        labels,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=n_columns,
        frameon=False,
        fontsize=TEXT,
        borderaxespad=0.1,
        borderpad=0.2,
        handletextpad=0.3,
        columnspacing=1.2,
    )
    pad = 10 + 14 * -(-len(entries) // n_columns)
    ax.set_title(ax.get_title("left"), pad=pad, **_TITLE)
