"""Built-in data sets, and the reader of tables."""
