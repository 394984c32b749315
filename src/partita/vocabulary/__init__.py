"""The words that every layer shares: messages, errors, limits, options and the roles of columns."""
