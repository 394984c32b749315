"""The heat map: the groups side by side on their strongest markers, shaded by how far each is from the total."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from partita.methods.description.description import Description
from partita.methods.description.skips import ANSWERED
from partita.numerics import Array
from partita.present import scales
from partita.present.formats import percent
from partita.present.palette import darker, looks
from partita.present.plots.canvas import FAINT, INK, TALLEST, WIDTH, Canvas, foremost
from partita.present.plots.lettering import SMALL, Font
from partita.present.plots.naming import by_name, group_names
from partita.present.plots.ticks import named_ticks, values_of_variable
from partita.present.portraits import marker_namer, share_bases, strongest_first
from partita.present.records import records
from partita.vocabulary.names import Names, as_list

# Pale enough at both ends for dark figures.
_SHADES = LinearSegmentedColormap.from_list("below_above", ["#4d9cc9", "#ffffff", "#e08640"], 255)
_MOST_MARKERS, _MOST_GROUPS, _MOST_BANDS = 20, 40, 3
# Enough to make up for those that are skipped as repeats.
_SPARE_GAPS = 500
_ROOM, _NAMES = WIDTH - 18, (90, 190)
"""The width of the table, and the least and the most that its markers' names get."""


class _Line(NamedTuple):
    name: str
    texts: list[str]
    """The total's figure, then each group's."""
    effects: Array
    shades: Array
    """The effects that are clear, and zero for the others."""
    variable: str = ""


def chosen_groups(result: Description, groups: Any, most: int) -> list[int]:
    """The groups asked for, else those that stand out most."""
    return Names(result.counts.index, "group").positions(groups) or foremost(result.prominence(), most).tolist()


def _leading_lines(result: Description, groups: list[int], most: int) -> Iterator[_Line]:
    """The strongest markers, taken from each group in turn; else the largest gaps. Repeats are skipped."""
    cells = result.among_answers(result.leading_gaps(np.unique(groups), 2 * most + _SPARE_GAPS))
    labels, name, order = result.counts.index[groups], marker_namer(result, 64), np.unique(groups).searchsorted(groups)
    markers = result.markers[result.markers["group"].isin(labels)]
    pool = markers if len(markers) else cells[cells["group"].isin(labels) & (cells["level"] != ANSWERED)]
    pool = strongest_first(pool[~pool["variable"].isin(result.repeats.index)])
    pool = pool.iloc[np.argsort(pool.groupby("group").cumcount().to_numpy(), kind="stable")]
    is_mirror = pool["variable"].isin(result.binary) & pool["variable"].duplicated()
    pool = pool[~is_mirror].drop_duplicates(["variable", "level"]).head(most)
    cells = cells[
        cells["variable"].isin(pool["variable"]) & (cells["level"].isin(pool["level"]) | cells["level"].isna())
    ]
    means = result.mean_cells.of_variables(pool["variable"].tolist())
    spreads = means.groupby("variable")["sd"].max().fillna(0).to_dict()
    variables, levels = cells["variable"].to_numpy(), cells["level"].to_numpy()
    for marker in records(pool):
        places = np.flatnonzero(variables == marker.variable)
        own = cells.take(places[pd.isna(levels[places]) if pd.isna(marker.level) else levels[places] == marker.level])
        effects = np.nan_to_num(own["effect_size"].to_numpy())
        values = np.r_[own["overall"].iloc[0], own["value"].to_numpy()[order]]
        if pd.isna(marker.level):
            texts = values_of_variable(values, spreads[marker.variable], is_date=marker.variable in result.schema.dates)
        else:
            texts = list(map(percent, values))
        shades = effects * own["is_clear"].to_numpy()
        yield _Line(name(marker), texts, effects[order], shades[order], str(marker.variable))


def _bases(result: Description, groups: list[int]) -> list[_Line]:
    counts, blank = result.counts.to_numpy(), np.zeros(len(groups))
    lines = [_Line("Base (rows)", [f"{count:,}" for count in (counts.sum(), *counts[groups])], blank, blank)]
    if result.schema.weights:
        lines.append(_Line("Weighted share", list(map(percent, [1, *result.shares.iloc[groups]])), blank, blank))
    return lines


def _cell_width(lines: list[_Line]) -> float:
    return max(Font(SMALL).width(*(text for line in lines for text in line.texts)) + 6, 26)


def _least_for_names(lines: list[_Line]) -> float:
    """Long names take more, or they would be cut beyond reading."""
    widest = Font(SMALL).width(*(line.name for line in lines))
    return min(widest + 1, max(_NAMES[0], min(widest / 2.5, 130)))


