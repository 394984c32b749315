"""Which plots each result has, and the drawing and saving of one."""

import inspect
from collections.abc import Callable
from functools import cache, partial
from numbers import Real
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager

from partita.methods.analysis import Analysis
from partita.methods.ca import Correspondence
from partita.methods.clustering import Clustering
from partita.methods.describe import Description
from partita.methods.discriminant import Discriminant
from partita.methods.factors import Factors
from partita.methods.manova import Manova
from partita.methods.result import Result
from partita.methods.stability import MapStability
from partita.present.plots import ca, clusters, describe, discriminant, factors, manova
from partita.present.plots.canvas import Canvas
from partita.vocabulary.errors import DataError, require_count
from partita.vocabulary.output import PathLike, atomic_output
from partita.vocabulary.phrases import named

_KINDS: dict[type, Callable[[Any], dict[str, Any]]] = {
    Manova: manova.kinds,
    Discriminant: discriminant.kinds,
    Description: describe.kinds,
    Correspondence: ca.kinds,
    Factors: factors.kinds,
    Clustering: clusters.kinds,
    MapStability: lambda result: {"ellipses": ca.confidence},
    Result: lambda result: {},
}


_OPTIONS = dict.fromkeys(["axes", "ellipses", "variables", "groups", "max_labels"], object) | dict.fromkeys(
    ["min_cos2", "min_contribution"], Real
)


def plots_of(result: Result) -> dict[str, Callable[..., None]]:
    """The plots that apply to this result, the main one first."""
    if isinstance(result, Analysis):
        parts = filter(None, [result.discriminant, result.description, result.manova])
        return {kind: plot for part in parts for kind, plot in plots_of(part).items()}
    kinds = next(kinds for owner, kinds in _KINDS.items() if isinstance(result, owner))
    return {kind: partial(plot, result=result) for kind, plot in kinds(result).items()}


def draw(canvas: Canvas, result: Result, kind: str | None, **options: Any) -> Canvas:
    plots = plots_of(result)
    if not plots:
        raise DataError("This result has no plot. The one that it came from has.")
    if kind is not None and kind not in plots:
        raise DataError(f"This result has no plot {kind!r}. It has {named(plots, 20)}.")
    plot = plots[kind or next(iter(plots))]
    if options.get("axes") is None or "axes" not in inspect.signature(plot).parameters:
        options.pop("axes", None)
    if unknown := options.keys() - _OPTIONS.keys():
        raise DataError(f"A plot has no option {named(unknown)}. There are {named(_OPTIONS, 20)}.")
    if unfit := [name for name, value in options.items() if not isinstance(value, _OPTIONS[name])]:
        raise DataError(f"{named(unfit)} must be a number.")
    require_count("max_labels", options.get("max_labels"))
    with matplotlib.rc_context({"font.family": [*matplotlib.rcParams["font.family"], *_fallback_fonts()]}):
        plot(canvas, **options)
    return canvas


@cache
def _fallback_fonts() -> list[str]:
    """Installed fonts for the scripts that matplotlib's own lacks."""
    wanted = [
        "Noto Sans CJK JP",
        "Noto Sans CJK SC",
        "Hiragino Sans",
        "PingFang SC",
        "Microsoft YaHei",
        "Malgun Gothic",
    ]
    return [name for name in wanted if name in font_manager.get_font_names()]


def save(result: Result, path: PathLike, kind: str | None = None, **options: Any) -> None:
    suffix = picture_format(path)
    canvas = draw(Canvas(uses_pyplot=False), result, kind, **options)
    # Without a date or random ids, the same result gives the same file.
    metadata = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
    with atomic_output(path, result.schema.files) as draft, matplotlib.rc_context({"svg.hashsalt": "partita"}):
        canvas.figure.savefig(draft, format=suffix, dpi=200, metadata=metadata)


def picture_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in ("png", "svg", "pdf"):
        raise DataError(f"Cannot tell the picture's format from {str(path)!r}. End its name with .png, .svg or .pdf.")
    return suffix
