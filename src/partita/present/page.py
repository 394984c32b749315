"""A result as HTML. Jinja escapes every label."""

from functools import cache

import jinja2

from partita.methods.result import Result
from partita.present.formats import plain
from partita.present.sections import columns_line, sections


@cache
def templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("partita.present"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )


def all_notes(result: Result) -> list[str]:
    return [plain(note) for note in (columns_line(result), *result.notes) if note]


def render_fragment(result: Result) -> str:
    """The printout's content, for a notebook cell."""
    return templates().get_template("notebook.html").render(sections=sections(result, False), notes=all_notes(result))
