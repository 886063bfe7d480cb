"""The Streamlit page and the command line. Only `components` and `notebook` are public."""
