"""Plots of a MANOVA's terms: an interaction, a term's own axes, and all the terms against the error."""

from typing import Any

import numpy as np
import pandas as pd

from partita.inference.original_units import OriginalUnits
from partita.methods.means.manova import ManovaResult
from partita.methods.means.term import TermResult
from partita.methods.scores import is_flat
from partita.present import scales
from partita.present.formats import plain
from partita.present.palette import COLOURS, looks
from partita.present.plots import manova
from partita.present.plots.canvas import FAINT, INK, WIDTH, Canvas, axis_labels
from partita.present.plots.labels import Tag, place_labels
from partita.present.plots.lettering import TEXT, Font
from partita.present.plots.naming import captions
from partita.present.plots.plane import MOST_LABELS, chosen_axes, draw_arrows, draw_ellipse, ellipse, longest, plane
from partita.present.plots.ticks import texts_of_positions, variable_ticks
from partita.present.term_findings import term_name
from partita.present.wording import Wording
from partita.vocabulary.names import as_list

_MOST_PANELS, _MOST_LINES, _MOST_STEPS, _MOST_ARROWS = 4, 8, 24, 6


def interaction(canvas: Canvas, result: TermResult, variables: Any = None) -> None:
    """The factor with the most levels runs along the bottom, and the others make the lines."""
    ranked, levels, words = manova.ranked(result, variables), result.levels, Wording(result.schema)
    ranked = ranked if as_list(variables) else ranked[:_MOST_PANELS]
    along = max(reversed(levels.columns), key=lambda name: levels[name].nunique())
    others = [name for name in levels.columns if name != along]
    steps, step_names = pd.factorize(levels[along])
    lines, line_names = pd.factorize(levels[others].astype(str).agg(" / ".join, axis=1))
    shown, placed = list(line_names[:_MOST_LINES]), OriginalUnits(result.schema.transform, result.variables).logs
    ends = [placed(result.marginal_means[x].to_numpy().reshape(-1, len(levels)).T) for x in ("mean", "low", "high")]
    n_columns, n_steps = min(len(ranked), 2), min(len(step_names), _MOST_STEPS)
    ticks = Font().fitted(step_names[:n_steps], 70)
    is_slanted = Font().width(*ticks) * n_steps > WIDTH / n_columns - 60
    panels = canvas.panels(len(ranked), n_columns, -(-len(ranked) // n_columns) * (165 + 35 * is_slanted) + 25)
    titles = Font(TEXT + 0.5).fitted(captions(result.schema, result.variables[ranked]), 130)
    for ax, j, title in zip(panels, ranked, titles, strict=True):
        name, handles = result.variables[j], []
        for k, look in enumerate(looks(line_names, shown)):
            own = np.flatnonzero((lines == k) & (steps < n_steps))
            x, (means, lows, highs) = steps[own] + 0.3 * ((k + 0.5) / len(shown) - 0.5), (y[own, j] for y in ends)
            ax.vlines(x, lows, highs, color=look.colour, linewidth=1)
            handles += ax.plot(x, means, color=look.colour, marker=look.marker, markersize=4.5, linewidth=1.3)
            texts = (texts_of_positions(y, result.schema, name, result.within_sd[name]) for y in (means, lows, highs))
            figures = zip(levels.index[own], *texts, strict=True)
            canvas.hover(ax, np.column_stack([x, means]), ["{}: {} ({} to {})".format(*one) for one in figures])
        ax.set_xticks(range(n_steps), ticks, rotation=40 * is_slanted, ha="right" if is_slanted else "center")
        ax.set_xlim(-0.4, n_steps - 0.6)
        variable_ticks(ax.yaxis, result.schema, name)
        axis_labels(ax, words.caption(along) * (ax in panels[-n_columns:]), title)
    canvas.legend(panels[0], list(zip(handles, shown, strict=True)), WIDTH / n_columns - 10)
    canvas.headline(scales.means_title(result.schema, f"Means by {term_name(result)}"))
    cuts = [(len(ranked), len(result.variables), "variables"), (len(shown), len(line_names), "lines")]
    cuts.append((n_steps, len(step_names), "levels"))
    canvas.explain(
        "Where the lines are parallel, the factors' effects simply add up. Where they are not, the effect of one "
        "depends on the level of the other.",
        on_plot="".join(f"{some} of the {count:,} {what}. " for some, count, what in cuts if some < count)
        + f"A line for each level of {words.quoted(others)}. Bars are {1 - result.alpha:.0%} confidence intervals."
        + scales.of_axes(result.schema, result.variables[ranked], shows_ratios=False),
    )


def own_axes(canvas: Canvas, result: TermResult, axes: Any = (1, 2)) -> None:
    pair = chosen_axes(result.axes, axes)
    centroids, structure = result.centroids.iloc[:, pair].dropna(), result.structure_within.iloc[:, pair].fillna(0)
    centroids = centroids.iloc[np.sort(longest(centroids.to_numpy(), MOST_LABELS))]
    points, structure = centroids.to_numpy(), structure.iloc[longest(structure.to_numpy(), _MOST_ARROWS)]
    rows = ellipse(np.zeros(2), np.eye(2) * result.error_scale * result.error_df)
    arrows = structure.to_numpy() * 0.8 * np.abs([*points, *rows]).max() / np.abs(structure.to_numpy()).max()
    ax = plane(canvas, f"The axes of {term_name(result)}", result.axes, pair, np.vstack([points, arrows, rows]))
    draw_ellipse(ax, rows, FAINT, linestyle="--")
    tips = [Tag(tip, name, FAINT) for tip, name in zip(arrows, captions(result.schema, structure.index), strict=True)]
    draw_arrows(ax, tips)
    tags = []
    for point, label, look in zip(points, centroids.index, looks(result.means.index, centroids.index), strict=True):
        ax.plot(*point, color=look.colour, marker=look.marker, markersize=7)
        tags.append(Tag(point, plain(label), look.colour, "bold"))
    canvas.hover(ax, points, list(map(plain, centroids.index)))
    canvas.explain(
        "These are the directions along which this term's levels lie farthest apart, once the other terms are allowed "
        "for. An arrow points to where its variable is high.",
        on_plot="Marks are marginal means. The dashed circle holds 68% of the residuals, and the arrows are in "
        "proportion to the variables' correlations with the axes.",
    )
    place_labels(ax, [*tags[:12], *tips], marks=points)


def all_terms(canvas: Canvas, result: ManovaResult, axes: Any = (1, 2), variables: Any = None) -> None:
    """Friendly's HE plot, with an ellipse for each term."""
    pair, scale = manova.chosen_pair(result, axes, variables), result.error_scale
    centre = OriginalUnits(result.schema.transform, result.variables).analysed(result.grand_mean).to_numpy()[pair]
    terms = sorted(result.all_terms.values(), key=lambda term: not term.differs)[:_MOST_LINES]
    ax, error = canvas.one("Each term against the error", 320), result.within.to_numpy()[np.ix_(pair, pair)]
    entries = (
        [] if is_flat(error) else [(draw_ellipse(ax, ellipse(centre, error * scale), INK, linestyle="--"), "Error")]
    )
    for term, colour in zip(terms, COLOURS, strict=False):
        outline = ellipse(centre, term.between.to_numpy()[np.ix_(pair, pair)] * scale)
        entries.append((draw_ellipse(ax, outline, colour, linewidth=1.6), term_name(term)))
    canvas.legend(ax, entries)
    ax.autoscale_view()
    manova.label_pair(ax, result, pair)
    canvas.explain(
        "Each solid ellipse shows how far one term moves the two variables, and the dashed one what no term explains. "
        "A term of one degree of freedom is a line.",
        on_plot="The dashed ellipse holds 68% of the residuals, and the others are on the same scale."
        + scales.of_axes(result.schema, result.variables[pair], shows_ratios=True),
    )


def kinds(result: TermResult) -> dict[str, Any]:
    has_means = not result.is_slope and result.n_pairs > 0
    applying = {
        "interaction": (interaction, has_means and len(result.factors) > 1),
        "means": (manova.means, has_means),
        "he": (manova.hypothesis_error, len(result.variables) > 1),
        "plane": (own_axes, has_means and len(result.axes) > 1),
    }
    return {kind: plot for kind, (plot, applies) in applying.items() if applies}


def kinds_of_model(result: ManovaResult) -> dict[str, Any]:
    """Where the cells' own means are not what the model fits, the plots are of its leading term."""
    found = manova.kinds(result)
    if not result.has_terms:
        return found
    terms = [term for term in result.all_terms.values() if not term.is_slope]
    leading = sorted(terms, key=lambda term: (term.is_block, not term.differs, -term.tests["effect_size"].iloc[0]))
    if result.is_reduced:
        found |= {"he": all_terms} if "he" in found else {}
        found |= next(({"means": _of(manova.means, term)} for term in leading if term.n_pairs), {})
    crossed = (term for term in leading if "interaction" in kinds(term))
    return found | next(({"interaction": _of(interaction, term)} for term in crossed), {})


def _of(plot: Any, term: TermResult) -> Any:
    def of_term(canvas: Canvas, result: ManovaResult, variables: Any = None) -> None:
        plot(canvas, term, variables)

    return of_term
