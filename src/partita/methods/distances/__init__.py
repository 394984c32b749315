"""Groups compared through the distances between their rows."""
