"""From a path, a glob, a folder or standard input to the reader for its content."""

import glob
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from partita.sources.detect.spelling import Spelling
from partita.sources.files.options import FileOptions
from partita.sources.source import Source
from partita.sources.streams import FileSet
from partita.store.archive import is_saved
from partita.vocabulary.errors import DataError
from partita.vocabulary.output import check_output, expanded
from partita.vocabulary.phrases import quoted

_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff\xff\xff\xff": "arrow stream",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    b"HEADER RECORD*******LIB": "xport",
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}
_TEXT_FORMATS = ("text", "gzip", "zstd", "lz4", "bz2")
_SUFFIXES = {".dta": "dta", ".sas7bdat": "sas7bdat", ".por": "por", ".parquet": "parquet"}
_TAKES = {
    "workbook": ["sheet", "header"],
    **dict.fromkeys(_TEXT_FORMATS, ("header", "encoding", "separator")),
    **dict.fromkeys(["sav", "dta", "xport", "sas7bdat"], ("encoding",)),
}
# What Spark, Windows, macOS and office programs leave beside data.
_LITTER = re.compile(
    r"_SUCCESS|_(common_)?metadata|_(started|committed)_.*|.*\.crc|(?i:thumbs\.db|desktop\.ini)|\.DS_Store|(~\$|\._|\.~lock).*"
)
_VERSIONED_TABLES = {
    "_delta_log": ("Delta", "polars.scan_delta"),
    "metadata/[v0-9]*.metadata.json": ("Iceberg", "polars.scan_iceberg"),
    ".hoodie": ("Hudi", "Spark"),
}


def matching_files(pattern: str | PathLike[str]) -> list[Path]:
    """The file itself, the files under a folder, or those that a glob matches."""
    path = expanded(pattern)
    with reading_errors(str(pattern)):
        if path.exists() and not path.is_dir():
            return [path]
        found = _walk(path) if path.is_dir() else _glob(str(path))
        # A broken link stays, to be refused, since it stands for rows.
        files = {file for file in found if (file.is_file() or not file.exists()) and not _LITTER.fullmatch(file.name)}
        if not files:
            raise DataError("empty_folder" if path.is_dir() else "no_file", path=str(pattern))
    return sorted(files)


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The folder and all that is visible under it. Links are followed, unless they lead back up."""
    real = folder.resolve()
    if any(seen.is_relative_to(real) for seen in above):
        return
    yield folder
    for path in folder.iterdir():
        is_folder = path.is_dir()
        if path.name[0] not in "._" or (is_folder and path.name[0] == "_" and "=" in path.name):
            yield from _walk(path, (*above, real)) if is_folder else [path]


def _glob(pattern: str) -> Iterator[Path]:
    """The standard `**` never leaves a loop of links, so the walk stands in for it."""
    parts = Path(pattern).parts
    stars = parts.index("**") if "**" in parts else len(parts)
    for path in map(Path, glob.glob(str(Path(*parts[:stars])))):  # noqa: PTH207
        if stars == len(parts):
            yield from _walk(path) if "=" in path.name and path.is_dir() else [path]
        elif path.is_dir():
            for folder in filter(Path.is_dir, _walk(path)):
                yield from _glob(str(Path(glob.escape(str(folder)), *parts[stars + 1 :] or "*")))


def _refuse_versioned_tables(files: Iterable[Path]) -> None:
    """Only such a table's log says which of its files are current."""
    for folder in sorted({folder for file in files if file.suffix == ".parquet" for folder in file.resolve().parents}):
        for mark, (kind, reader) in _VERSIONED_TABLES.items():
            if any(folder.glob(mark)):
                raise DataError("versioned_table", path=str(folder), kind=kind, reader=reader)


def check_outputs(outputs: Sequence[Any], patterns: Sequence[Any]) -> None:
    """Before any work, so that a long run does not end in a refusal."""
    # A file redirected to standard input is an input too.
    inputs = [Path("/dev/stdin")] if "-" in patterns else []
    for pattern in (pattern for pattern in patterns if pattern != "-"):
        with reading_errors(str(pattern)):
            inputs += matching_files(pattern)
    targets = [check_output(path, inputs) for path in outputs if path is not None]
    folders = [Path(pattern).resolve() for pattern in patterns if Path(pattern).is_dir()]
    if any(target.is_relative_to(folder) for target in targets for folder in folders):
        raise DataError("output_in_input_folder")
    if len(set(targets)) < len(targets):
        raise DataError("outputs_share_a_name")


