"""The stated limits of the browser app. Past any of them, input is refused at once."""

REQUEST_BYTES = 8_000_000
"""The size of one request to the server."""

TEXT = 2_000_000
"""Characters in a problem's text, with its table; and bytes in a file that is opened."""

PARAMETERS = 60_000
"""Weights and biases in a problem."""

COUNT = 1_000
"""Neurons in a layer, or typed samples, that the form counts up to."""

LESSON_WORK = 300_000
"""Parameters times the samples in a batch, for a step that is worked out exactly."""

RUNS = 32
"""Training runs that the server keeps. The one that was used longest ago makes room."""
