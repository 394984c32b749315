"""The surface that every plot draws on, and the look they share. Lengths are in points."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from partita.numerics import Array
from partita.present.plots.lettering import SMALL, TEXT, Font
from partita.present.plots.ticks import named_ticks, number_ticks

INK, FAINT, RULE = "#222222", "#666666", "#c8c8c8"
WIDTH = 460.8
"""Every figure has this width, so that its text keeps its size on a page."""
TALLEST = 570
"""What a plot may take up, if it is to fit a page with its title and its note."""
FRAME = WIDTH - 62
"""The width of axes that have figures down their left side."""
_TITLE: dict[str, Any] = {"fontsize": 11, "fontweight": "bold", "color": INK}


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
    """A plot asks for the height of its own panels. Titles, legends and notes then make the figure taller."""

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

    def one(self, title: str, height: float) -> Axes:
        (ax,) = self.panels(1, 1, height)
        self._title_of_axes(ax, title)
        return ax

    def panels(self, count: int, n_columns: int, height: float) -> list[Axes]:
        """Axes in a grid, on a new figure or in the place of the user's axes."""
        n_rows = -(-count // n_columns)
        if self.ax is None:
            layout = ConstrainedLayoutEngine(h_pad=0.06, w_pad=0.08, hspace=0, wspace=0.03)
            figure = self.new_figure(figsize=(WIDTH / 72, height / 72), layout=layout)
            grid = figure.add_gridspec(n_rows, n_columns)
            self.drawn = [figure.add_subplot(grid[i]) for i in range(count)]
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
            number_ticks(ax.xaxis)
            number_ticks(ax.yaxis)
        return self.drawn

    def _grow(self, height: float) -> None:
        if self.ax is None:
            self.figure.set_figheight(self.figure.get_figheight() + height / 72)

    def _room(self, own: float) -> float:
        """The width of a text, with slack since coarse pixels widen letters: `own`, or that of the user's axes."""
        return own if self.ax is None else max(self.ax.bbox.width * 72 / self.figure.dpi, 150)

    def _title_of_axes(self, ax: Axes, title: str) -> None:
        font = Font(11, "bold")
        text = font.wrapped(title, self._room(FRAME - 25))
        # A given height spares matplotlib from measuring the whole axes to find one.
        ax.set_title(text, loc="left", y=1, **_TITLE)
        self._grow(font.height(text) + 6)

    def headline(self, title: str) -> None:
        """A title over the whole figure, for panels that start far from its edge. The user's figure keeps its own."""
        if self.ax is None:
            font = Font(11, "bold")
            text = font.wrapped(title, WIDTH - 35)
            self.figure.suptitle(text, x=0.01, ha="left", **_TITLE)
            self._grow(font.height(text) + 9)
        elif self.drawn == [self.ax] and not self.ax.get_title("left"):
            self.ax.set_title(Font(11, "bold").wrapped(title, self._room(0)), loc="left", **_TITLE)

    def explain(self, caption: str, *, on_plot: str = "") -> None:
        """`caption` goes under the picture in a report; `on_plot` is what the picture must say by itself."""
        self.caption, font = caption, Font(SMALL)
        text = font.wrapped(on_plot.strip(), self._room(WIDTH - 50))
        if text and self.ax is None:
            self.figure.supxlabel(text, x=0.01, ha="left", fontsize=SMALL, color=FAINT)
            self._grow(font.height(text) + 9)
        elif text and self.ax is not None:
            below = self.ax.xaxis.label if self.ax.get_xlabel() else self.ax
            self.ax.annotate(
                text, (0.5, 0), (0, -6), below, "offset points", ha="center", va="top", size=SMALL, color=FAINT
            )

    def legend(self, ax: Axes, entries: Sequence[tuple[Any, str]], width: float = FRAME - 10) -> None:
        """Between the title and the plot, where it hides nothing."""
        font, room = Font(), self._room(width)
        labels = font.fitted([label for _, label in entries], max(room / 2 - 32, 90))
        n_columns = int(np.clip(room // (font.width(*labels) + 30), 1, len(entries)))
        ax.legend(
            [handle for handle, _ in entries],
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=n_columns,
            frameon=False,
            fontsize=TEXT,
            borderaxespad=0.1,
            borderpad=0.2,
            handlelength=1.6,
            handletextpad=0.3,
            labelspacing=0.35,
            columnspacing=1.2,
        )
        height = (font.height(*labels) + 2.5) * -(-len(entries) // n_columns) + 3
        if title := ax.get_title("left"):
            ax.set_title(title, loc="left", y=1, pad=height + 6, **_TITLE)
        self._grow(height)

    def hover(self, ax: Axes, points: Array, texts: Sequence[str]) -> None:
        self.hovers += [Hover(ax, x, y, text) for (x, y), text in zip(points.tolist(), texts, strict=True)]


def axis_labels(ax: Axes, x: str, y: str = "") -> None:
    font = Font(TEXT + 0.5)
    ax.set_xlabel(font.fitted([x], 300)[0], fontsize=font.size, color=INK)
    ax.set_ylabel(font.fitted([y], 250)[0], fontsize=font.size, color=INK)


def panel_title(ax: Axes, text: str, **style: Any) -> None:
    ax.set_title(text, **{"loc": "left", "y": 1, "pad": 4, "fontsize": TEXT + 0.5, "color": INK, **style})


class RowNames:
    """Labels down the left side of a plot, the first on top."""

    def __init__(self, labels: Iterable[object], width: float = 170, n_lines: int = 2, size: float = TEXT) -> None:
        font = Font(size)
        self.size, self.texts = size, font.fitted(labels, width, n_lines)
        self.width, self.line_height = font.width(*self.texts), font.height(*self.texts) + 4

    @property
    def height(self) -> float:
        return len(self.texts) * self.line_height

    def draw(self, ax: Axes, lines: slice = slice(None)) -> None:
        texts = self.texts[lines]
        named_ticks(ax.yaxis, np.arange(len(texts)), texts)
        ax.set_ylim(max(len(texts), 1) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0, labelsize=self.size)


def foremost(importance: Array, most: int) -> Array:
    """The positions of the most important items, in their own order."""
    return np.sort(np.argsort(-np.nan_to_num(importance), kind="stable")[:most])
