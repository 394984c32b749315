"""The `partita` command: arguments in, text out."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import CycloptsError

from partita.cli import factor_commands, group_commands, store_commands  # noqa: F401  Each adds its commands.
from partita.cli.app import app
from partita.present.formats import plain
from partita.vocabulary.errors import DataError

_FLAGS = {"resamples": "bootstrap", "axes": "plot-axes", "kind": "plot-kind", "direction": "select"}


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A redirected stream may have a legacy encoding with no χ or η in it.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    warnings.formatwarning = lambda message, *_, **__: f"partita: {plain(message)}\n"
    try:
        app(arguments, exit_on_error=False, print_error=False, result_action="return_value")
        sys.stdout.flush()
    except DataError as error:
        _fail(_with_flags(str(error)))
    except CycloptsError as error:
        _fail(f"{' '.join(str(error).split())} See `partita --help`.")
    except MemoryError:
        _fail("There is not enough memory. Choose fewer columns with --variables, or pool rare groups and levels.")
    except KeyboardInterrupt:
        _fail("Interrupted.", status=130)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _with_flags(message: str) -> str:
    """Messages name options as `like_this`; on the command line they are --like-this."""
    words = message.split("`")
    for i in range(1, len(words) - 1, 2):
        is_option = words[i].isidentifier() and words[i] not in app
        words[i] = f"--{_FLAGS.get(words[i], words[i].replace('_', '-'))}" if is_option else f"`{words[i]}`"
    return "".join(words)


def _fail(message: str, status: int = 2) -> NoReturn:
    print(f"partita: {plain(message)}", file=sys.stderr)
    raise SystemExit(status)
