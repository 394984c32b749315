"""The mergeable summary of a table: its groups, and the parts that the methods ask for."""
