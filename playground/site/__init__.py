"""The engine in a browser's Python: what runs in the worker, and building the static site."""
