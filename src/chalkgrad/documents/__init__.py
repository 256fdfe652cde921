"""Lessons in each format, slides and animation."""
