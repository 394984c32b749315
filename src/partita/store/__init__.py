"""Saved files, as records of plain values and arrays. docs/saved-files.md defines them. No class is named here."""
