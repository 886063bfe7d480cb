"""What runs in Pyodide, in a worker that static/transports/python-worker.js starts."""
