"""Writing a file: all of it or nothing, and never over an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from partita.vocabulary.errors import DataError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise DataError(f"Cannot write {str(path)!r}: its folder does not exist.")
    if target.exists() and not target.is_file():
        raise DataError(f"Cannot write {str(path)!r}: it is not a regular file.")
    if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise DataError(f"{str(path)!r} is an input, and would be overwritten. Choose another name.")
    return target


@contextmanager
def atomic_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """A path beside the target, which takes its place if the block succeeds."""
    target = check_output(path, inputs)
    draft = target.with_name(f".partita-{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch()
        if target.exists():
            draft.chmod(target.stat().st_mode)
        yield draft
        draft.replace(target)
    except OSError as error:
        raise DataError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()
