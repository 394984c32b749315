"""Plots of a test on distances."""

from typing import Any

from partita.methods.distances.permanova import PermanovaResult
from partita.methods.scores import GroupScores
from partita.present.distance_sections import distance_name
from partita.present.palette import Look, looks
from partita.present.plots.bars import scree
from partita.present.plots.canvas import Canvas
from partita.present.plots.naming import by_name, group_names
from partita.present.plots.scores import group_distributions, group_plane


def _scene(result: PermanovaResult) -> tuple[str, GroupScores, list[str], list[Look]]:
    title = f"Groups of {by_name(result.schema)} on the principal coordinates of the {distance_name(result)} distances"
    groups = result.counts.index
    return title, result.scores_by_group(), group_names(result.schema, groups), looks(groups, groups)


def plane(canvas: Canvas, result: PermanovaResult, axes: Any = (1, 2), ellipses: str | None = None) -> None:
    group_plane(canvas, *_scene(result), axes, ellipses)


def distribution(canvas: Canvas, result: PermanovaResult, axes: Any = 1) -> None:
    group_distributions(canvas, *_scene(result), axes)


def kinds(result: PermanovaResult) -> dict[str, Any]:
    return ({"map": plane} if len(result.axes) > 1 else {}) | {"distribution": distribution, "scree": scree}
