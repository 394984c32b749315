"""The groups' profiles over the occasions."""

from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from partita.methods.repeated.repeated import RepeatedResult
from partita.numerics import Array
from partita.present.palette import looks
from partita.present.plots.canvas import FRAME, Canvas, axis_labels, foremost, panel_title
from partita.present.plots.lettering import TEXT, Font
from partita.present.plots.naming import group_names
from partita.present.plots.ticks import texts_of_positions, variable_ticks
from partita.present.wording import Wording
from partita.summary.occasions import steps
from partita.vocabulary.names import Names, as_list

_MOST_PANELS, _MOST_LINES, _LEGEND = 9, 8, 100
# The intervals of smaller groups are so long that they would flatten the lines.
_FEWEST_FOR_BARS = 5


def profiles(canvas: Canvas, result: RepeatedResult, variables: Any = None, groups: Any = None) -> None:
    """The last within factor runs along the bottom. Each variable, and each level of any other, has a panel."""
    words, (*outer, inner), counts = Wording(result.schema), result.repeated, result.counts
    names = Names(result.variables, "variable").find_all(variables) or list(result.variables)
    lines = Names(counts.index, "group").positions(groups) or foremost(counts.to_numpy(), _MOST_LINES).tolist()
    settings, levels = list(product(*(result.levels[name] for name in outer))), result.levels[inner]
    wanted = list(product(names, range(len(settings))))
    shown = wanted if as_list(variables) and len(wanted) <= 4 * _MOST_PANELS else wanted[:_MOST_PANELS]
    n_columns = min(len(shown), 3 if len(settings) > 2 or len(shown) > 6 else 2)
    panels = canvas.panels(len(shown), n_columns, 250 if len(shown) == 1 else 175 * -(-len(shown) // n_columns))

    x, labels, width = (
        steps(levels),
        group_names(result.schema, counts.index[lines]),
        (FRAME - _LEGEND * (len(panels) > 1 and bool(result.by))) / n_columns - 20,
    )
    # Side by side, the bars of one occasion do not hide each other.
    shifts = (np.arange(len(lines)) - (len(lines) - 1) / 2) * min(np.ptp(x) / 60, np.ptp(x) / len(x) / len(lines) / 2)
    has_bars = counts.iloc[lines].to_numpy() >= _FEWEST_FOR_BARS
    shifts = shifts * has_bars.any()
    figures = (
        result.mean_intervals[["mean", "low", "high"]].to_numpy().reshape(len(result.variables), len(counts), -1, 3)
    )
    figures = np.where((counts.to_numpy() < _FEWEST_FOR_BARS)[:, None, None] & [False, True, True], np.nan, figures)
    handles, first, schema = list[Any](), dict[str, Axes](), result.measures
    for ax, (name, setting) in zip(panels, shown, strict=True):
        columns, handles = slice(setting * len(levels), (setting + 1) * len(levels)), []
        own = figures[list(result.variables).index(name), lines, columns].mT
        own = np.log(own) if schema.transform.scale_of(name) else own
        for (y, low, high), shift, label, look in zip(
            own, shifts, labels, looks(counts.index, counts.index[lines]), strict=True
        ):
            ax.vlines(x + shift, low, high, color=look.colour, linewidth=1, alpha=0.6)
            handles += ax.plot(x + shift, y, color=look.colour, marker=look.marker, markersize=4, linewidth=1.5)
            texts = zip(levels, texts_of_positions(y, schema, name), strict=True)
            canvas.hover(ax, np.column_stack([x + shift, y]), [f"{label}, {level}: {text}" for level, text in texts])
        _name_levels(ax, x, levels, width)
        axis_labels(ax, words.caption(inner), "" if name in first else words.caption(name))
        if name in first:
            ax.sharey(first[name])
            ax.autoscale_view()
            ax.tick_params(labelleft=not panels.index(ax) % n_columns)
        variable_ticks(ax.yaxis, schema, name)
        first.setdefault(name, ax)
        if outer:
            title = ", ".join(f"{words.caption(a)} = {b}" for a, b in zip(outer, settings[setting], strict=True))
            panel_title(ax, Font(TEXT + 0.5).fitted([title], width)[0])
    if result.by and (len(panels) == 1 or canvas.ax is not None):
        canvas.legend(panels[0], list(zip(handles, labels, strict=True)))
    elif result.by:
        short = Font().fitted(labels, _LEGEND - 30, 2)
        canvas.figure.legend(handles, short, loc="outside right center", frameon=False, fontsize=TEXT, handlelength=1.4)
    by = f", by {words.quoted(result.by)}" if result.by else ""
    canvas.headline(f"Means over {words.quoted(result.repeated)}{by}")
    cuts = [(len(shown), len(wanted), "panels"), (len(lines), len(counts), "groups")]
    bars = f"Bars are {1 - result.alpha:.0%} confidence intervals of each {'raw ' * bool(result.covariates)}mean"
    bars += "." if has_bars.all() else f", for groups of {_FEWEST_FOR_BARS} or more."
    canvas.explain(
        "Each line follows one group's average over the occasions. Lines that are not parallel mean that the groups "
        "change differently."
        + " A change within subjects can be clear even where the bars overlap."
        * bool(has_bars.any()),
        on_plot="".join(f"{some} of the {count:,} {noun}. " for some, count, noun in cuts if some < count)
        + (bars if has_bars.any() else f"Groups of under {_FEWEST_FOR_BARS} subjects are too small for intervals."),
    )


def _name_levels(ax: Axes, x: Array, levels: tuple[Any, ...], width: float) -> None:
    """As many as have room."""
    font = Font()
    texts = font.fitted(levels, max(width / len(levels), 60), 2)
    least, kept = (font.width(*texts) + 4) * np.ptp(x) / width, list[int]()
    for i in np.argsort(x).tolist():
        kept += [i] if not kept or x[i] - x[kept[-1]] >= least else []
    ax.set_xticks(x[kept], [texts[i] for i in kept])
