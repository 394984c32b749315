"""The mergeable summary of a table, and the pass that builds it."""