def open_paths(patterns: list[Any], options: FileOptions, spelling: Spelling) -> Source:
    if patterns == ["-"]:
        return _spooled(sys.stdin.buffer, "standard input", options, spelling)
    with reading_errors(str(patterns[0])):
        files = [(file, _folder_labels(file, pattern)) for pattern in patterns for file in matching_files(pattern)]
        # A shell hands `dir/*` over as many names.
        files = [(file, labels) for file, labels in files if not _LITTER.fullmatch(file.name)] or files
        files = list({_identity(file): (file, labels) for file, labels in files}.values())
        if [file for file, _ in files] != [expanded(patterns[0])]:
            _refuse_versioned_tables(file for file, _ in files)
        if all(file.is_file() for file, _ in files):
            options.require_used("this_format", (name for file, _ in files for name in _TAKES.get(_format(file), ())))
    if len(files) == 1 and not files[0][1]:
        source = _open_file(files[0][0], files[0][0].name, options, spelling)
    else:
        source = FileSet([(partial(_open_file, file, file.name, options, spelling), labels) for file, labels in files])
    source.files = tuple(str(file.absolute()) for file, _ in files)
    return source


@contextmanager
def reading_errors(label: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        raise DataError("unreadable", name=label, cause=getattr(error, "strerror", None) or str(error)) from error


def _identity(file: Path) -> tuple[Path, frozenset[str]]:
    """A file that is reached twice is still one file, unless a link makes it another partition."""
    real = Path(os.path.realpath(file))
    return real, frozenset(part for part in (*real.parent.parts, *file.parent.parts) if "=" in part)


def _folder_labels(file: Path, pattern: str | PathLike[str]) -> dict[str, str | None]:
    """The `name=value` folders between what the user typed and the file."""
    typed = expanded(pattern).parts
    pairs = (part.split("=", 1) for part in file.parts[:-1] if "=" in part and part not in typed)
    return {unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for name, value in pairs}


def _format(path: Path) -> str:
    """A file's first bytes say what it is, since names mislead: many an `.xls` holds text."""
    with path.open("rb") as file:
        start = file.read(32)
    kind = next((kind for mark, kind in _SIGNATURES.items() if start.startswith(mark)), None)
    return kind or _SUFFIXES.get(path.suffix.lower(), "text")


def _open_file(path: Path, label: str, options: FileOptions, spelling: Spelling) -> Source:
    with reading_errors(quoted(label)):
        if not path.is_file():
            with path.open("rb") as file:
                return _spooled(file, label, options, spelling)
        if is_saved(path):
            raise DataError("saved_is_not_rows", name=label)
        kind = _format(path)
        if kind in _TEXT_FORMATS:
            from partita.sources.files.delimited import DelimitedText

            return DelimitedText(path, label, None if kind == "text" else kind, options, spelling)
        if kind == "workbook":
            from partita.sources.files.workbook import read_workbook

            return read_workbook(path, label, options, spelling)
        if kind in ("parquet", "arrow", "arrow stream"):
            from partita.sources.files.columnar import ArrowFile, ParquetFile

            if kind == "parquet":
                return ParquetFile(path, spelling)
            return ArrowFile(path, spelling, is_stream=kind != "arrow")
        from partita.sources.files.statistical import read_statistical

        return read_statistical(path, label, kind, options, spelling)


def _spooled(stream: Any, label: str, options: FileOptions, spelling: Spelling) -> Source:
    """A pipe can be read only once, so it is copied to a private file that lasts as long as the source."""
    folder = tempfile.TemporaryDirectory(prefix="partita-")
    path = Path(folder.name, "input")
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    options.require_used("this_format", _TAKES.get(_format(path), ()))
    source = _open_file(path, label, options, spelling)
    weakref.finalize(source, folder.cleanup)
    return source
