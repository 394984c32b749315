"""Where a result goes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from partita.api.saving import load
from partita.cli.app import described
from partita.methods.result import Model, Result
from partita.present.formats import plain
from partita.sources.files.paths import check_outputs, matching_files, reading_errors
from partita.store.archive import is_saved
from partita.summary.summary import Summary
from partita.vocabulary import options
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import picture_format

Writer = tuple[Path | None, Callable[[Any, Path], object]]


_OUTPUT = Group("Output", sort_key=3)


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Output:
    full: Annotated[bool, described(options.Full)] = False
    json: bool = False
    """Print every table, unrounded, as JSON."""
    html: Path | None = None
    """Write a report, as one self-contained page."""
    excel: Path | None = None
    """Write a workbook with a sheet per table."""
    docx: Path | None = None
    """Write the report for Word."""
    title: Annotated[str | None, described(options.Title)] = None
    save: Path | None = None
    """Save the result, for `predict` or partita.load."""
    plot: Path | None = None
    """Write the main plot, as .png, .svg or .pdf."""
    plot_kind: Annotated[str | None, described(options.PlotKind)] = None
    plot_axes: Annotated[list[int] | None, described(options.PlotAxes, consume_multiple=True)] = None
    plot_term: Annotated[str | None, described(options.PlotTerm)] = None
    plot_colour: Annotated[str | None, described(options.PlotColour)] = None


@Parameter(name="*", group=_OUTPUT)
@dataclass(frozen=True, kw_only=True)
class TableFormats:
    markdown: Path | None = None
    """Write the table in Markdown."""
    latex: Path | None = None
    """Write the table in LaTeX."""

    def writers(self, title: str | None) -> list[Writer]:
        return [
            (self.markdown, lambda table, path: table.to_markdown(path, title=title)),
            (self.latex, lambda table, path: table.to_latex(path, title=title)),
        ]


def deliver(compute: Callable[[], Result], files: list[str], chosen: Output, *more: Writer) -> None:
    def plot(result: Result, path: Path) -> None:
        from partita.present.plots.catalogue import save

        save(result, path, chosen.plot_kind, axes=chosen.plot_axes, colour=chosen.plot_colour, term=chosen.plot_term)

    title = chosen.title
    # Those that can still be refused come first, so that a refusal leaves no file.
    writers: list[Writer] = [
        (chosen.plot, plot),
        (chosen.docx, lambda result, path: result.to_docx(path, title=title)),
        *more,
        (chosen.html, lambda result, path: result.to_html(path, title=title)),
        (chosen.excel, lambda result, path: result.to_excel(path, title=title)),
        (chosen.save, Model.save),
    ]
    check_outputs([path for path, _ in writers], files)
    if chosen.plot:
        picture_format(chosen.plot)
    elif given := [name for name in ("plot_kind", "plot_axes", "plot_colour", "plot_term") if getattr(chosen, name)]:
        raise DataError("option_needs_option", option=given[0], needed="plot")
    result = compute()
    if chosen.save and not isinstance(result, Model):
        raise DataError("cannot_be_saved")
    text = result.to_json(title=title) if chosen.json else result.to_text(full=chosen.full, title=title)
    for path, write in writers:
        if path is not None:
            write(result, path)
    print(text, flush=True)
    for path, _ in writers:
        if path is not None:
            announce(path)


def announce(path: Path) -> None:
    print(f"Wrote {plain(path.absolute())}", file=sys.stderr)


def data_in(files: list[str]) -> Any:
    """The files themselves or, if they are saved summaries, their sum."""
    paths = [file for pattern in files if pattern != "-" for file in matching_files(pattern)]
    with reading_errors(files[0]):
        if not paths or not all(map(is_saved, paths)):
            return files
    if len({path.resolve() for path in paths}) < len(paths):
        raise DataError("summary_named_twice")
    summaries = [load(path) for path in paths]
    if not all(isinstance(summary, Summary) for summary in summaries):
        raise DataError("result_is_not_data")
    return Summary.merge(summaries)
