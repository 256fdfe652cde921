"""The stated limits. Past any of them, input is refused at once."""

FILE_BYTES = 300_000_000
"""The size of a problem file. The largest network fits, with its optimiser's state."""

DIGITS_TYPED = 100
"""Digits in one typed number."""

EXPONENT = 300
"""The power of ten of any number, typed or computed."""

SMALLEST_EXPONENT = -330
"""The power of ten of a typed number; every float is above it."""

LAYERS = 200
"""Layers in a network."""

PARAMETERS = 2_000_000
"""Weights and biases in a network, and entries in any one quantity."""

STEPS = 10_000
"""Updates that are worked out exactly. Training has no such limit."""

WORK = 50_000_000
"""Arithmetic operations in all the updates that are worked out exactly."""

VALUES = 10_000_000
"""Numbers kept from all the updates that are worked out exactly."""

DIGITS_SHOWN = 20
"""Digits that a document can be asked to show."""

EQUATIONS = 5_000
"""Lines of `forward`."""

LINE = 2_000
"""Characters in one line of `forward`."""

NESTING = 100
"""Operations nested in one line of `forward`."""

FORMULA_NESTING = 4
"""Functions nested in an activation's formula."""
