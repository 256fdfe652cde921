"""Numbers, expressions, the three tables, the reverse sweep and evaluation."""
