"""Discriminant analysis, and the rules that assign new rows."""
