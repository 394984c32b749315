"""Plots of a MANOVA."""

from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from partita.inference.original_units import OriginalUnits
from partita.methods.means.manova import ManovaResult
from partita.methods.means.term import TermResult
from partita.methods.scores import is_flat
from partita.numerics import Array
from partita.numerics.decomposition import ratio
from partita.present import scales
from partita.present.palette import looks
from partita.present.plots.boxes import MOST_BOXES, draw_boxes
from partita.present.plots.canvas import FAINT, INK, RULE, Canvas, axis_labels
from partita.present.plots.labels import Tag, place_labels
from partita.present.plots.naming import by_name, captions, group_names
from partita.present.plots.panels import VariablePanels
from partita.present.plots.plane import MOST_LABELS, draw_ellipse, ellipse
from partita.present.plots.ticks import texts_of_positions, variable_ticks
from partita.present.term_findings import term_name
from partita.vocabulary.errors import DataError
from partita.vocabulary.names import Names, as_list

_MOST_PANELS = 8
Compared: TypeAlias = ManovaResult | TermResult


def ranked(result: Compared, variables: Any) -> list[int]:
    """The variables asked for, else those on which the groups differ most. One that repeats an earlier one waits."""
    if as_list(variables):
        return Names(result.variables, "variable").positions(variables)
    within, order = result.within.to_numpy(), np.argsort(-result.univariate["eta2"].to_numpy().round(12), kind="stable")
    leading: list[int] = []
    for j in order.tolist():
        if len(leading) < _MOST_PANELS and not any(
            within[i, i] * within[j, j] > 0 and is_flat(within[np.ix_([i, j], [i, j])]) for i in leading
        ):
            leading.append(j)
    return leading + [j for j in order.tolist() if j not in leading]


def _units(result: Compared) -> OriginalUnits:
    return OriginalUnits(result.schema.transform, result.variables)


def _total(result: Compared) -> Array:
    return np.asarray(result.within.to_numpy().diagonal() + result.between.to_numpy().diagonal())


def _all_groups(result: Compared) -> Any:
    return result.means.index if isinstance(result, TermResult) else result.all_groups


def _prominence(result: Compared, variables: list[int]) -> Array:
    """The largest share of any of these variables' scatter that each group's mean accounts for."""
    analysed = _units(result).analysed
    gaps = np.nan_to_num((analysed(result.means) - analysed(result.grand_mean)).to_numpy()[:, variables])
    sizes = result.counts / result.n if isinstance(result, TermResult) else result.shares
    shares = ratio(sizes.to_numpy()[:, None] * gaps**2, _total(result)[variables], 0.0)
    return np.asarray(shares.max(axis=1))


def _mean_texts(result: Compared, j: int, values: Array, *, shows_ratios: bool = False) -> list[str]:
    spread = float(np.sqrt(_total(result)[j] / result.n))
    return texts_of_positions(values, result.schema, result.variables[j], spread, shows_ratios=shows_ratios)


def means(canvas: Canvas, result: Compared, variables: Any = None) -> None:
    order, values, placed = ranked(result, variables), result.means, _units(result).logs
    intervals = result.marginal_means if isinstance(result, TermResult) else result.mean_intervals
    kind = " of the marginal means" if isinstance(result, TermResult) else " of the raw means" * bool(result.covariates)
    ends = [placed(intervals[x].to_numpy().reshape(-1, len(values)).T) for x in ("mean", "low", "high")]
    layout = VariablePanels(
        result.schema,
        list(values.index),
        _prominence(result, order[:_MOST_PANELS]),
        list(result.variables[order]),
        most_variables=None if as_list(variables) else _MOST_PANELS,
    )
    shown = looks(_all_groups(result), values.index[layout.groups])
    for ax, j in zip(layout.draw(canvas), order, strict=False):
        ax.axvline(placed(result.grand_mean)[j], color=RULE, linewidth=1, zorder=0)
        (centres, lows, highs), lines = (x[layout.groups, j] for x in ends), np.arange(len(layout.groups))
        for line, look in enumerate(shown):
            ax.plot([lows[line], highs[line]], [line, line], color=look.colour, linewidth=1.6)
            ax.plot(centres[line], line, color=look.colour, marker=look.marker, markersize=5)
        figures = zip(layout.names, *(_mean_texts(result, j, x) for x in (centres, lows, highs)), strict=True)
        canvas.hover(ax, np.column_stack([centres, lines]), ["{}: {} ({} to {})".format(*x) for x in figures])
    canvas.headline(scales.means_title(result.schema, f"Means by {by_name(result.schema)}"))
    canvas.explain(
        "Each mark is a group's average, and its bar shows how uncertain that average is. Groups whose bars are far "
        "apart differ on that variable.",
        on_plot=f"{layout.left_out}Bars are {1 - result.alpha:.0%} confidence "
        f"intervals{kind}. "
        "The grey line is the overall mean." + scales.of_axes(result.schema, layout.variables, shows_ratios=False),
    )


