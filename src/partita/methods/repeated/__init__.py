"""Repeated measures: the same subjects on several occasions."""
