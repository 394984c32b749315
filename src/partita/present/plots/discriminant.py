"""Plots of a discriminant analysis."""

from typing import Any

from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.scores import GroupScores
from partita.present.palette import SLATE, Look, looks
from partita.present.plots.bars import contribution_bars, scree
from partita.present.plots.canvas import Canvas, safe
from partita.present.plots.plane import chosen_axes, correlation_circle
from partita.present.plots.scores import group_distributions, group_plane


def _groups(result: DiscriminantResult) -> tuple[str, GroupScores, list[Look]]:
    title = f"Groups of ‘{safe(result.schema.by_name, 40)}’ on the discriminant axes"
    return title, result.scores_by_group(), looks(result.all_groups, result.centroids.index)


def plane(canvas: Canvas, result: DiscriminantResult, axes: Any = (1, 2), ellipses: str | None = None) -> None:
    group_plane(canvas, *_groups(result), axes, ellipses)


def distribution(canvas: Canvas, result: DiscriminantResult, axes: Any = 1) -> None:
    group_distributions(canvas, *_groups(result), axes)


def circle(canvas: Canvas, result: DiscriminantResult, axes: Any = (1, 2), max_labels: int = 15) -> None:
    arrows = result.structure_total
    correlation_circle(canvas, result.axes, chosen_axes(result.axes, axes), arrows, [SLATE] * len(arrows), max_labels)


def contributions(canvas: Canvas, result: DiscriminantResult, axes: Any = 1) -> None:
    """A variable's standardized coefficient times its correlation with the axis. These add up to 1."""
    structure = result.structure_within
    contribution_bars(
        canvas, result.axes, axes, {"Variables": (structure * result.standardized_coefficients, structure)}
    )


def kinds(result: DiscriminantResult) -> dict[str, Any]:
    maps = {"plane": plane, "circle": circle} if len(result.axes) > 1 else {}
    return {**maps, "distribution": distribution, "scree": scree, "contributions": contributions}
