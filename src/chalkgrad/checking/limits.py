"""The checker's stated limits."""

WORK_BYTES = 2_000_000
"""The size of a learner's notes."""

NESTING = 30
"""Brackets inside one another in one answer."""

ENTRIES = 200_000
"""Numbers computed for one answer's arithmetic."""

STEPS = 1_000
"""Updates that the work may reach."""

WORK = 200_000
"""Multiplications by a weight in one forward pass of all those updates together."""

SEARCH = 400_000
"""Operations spent on the causes of one sheet's wrong values. Past it, values are still judged."""

MACROS = 200
"""LaTeX commands that the notes define."""

MACRO = 2_000
"""Characters in the body or in an argument of one of them."""

MACRO_DEPTH = 4
"""Such commands inside one another."""

NAME = 200
"""Characters in the name of a quantity."""

ACROSS = 6
"""Layers of a network whose derivatives across several steps, such as ∂ŷ/∂W1, are read."""

CODE_SEARCH = 20_000_000
"""Numbers computed in the search for the cause of one wrong array that a function returns."""

CODE_SEARCHES = 2
"""Wrong arrays for which no cause is found, before the search for causes ends."""

EXPONENT = 100
"""The power of ten of an answer. A larger one is listed as unread."""
