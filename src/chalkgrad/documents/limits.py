"""What a document shows in full, and the limits past which it is refused."""

STEPS_ON_A_PAGE = 5_000
"""Steps in a lesson page, over all the updates that it writes out."""

SAMPLES_DRAWN = 10
"""Samples of a batch that the lesson page's diagram can show; they are the first ones."""

NEURONS_DRAWN = 160
"""Neurons that the lesson page draws over all samples; a large network shows fewer samples."""

PATHS_LISTED = 64
"""Paths from one weight that the lesson page lists singly; more are bundled where they meet."""

HANDOUT_STEPS = 1_000
"""Steps in one PDF handout."""

SLIDE_STEPS = 400
"""Steps in one set of slides, or in one animation."""

SLOWEST = 0.1
"""The least speed of an animation."""

FASTEST = 10
"""The greatest speed of an animation."""
