"""Runs and rules as the plain data that the components display."""
