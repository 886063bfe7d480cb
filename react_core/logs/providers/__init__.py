"""Each provider's message shapes, in one place."""
