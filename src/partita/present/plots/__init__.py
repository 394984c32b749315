"""Pictures of results. They are drawn on matplotlib axes, and change no global style."""
