"""What is given: the problem file, its validation, the bundled examples, and the solution."""
