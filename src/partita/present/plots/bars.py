"""Plots that any set of axes has: their shares, and what makes each one."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from partita.present.formats import percent
from partita.present.palette import SLATE
from partita.present.plots.canvas import FAINT, INK, TEXT, Canvas, axis_labels, name_rows, row_height
from partita.present.plots.plane import axis_title, chosen_axes

_MOST_BARS = 15


def scree(canvas: Canvas, result: Any) -> None:
    shares = result.axes["share"].to_numpy()[:_MOST_BARS]
    ax = canvas.one("Share of each axis", height=3.0)
    numbers = np.arange(1, len(shares) + 1)
    bars = ax.bar(numbers, shares, color=SLATE, width=0.7)
    ax.bar_label(bars, [percent(share, 1) for share in shares], fontsize=TEXT - (len(shares) > 10) * 2, color=INK)
    ax.set_xticks(numbers)
    ax.set(xlim=(0.4, max(len(shares), 4) + 0.6), ylim=(0, 1.12 * max(shares.max(initial=0), 0.01)))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if shares.max(initial=1) > 0.08 else 1))
    axis_labels(ax, "Axis" if len(shares) else "There is no axis")
    canvas.explain("Axes after a sharp drop add little.")


def contribution_bars(canvas: Canvas, table: pd.DataFrame, axes: Any, sides: dict[str, tuple[Any, Any]]) -> None:
    """`sides` maps a name to the contributions and the coordinates of its points."""
    (h,) = chosen_axes(table, axes, 1)
    tops = {name: shares.iloc[:, h].reset_index(drop=True).nlargest(12) for name, (shares, _) in sides.items()}
    labels = {name: list(sides[name][0].index[top.index]) for name, top in tops.items()}
    height = sum(max(map(len, labels.values())) * row_height(names) + 0.7 for names in labels.values())
    panels = canvas.panels(len(sides), 1, height + 0.7)
    for ax, (name, (shares, coordinates)) in zip(panels, sides.items(), strict=True):
        top, is_high = tops[name], coordinates.iloc[tops[name].index, h] > 0
        bars = ax.barh(np.arange(len(top)), top, color=np.where(is_high, SLATE, "#b4c0ca"), height=0.7)
        texts = [f"{percent(share, 1)} ({'+' if high else '−'})" for share, high in zip(top, is_high, strict=True)]
        ax.bar_label(bars, texts, fontsize=TEXT - 1, color=INK, padding=3, bbox={"color": "white", "pad": 0})
        ax.axvline(1 / len(shares), color=FAINT, linewidth=0.8, linestyle="--", zorder=0)
        name_rows(ax, labels[name])
        ax.margins(x=0.22)
        ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0 if top.max() > 0.15 else 1))
        shown = f": the top {len(top)} of {len(shares):,}" if len(top) < len(shares) else ""
        ax.set_title(name + shown, loc="left", fontsize=TEXT + 1, color=INK)
    canvas.headline(f"Contributions to a{axis_title(table, h)[1:]}")
    canvas.explain(
        "What makes the axis.", on_plot="Signs give the side of the axis. The dashed line marks equal contributions."
    )
