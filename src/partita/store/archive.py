"""A record in a zip: one JSON tree, and its arrays beside it."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from partita.store import format_1
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.output import PathLike, atomic_output, expanded
from partita.vocabulary.version import __version__

T = TypeVar("T")
Record = dict[str, Any]

FORMAT = 2
_MANIFEST = "partita.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, AttributeError, RuntimeError)


def save(record: Record, path: PathLike, inputs: Iterable[PathLike]) -> None:
    arrays: dict[int, tuple[int, Any]] = {}
    manifest = _encoded({"format": FORMAT, "written_by": __version__, **record}, arrays)
    with atomic_output(path, inputs) as draft, zipfile.ZipFile(draft, "w") as archive:
        # Entries carry no date, so the same content gives the same file.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False), zipfile.ZIP_DEFLATED)
        for number, array in arrays.values():
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=array.nbytes > 2**30) as entry:
                np.save(entry, array, allow_pickle=False)


def is_saved(path: Path) -> bool:
    """Whether the file starts as ours do, even if it is damaged further on."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(30 + len(_MANIFEST))
    return start.startswith(b"PK") and start.endswith(_MANIFEST.encode())


def load(path: PathLike, build: Callable[[Record], T]) -> T:
    """What `build` makes of the file's record, in the present format. Nothing in the file is ever run."""
    version = __version__
    try:
        with zipfile.ZipFile(expanded(path)) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            found, version = manifest["format"], manifest.get("written_by", version)
            if found > FORMAT:
                raise DataError("newer_format", path=str(path), found=found, version=version, known=FORMAT)
            array = cache(partial(_array, archive))
            return build(format_1.upgraded(manifest, array) if found == 1 else _decoded(manifest, array))
    except DataError:
        raise
    except OSError as error:
        raise DataError("cannot_load", path=str(path), cause=error.strerror or str(error)) from None
    except _DAMAGE as error:
        # An option, a role or a part that is unknown here would change the figures, so none is passed over.
        code = "newer_content" if _release(version) > _release(__version__) else "damaged"
        raise DataError(code, path=str(path), version=version, cause=str(error)) from None


def known_parts(record: Record, names: Sequence[str]) -> list[Any]:
    """These parts of a record, with None for an absent one. It may hold no other."""
    if unknown := record["parts"].keys() - set(names):
        raise KeyError(min(unknown))
    return [record["parts"].get(name) for name in names]


def _release(version: object) -> list[int]:
    return [int(number) for number in str(version).split(".") if number.isdecimal()]


def _array(archive: zipfile.ZipFile, number: int) -> Any:
    # Read whole first, so that the checksum is verified before the header is believed.
    return np.load(io.BytesIO(archive.read(f"{number}.npy")), allow_pickle=False)


def _encoded(value: Any, arrays: dict[int, tuple[int, Any]]) -> Any:
    match value:
        case Note():
            return {"$note": value.code, "parameters": _encoded(value.as_shown(), arrays)}
        case np.generic():
            return _encoded(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"$float": str(value)}
        case None | str() | int() | float():
            return value
        case np.ndarray():
            return {"$array": arrays.setdefault(id(value), (len(arrays), value))[0]}
        case Mapping():
            return {key: _encoded(item, arrays) for key, item in value.items()}
        case Iterable():
            return [_encoded(item, arrays) for item in value]
    return str(value)


def _decoded(node: Any, array: Callable[[int], Any]) -> Any:
    match node:
        case {"$note": code, "parameters": parameters}:
            return Note(code, **_decoded(parameters, array))
        case {"$float": text}:
            return float(text)
        case {"$array": number}:
            return array(number)
        case dict():
            return {key: _decoded(item, array) for key, item in node.items()}
        case list():
            return tuple(_decoded(item, array) for item in node)
    return node
