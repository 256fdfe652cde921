"""Notation, the presentation tree and its printers."""