def _groups_in_band(lines: list[_Line]) -> int:
    return max(int((_ROOM - _least_for_names(lines)) // _cell_width(lines)) - 1, 1)


class _Layout:
    """Groups that do not fit across the page go on in further bands. Their names stand upright if each word fits."""

    def __init__(self, lines: list[_Line], names: list[str]) -> None:
        font, n_bands = Font(SMALL), -(-len(names) // _groups_in_band(lines))
        self.bands = np.array_split(np.arange(len(names)), n_bands)
        n_columns, row_names = len(self.bands[0]) + 1, [line.name for line in lines]
        least = _least_for_names(lines)
        widest_word = font.width(*(word for name in names for word in name.replace("-", "- ").split()))
        upright = max(widest_word + 3, _cell_width(lines))
        is_upright = least + n_columns * upright <= _ROOM
        room = _ROOM - n_columns * (upright if is_upright else _cell_width(lines))
        room = float(np.clip(room, *_NAMES))
        self.names = font.fitted(row_names, room, 3)
        self.edges = np.cumsum([0, *(font.height(name) + 6 for name in self.names)])
        self.middles = (self.edges[:-1] + self.edges[1:]) / 2
        width = (_ROOM - font.width(*self.names)) / n_columns
        self.rotation = 0 if is_upright else 90
        self.headings = (
            font.fitted(names, max(width - 8, widest_word + 1), 5)
            if is_upright
            else font.fitted(names, 90, min(int(width // 11), 3))
        )
        top = font.height(*self.headings) if is_upright else font.width("Total", *self.headings)
        self.height = n_bands * (self.edges[-1] + top + 14)


def _draw_band(ax: Axes, layout: _Layout, lines: list[_Line], band: Array, reach: float) -> None:
    shades = np.array([np.r_[0, line.shades[band]] for line in lines])
    edges = np.arange(len(band) + 2) - 0.5, layout.edges
    ax.pcolormesh(*edges, shades, cmap=_SHADES, vmin=-reach, vmax=reach, edgecolors="#e6e6e6", linewidth=0.5)
    ax.axvline(0.5, color=FAINT, linewidth=0.8)
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": SMALL, "in_layout": False}
    for i, line in enumerate(lines):
        for column, k in enumerate([-1, *band]):
            colour = INK if shades[i, column] or k < 0 else FAINT
            ax.text(column, layout.middles[i], line.texts[k + 1], color=colour, **style)
    named_ticks(ax.yaxis, layout.middles, layout.names)
    ax.set(xlim=(-0.5, len(layout.bands[0]) + 0.5), ylim=(layout.edges[-1], 0))
    ax.tick_params(length=0, labelsize=SMALL, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)


def heatmap(canvas: Canvas, result: Description, groups: Any = None, max_labels: int | None = None) -> None:
    def content(shown: list[int]) -> tuple[list[_Line], list[_Line]]:
        return _bases(result, shown), list(_leading_lines(result, shown, (max_labels or _MOST_MARKERS) + 1))

    shown = chosen_groups(result, groups, _MOST_GROUPS)
    bases, found = content(shown)
    if not as_list(groups) and len(shown) > (most := _MOST_BANDS * _groups_in_band(bases + found)):
        bases, found = content(shown := chosen_groups(result, None, most))
    labels, markers = result.counts.index[shown], found[: max_labels or _MOST_MARKERS]
    names = group_names(result.schema, labels)
    while (layout := _Layout(bases + markers, names)).height > TALLEST and not max_labels and len(markers) > 5:
        markers = markers[: max(min(int(len(markers) * TALLEST / layout.height), len(markers) - 1), 5)]
    # Markers of one group come together.
    lines = bases + sorted(markers, key=lambda line: (line.effects.argmax(), -line.effects.max()))
    layout, reach = _Layout(lines, names), float(np.clip(max(np.abs(line.shades).max() for line in lines), 0.5, 2))
    colours = [darker(look.colour) for look in looks(result.all_groups, labels)]
    for ax, band in zip(canvas.panels(len(layout.bands), 1, layout.height), layout.bands, strict=True):
        _draw_band(ax, layout, lines, band, reach)
        ax.axhline(
            layout.edges[len(bases)], xmax=(len(band) + 1) / (len(layout.bands[0]) + 1), color=FAINT, linewidth=0.8
        )
        headings = ["Total", *(layout.headings[k] for k in band)]
        ax.set_xticks(np.arange(len(headings)), headings, rotation=layout.rotation, linespacing=1.1)
        for heading, colour in zip(ax.get_xticklabels(), [INK, *(colours[k] for k in band)], strict=True):
            heading.set(color=colour, multialignment="left" if layout.rotation else "center")
        for i, line in enumerate(lines[len(bases) :], len(bases)):
            texts = [f"{names[k]}, {line.name}: {line.texts[k + 1]} against {line.texts[0]} overall" for k in band]
            canvas.hover(ax, np.array([[column, layout.middles[i]] for column in range(1, len(band) + 1)]), texts)
    canvas.headline(f"What marks each group of {by_name(result.schema)}")
    is_cut = not as_list(groups) and len(shown) < len(result.counts)
    some = f"The {len(shown)} of {len(result.counts):,} groups that stand out most. " if is_cut else ""
    some += f"The {len(markers)} strongest markers. " if len(markers) < len(found) else ""
    figures = " ".join(
        ["Figures are means, or shares of the group.", *share_bases(result, (x.variable for x in markers))]
    )
    canvas.explain(
        "Read down a column to see what sets a group apart, and along a line to compare the groups.",
        on_plot=f"{some}{figures} Orange is clearly above the total and blue clearly below it. "
        f"The deepest shade is a gap of {reach:.2g} standard deviations.{scales.of_means(result.schema)}",
    )
