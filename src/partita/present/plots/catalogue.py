"""Which plots each result has, and the drawing and saving of one."""

import hashlib
import inspect
import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from partita.methods.analysis import Analysis
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.correspondence.correspondence import Correspondence
from partita.methods.correspondence.stability import MapStability
from partita.methods.description.description import Description
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.distances.permanova import PermanovaResult
from partita.methods.factors.factors import Factors
from partita.methods.means.manova import ManovaResult
from partita.methods.means.term import TermResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.result import Result
from partita.numerics.threads import fork_safe_lock
from partita.present.plots import ca, clusters, describe, discriminant, distances, factors, profiles, terms
from partita.present.plots.canvas import Canvas
from partita.present.plots.clouds import PointFilter
from partita.present.plots.lettering import add_fallback_fonts
from partita.vocabulary.checking import refuse_unused
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import PathLike, atomic_output, picture_format

# matplotlib is not thread-safe.
DRAWING = fork_safe_lock()

_KINDS: dict[type, Callable[[Any], dict[str, Any]]] = {
    ManovaResult: terms.kinds_of_model,
    TermResult: terms.kinds,
    DiscriminantResult: discriminant.kinds,
    PermanovaResult: distances.kinds,
    Description: describe.kinds,
    Correspondence: ca.kinds,
    Factors: factors.kinds,
    ClusterResult: clusters.kinds,
    MapStability: lambda result: {"ellipses": ca.confidence},
    RepeatedResult: lambda result: {"profiles": profiles.profiles},
    Result: lambda result: {},
}


def plots_of(result: Result) -> dict[str, Callable[..., None]]:
    """The plots that apply to this result, the main one first."""
    if isinstance(result, Analysis):
        parts = filter(None, [result.discriminant, result.description, result.manova])
        found: dict[str, Callable[..., None]] = {}
        for part in parts:
            found |= {kind: plot for kind, plot in plots_of(part).items() if kind not in found}
        return found
    kinds = next(kinds for owner, kinds in _KINDS.items() if isinstance(result, owner))
    own: dict[str, Callable[..., None]] = {kind: partial(plot, result=result) for kind, plot in kinds(result).items()}
    return own | plots_of(result.description) if isinstance(result, ClusterResult) else own


def draw(canvas: Canvas, result: Result, kind: str | None, **options: Any) -> Canvas:
    model = result.required(result.manova) if isinstance(result, Analysis) and options.get("term") else result
    if isinstance(model, ManovaResult) and options.get("term") is not None:
        result = model.term(options.pop("term"))
    plots = plots_of(result)
    if not plots:
        raise DataError("no_plots")
    if kind is not None and kind not in plots:
        raise DataError("unknown_plot", kind=kind, known=plots)
    if not isinstance(canvas.ax, Axes | None):
        raise DataError("wrong_kind", option="ax", expected="matplotlib axes", got=type(canvas.ax).__name__)
    plot, options = plots[kind or next(iter(plots))], {name: x for name, x in options.items() if x is not None}
    taken = set(inspect.signature(plot).parameters)
    refuse_unused(
        options, options.keys() - taken - set(vars(PointFilter()) if "selection" in taken else ()), "this_plot"
    )
    with DRAWING:
        plot(canvas, **options)
        add_fallback_fonts(canvas.ax or canvas.figure)
    return canvas


def save(result: Result, path: PathLike, kind: str | None = None, **options: Any) -> None:
    suffix = picture_format(path)
    canvas = draw(Canvas(new_figure=Figure), result, kind, **options)
    # Without a date or random ids, the same result gives the same file.
    metadata = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(suffix)
    # In memory, since on a full disk the PDF writer fails with an error of its own.
    buffer = io.BytesIO()
    with DRAWING:
        canvas.figure.savefig(buffer, format=suffix, dpi=200, metadata=metadata)
    content = buffer.getvalue()
    with atomic_output(path, result.schema.files) as draft:
        draft.write_bytes(_with_stable_ids(content.decode()).encode() if suffix == "svg" else content)


def _with_stable_ids(svg: str) -> str:
    """matplotlib's random ids, replaced by ones that follow from the content."""
    ids = re.findall(r'<[^<>]* id="\w+([0-9a-f]{10})"', svg)
    numbers = {old: number for number, old in enumerate(ids)}

    pieces = re.split(r'([0-9a-f]{10})(?=[")])', svg)

    def renamed(stem: str) -> str:
        return "".join(f"{stem}{numbers[piece]}" if piece in numbers else piece for piece in pieces)

    return renamed(hashlib.sha256(renamed("").encode()).hexdigest()[:8])
