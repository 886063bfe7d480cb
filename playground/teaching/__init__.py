"""Lessons, the board, the grader, and the prompt builder and linter."""
