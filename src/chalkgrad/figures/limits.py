"""What a picture shows in full, and the limits past which it is refused."""

IN_FULL = 8
"""Of more neurons, rows or columns than this, the first few and the last are drawn."""

LABELLED_WEIGHTS = 30
"""A layer that draws more edges than this labels only those into one neuron."""

GRAPH_WIDTH = 1900
"""Pixels. A longer computation graph goes on in another row."""

PIXELS = 40_000_000
"""The size of a PNG."""
