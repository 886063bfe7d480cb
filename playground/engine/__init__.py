"""Answers every message of every page: plain data in, plain data out."""
