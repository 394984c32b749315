"""Ticks that have room, and figures with no more digits than they need."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, num2date
from matplotlib.ticker import FixedFormatter, FixedLocator, Formatter, Locator, MaxNLocator

from partita.numerics import Array
from partita.present.formats import NO_VALUE, figure
from partita.present.plots.lettering import Font
from partita.vocabulary.dates import date_text
from partita.vocabulary.schema import Schema
from partita.vocabulary.transform import CLR

_UNITS = ((1e9, "bn"), (1e6, "M"))


def _figures_alike(values: Array, spread: float) -> list[str]:
    """Values of one variable, to the same decimal. `spread` is that of its rows, beside which a mean can be nil."""
    finite = values[np.isfinite(values)]
    size = max(np.abs(finite).max(initial=0), spread)
    if not 1e-4 <= size < 1e13:
        return [figure(0 if abs(value) < 1e-9 * size else value) for value in values]
    gap = max(np.ptp(finite) if len(finite) else 0, spread / 10)
    places = max(2 - math.floor(math.log10(size)) - (0.1 <= size < 1), 0)
    if gap > 1e-11 * size:
        places = max(places, -math.floor(math.log10(gap / 3)))
    return [f"{value:z,.{places}f}" if math.isfinite(value) else NO_VALUE for value in values]


def values_of_variable(values: Array, spread: float = 0.0, *, is_date: bool) -> list[str]:
    if is_date:
        finite = values[np.isfinite(values)]
        if not len(finite) or max(np.ptp(finite), spread) > 3:
            return [date_text(value) if math.isfinite(value) else NO_VALUE for value in values]
        minutes = np.rint(values * 1440) / 1440
        return [date_text(value, with_time=True) if math.isfinite(value) else NO_VALUE for value in minutes]
    return _figures_alike(values, spread)


class _Numbers(Formatter):
    def __call__(self, x: float, pos: int | None = None) -> str:
        return figure(x, 4)

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        size = max(map(abs, values), default=0)
        step = abs(values[1] - values[0]) if len(values) > 1 else size
        if not step:
            return ["0"] * len(values)
        last_digit = math.floor(math.log10(step) + 1e-6)
        if not 1e-4 <= size < 1e13:
            digits = math.floor(math.log10(size)) - last_digit + 1
            texts = [f"{x:.{digits}g}" if abs(x) > step / 2 else "0" for x in values]
        else:
            unit, suffix = next(((unit, x) for unit, x in _UNITS if size >= unit and step >= unit / 100), (1, ""))
            # Years take no comma.
            form = f"z{',' if size >= 3000 else ''}.{max(round(math.log10(unit)) - last_digit, 0)}f"
            texts = [f"{x / unit:{form}}{suffix}" if abs(x) > step / 2 else "0" for x in values]
        return [text.replace("-", "−") for text in texts]


class _Dates(Formatter):
    """matplotlib counts days from 1970 too."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        step = min(np.diff(values), default=1)
        form = "%Y" if step > 360 else "%Y-%m" if step > 27 else "%Y-%m-%d" if step > 0.99 else "%Y-%m-%d\n%H:%M:%S"
        return [num2date(x).strftime(form) for x in values]  # type: ignore[no-untyped-call]


class _Logs(Formatter):
    """The axis holds natural logarithms, and is labelled with the values."""

    def __init__(self, suffix: str) -> None:
        self.suffix = suffix

    def __call__(self, x: float, pos: int | None = None) -> str:
        value = float(f"{math.exp(min(x, 700)):.9g}")
        return (f"{value:,.9g}" if 3000 <= value < 1e9 else f"{value:.9g}") + self.suffix


@lru_cache(64)
def _round_values(count: int, low: float, high: float) -> Array:
    return np.asarray(MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(low, high))


