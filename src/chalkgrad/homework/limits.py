"""The stated limits of homework. Past any of them, input is refused at once."""

STUDENTS = 5_000
"""Variants in one assignment, and submissions in one marking."""

ID_LENGTH = 100
"""Characters in a student's id."""

SIDE = 8
"""Rows or columns of a quantity. A larger one would be printed with dots."""

NUMBERS = 600
"""Entries of all the givens and steps of one variant together."""

DIGITS = 8
"""Decimal places that can be asked for."""

POINTS = 1_000
"""Points for one quantity."""

ANSWER_BYTES = 200_000
"""The size of one student's answers."""

MANIFEST_BYTES = 20_000_000
"""The size of an exercise folder's manifest."""
