"""The saved form of summaries and results: a zip of one JSON tree and its arrays. docs/saved-files.md defines it."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from partita.vocabulary.errors import DataError
from partita.vocabulary.output import PathLike, atomic_output
from partita.vocabulary.version import __version__

FORMAT_VERSION = 1
MANIFEST = "partita.json"


def save(value: Any, path: PathLike, inputs: Iterable[PathLike]) -> None:
    encoder = _Encoder()
    manifest = {"format": FORMAT_VERSION, "written_by": __version__, "content": encoder.encode(value)}
    with atomic_output(path, inputs) as draft, zipfile.ZipFile(draft, "w") as archive:
        # Entries carry no date, so the same content gives the same file.
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, allow_nan=False), zipfile.ZIP_DEFLATED)
        for number, array in enumerate(encoder.arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=array.nbytes > 2**30) as entry:
                np.save(entry, array, allow_pickle=False)


def is_saved(path: Path) -> bool:
    """Whether the file starts as ours do, even if it is damaged further on."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(30 + len(MANIFEST))
    return start.startswith(b"PK") and start.endswith(MANIFEST.encode())


def load(path: PathLike, kinds: Iterable[type]) -> Any:
    """Only the listed classes can be built, and no code in the file is ever run."""
    name = repr(str(path))
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] > FORMAT_VERSION:
                raise DataError(
                    f"{name} has format {manifest['format']}, from partita {manifest.get('written_by')}; "
                    f"this version reads up to format {FORMAT_VERSION}. Upgrade partita."
                )
            return _Decoder(archive, {kind.__name__: kind for kind in kinds}).decode(manifest["content"])
    except DataError:
        raise
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror or error}.") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise DataError(f"{name} is damaged, or was not saved by partita ({error}).") from None


def _saved_fields(kind: Any) -> dict[str, str]:
    """Each field's name in the file, and in the class."""
    return {field.name.lstrip("_"): field.name for field in fields(kind) if field.metadata.get("saved", True)}


class _Encoder:
    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self._numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, np.ndarray):
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self.arrays)
                self.arrays.append(value)
            return {"array": self._numbers[id(value)]}
        if isinstance(value, sparse.sparray):
            cells = sparse.csr_array(value)  # type: ignore[call-overload]
            return {"sparse": self.encode((cells.data, cells.indices, cells.indptr)), "shape": cells.shape}
        if isinstance(value, pd.Index):
            return {"index": self.encode(value.tolist()), "name": self.encode(value.name)}
        if isinstance(value, Mapping | pd.Series):
            return {"pairs": self.encode(list(value.items()))}
        if is_dataclass(value):
            names = _saved_fields(value)
            return {
                "type": type(value).__name__,
                **{saved: self.encode(getattr(value, own)) for saved, own in names.items()},
            }
        return [self.encode(item) for item in value]


class _Decoder:
    def __init__(self, archive: zipfile.ZipFile, kinds: Mapping[str, type]) -> None:
        self.archive, self.kinds = archive, kinds
        self._arrays: dict[int, Any] = {}

    def decode(self, node: Any) -> Any:
        match node:
            case {"type": name}:
                kind = self.kinds[name]
                return kind(**{own: self.decode(node[saved]) for saved, own in _saved_fields(kind).items()})
            case {"float": text}:
                return float(text)
            case {"array": number}:
                if number not in self._arrays:
                    # Read whole first, so that the checksum is verified before the header is believed.
                    self._arrays[number] = np.load(io.BytesIO(self.archive.read(f"{number}.npy")), allow_pickle=False)
                return self._arrays[number]
            case {"sparse": parts, "shape": shape}:
                cells = sparse.csr_array(self.decode(parts), shape=tuple(shape))
                cells.check_format()
                return cells
            case {"index": labels, "name": name}:
                return pd.Index(list(self.decode(labels)), name=self.decode(name))
            case {"pairs": pairs}:
                return dict(self.decode(pairs))
            case list():
                return tuple(map(self.decode, node))
            case dict():
                raise ValueError(f"an unknown entry {list(node)}")
        return node
