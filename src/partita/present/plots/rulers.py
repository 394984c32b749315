"""A quicker axis for a finished plot.

matplotlib makes five artists for each tick, and measures them a dozen times as it lays a figure out. That took a third
of the time of a report's pictures.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from partita.numerics import Array


def use_rulers(ax: Axes) -> None:
    """The plot then looks as before, and must not be changed any more."""
    if ax.axison:
        for along, axis in enumerate((ax.xaxis, ax.yaxis)):
            axis.set_visible(False)
            ax.add_artist(_Ruler(axis, along))
        # matplotlib would work out, for each of these, that it takes no room.
        clipped = (artist for artist in (*ax.lines, *ax.collections, *ax.patches) if artist.get_clip_on())
        for within_frame in (ax.patch, *ax.spines.values(), *clipped):
            within_frame.set_in_layout(False)


class _Ruler(Artist):
    """Draws the major ticks and the label of an axis with the artists that it already has."""

    def __init__(self, axis: Axis, along: int) -> None:
        super().__init__()
        self._axis: Any = axis
        self._along, self._across = along, 1 - along
        self._boxes: dict[tuple[Text, str], Array] = {}
        self.set_zorder(axis.get_zorder())
        self.set_clip_on(False)

    def _ticks(self) -> Iterator[tuple[Any, float, str]]:
        """Each tick in view, as the `Tick` that has its style, its position and its text."""
        positions, styled = self._axis.get_majorticklocs(), self._axis.majorTicks
        low, high = sorted(self._axis.get_view_interval())
        for i, text in enumerate(self._axis.get_major_formatter().format_ticks(positions)):
            if abs(positions[i] - (low + high) / 2) <= (high - low) * 0.500001:
                yield styled[i if i < len(styled) else 0], positions[i], text

    def _labels(self) -> Iterator[Text]:
        """One `Text` may come several times, each time in another place."""
        for tick, position, text in self._ticks():
            for label in (tick.label1, tick.label2):
                if label.get_visible() and text:
                    label.set_text(text)
                    (label.set_x, label.set_y)[self._along](position)
                    yield label

    def _corners(self, label: Text, renderer: Any) -> Array:
        anchor, key = label.get_transform().transform(label.get_position()), (label, label.get_text())
        if key not in self._boxes:
            self._boxes[key] = label.get_window_extent(renderer).get_points() - anchor
        return np.asarray(self._boxes[key] + anchor)

    def get_window_extent(self, renderer: Any = None) -> Bbox:
        """Also puts the axis's label beyond the ticks. Its length takes no room, as in matplotlib's own layout."""
        axis, scale = self._axis, self._axis.figure.dpi / 72
        frame = axis.axes.bbox.get_points().copy()
        if len(axis.get_majorticklocs()):
            frame[0, self._across] -= axis.majorTicks[0].get_tick_padding() * scale
        corners = np.concatenate([frame, *(self._corners(label, renderer) for label in self._labels())])
        low, high = corners.min(axis=0), corners.max(axis=0)
        if axis.label.get_text():
            (axis.label.set_x, axis.label.set_y)[self._across](low[self._across] - axis.labelpad * scale)
            low[self._across] = self._corners(axis.label, renderer)[0, self._across]
        return Bbox([low, high])

    def draw(self, renderer: Any) -> None:
        positions, first = [position for _, position, _ in self._ticks()], self._axis.majorTicks[0]
        for side, marks in enumerate((first.tick1line, first.tick2line)):
            if positions and marks.get_visible() and marks.get_markersize():
                marks.set_data(*(positions, [side] * len(positions))[:: -1 if self._along else 1])
                marks.draw(renderer)
        for label in self._labels():
            label.draw(renderer)
        if self._axis.label.get_text():
            self.get_window_extent(renderer)
            self._axis.label.draw(renderer)
