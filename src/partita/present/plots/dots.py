"""The dot plot: for each group's markers, how many rows have any, and how much they have on average."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from partita.methods.description.abundance import COLUMNS
from partita.methods.description.by_group import ByGroup
from partita.methods.description.cuts import Kind
from partita.methods.description.description import Description
from partita.numerics import Array
from partita.present.formats import percent
from partita.present.palette import darker, looks
from partita.present.plots.canvas import FAINT, WIDTH, Canvas, RowNames
from partita.present.plots.heatmap import chosen_groups
from partita.present.plots.lettering import SMALL, Font
from partita.present.plots.naming import by_name, captions, group_names
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_list

_SHADES = LinearSegmentedColormap.from_list("fold_change", ["#2a76a6", "#e9e9e9", "#b5500f"], 255)
_MOST_GROUPS, _MOST_MARKERS, _MOST_OF_A_GROUP, _MOST_CHOSEN = 30, 40, 6, 100
_WIDEST_DOT, _DOUBLINGS = 13.0, 3


def _clearly_above(result: Description, labels: "pd.Index[Any]") -> pd.DataFrame:
    """The markers by which these groups have more of a variable, or have it more often."""
    markers = result.markers[result.markers["group"].isin(labels)]
    more = markers[markers["level"].isna() & (markers["fold_change"] > 1)]
    oftener = markers[(markers["range"] == Kind.ZERO) & (markers["v_test"] < 0)]
    return pd.concat([more, oftener.assign(v_test=-oftener["v_test"])])


def _largest_gaps(means: ByGroup, groups: Array, is_amount: Array, most: int) -> pd.DataFrame:
    """For each of these groups, the lines of the variables on which it is highest, and by most."""
    v = np.where(is_amount, np.nan_to_num(means["v_test"][groups], nan=-1e300), -np.inf)
    keys = np.flatnonzero(is_amount.any(axis=0))
    keys = keys[np.argsort(-v.max(axis=0)[keys], kind="stable")]
    highest = v.argmax(axis=0)[keys]
    return means.lines(np.concatenate([means.places(keys[highest == k][:most], groups[[k]]) for k in range(len(v))]))


def _leading(lines: pd.DataFrame, labels: "pd.Index[Any]", most: int) -> list[str]:
    """The variables on which a group is furthest above the rest, from each in turn."""
    pool = lines.sort_values("v_test", ascending=False, kind="stable").drop_duplicates("variable")
    pool = pool.assign(place=labels.get_indexer(pd.Index(pool["group"])))
    pool = pool.iloc[np.argsort(pool.groupby("place").cumcount().to_numpy(), kind="stable")[:most]]
    return pool.sort_values("place", kind="stable")["variable"].tolist()


def dots(
    canvas: Canvas, result: Description, groups: Any = None, variables: Any = None, max_labels: int | None = None
) -> None:
    shown, means = chosen_groups(result, groups, _MOST_GROUPS), result.mean_cells
    labels = result.counts.index[shown]
    rows_shown = np.unique(shown)
    is_amount = ~np.isnan(means["nonzero_share"][rows_shown])
    amounts = means.keys["variable"].take(np.flatnonzero(is_amount.any(axis=0)))
    chosen = Names(result.schema.numeric, "numeric variable").find_all(variables)[:_MOST_CHOSEN]
    if unfit := sorted(name for name in set(chosen) if name not in amounts):
        raise DataError("negative_in_dot_plot", names=unfit)
    clear = _clearly_above(result, labels)
    clear = clear[clear["variable"].isin(amounts)]
    most = max_labels or min(_MOST_OF_A_GROUP * len(labels), _MOST_MARKERS)
    names = chosen or _leading(clear if len(clear) else _largest_gaps(means, rows_shown, is_amount, most), labels, most)
    cells = means.lines(means.places(means.keys_of(names), rows_shown)).dropna(subset="nonzero_share")
    x, y = labels.get_indexer(pd.Index(cells["group"])), pd.Index(names).get_indexer(pd.Index(cells["variable"]))

    font, rows = Font(SMALL), RowNames(captions(result.schema, names), 130, 1, SMALL)
    step = (WIDTH - rows.width - 75) / len(labels)
    headings, widest = font.fitted(group_names(result.schema, labels), 100, 1 + (step > 24)), min(step - 1, _WIDEST_DOT)
    is_upright = font.width(*headings) < step - 4
    foot = font.height(*headings) if is_upright else font.width(*headings)
    (ax,) = canvas.panels(1, 1, max(len(names) * max(rows.line_height, widest + 1), 90) + foot + 18)
    doublings = np.log2(cells["fold_change"].fillna(1).clip(2.0**-_DOUBLINGS, 2.0**_DOUBLINGS))
    # Where no variable is common, the dots would all be too small to tell apart.
    fullest = next(top for top in (0.01, 0.04, 0.1, 0.2, 0.4, 1) if top >= min(cells["nonzero_share"].max(), 1))
    style: dict[str, Any] = {"vmin": -_DOUBLINGS, "vmax": _DOUBLINGS, "edgecolors": FAINT, "linewidths": 0.3}
    marks = ax.scatter(x, y, cells["nonzero_share"] / fullest * widest**2, doublings, cmap=_SHADES, **style)
    rows.draw(ax)
    ax.set_xticks(np.arange(len(labels)), headings, rotation=0 if is_upright else 90, size=SMALL, linespacing=1.1)
    for heading, look in zip(ax.get_xticklabels(), looks(result.all_groups, labels), strict=True):
        heading.set_color(darker(look.colour))
    ax.set_xlim(-0.6, len(labels) - 0.4)

    bar = canvas.figure.colorbar(marks, cax=ax.inset_axes((1.03, 0, 0.025, min(7 / len(names), 1))), extend="both")
    bar.set_ticks([-3, -1, 0, 1, 3], labels=["÷ 8", "÷ 2", "same", "× 2", "× 8"], size=SMALL)
    bar.set_label("Mean, against the rest", size=SMALL)
    key = [
        (Line2D([], [], marker="o", ls="", color=FAINT, mew=0, ms=widest * part**0.5), f"{100 * fullest * part:g}%")
        for part in (0.1, 0.25, 0.5, 1)
    ]
    canvas.legend(ax, [*key[:-1], (key[-1][0], f"{key[-1][1]} not zero")])
    texts = [
        f"{headings[k]}, {rows.texts[i]}: {percent(share)} not zero against {percent(rest)}, fold change {fold:.3g}"
        for k, i, (fold, share, rest) in zip(x, y, cells[list(COLUMNS)].to_numpy(), strict=True)
    ]
    canvas.hover(ax, np.column_stack([x, y]), texts)
    what = "Amounts in" if chosen else "Markers of" if len(clear) else "The largest gaps, none a clear marker, of"
    canvas.headline(f"{what} each group of {by_name(result.schema)}")
    is_cut = not as_list(groups) and len(labels) < len(result.counts)
    some = f"The {len(labels)} of {len(result.counts):,} groups that stand out most. " if is_cut else ""
    canvas.explain(
        "A large orange dot is a variable that most of the group has, and has more of than the other rows do.",
        on_plot=f"{some}A dot's area is the share of the group's values that are not zero. Its colour is the fold "
        "change: the group's mean over that of all other rows.",
    )
