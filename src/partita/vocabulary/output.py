"""Writing a file: all of it or nothing, and never over an input."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from partita.vocabulary.errors import DataError

PathLike = str | os.PathLike[str]


@contextmanager
def writing_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError("cannot_write", path=str(path), cause=error.strerror or str(error)) from error


def expanded(path: PathLike) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  pathlib raises on an unknown ~name.


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    with writing_errors(path):
        target = Path(os.path.realpath(expanded(path)))
        if not target.parent.is_dir():
            raise DataError("no_output_folder", path=str(path))
        if os.path.lexists(target) and not target.is_file():
            raise DataError("irregular_output", path=str(path))
        if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
            raise DataError("output_is_input", path=str(path))
    return target


def output_format(path: PathLike, formats: tuple[str, ...], code: str) -> str:
    """The format that the file's name ends with."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in formats:
        raise DataError(code, path=str(path))
    return suffix


table_format = partial(output_format, formats=("csv", "tsv", "parquet", "sav", "dta"), code="unknown_table_format")
picture_format = partial(output_format, formats=("png", "svg", "pdf"), code="unknown_picture_format")


@contextmanager
def atomic_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """A path beside the target, which takes its place if the block succeeds."""
    target = check_output(path, inputs)
    draft = target.with_name(f".partita-{secrets.token_hex(6)}{target.suffix}")
    with writing_errors(path):
        try:
            draft.touch()
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield draft
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
