"""Frames, files and engines, turned into batches of rows."""
