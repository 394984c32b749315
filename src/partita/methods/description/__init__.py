"""What marks each group, and what a number is tied to."""
