"""SPSS files with what pyreadstat cannot write, laid out as the PSPP Developers Guide says."""

import struct

import pyreadstat


def write_sav(frame, path, *, weight_record=0, sets="", **metadata):
    """`weight_record` counts from 1, and text takes a record for every 8 bytes."""
    pyreadstat.write_sav(frame, str(path), **metadata)
    content = bytearray(path.read_bytes())
    content[76:80] = struct.pack("<i", weight_record)
    if sets:
        end = content.index(struct.pack("<ii", 999, 0))
        content[end:end] = struct.pack("<iiii", 7, 7, 1, len(sets)) + sets.encode()
    path.write_bytes(content)
    return path
