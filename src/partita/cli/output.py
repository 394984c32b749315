"""Where a result goes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from partita.api.saving import load
from partita.methods.result import Model, Result
from partita.present.formats import plain
from partita.sources.files.paths import matching_files, reading_errors
from partita.summary.store import is_saved
from partita.summary.summary import Summary
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import check_output

Writer = tuple[Path | None, Callable[[Any, Path], object]]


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
    folders = [Path(pattern).resolve() for pattern in files if Path(pattern).is_dir()]
    if any(target.is_relative_to(folder) for target in targets for folder in folders):
        raise DataError(
            "An output lies in the input folder, where it would be read as data next time. Put it elsewhere."
        )
    if len(set(targets)) < len(targets):
        raise DataError("Two outputs have the same name. Give each its own.")


def deliver(compute: Callable[[], Result], files: list[str], output: Output | None, *more: Writer) -> None:
    chosen = output or Output()

    def plot(result: Result, path: Path) -> None:
        from partita.present.plots.catalogue import save

        save(result, path, chosen.plot_kind, axes=chosen.plot_axes)

    # Those that can still be refused come first, so that a refusal leaves no file.
    writers: list[Writer] = [
        (chosen.plot, plot),
        *more,
        (chosen.html, Result.to_html),
        (chosen.excel, Result.to_excel),
        (chosen.save, Model.save),
    ]
    check_outputs([path for path, _ in writers], files)
    if chosen.plot:
        from partita.present.plots.catalogue import picture_format

        picture_format(chosen.plot)
    result = compute()
    if chosen.save and not isinstance(result, Model):
        raise DataError("This result cannot be saved. Keep its tables with `json` or `excel`.")
    text = result.to_json() if chosen.json else result.to_text(full=chosen.full)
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
        raise DataError("A summary is named twice, so its rows would count twice.")
    summaries = [load(path) for path in paths]
    if not all(isinstance(summary, Summary) for summary in summaries):
        raise DataError("A saved result is not data. Use it with `predict`, or save a summary with `summarize`.")
    return sum(summaries)
