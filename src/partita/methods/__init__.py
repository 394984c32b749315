"""The methods: each one a pure function of a summary."""
