"""MANOVA, and the questions that follow it."""
