"""Plots of a description of groups."""

from typing import Any

import numpy as np

from partita.methods.description.description import Description
from partita.present.formats import percent
from partita.present.palette import darker, looks
from partita.present.plots.boxes import MOST_BOXES, draw_boxes
from partita.present.plots.canvas import FAINT, INK, WIDTH, Canvas, RowNames, axis_labels, panel_title
from partita.present.plots.dots import dots
from partita.present.plots.heatmap import chosen_groups, heatmap
from partita.present.plots.lettering import SMALL, TEXT, Font
from partita.present.plots.naming import by_name, group_names
from partita.present.portraits import marker_namer, marker_values, share_bases
from partita.present.records import records
from partita.vocabulary.names import Names


def portrait(canvas: Canvas, result: Description, groups: Any = None, max_labels: int = 6) -> None:
    counts, font = result.counts, Font(TEXT + 0.5, "bold")
    labels = list(counts.index[chosen_groups(result, groups, 8)])
    markers = [result.among_answers(result.markers[result.markers["group"] == x].head(max_labels)) for x in labels]
    namer = marker_namer(result, 64)
    rows = RowNames(namer(marker) for own in markers for marker in records(own))
    titles = font.fitted(group_names(result.schema, labels), WIDTH - rows.width - 90)
    n_lines, start = max(*map(len, markers), 1), 0
    reach = 1.08 * max((own["effect_size"].abs().max() for own in markers if len(own)), default=1)
    panels = canvas.panels(len(labels), 1, len(labels) * (n_lines * rows.line_height + font.height(*titles) + 34) + 18)
    shown = looks(result.all_groups, labels)
    for ax, label, title, own, look in zip(panels, labels, titles, markers, shown, strict=True):
        ax.barh(np.arange(len(own)), own["effect_size"], color=look.colour, height=0.62)
        for line, marker in enumerate(records(own)):
            side, align = (-5, "right") if own["effect_size"].iloc[line] > 0 else (5, "left")
            style: dict[str, Any] = {"ha": align, "va": "center", "size": SMALL, "color": INK}
            value, overall = marker_values(marker)
            text = (
                both
                if Font(SMALL).width(both := f"{value} against {overall}") < (WIDTH - rows.width) / 2 - 20
                else value
            )
            ax.annotate(text, (0, line), (side, 0), textcoords="offset points", **style)
        if not len(own):
            ax.text(0, 0, "  Nothing clearly marks it", fontsize=TEXT, color=FAINT, va="center")
        ax.axvline(0, color=FAINT, linewidth=0.8)
        rows.draw(ax, slice(start, start := start + len(own)))
        ax.set(xlim=(-reach, reach), ylim=(n_lines - 0.4, -0.6))
        ax.spines["left"].set_visible(False)
        panel_title(ax, f"{title} ({percent(result.shares[label])})", fontweight="bold", color=darker(look.colour))
    axis_labels(panels[-1], "Gap to the overall figure, in standard deviations")
    canvas.headline(f"Portraits by {by_name(result.schema)}")
    is_cut = groups is None and len(labels) < len(counts)
    some = f"The {len(labels)} of {len(counts):,} groups that stand out most. " if is_cut else ""
    bases = share_bases(result, (name for own in markers for name in own["variable"]))
    canvas.explain(
        "What sets each group apart. A bar to the right is something that the group has more of than the rows as a "
        "whole, and a bar to the left something that it has less of.",
        on_plot=" ".join([f"{some}Figures are the group's against the overall one.", *bases]),
    )


def boxes(canvas: Canvas, result: Description, variables: Any = None) -> None:
    """By default the variables that mark some group, by η², without those that repeat another."""
    names, most = Names(result.schema.numeric, "numeric variable").find_all(variables), None
    if not names:
        marking = set(result.markers["variable"]).intersection(result.schema.numeric).difference(result.repeats.index)
        names = sorted(result.numeric["variable"], key=lambda name: name not in marking)
        most = min(len(marking) or MOST_BOXES, MOST_BOXES)
    draw_boxes(canvas, result, names, result.prominence(names[:most]), most)


def kinds(result: Description) -> dict[str, Any]:
    of_numbers = {"boxes": boxes} if result.schema.numeric else {}
    return {"heatmap": heatmap, "portrait": portrait} | of_numbers | ({"dots": dots} if result.has_amounts else {})
