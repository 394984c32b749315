"""A progress bar on standard error, once work has lasted a second and only on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

PATIENCE = 1.0


@contextmanager
def progress(expected_rows: int | None) -> Iterator[Callable[[int], None]]:
    """Gives the function to call with each further number of rows."""
    start, done = time.monotonic(), 0
    bar: Any = None
    is_watched = sys.stderr is not None and sys.stderr.isatty()

    def advance(n_rows: int) -> None:
        nonlocal done, bar
        done += n_rows
        if bar is None and is_watched and time.monotonic() - start > PATIENCE:
            bar = stack.enter_context(_bar())
            bar.add_task("Reading", total=expected_rows)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    with ExitStack() as stack:
        yield advance


def _bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    columns = ["{task.description}", BarColumn(), "{task.completed:,} rows", TimeRemainingColumn()]
    untouched: dict[str, Any] = {"redirect_stdout": False, "redirect_stderr": False}
    return Progress(*columns, console=Console(stderr=True), transient=True, **untouched)  # type: ignore[arg-type]
