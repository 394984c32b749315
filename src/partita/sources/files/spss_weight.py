"""SPSS's WEIGHT BY, which pyreadstat neither reads nor writes.

The header gives it as a position among the variable records, of which a long text takes several.
The layout is that of the PSPP Developers Guide, "System File Format".
"""

import struct
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from partita.sources.files.variables import Variable

_LAYOUT_AT, _WEIGHT_AT, _RECORDS_AT = 64, 76, 176


def read_weight(path: Path, variables: Mapping[str, Variable]) -> str | None:
    with path.open("rb") as file:
        integer = _integer(file)
        file.seek(_WEIGHT_AT)
        (position,) = integer.unpack(file.read(4))
        return _numeric_records(file, integer, variables).get(position) if position else None


def write_weight(path: Path, variables: Mapping[str, Variable], name: str) -> None:
    with path.open("r+b") as file:
        integer = _integer(file)
        positions = {found: position for position, found in _numeric_records(file, integer, variables).items()}
        file.seek(_WEIGHT_AT)
        file.write(integer.pack(positions.get(name, 0)))


def _integer(file: BinaryIO) -> struct.Struct:
    """The layout code is 2 or 3, which shows the byte order."""
    file.seek(_LAYOUT_AT)
    return struct.Struct("<i" if file.read(1) != b"\0" else ">i")


def _numeric_records(file: BinaryIO, integer: struct.Struct, variables: Mapping[str, Variable]) -> dict[int, str]:
    """The numeric variables, by the position of their records, from 1."""
    file.seek(_RECORDS_AT)
    widths = []
    while integer.unpack(file.read(4)) == (2,):
        (width,), (has_label,), (n_missing,) = integer.iter_unpack(file.read(28)[:12])
        label_bytes = integer.unpack(file.read(4))[0] if has_label else 0
        file.seek(-(-label_bytes // 4) * 4 + 8 * abs(n_missing), 1)
        widths.append(width)
    positions = (position for position, width in enumerate(widths, 1) if width == 0)
    return dict(zip(positions, (name for name, variable in variables.items() if not variable.is_text), strict=False))
