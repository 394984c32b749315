"""What a summary can hold, one part to a file."""
