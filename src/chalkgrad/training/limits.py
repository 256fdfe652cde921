"""The stated limits of training. Past any of them, input is refused at once."""

STEPS = 10**15
"""Updates in one run."""

VALUES = 500_000_000
"""Numbers that one update makes from its batch. Each takes up to 8 bytes of memory."""

RUNS = 10_000_000
"""Runs in a sweep: seeds × learning rates × points of the grid."""

RATES = 100_000
"""Learning rates in a range such as 0.001:1:20."""
