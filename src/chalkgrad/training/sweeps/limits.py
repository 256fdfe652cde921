"""The stated limits of a sweep."""

RUNS = 10_000_000
"""Seeds × learning rates × points of the grid."""
