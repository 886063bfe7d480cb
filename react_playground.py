"""Streamlit finds a project's components by importing the project's name.

Their `asset_dir` in pyproject.toml is relative to this file, in a wheel and in a checkout alike.
"""
