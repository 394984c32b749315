"""Loading the chosen command, running it, and wording what goes wrong."""

import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

import pyarrow as pa
from cyclopts import CycloptsError

from partita.cli.app import app
from partita.cli.overview import COMMANDS
from partita.present.formats import plain
from partita.vocabulary.errors import DataError

_FLAGS = {"resamples": "bootstrap", "axes": "plot-axes", "kind": "plot-kind", "direction": "select"}


def run(arguments: Sequence[str]) -> None:
    # Without a known command, cyclopts needs them all, to list them or to suggest one.
    for command in [COMMANDS[arguments[0]]] if arguments[0] in COMMANDS else COMMANDS.values():
        import_module(f"partita.cli.{command.module}")
    # Arrow's own handler can lose a Ctrl-C that comes as a read ends, and no read is long.
    pa.enable_signal_handlers(False)
    app(arguments, exit_on_error=False, print_error=False, result_action="return_value")


def complaint_from(arguments: Sequence[str]) -> str | None:
    """Run the command. If it refuses, say why."""
    try:
        with _short_warnings():
            run(arguments)
    except DataError as error:
        return plain(_with_flags(_with_shell_words(error)))
    except CycloptsError as error:
        return plain(f"{' '.join(str(error).split())} See `partita --help`.")
    return None


@contextmanager
def _short_warnings() -> Iterator[None]:
    usual = warnings.formatwarning
    warnings.formatwarning = lambda message, *_, **__: f"partita: {_with_flags(plain(message))}\n"
    try:
        yield
    finally:
        warnings.formatwarning = usual


def _with_shell_words(error: DataError) -> str:
    """A list of cells that is meant to be pasted is written as a shell takes it."""
    cells = list(error.parameters.get("cells", [error.parameters.get("cell", "")]))
    return str(error).replace(repr(cells), shlex.quote(",".join(map(str, cells))))


def _with_flags(message: str) -> str:
    """Messages name options as `like_this`; on the command line they are --like-this."""
    words = message.split("`")
    for i in range(1, len(words) - 1, 2):
        is_option = words[i].isidentifier() and words[i] not in COMMANDS
        words[i] = f"--{_FLAGS.get(words[i], words[i].replace('_', '-'))}" if is_option else f"`{words[i]}`"
    return "".join(words)