def _log_ticks(low: float, high: float) -> Iterator[Array]:
    """From many to few: round values on a short axis, then 1, 2 and 5 in each decade, and then powers of ten."""
    low, high = np.clip([low, high], -700, 700)
    if high - low < math.log(6):
        for count in range(6, 0, -1):
            values = _round_values(count, math.exp(low), math.exp(high))
            yield np.log(values[values > 0])
    decades = np.arange(math.floor(low / math.log(10)), math.ceil(high / math.log(10)) + 1) * math.log(10)
    for steps in ([1, 2, 5], [1, 3]) if len(decades) < 6 else ():
        yield np.add.outer(decades, np.log(steps)).ravel()
    yield from (decades[1::every] for every in range(1, len(decades) + 1))


class _Roomy(Locator):
    """As many round ticks as have room for their labels."""

    axis: Any

    def __init__(self, is_date: bool, is_log: bool = False) -> None:
        self.is_date, self.is_log = is_date, is_log
        self._known: dict[tuple[float, ...], Any] = {}

    def __call__(self) -> Any:
        axes = self.axis.axes
        length = (axes.bbox.width if self.axis is axes.xaxis else axes.bbox.height) * 72 / axes.figure.dpi
        # matplotlib asks many times over as it lays a figure out.
        key = (*self.axis.get_view_interval(), length)
        if key not in self._known:
            self._known = {key: self._ticks(*key)}
        return self._known[key]

    def _ticks(self, start: float, end: float, length: float) -> Any:
        low, high = sorted((start, end))
        choices: Iterator[Any]
        if self.is_log:
            choices = _log_ticks(low, high)
        elif self.is_date:
            dates = num2date([low, high])  # type: ignore[no-untyped-call]
            ticks = AutoDateLocator(minticks=3, maxticks=12).tick_values(*dates)  # type: ignore[no-untyped-call]
            choices = (ticks[(ticks >= low) & (ticks <= high)][::every] for every in range(1, 13))
        else:
            counts = range(int(np.clip(length // 28, 3, 8)), 0, -1)
            choices = (_round_values(count, low, high) for count in counts)
        font = Font()
        for choice in choices:
            ticks = choice[np.abs(choice - (low + high) / 2) <= (high - low) * 0.500001]
            labels = self.axis.get_major_formatter().format_ticks(ticks)
            needed = font.width(*labels) + 8 if self.axis is self.axis.axes.xaxis else font.height()
            if all((b - a) * length >= needed * (high - low) for a, b in pairwise(ticks)):
                return ticks
        return ticks[:1]


def number_ticks(axis: Axis, *, is_date: bool = False) -> None:
    axis.set_major_locator(_Roomy(is_date))
    axis.set_major_formatter(_Dates() if is_date else _Numbers())


def named_ticks(axis: Axis, positions: Array, names: Sequence[str]) -> None:
    """`set_ticks` would make every tick at once, which a page does not need. Later ones take after the first."""
    axis.set_major_locator(FixedLocator(positions.tolist()))
    axis.set_major_formatter(FixedFormatter(names))
    axis.get_major_ticks(1)[0].label1.set_linespacing(1.1)


def variable_ticks(axis: Axis, schema: Schema, name: str, *, shows_ratios: bool = False) -> None:
    """For an axis that holds a variable's logarithms, if it has a scale. With `shows_ratios`, a part's log-ratios."""
    if not (scale := schema.transform.scale_of(name)):
        return number_ticks(axis, is_date=name in schema.dates)
    axis.set_major_locator(_Roomy(is_date=False, is_log=True))
    return axis.set_major_formatter(_Logs("×" * (shows_ratios and scale == CLR)))


def texts_of_positions(
    positions: Array, schema: Schema, name: str, spread: float = 0.0, *, shows_ratios: bool = False
) -> list[str]:
    """The values that lie at these positions on such an axis."""
    if not (scale := schema.transform.scale_of(name)):
        return values_of_variable(positions, spread, is_date=name in schema.dates)
    return [figure(value) + "×" * (shows_ratios and scale == CLR) for value in np.exp(positions.clip(max=700))]


class _Shares(_Numbers):
    def format_ticks(self, values: Sequence[float]) -> list[str]:
        return [f"{text}%" for text in super().format_ticks([100 * x for x in values])]


def share_ticks(axis: Axis) -> None:
    axis.set_major_locator(_Roomy(is_date=False))
    axis.set_major_formatter(_Shares())
