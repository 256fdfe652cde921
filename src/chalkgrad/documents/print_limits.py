"""The stated limits of PDFs and animation."""

HANDOUT_STEPS = 1_000
"""Steps in one PDF handout."""

SLIDE_STEPS = 400
"""Steps in one set of slides, or in one animation."""

SLOWEST = 0.1
"""The least speed of an animation."""

FASTEST = 10
"""The greatest speed of an animation."""
