"""The words every layer shares: errors, limits, column roles and phrasing."""
