"""The `partita` command: arguments in, text out."""

import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn, TextIO

import pyarrow as pa
from cyclopts import CycloptsError

from partita.cli import factor_commands, group_commands, store_commands  # noqa: F401  Each adds its commands.
from partita.cli.app import app
from partita.present.formats import plain
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note

_FLAGS = {"resamples": "bootstrap", "axes": "plot-axes", "kind": "plot-kind", "direction": "select"}


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A redirected stream may have a legacy encoding with no χ or η in it.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    # Arrow's own handler can lose a Ctrl-C that comes as a read ends, and no read is long.
    pa.enable_signal_handlers(False)
    try:
        with _short_warnings(), _orderly_stop():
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
        # The reader, such as `head`, has had enough.
        _settle(sys.stdout)
    except OSError as error:
        _settle(sys.stdout)
        _fail(str(Note("system_error", cause=error.strerror or str(error))))


@contextmanager
def _short_warnings() -> Iterator[None]:
    usual = warnings.formatwarning
    warnings.formatwarning = lambda message, *_, **__: f"partita: {_with_flags(plain(message))}\n"
    try:
        yield
    finally:
        warnings.formatwarning = usual


@contextmanager
def _orderly_stop() -> Iterator[None]:
    """By default these signals end the process at once. As an exception, they let it remove its drafts."""

    def stop(number: int, _: object) -> NoReturn:
        signal.signal(number, signal.SIG_IGN)
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        for number in (number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) == signal.SIG_DFL and threading.current_thread() is threading.main_thread():
                stack.callback(signal.signal, number, signal.signal(number, stop))
        yield


def _settle(stream: TextIO) -> None:
    """Drop what cannot be written, or Python would complain again when it flushes at exit."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _with_flags(message: str) -> str:
    """Messages name options as `like_this`; on the command line they are --like-this."""
    words = message.split("`")
    for i in range(1, len(words) - 1, 2):
        is_option = words[i].isidentifier() and words[i] not in app
        words[i] = f"--{_FLAGS.get(words[i], words[i].replace('_', '-'))}" if is_option else f"`{words[i]}`"
    return "".join(words)


def _fail(message: str, status: int = 2) -> NoReturn:
    with suppress(OSError):
        print(f"partita: {plain(message)}", file=sys.stderr)
    _settle(sys.stderr)
    raise SystemExit(status)
