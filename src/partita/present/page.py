"""A result as HTML. Jinja escapes every label."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

import jinja2
from markupsafe import Markup

from partita.methods.analysis import Analysis
from partita.methods.description.description import Description
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.means.manova import ManovaResult
from partita.methods.result import Result
from partita.present.formats import plain
from partita.present.sections import all_notes, sections
from partita.vocabulary.phrases import joined
from partita.vocabulary.version import __version__

_MOST_ROWS, _MOST_COLUMNS = 80, 12


@cache
def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("partita.present"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def render_fragment(result: Result) -> str:
    """The printout's content, for a notebook cell."""
    return templates().get_template("notebook.html").render(sections=sections(result, False), notes=all_notes(result))


def render_report(result: Result) -> str:
    """One page that needs nothing but itself."""
    from partita.present.plots.inline import picture

    found = sections(result, True)
    script = files("partita.present").joinpath("templates", "report.js").read_text(encoding="utf-8")
    by, names = result.schema.by_name, [Path(file).name for file in result.schema.files]
    is_comparison = (
        isinstance(result, Analysis | Description | DiscriminantResult | ManovaResult)
        and not result.schema.is_long_table
        and "row" not in result.schema.unnamed
    )
    return (
        templates()
        .get_template("report.html")
        .render(
            title=f"How the groups of ‘{plain(by, 80)}’ differ" if is_comparison else found[0].title,
            subtitle=f"{result.n:,.0f} {'rows' if is_comparison else 'observations'}"
            + (f" from {joined(map(plain, names), 2)}" if names else ""),
            sections=found,
            notes=all_notes(result),
            picture=picture,
            most_rows=_MOST_ROWS,
            most_columns=_MOST_COLUMNS,
            script=Markup(script),
            script_hash="sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            version=__version__,
        )
    )
