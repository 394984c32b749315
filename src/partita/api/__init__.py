"""The public functions: data → summary → result, and the second passes."""