def boxes(canvas: Canvas, result: ManovaResult, variables: Any = None) -> None:
    order = ranked(result, variables)
    names, prominence = list(result.variables[order]), _prominence(result, order[:_MOST_PANELS])
    draw_boxes(canvas, result, names, prominence, None if as_list(variables) else MOST_BOXES)


def chosen_pair(result: Compared, axes: Any, variables: Any) -> list[int]:
    order, numbers = ranked(result, variables), np.atleast_1d(axes).tolist()
    if len(set(numbers)) != 2 or not all(number in range(1, len(order) + 1) for number in numbers):
        raise DataError("plot_needs_two_variables")
    return [order[number - 1] for number in numbers]


def label_pair(ax: Axes, result: Compared, pair: list[int]) -> None:
    axis_labels(ax, *captions(result.schema, result.variables[pair]))
    for axis, name in zip((ax.xaxis, ax.yaxis), result.variables[pair], strict=True):
        variable_ticks(axis, result.schema, name, shows_ratios=True)


def hypothesis_error(canvas: Canvas, result: Compared, axes: Any = (1, 2), variables: Any = None) -> None:
    """Friendly's HE plot, with effect-size scaling: both matrices are divided by the error's degrees of freedom."""
    pair, scale, is_term = chosen_pair(result, axes, variables), result.error_scale, isinstance(result, TermResult)
    centre = _units(result).analysed(result.grand_mean).to_numpy()[pair]
    error, hypothesis = (matrix.to_numpy()[np.ix_(pair, pair)] for matrix in (result.within, result.between))
    subject = term_name(result) if isinstance(result, TermResult) else "Between groups"
    ax = canvas.one(f"{subject} against the error" if is_term else "Scatter between and within groups", 320)
    if is_flat(error):
        about = "No ellipses are drawn, since within the groups these two variables lie on one line."
    else:
        within = draw_ellipse(ax, ellipse(centre, error * scale), FAINT, linestyle="--")
        between = draw_ellipse(ax, ellipse(centre, hypothesis * scale), INK, linewidth=1.6)
        canvas.legend(
            ax, [(between, f"{subject} (hypothesis)"), (within, "Error" if is_term else "Within groups (error)")]
        )
        rows = "the residuals" if is_term else "a group's rows"
        about = f"The dashed ellipse holds 68% of {rows}, and the solid one is on the same scale."
    ax.margins(0.1)
    label_pair(ax, result, pair)
    if isinstance(result, TermResult) and not result.n_pairs:
        canvas.explain("The solid shape shows how far the term moves the two variables.", on_plot=about)
        return
    fitted = result.means if isinstance(result, TermResult) else result.adjusted_means
    groups = np.argsort(-_prominence(result, pair), kind="stable")[:MOST_LABELS]
    groups = groups[result.means.iloc[groups, pair].notna().all(axis=1).to_numpy()]
    points, labels = (
        _units(result).analysed(fitted).to_numpy()[groups][:, pair],
        result.means.index[groups],
    )
    names, tags = group_names(result.schema, labels), []
    for point, name, look in zip(points, names, looks(_all_groups(result), labels), strict=True):
        ax.plot(*point, color=look.colour, marker=look.marker, markersize=7)
        tags.append(Tag(point, name, look.colour, "bold" if len(groups) <= 10 else "normal"))
    figures = zip(
        names, *(_mean_texts(result, j, x, shows_ratios=True) for j, x in zip(pair, points.T, strict=True)), strict=True
    )
    canvas.hover(ax, points, ["{}: {}, {}".format(*x) for x in figures])
    marks = "marginal" if is_term else "groups'"
    some = f"the {len(groups)} of {len(result.means):,} " if len(result.means) > MOST_LABELS else "the "
    canvas.explain(
        "The dashed ellipse shows how much rows vary within a group, and the solid one how much the groups' averages "
        "vary. Where the solid one reaches past the dashed one, groups differ more than the rows of one group do.",
        on_plot=f"Marks are {some}{marks} means{'; those that stand out most are named' * (len(tags) > 12)}. {about}"
        + scales.of_axes(result.schema, result.variables[pair], shows_ratios=True),
    )
    place_labels(ax, tags[:12], marks=points)


def kinds(result: ManovaResult) -> dict[str, Any]:
    return {"means": means, "boxes": boxes} | ({"he": hypothesis_error} if len(result.variables) > 1 else {})
