"""What has to be inferred: where the header is, how numbers are written, and what each column holds."""
