"""Findings about what the model did with what it saw.

Several are guesses from English wording. A false alarm teaches the wrong thing, so each of those
stays quiet when in doubt, and asks a question when it does speak.
"""
