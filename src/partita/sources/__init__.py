"""Frames, files and engines, and the passes over their rows."""
