"""Test another program's agent: the stand-in model, the drill and the pytest plugin."""
