"""The public functions. Each names the parts that its method needs, and hands it the summary."""
