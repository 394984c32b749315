"""Where a result goes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

from cyclopts import Group, Parameter

from partita.api.saving import load
from partita.methods.result import Model, Result
from partita.present.formats import plain
from partita.sources.files.paths import matching_files, reading_errors
from partita.summary.store import is_saved
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import check_output


@Parameter(name="*", group=Group("Output", sort_key=3))
@dataclass(kw_only=True)
class Output:
    full: bool = False
    """Print every table that a report has, such as the pairs of groups."""
    json: bool = False
    """Print every table, unrounded, as JSON."""
    html: Path | None = None
    """Write a report, as one self-contained page."""
    excel: Path | None = None
    """Write a workbook with a sheet per table."""
    save: Path | None = None
    """Save the result, for `predict` or partita.load."""
    plot: Path | None = None
    """Write the main plot, as .png, .svg or .pdf."""
    plot_kind: str | None = None
    """Another plot than the main one."""
    plot_axes: Annotated[list[int] | None, Parameter(consume_multiple=True)] = None
    """The axis or the two axes to plot, as: 1 3"""


def check_outputs(paths: list[Path | None], files: list[str]) -> None:
    """Before any work, so that a long run does not end in a refusal."""
    inputs = [file for pattern in files if pattern != "-" for file in matching_files(pattern)]
    # A file redirected to standard input is an input too.
    inputs += [Path("/dev/stdin")] * ("-" in files)
    targets = [check_output(path, inputs) for path in paths if path is not None]
    if len(set(targets)) < len(targets):
        raise DataError("Two outputs have the same name. Give each its own.")


def deliver(
    compute: Callable[[], Result], files: list[str], output: Output | None, also_writes: Path | None = None
) -> None:
    output = output or Output()
    check_outputs([output.html, output.excel, output.plot, output.save, also_writes], files)
    if output.plot:
        from partita.present.plots.catalogue import picture_format, save

        picture_format(output.plot)
    result = compute()
    text = result.to_json() if output.json else result.to_text(full=output.full)
    writers: list[tuple[Path | None, Callable[[Path], object]]] = [
        (output.plot, lambda path: save(result, path, output.plot_kind, axes=output.plot_axes)),
        (output.html, result.to_html),
        (output.excel, result.to_excel),
        (output.save, lambda path: cast(Model, result).save(path)),
    ]
    written = [also_writes] if also_writes else []
    for path, write in writers:
        if path is not None:
            write(path)
            written.append(path)
    print(text, flush=True)
    for path in written:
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
        raise DataError("A summary is named twice, so its rows would count twice.")
    summaries = [load(path) for path in paths]
    if not all(isinstance(summary, Summary) for summary in summaries):
        raise DataError("A saved result is not data. Use it with `predict`, or save a summary with `summarize`.")
    return sum(summaries)
