"""A scripted model on loopback, for any agent to call."""
