"""Lesson packs: their files, their checks, and the proof that each lesson can be done."""
