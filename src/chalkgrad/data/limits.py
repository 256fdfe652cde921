"""The stated limits of data. Past any of them, input is refused at once."""

TABLE_BYTES = 1_000_000_000
"""The size of a table's file."""

WORKBOOK_BYTES = 100_000_000
"""The size of a workbook's file, which is compressed."""

POINTS = 100_000
"""Points in a built-in data set."""

LABEL_CELLS = 100_000_000
"""Rows times classes."""
