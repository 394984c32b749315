"""Rows as the summary and the methods see them, whatever their source."""
