"""The `partita` command: arguments in, text out."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NoReturn, TextIO

from partita.cli.overview import VERSION, overview

# Importing the libraries makes several hundred thousand objects, and next to no garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        # The process is ours.
        arguments = sys.argv[1:]
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A redirected stream may have a legacy encoding with no χ or η in it.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        with _orderly_stop():
            _answer(arguments)
            sys.stdout.flush()
    except MemoryError:
        _fail("There is not enough memory. Choose fewer columns with --variables, or pool rare groups and levels.")
    except KeyboardInterrupt:
        _fail("Interrupted.", status=130)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        _settle(sys.stdout)
    except OSError as error:
        from partita.present.formats import plain
        from partita.vocabulary.notes import Note

        _settle(sys.stdout)
        _fail(plain(Note("system_error", cause=error.strerror or str(error))))


def _answer(arguments: Sequence[str]) -> None:
    match arguments:
        case [] | ["--help" | "-h"]:
            print(overview())
        case ["--version"]:
            print(VERSION)
        case _:
            from partita.cli.running import complaint_from

            if complaint := complaint_from(arguments):
                _fail(complaint)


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


def _fail(message: str, status: int = 2) -> NoReturn:
    with suppress(OSError):
        print(f"partita: {message}", file=sys.stderr)
    _settle(sys.stderr)
    raise SystemExit(status)
