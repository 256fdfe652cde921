"""What a picture shows in full, and the limits past which it is refused."""

NEURONS = 8
"""A layer with more neurons than this shows its first three and its last."""

LABELLED_WEIGHTS = 30
"""A layer that draws more edges than this labels only those into one neuron."""

GRAPH_WIDTH = 1900
"""Pixels. A longer computation graph goes on in another row."""

PIXELS = 40_000_000
"""The size of a PNG."""
